import type { Clock } from './clock.ts';

type LogMethod = (fields: object, message: string) => void;

/** The part of pino's logger that services use. */
export interface Logger {
  readonly debug: LogMethod;
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
}

/** Returns a function that logs the warning at most once in each interval, for faults that repeat with every retry. */
export function rateLimitedWarning(
  logger: Logger,
  clock: Clock,
  message: string,
  intervalMs: number = 10_000,
): (fields: object) => void {
  let nextMs = Number.NEGATIVE_INFINITY;
  return (fields) => {
    if (clock.monotonicMs() < nextMs) return;
    nextMs = clock.monotonicMs() + intervalMs;
    logger.warn(fields, message);
  };
}
