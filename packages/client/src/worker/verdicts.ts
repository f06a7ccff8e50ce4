// What a handler's error makes of its job.

import { messageOf, QUEUE_LIMITS } from '@highwater/protocol/portable';
import { checkDelay } from '../delay.ts';
import { checkOptionNames } from '../option-names.ts';
import type { JobOutcome } from './types.ts';

/** A handler throws this to dead-letter its job at once. The message becomes the dead letter's reason. */
export class RejectJob extends Error {
  override readonly name = 'RejectJob';
}

/** A handler throws this to have its job tried again after `delayMs`, in place of the back-off. It uses an attempt. */
export class RetryJob extends Error {
  override readonly name = 'RetryJob';
  readonly delayMs: number;

  constructor(message: string, options: { delayMs: number; cause?: unknown }) {
    checkOptionNames(
      "RetryJob's second argument",
      options,
      { delayMs: true, cause: true },
      'INVALID_REQUEST',
    );
    super(message, options);
    this.delayMs = checkDelay("RetryJob's", options.delayMs, 'INVALID_REQUEST');
  }
}

export interface Verdict {
  readonly outcome: JobOutcome;
  readonly reason?: string;
  readonly delayMs?: number | undefined;
}

export const ACCEPTED: Verdict = { outcome: 'accepted' };

export function verdictOn(error: unknown): Verdict {
  const reason = reasonOf(error);
  if (error instanceof RejectJob) return { outcome: 'rejected', reason };
  return { outcome: 'released', reason, delayMs: error instanceof RetryJob ? error.delayMs : undefined };
}

/** A handler can throw anything, and a reason that a broker refuses would fail the other jobs in its request. */
export function reasonOf(error: unknown): string {
  try {
    return String(messageOf(error)).slice(0, QUEUE_LIMITS.maxReasonLength).toWellFormed();
  } catch {
    return 'The handler threw a value that cannot be turned into text.';
  }
}
