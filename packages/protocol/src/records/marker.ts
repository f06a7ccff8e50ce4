import { BATCH_ATTRIBUTE, type BatchHeader } from './batch-header.ts';
import { decodeRecords } from './decode-batch.ts';
import { BatchBuilder } from './encode-batch.ts';
import { readInt64, writeInt64 } from './integers.ts';
import { NO_HEADERS, type StoredRecord } from './record.ts';

/** Where each field of a marker's value starts. Kafka's readers stop after the coordinator epoch. */
const FIELD = { coordinatorEpoch: 2, number: 6, firstOffset: 14, stableOffset: 22, emptiedMs: 30 } as const;
const VALUE_BYTES = 38;
const KEY_BYTES = 4;
const TYPE_AT = 2;

/** How one transaction ended. */
export interface Decision {
  readonly producerId: number;
  readonly producerEpoch: number;
  /** Counts the producer's transactions, from 1. */
  readonly number: number;
  readonly committed: boolean;
}

/** A decision as one partition stores it. It says all that is needed to index it, or to undo it. */
export interface Marker extends Decision {
  /** Of the transaction that it closed, or -1 if that had no records here. */
  readonly firstOffset: number;
  /** No transaction that ends later begins below it. */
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

/** Undefined unless the batch at `at`, whose header is given, is a marker. */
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
