// The dead-letter topic takes the records that can never succeed, like Kafka Connect's dead letter queue (KIP-298).
import type { ProducerRecord, RecordHeader } from '@highwater/client';
import { ConnectError } from '../errors.ts';
import { createTopic, type Worker } from './worker.ts';

/** The largest record that still fits in a 16 MiB request as base64. */
const MAX_DEAD_LETTER_BYTES = 11 * 1024 * 1024;
const MAX_CAUSE_LENGTH = 2_000;

export type BytesRecord = ProducerRecord<Uint8Array, string | Uint8Array>;

export async function createDeadLetterTopic(worker: Worker): Promise<void> {
  if (worker.deadLetterTopic === undefined) return;
  // The topic may hold the only copy of a record, and must take records that were too large for other topics.
  const config = { 'retention.ms': '-1', 'max.message.bytes': String(MAX_DEAD_LETTER_BYTES) };
  await createTopic(worker, { name: worker.deadLetterTopic, config });
}

/**
 * Makes a dead letter from the record's own bytes, with the cause in its headers. Throws if there is no topic for it.
 */
export function deadLetterOf(
  worker: Worker,
  record: BytesRecord & { offset?: number; origin?: string },
  cause: string,
): BytesRecord {
  const { topic, partition, offset, origin, key, value, timestamp, headers = [] } = record;
  const error = Buffer.from(cause.slice(0, MAX_CAUSE_LENGTH)).toString();
  const subject =
    offset === undefined
      ? (origin ?? `A record for ${topic}`)
      : `The record at offset ${offset} of ${topic}-${partition}`;
  if (worker.deadLetterTopic === undefined) {
    throw new ConnectError(
      `${subject} can never succeed: ${error}\nNothing is lost, and a restart begins there. ` +
        'Mend the cause, or set dead.letter.topic to put such records aside.',
    );
  }
  worker.log('warning', `${subject} goes to ${worker.deadLetterTopic}: ${error}`);
  const own: readonly RecordHeader[] = Array.isArray(headers)
    ? headers
    : Object.entries(headers).map(([key, value]) => ({ key, value }));
  const added = Object.entries({ connector: worker.name, error, topic, partition, offset, timestamp, origin })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({ key: `connect.${name}`, value: String(value) }));
  return { topic: worker.deadLetterTopic, key, value, headers: [...own, ...added] };
}
