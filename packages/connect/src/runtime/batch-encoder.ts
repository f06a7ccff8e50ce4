import { serializers } from '@highwater/client';
import {
  checkOptionNames,
  encodeRecord,
  type OptionNames,
  RECORD_FIELDS,
  topicPath,
} from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { SourceRecord } from '../types.ts';
import { type BytesRecord, deadLetterOf } from './dead-letters.ts';
import { asFatal, describe, send, type Worker } from './worker.ts';

/** The size of a record batch's header, which counts towards `max.message.bytes`. */
const BATCH_HEADER_BYTES = 61;
const MAX_KNOWN_TOPICS = 10_000;

const SOURCE_RECORD_FIELDS: OptionNames<SourceRecord> = { ...RECORD_FIELDS, error: true, origin: true };

const asIs = (data: string | Uint8Array): string | Uint8Array => data;

/** Turns a source's records into a transaction's JSON, with dead letters for those that cannot be stored. */
export class BatchEncoder {
  readonly #worker: Worker;
  /** Each topic's `max.message.bytes`. */
  readonly #maxBytes = new Map<string, number>();

  constructor(worker: Worker) {
    this.#worker = worker;
  }

  async encode(records: readonly SourceRecord[]): Promise<string[]> {
    const encoded: string[] = [];
    for (const record of records) {
      checkFields(record);
      const bytes = { ...record, value: bytesOf(record) };
      const outcome = record.error === undefined ? await this.#encode(bytes) : { fault: record.error };
      encoded.push('json' in outcome ? outcome.json : await this.encodeDeadLetter(record, outcome.fault));
    }
    return encoded;
  }

  /** Throws if there is no dead-letter topic, or if the dead letter is too large for it. */
  async encodeDeadLetter(record: SourceRecord, cause: string): Promise<string> {
    const letter = await this.#encode(
      deadLetterOf(this.#worker, { ...record, value: bytesOf(record) }, cause),
    );
    if ('fault' in letter) throw refusedDeadLetter(record, letter.fault);
    return letter.json;
  }

  async fits(record: SourceRecord): Promise<boolean> {
    return 'json' in (await this.#encode({ ...record, value: bytesOf(record) }));
  }

  async #encode(
    record: BytesRecord & Pick<SourceRecord, 'origin'>,
  ): Promise<{ json: string } | { fault: string }> {
    const { topic, partition } = record;
    const maxBytes = this.#maxBytes.get(topic) ?? (await this.#fetchMaxBytes(topic, record.origin));
    let encoded: ReturnType<typeof encodeRecord>;
    try {
      encoded = encodeRecord(record, asIs, serializers.bytes);
    } catch (error) {
      throw asFatal(`The source gave a malformed record for ${topic}`, error);
    }
    const size = encoded.storedBytes + BATCH_HEADER_BYTES;
    if (size > maxBytes)
      return { fault: `It takes ${size} bytes, and max.message.bytes of ${topic} is ${maxBytes}.` };
    return { json: `${JSON.stringify({ topic, partition }).slice(0, -1)},${encoded.members}}` };
  }

  async #fetchMaxBytes(topic: string, origin: string | undefined): Promise<number> {
    const what = `${origin ? `${origin} cannot be sent. ` : ''}Cannot write to the topic ${topic}`;
    const { maxMessageBytes } = await send<{ maxMessageBytes: number }>(this.#worker, {
      method: 'POST',
      path: `${topicPath(topic)}/producers`,
      field: 'maxMessageBytes',
    }).catch((error) => Promise.reject(asFatal(what, error)));
    if (this.#maxBytes.size === MAX_KNOWN_TOPICS) this.#maxBytes.clear();
    this.#maxBytes.set(topic, maxMessageBytes);
    return maxMessageBytes;
  }
}

export function refusedDeadLetter({ origin }: SourceRecord, why: string): ConnectError {
  return new ConnectError(
    `${origin ? `${origin} can never succeed. ` : ''}A dead letter cannot be stored: ${why}`,
  );
}

function checkFields(record: SourceRecord): void {
  try {
    checkOptionNames<object>('A record', record, SOURCE_RECORD_FIELDS);
  } catch (error) {
    throw asFatal('The source gave a malformed record', error);
  }
}

function bytesOf({ topic, value }: SourceRecord): Uint8Array | null {
  if (value === null) return null;
  try {
    const json = serializers.json(value);
    if (json === undefined) throw new Error(`It is ${typeof value}. Use null for a tombstone.`);
    return typeof json === 'string' ? Buffer.from(json) : json;
  } catch (cause) {
    throw new ConnectError(`The source gave a value for ${topic} that is not JSON: ${describe(cause)}`);
  }
}
