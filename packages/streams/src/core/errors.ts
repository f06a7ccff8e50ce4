import { type ConsumedRecord, deserializers, HighwaterError, type PartitionOffset } from '@highwater/client';
import { decodeRecord, messageOf, type WireRecord } from '@highwater/client/internal';

/** A record could not be read or handled. What was thrown is the `cause`. */
export class ProcessingError extends HighwaterError {
  override readonly name = 'ProcessingError';
  /** The record that failed, with its key and value as bytes. */
  readonly record: ConsumedRecord<Uint8Array, Uint8Array>;
  /** The input record from which `record` was derived. The two differ only after a repartition. */
  readonly origin: PartitionOffset;

  /** @internal */
  constructor(record: WireRecord, { topic, partition, offset }: PartitionOffset, cause: unknown) {
    const from =
      topic === record.topic ? '' : `, which came from ${describeOffset({ topic, partition, offset })},`;
    super(
      'INVALID_RECORD',
      `The record at ${describeOffset(record)}${from} failed: ${messageOf(cause).replace(/\.$/, '')}. ` +
        'It is not committed. Mend the code, or pass over such records with onFailedRecord.',
      { cause },
    );
    this.record = decodeRecord(record, deserializers.bytes, deserializers.bytes) as typeof this.record;
    this.origin = { topic, partition, offset };
  }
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
  return `offset ${offset} of ${topic}-${partition}`;
}
