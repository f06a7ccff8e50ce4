// A write's `delayMs` and `deliverAt` become the header that holds a record back from queues.

import { DELIVER_AT_HEADER, DELIVER_AT_PATTERN, QUEUE_LIMITS, type RecordHeader } from '@highwater/protocol';
import { quote } from '../wording.ts';

const HEADER_KEY = Buffer.from(DELIVER_AT_HEADER);
/** As milliseconds this is in 1973, and as seconds it is in the year 5138. */
const MIN_DELIVER_AT_MS = 1e11;
/** Every time from 2001 to 2286 has this many digits. */
const TIME_DIGITS = 13;

export interface Delay {
  readonly delayMs?: number | undefined;
  /** In epoch milliseconds. */
  readonly deliverAt?: number | undefined;
}

/** Says what is wrong with a delay, if anything is. */
export function whyBadDelay({ delayMs, deliverAt }: Delay, nowMs: number): string | undefined {
  const { maxDelayMs } = QUEUE_LIMITS;
  if (delayMs !== undefined) {
    if (deliverAt !== undefined) return 'give delayMs or deliverAt, not both.';
    if (delayMs >= 0 && delayMs <= maxDelayMs) return undefined;
    return `delayMs is ${delayMs}. Use 0 to ${maxDelayMs}, which is ten years. For a time, use deliverAt.`;
  }
  // Zero is the same time in every unit.
  if (!deliverAt) return undefined;
  if (deliverAt < 0) return 'deliverAt is before 1970.';
  if (deliverAt < MIN_DELIVER_AT_MS)
    return `deliverAt is ${deliverAt}, which is before 1974. Give epoch milliseconds, not seconds. For a wait, use delayMs.`;
  if (deliverAt - nowMs > maxDelayMs)
    return `deliverAt is ${deliverAt} in epoch milliseconds, which is more than ten years from now.`;
  return undefined;
}

/**
 * Makes the header for a delay that has been checked. Its size does not depend on the clock, since the repeat of a
 * keyed write must split its records into the same batches.
 */
export function delayHeader({ delayMs = 0, deliverAt }: Delay, nowMs: number): RecordHeader {
  const digits = deliverAt?.toString() ?? `${Math.floor(nowMs) + delayMs}`.padStart(TIME_DIGITS, '0');
  return { key: HEADER_KEY, value: Buffer.from(digits, 'latin1') };
}

export function isDelayHeader({ key }: RecordHeader): boolean {
  return key.length === HEADER_KEY.length && HEADER_KEY.equals(key);
}

/** Checks a header that the client wrote itself. A queue would dead-letter a record whose time it cannot read. */
export function whyBadDelayHeader(header: RecordHeader): string | undefined {
  const { value } = header;
  if (!isDelayHeader(header) || DELIVER_AT_PATTERN.test(value?.toString('latin1') ?? '')) return undefined;
  const given = value === null ? 'null' : quote(value.toString());
  return `the header ${DELIVER_AT_HEADER} is ${given}. Use epoch milliseconds in decimal digits, or give delayMs or deliverAt.`;
}
