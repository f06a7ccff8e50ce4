import type { ClusterImage, TopicRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import type { Conditions, PartitionKey } from '@highwater/rpc';
import type { RecordToWrite } from '../api.ts';
import type { Destination } from '../forwarding/write/append-forwarder.ts';
import type { TransactionResult } from './api.ts';

/** What decides the placement of records in a topic: its partition count, and the round-robin counter. */
export type Layout = readonly [partitionCount: number, counter: number];

/** A request's records for one partition. */
export interface PartitionWrite {
  readonly destination: Destination;
  readonly maxBatchBytes: number;
  readonly indexes: readonly number[];
}

/** One request, checked and placed, as it takes part in a transaction. */
export interface Part {
  readonly records: readonly RecordToWrite[];
  readonly writes: readonly PartitionWrite[];
  readonly keys: readonly PartitionKey[];
  readonly layouts: readonly Layout[];
  readonly conditions: Conditions;
  readonly sizeBytes: number;
  readonly startMs: number;
  /** The result's offsets are filled in as batches are stored. */
  readonly result: TransactionResult;
}

/** A receipt tells a repeat of a keyed request where its records went. Runs of offsets keep its size in line with the partitions. */
export function writeReceipt({ layouts, writes, result, conditions }: Part): string {
  const runs: number[] = [];
  let next = -1;
  for (const { indexes } of writes) {
    for (const index of indexes) {
      const offset = result.offsets[index] as number;
      if (offset === next) (runs[runs.length - 1] as number)++;
      else runs.push(offset, 1);
      next = offset + 1;
    }
  }
  return JSON.stringify([layouts, runs, conditions.key?.topicIds]);
}

/**
 * Throws if a topic was made anew after the receipt's transaction, whose offsets then name no records. The transaction
 * cannot run again either, since that would double its records in other topics.
 */
export function checkReceiptTopics(
  receipt: string,
  topics: readonly TopicRecord[],
  image: ClusterImage,
): void {
  const [, , topicIds]: [unknown, unknown, string[]?] = JSON.parse(receipt);
  // A receipt of the coordinator's format 1 has no ids, so it is trusted only for names that were never deleted.
  const deletedNames = new Set(topicIds ? [] : Array.from(image.deletions.values(), ({ name }) => name));
  const remade = topics.find(({ id, name }, at) => (topicIds ? topicIds[at] !== id : deletedNames.has(name)));
  if (!remade) return;
  const fate = topicIds
    ? 'has since been deleted with its records'
    : 'was once deleted, perhaps with its records';
  throw new HighwaterError(
    'IDEMPOTENCY_KEY_REUSED',
    `This Idempotency-Key's transaction has committed, but the topic "${remade.name}" ${fate}. To write them again, use a new key.`,
  );
}

/** `place` must place the records as the receipt's layouts did. */
export function readReceipt(
  receipt: string,
  place: (layouts: readonly Layout[]) => Pick<Part, 'writes' | 'result'>,
): TransactionResult {
  const [layouts, runs]: [Layout[], number[]] = JSON.parse(receipt);
  const { writes, result } = place(layouts);
  const indexes = writes.flatMap((write) => write.indexes);
  for (let at = 0, count = 0; at < runs.length; at += 2) {
    const [offset, length] = runs.slice(at, at + 2) as [number, number];
    for (let delta = 0; delta < length; delta++) result.offsets[indexes[count++] as number] = offset + delta;
  }
  return result;
}
