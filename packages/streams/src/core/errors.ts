import { type ConsumedRecord, deserializers, HighwaterError, type PartitionOffset } from '@highwater/client';
import { decodeRecord, messageOf, type WireRecord } from '@highwater/client/internal';

/** A record could not be read or handled. What was thrown is the `cause`. */
export class ProcessingError extends HighwaterError {
  override readonly name = 'ProcessingError';
  /** Its place, and its bytes. */
  readonly record: ConsumedRecord<Uint8Array, Uint8Array>;
  /** The record of the application's input that it stems from. They differ after a repartition. */
  readonly origin: PartitionOffset;

  /** @internal */
  constructor(record: WireRecord, { topic, partition, offset }: PartitionOffset, cause: unknown) {
    const from = topic === record.topic ? '' : `, which came from ${placeOf({ topic, partition, offset })},`;
    super(
      'INVALID_RECORD',
      `The record at ${placeOf(record)}${from} failed: ${messageOf(cause).replace(/\.$/, '')}. ` +
        'It is not committed. Mend the code, or pass over such records with onFailedRecord.',
      { cause },
    );
    this.record = decodeRecord(record, deserializers.bytes, deserializers.bytes) as typeof this.record;
    this.origin = { topic, partition, offset };
  }
}

/** The local disk failed. It is no record's fault, so none is skipped for it. */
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

export function wrongTopology(message: string): HighwaterError {
  return new HighwaterError('INVALID_CONFIG', message);
}

export function placeOf({ topic, partition, offset }: PartitionOffset): string {
  return `offset ${offset} of ${topic}-${partition}`;
}
