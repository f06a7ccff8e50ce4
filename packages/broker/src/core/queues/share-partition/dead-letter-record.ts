// Turns a record into its dead letter, and back.

import {
  DEAD_LETTER_HEADERS,
  DELIVER_AT_HEADER,
  encodeBatch,
  type NewRecord,
  type StoredRecord,
  stampBatch,
} from '@highwater/protocol';
import type { Death } from './state/entry.ts';

type Field = keyof typeof DEAD_LETTER_HEADERS;

const FIELDS = Object.keys(DEAD_LETTER_HEADERS) as Field[];

export interface DeathFacts extends Death {
  readonly queue: string;
  readonly topic: string;
  readonly partition: number;
  readonly attempts: number;
}

/** The letter has the time of its death, so that retention counts from then. Its delay is over, and is left out. */
export function toDeadLetter(record: StoredRecord, facts: DeathFacts, nowMs: number): NewRecord {
  const values = { ...facts, offset: record.offset, timestamp: record.timestampMs };
  const added = FIELDS.map((field) => ({
    key: Buffer.from(DEAD_LETTER_HEADERS[field]),
    value: Buffer.from(String(values[field] ?? '')),
  }));
  const kept = record.headers.filter(({ key }) => key.toString() !== DELIVER_AT_HEADER);
  return { key: record.key, value: record.value, headers: [...kept, ...added], timestampMs: nowMs };
}

/** Returns the original record as a batch of its own, at its original offset, or undefined if this is no dead letter. */
export function toOriginalBatch({ key, value, headers }: StoredRecord): Buffer | undefined {
  const added = headers.slice(-FIELDS.length);
  const numberOf = (field: Field): number => Number(added[FIELDS.indexOf(field)]?.value?.toString());
  const offset = numberOf('offset');
  const timestampMs = numberOf('timestamp');
  if (!Number.isSafeInteger(offset) || offset < 0 || !Number.isSafeInteger(timestampMs)) return undefined;
  const batch = encodeBatch([{ key, value, headers: headers.slice(0, -FIELDS.length), timestampMs }]);
  stampBatch(batch, offset, -1);
  return batch;
}
