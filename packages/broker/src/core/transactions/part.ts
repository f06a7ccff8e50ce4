import type { ClusterImage, TopicRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import type { Conditions, PartitionKey } from '@highwater/rpc';
import type { RecordToWrite } from '../api.ts';
import type { Destination } from '../forwarding/write/append-forwarder.ts';
import type { TransactionResult } from './api.ts';

/** The partition count that a topic had, and where its rotation stood. */
export type Layout = readonly [partitionCount: number, turn: number];

/** A request's records for one partition. */
export interface Share {
  readonly destination: Destination;
  readonly maxBatchBytes: number;
  readonly indexes: readonly number[];
}

/** One request, checked and placed, as it takes part in a transaction. */
export interface Part {
  readonly records: readonly RecordToWrite[];
  readonly shares: readonly Share[];
  readonly keys: readonly PartitionKey[];
  readonly layouts: readonly Layout[];
  readonly conditions: Conditions;
  readonly sizeBytes: number;
  readonly startMs: number;
  /** Its offsets are filled in as batches are stored. */
  readonly result: TransactionResult;
}

/** Where the records went, in a size that grows with the partitions rather than with the records. */
export function writeReceipt({ layouts, shares, result, conditions }: Part): string {
  const runs: number[] = [];
  let next = -1;
  for (const { indexes } of shares) {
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
  place: (layouts: readonly Layout[]) => Pick<Part, 'shares' | 'result'>,
): TransactionResult {
  const [layouts, runs]: [Layout[], number[]] = JSON.parse(receipt);
  const { shares, result } = place(layouts);
  const indexes = shares.flatMap((share) => share.indexes);
  for (let at = 0, count = 0; at < runs.length; at += 2) {
    const [offset, length] = runs.slice(at, at + 2) as [number, number];
    for (let delta = 0; delta < length; delta++) result.offsets[indexes[count++] as number] = offset + delta;
  }
  return result;
}
