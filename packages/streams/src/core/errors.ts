import {
  type ConsumedRecord,
  deserializers,
  HighwaterError,
  type PartitionOffset,
  type RecordHeader,
} from '@highwater/client';
import { decodeRecord, messageOf, stringifyJson, type WireRecord } from '@highwater/client/internal';
import { type OriginalJson, textOf } from './original-json.ts';

/** A record could not be read or handled. What was thrown is the `cause`. */
export class ProcessingError extends HighwaterError {
  override readonly name = 'ProcessingError';
  /** The record that failed, with its key and value as bytes. A window's final result has the offset -1. */
  readonly record: ConsumedRecord<Uint8Array, Uint8Array>;
  /** The input record from which `record` was derived. The two differ only after a repartition. */
  readonly origin: PartitionOffset;

  /** @internal */
  constructor(
    record: WireRecord,
    { topic, partition, offset }: PartitionOffset,
    cause: unknown,
    subject?: string,
  ) {
    const from =
      topic === record.topic ? '' : `, which came from ${describeOffset({ topic, partition, offset })},`;
    super(
      'INVALID_RECORD',
      `${subject ?? `The record at ${describeOffset(record)}${from}`} failed: ${messageOf(cause).replace(/\.$/, '')}. ` +
        'It is not committed. Mend the code, or pass over such records with onFailedRecord.',
      { cause },
    );
    this.record = decodeRecord(record, deserializers.bytes, deserializers.bytes) as typeof this.record;
    this.origin = { topic, partition, offset };
  }
}

/** A record that waited in a state store, or a result that was made from one. */
interface StoredRecord extends PartitionOffset {
  readonly key: string;
  readonly timestamp: number;
  readonly value: unknown;
  readonly json?: OriginalJson | undefined;
  readonly headers: readonly RecordHeader[];
}

/** The failure of a record whose window has closed. Its bytes are long gone, so its value is given as JSON. */
export function expiryFailure(stored: StoredRecord, cause: unknown, subject?: string): ProcessingError {
  const { topic, partition, offset, key, timestamp, value, json } = stored;
  const bytes = value instanceof Uint8Array ? value : textOf(json ?? stringifyJson(value));
  const headers = stored.headers.map(({ key, value }) => ({ key, ...wireValue(value) }));
  const record = { topic, partition, offset, key, timestamp, headers, ...wireValue(bytes) };
  return new ProcessingError(record, record, cause, subject);
}

function wireValue(data: RecordHeader['value']): Pick<WireRecord, 'value' | 'valueFormat'> {
  if (!(data instanceof Uint8Array)) return { value: data };
  return { value: Buffer.from(data).toString('base64'), valueFormat: 'base64' };
}

/** The local disk failed. No record is at fault, so `onFailedRecord` is not called and nothing is skipped. */
export class StateError extends Error {
  override readonly name = 'StateError';

  constructor(path: string, cause: unknown) {
    super(
      `The local state in ${path} cannot be used (${messageOf(cause)}). ` +
        'If it is damaged, delete it: it is restored from the cluster.',
      { cause },
    );
  }
}

export function describeOffset({ topic, partition, offset }: PartitionOffset): string {
  if (offset < 0) return `a final result of ${topic}-${partition}`;
  return `offset ${offset} of ${topic}-${partition}`;
}
