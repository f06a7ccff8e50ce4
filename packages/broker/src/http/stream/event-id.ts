import { HighwaterError } from '@highwater/protocol';
import { MAX_EVENT_ID_LENGTH } from '../limits.ts';
import { wholeNumber } from '../query.ts';
import { invalidRequest, quote } from '../wording.ts';

/** Stands for a partition's first offset, until a read finds out which that is. */
export const UNREAD = -1;

/** The digits of a varint in text. A digit from the second half says that more follow. */
const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const BASE = DIGITS.length / 2;

export interface StreamPosition {
  readonly topicId: string;
  /** The next offset of each partition. */
  readonly offsets: readonly number[];
}

/**
 * An event id holds the topic's id, the partition count, and each offset's distance from the one before it.
 * Partitions tend to grow alike, so most take a few characters, and none more than 11.
 */
export function encodeEventId({ topicId, offsets }: StreamPosition): string {
  let id = `${topicId}.${offsets.length}.`;
  let previous = 0;
  for (const offset of offsets) {
    const distance = Math.abs(offset - previous);
    // The sign takes the first digit's lowest bit.
    let digit = 2 * (distance % (BASE / 2)) + (offset < previous ? 1 : 0);
    for (let rest = Math.floor(distance / (BASE / 2)); rest > 0; rest = Math.floor(rest / BASE)) {
      id += DIGITS[BASE + digit];
      digit = rest % BASE;
    }
    id += DIGITS[digit];
    previous = offset;
  }
  if (id.length <= MAX_EVENT_ID_LENGTH) return id;
  throw invalidRequest(
    `The offsets of this topic's ${offsets.length} partitions do not fit an event id of ${MAX_EVENT_ID_LENGTH} characters. Read it with a consumer group.`,
  );
}

export function decodeEventId(id: string): StreamPosition {
  const [, topicId = '', digits = ''] = /^([\w-]+)\.\d+\.([\w-]+)$/.exec(id) ?? [];
  const offsets: number[] = [];
  let number: number[] = [];
  for (const character of digits) {
    const digit = DIGITS.indexOf(character);
    number.push(digit % BASE);
    if (digit >= BASE) continue;
    const [first = 0, ...rest] = number;
    const distance =
      rest.reduceRight((sum, next) => sum * BASE + next, 0) * (BASE / 2) + Math.floor(first / 2);
    offsets.push((offsets.at(-1) ?? 0) + (first % 2 === 1 ? -distance : distance));
    number = [];
  }
  const position = { topicId, offsets };
  const inRange = offsets.every((offset) => Number.isSafeInteger(offset) && offset >= UNREAD);
  if (offsets.length > 0 && inRange && encodeEventId(position) === id) return position;
  throw badEventId(id, 'is not one that a stream gave');
}

/** The id of a stream that was refused before it had found the latest offsets. */
export function encodeStartTime(timestampMs: number): string {
  return `@${timestampMs}`;
}

export function decodeStartTime(id: string): number | undefined {
  return id.startsWith('@') ? wholeNumber(id.slice(1)) : undefined;
}

export function badEventId(id: string, fault: string): HighwaterError {
  return new HighwaterError(
    'INVALID_CURSOR',
    `Last-Event-ID ${quote(id)} ${fault}. Send the id of this topic's last event, or none to start afresh.`,
  );
}
