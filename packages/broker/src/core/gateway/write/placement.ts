import { partitionForKey } from '@highwater/protocol';
import type { RecordToWrite, WriteFailure, WriteResult } from '../../api.ts';

/** The record's own partition, else its key's, else the next in turn. */
export function placeRecords(
  records: readonly RecordToWrite[],
  partitionCount: number,
  rotation: { turn: number },
): number[] {
  return records.map(({ partition, key }) => {
    if (partition !== undefined) return partition;
    return key === null ? rotation.turn++ % partitionCount : partitionForKey(key, partitionCount);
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

/** The records of a write that make one batch. */
export interface PlannedBatch {
  readonly partition: number;
  readonly indexes: readonly number[];
}

/** `outcomes` has each batch's base offset or failure. */
export function resultOf(
  partitions: number[],
  batches: readonly PlannedBatch[],
  outcomes: readonly (number | WriteFailure)[],
): WriteResult {
  const offsets = partitions.map(() => -1);
  let failures: (WriteFailure | undefined)[] | undefined;
  for (const [at, { indexes }] of batches.entries()) {
    const outcome = outcomes[at] as number | WriteFailure;
    for (const [delta, index] of indexes.entries()) {
      if (typeof outcome === 'number') offsets[index] = outcome + delta;
      else {
        failures ??= new Array(partitions.length);
        failures[index] = outcome;
      }
    }
  }
  return failures ? { partitions, offsets, failures } : { partitions, offsets };
}
