import {
  BATCH_HEADER_BYTES,
  loneRecordBatchBytes,
  type NewRecord,
  partitionForKey,
} from '@highwater/protocol';
import type { RecordToWrite, WriteFailure, WriteResult } from '../../api.ts';

/** The most that a record's deltas add to its size in a batch. */
const MAX_DELTA_BYTES = 16;

/** Picks each record's partition: the one that it names, else its key's, else the next by round-robin. */
export function placeRecords(
  records: readonly RecordToWrite[],
  partitionCount: number,
  roundRobin: { counter: number },
): number[] {
  return records.map(({ partition, key }) => {
    if (partition !== undefined) return partition;
    return key === null ? roundRobin.counter++ % partitionCount : partitionForKey(key, partitionCount);
  });
}

export function indexesByPartition(partitions: readonly number[]): Map<number, number[]> {
  const groups = new Map<number, number[]>();
  for (let index = 0; index < partitions.length; index++) {
    const partition = partitions[index] as number;
    const indexes = groups.get(partition);
    if (indexes) indexes.push(index);
    else groups.set(partition, [index]);
  }
  return groups;
}

/** Records that follow each other in one batch. */
export interface RecordRun {
  readonly indexes: readonly number[];
  /** The most that these records add to any batch. */
  readonly sizeBytes: number;
}

/**
 * Splits a write's records for one partition into runs that each fit a batch. The split does not depend on
 * timestamps, and must not change, since the repeat of a keyed write has to make the same batches.
 */
export function splitIntoRuns(
  records: readonly NewRecord[],
  indexes: readonly number[],
  maxBatchBytes: number,
): RecordRun[] {
  const runs: RecordRun[] = [];
  let from = 0;
  let sizeBytes = 0;
  for (let at = 0; at < indexes.length; at++) {
    const record = records[indexes[at] as number] as NewRecord;
    const recordBytes = bytesInBatch(record);
    if (at > from && BATCH_HEADER_BYTES + sizeBytes + recordBytes > maxBatchBytes) {
      runs.push({ indexes: indexes.slice(from, at), sizeBytes });
      from = at;
      sizeBytes = 0;
    }
    sizeBytes += recordBytes;
  }
  runs.push({ indexes: from === 0 ? indexes : indexes.slice(from), sizeBytes });
  return runs;
}

/** How many times its size as it was sent a record now has, at most. */
export function largestGrowthOf(records: readonly RecordToWrite[]): number {
  let growth = 1;
  for (const record of records)
    if (record.asSent) growth = Math.max(growth, bytesInBatch(record) / bytesInBatch(record.asSent));
  return growth;
}

function bytesInBatch(record: NewRecord): number {
  return loneRecordBatchBytes(record) - BATCH_HEADER_BYTES + MAX_DELTA_BYTES;
}

/** The records of a write that make one batch. */
export interface PlannedBatch {
  readonly partition: number;
  readonly indexes: readonly number[];
}

/** Makes a write's result from `outcomes`, which has each batch's base offset or failure. */
export function resultOf(
  partitions: number[],
  batches: readonly PlannedBatch[],
  outcomes: readonly (number | WriteFailure)[],
): WriteResult {
  const offsets = partitions.map(() => -1);
  let failures: (WriteFailure | undefined)[] | undefined;
  for (const [at, { indexes }] of batches.entries()) {
    const outcome = outcomes[at] as number | WriteFailure;
    for (let delta = 0; delta < indexes.length; delta++) {
      const index = indexes[delta] as number;
      if (typeof outcome === 'number') offsets[index] = outcome + delta;
      else {
        failures ??= new Array(partitions.length);
        failures[index] = outcome;
      }
    }
  }
  return failures ? { partitions, offsets, failures } : { partitions, offsets };
}
