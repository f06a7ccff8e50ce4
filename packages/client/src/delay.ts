// Checks the delays and times that hold a record back from queues.

import { type ErrorCode, HighwaterError, QUEUE_LIMITS } from '@highwater/protocol/portable';
import { isWholeNumber, shown } from './checks.ts';
import type { ProducerRecord } from './producer/types.ts';

/** A lower time is before 1974, so it was most likely given in seconds, or meant as a delay. */
const MIN_LIKELY_TIME_MS = 1e11;

/** Rounds up, so that a delay with jitter needs no rounding by the caller. */
export function checkDelay(owner: string, delayMs: unknown, code: ErrorCode): number {
  if (typeof delayMs === 'number' && delayMs >= 0 && delayMs <= QUEUE_LIMITS.maxDelayMs)
    return Math.ceil(delayMs);
  const advice = `Use milliseconds, from 0 to ${QUEUE_LIMITS.maxDelayMs} (ten years).`;
  throw new HighwaterError(code, `${owner} delayMs is ${shown(delayMs)}. ${advice}`);
}

/** Returns the epoch milliseconds before which no queue delivers the record, if it names a delay or a time. */
export function deliverAtOf({ delayMs, deliverAt }: ProducerRecord<unknown, unknown>): number | undefined {
  if (deliverAt === undefined)
    return delayMs === undefined
      ? undefined
      : Date.now() + checkDelay("The record's", delayMs, 'INVALID_RECORD');
  if (delayMs !== undefined) throw invalid('The record has both delayMs and deliverAt. Give one.');
  // Unlike `instanceof Date`, this also recognises a date of another realm, as in Jest.
  const isDate = Object.prototype.toString.call(deliverAt) === '[object Date]';
  const atMs = isDate ? Number(deliverAt) : deliverAt;
  const given = `The record's deliverAt is ${isDate ? String(deliverAt) : shown(deliverAt)}`;
  if (!isWholeNumber(atMs)) throw invalid(`${given}. Use a Date, or whole epoch milliseconds.`);
  if (atMs > 0 && atMs < MIN_LIKELY_TIME_MS)
    throw invalid(`${given}, which is before 1974. Use epoch milliseconds, not seconds, or use delayMs.`);
  if (atMs > Date.now() + QUEUE_LIMITS.maxDelayMs)
    throw invalid(`${given}, which is over ten years from now. Use epoch milliseconds.`);
  return atMs;
}

function invalid(message: string): HighwaterError {
  return new HighwaterError('INVALID_RECORD', message);
}
