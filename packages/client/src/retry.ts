import { ERRORS, type ErrorCode, HighwaterError } from '@highwater/protocol/portable';
import { platform } from '#platform';
import { TlsError } from './errors.ts';

const FIRST_BACKOFF_MS = 25;
const MAX_BACKOFF_MS = 1_000;

/** The delay is partly random, so that clients that failed together do not return together. */
export function backoffMs(failures: number): number {
  return Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** failures) * (0.5 + Math.random() / 2);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is HighwaterError {
  return error instanceof HighwaterError && codes.includes(error.code);
}

export function isRetriable(error: unknown): error is HighwaterError {
  return error instanceof HighwaterError && error.retriable;
}

/** Whether the cluster refuses this user, or TLS refuses the cluster. Only an operator can mend either. */
export function isAccessFault(error: unknown): error is HighwaterError {
  if (!(error instanceof HighwaterError)) return false;
  return error instanceof TlsError || [401, 403].includes(ERRORS[error.code].httpStatus);
}

/** Repeats a request that is safe to repeat. Each attempt is told how long it may take. */
export async function retryFor<T>(
  limitMs: number,
  attempt: (leftMs: number) => Promise<T>,
  onRetry?: (error: HighwaterError) => void,
): Promise<T> {
  const deadlineMs = performance.now() + limitMs;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(deadlineMs - performance.now());
    } catch (error) {
      const delayMs = backoffMs(failures);
      if (!isRetriable(error) || performance.now() + delayMs >= deadlineMs) throw error;
      onRetry?.(error);
      await pause(delayMs);
    }
  }
}

/** Like `retryFor`, but the limit also cuts short an attempt that goes from one silent broker to the next. */
export async function retryWithin<T>(
  limitMs: number,
  attempt: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const limit = new AbortController();
  const timedOut = new HighwaterError('REQUEST_TIMED_OUT', `No broker answered within ${limitMs} ms.`);
  const timer = setTimeout(() => limit.abort(timedOut), limitMs);
  try {
    return await retryFor(limitMs, () => attempt(limit.signal));
  } finally {
    clearTimeout(timer);
  }
}

/** Waits for the delay. The wait ends early, without an error, when the signal aborts. */
export function pause(delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, delayMs);
    signal?.addEventListener('abort', end);
    if (signal?.aborted) end();
  });
}

/** Resolves once the event loop has handled the I/O that is ready now. */
export function nextLoopTick(): Promise<void> {
  return new Promise(platform.defer);
}
