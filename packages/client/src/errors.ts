import { type Failure, HighwaterError, messageOf } from '@highwater/protocol/portable';
import type { ConsumedRecord } from './consumer/types.ts';

/** The producer gave up on a record. */
export class DeliveryError extends HighwaterError {
  override readonly name = 'DeliveryError';
  /** If this is true, sending the record again may store it twice. */
  readonly maybeStored: boolean;

  constructor({ code, message }: Failure, maybeStored: boolean) {
    super(code, message);
    this.maybeStored = maybeStored;
  }

  override get retriable(): boolean {
    return super.retriable && !this.maybeStored;
  }
}

/** The producer did not take a record, because it holds `bufferMemory` bytes of others. */
export class BufferFullError extends HighwaterError {
  override readonly name = 'BufferFullError';

  constructor(bufferMemory: number) {
    super(
      'THROTTLING_QUOTA_EXCEEDED',
      `The producer holds ${bufferMemory} bytes of unsent records (bufferMemory). Await producer.ready() before each send.`,
    );
  }
}

/** A deserializer threw. Its error is the `cause`. */
export class DeserializationError extends HighwaterError {
  override readonly name = 'DeserializationError';
  readonly record: ConsumedRecord<Uint8Array, Uint8Array>;

  constructor(part: 'key' | 'value', record: ConsumedRecord<Uint8Array, Uint8Array>, cause: unknown) {
    super(
      'INVALID_RECORD',
      `The ${part} at offset ${record.offset} of ${record.topic}-${record.partition} cannot be read (${messageOf(cause)}). ` +
        `Use another ${part}Deserializer, or pass over such records with onInvalidRecord or seek().`,
      { cause },
    );
    this.record = record;
  }
}

/** No broker could be reached, and at least one because of its certificate or its TLS. Nothing was sent. */
export class TlsError extends HighwaterError {
  override readonly name = 'TlsError';

  constructor(message: string) {
    super('INVALID_CONFIG', message);
  }
}
