// What a handler's error makes of its job.

import { checkDelay } from '../delay.ts';
import { checkOptionNames } from '../option-names.ts';
import { reasonOf } from './reasons.ts';
import type { JobOutcome } from './types.ts';

/** A handler throws this to dead-letter its job at once. The message becomes the dead letter's reason. */
export class RejectJob extends Error {
  override readonly name = 'RejectJob';
}

/** A handler throws this to have its job tried again after `delayMs`, or else after the back-off. It uses an attempt. */
export class RetryJob extends Error {
  override readonly name = 'RetryJob';
  readonly delayMs: number | undefined;

  constructor(message: string, options: { delayMs?: number | undefined; cause?: unknown } = {}) {
    checkOptionNames(
      "RetryJob's second argument",
      options,
      { delayMs: true, cause: true },
      'INVALID_REQUEST',
    );
    super(message, options);
    const { delayMs } = options;
    this.delayMs = delayMs === undefined ? undefined : checkDelay("RetryJob's", delayMs, 'INVALID_REQUEST');
  }
}

export interface Verdict {
  readonly outcome: JobOutcome;
  readonly reason?: string;
  readonly delayMs?: number | undefined;
}

export const ACCEPTED: Verdict = { outcome: 'accepted' };

export function verdictOn(error: unknown, isInvalid: boolean): Verdict {
  const reason = reasonOf(error);
  if (isInvalid || error instanceof RejectJob) return { outcome: 'rejected', reason };
  return { outcome: 'released', reason, delayMs: error instanceof RetryJob ? error.delayMs : undefined };
}
