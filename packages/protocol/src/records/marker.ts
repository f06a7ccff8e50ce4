import { BATCH_ATTRIBUTE, type BatchHeader } from './batch-header.ts';
import { decodeRecords } from './decode-batch.ts';
import { BatchBuilder } from './encode-batch.ts';
import { readInt64, writeInt64 } from './integers.ts';
import { NO_HEADERS, type StoredRecord } from './record.ts';

// A transaction marker is the control batch that commits or aborts a transaction in one partition (KIP-98).
// Highwater adds fields of its own after those of Kafka's `EndTransactionMarker`.

/** Where each field of a marker's value starts. Kafka's readers stop after the coordinator epoch. */
const FIELD = { coordinatorEpoch: 2, number: 6, firstOffset: 14, stableOffset: 22, emptiedMs: 30 } as const;
const VALUE_BYTES = 38;
const KEY_BYTES = 4;
const TYPE_AT = 2;

/** How one transaction ended. */
export interface Decision {
  readonly producerId: number;
  readonly producerEpoch: number;
  /** The transaction's number among its producer's transactions, from 1. */
  readonly number: number;
  readonly committed: boolean;
}

/** A decision as one partition stores it. A marker holds everything that is needed to index it, or to undo it. */
export interface Marker extends Decision {
  /** The first offset of the transaction that the marker closed, or -1 if that had no records in this partition. */
  readonly firstOffset: number;
  /** No transaction that ends after this marker begins below this offset. */
  readonly stableOffset: number;
  /** When compaction found the transaction's records gone, or -1. */
  readonly emptiedMs: number;
}

export function encodeMarker(marker: Marker, timestampMs: number): Buffer {
  const key = Buffer.alloc(KEY_BYTES);
  key.writeInt16BE(Number(marker.committed), TYPE_AT);
  const value = Buffer.alloc(VALUE_BYTES);
  value.writeInt32BE(marker.number % 2 ** 31, FIELD.coordinatorEpoch);
  for (const name of ['number', 'firstOffset', 'stableOffset', 'emptiedMs'] as const)
    writeInt64(value, FIELD[name], marker[name]);
  const builder = new BatchBuilder();
  builder.add({ key, value, headers: NO_HEADERS, timestampMs });
  return builder.build(
    { producerId: marker.producerId, producerEpoch: marker.producerEpoch, baseSequence: -1 },
    BATCH_ATTRIBUTE.transactional | BATCH_ATTRIBUTE.control,
  );
}

/** Decodes the batch at `at`, whose header is given. Returns undefined if the batch is not a marker. */
export function readMarker(header: BatchHeader, batches: Buffer, at = 0): Marker | undefined {
  if (!(header.attributes & BATCH_ATTRIBUTE.control)) return undefined;
  const record = decodeRecords(batches.subarray(at, at + header.sizeBytes))[0] as StoredRecord;
  const value = record.value as Buffer;
  return {
    producerId: header.producerId,
    producerEpoch: header.producerEpoch,
    number: readInt64(value, FIELD.number),
    committed: record.key?.readInt16BE(TYPE_AT) === 1,
    firstOffset: readInt64(value, FIELD.firstOffset),
    stableOffset: readInt64(value, FIELD.stableOffset),
    emptiedMs: readInt64(value, FIELD.emptiedMs),
  };
}

/** Whether the batch holds a transaction's records, as opposed to its marker. */
export function isTransactionData({ attributes, recordCount }: BatchHeader): boolean {
  const { transactional, control } = BATCH_ATTRIBUTE;
  return (attributes & (transactional | control)) === transactional && recordCount > 0;
}
