// The calls that a broker makes to a partition's leader for the workers of a queue. A `key` names a partition of the
// queue's state topic, and so the queue, the topic and the partition at once.

import type { Stamp } from '@highwater/metadata';
import type { Failure, QueueCounts } from '@highwater/protocol';
import type { Route } from '../transport/contract.ts';
import type { PartitionKey } from './broker.ts';

export interface Availability {
  readonly availableCount: number;
  readonly averageRecordBytes: number;
}

export interface AwaitAvailableRequest {
  readonly keys: readonly PartitionKey[];
  readonly waitMs: number;
}

/** A long poll that answers, for each key in turn, how many records could be locked. It locks none. */
export const AwaitAvailable: Route<
  AwaitAvailableRequest,
  { readonly partitions: readonly (Availability | Failure)[] }
> = { name: 'await-available' };

/** Consecutive offsets that are on the same attempt, like Kafka's `AcquiredRecords`. */
export type AcquiredRange = readonly [firstOffset: number, lastOffset: number, attempt: number];

export interface Acquired {
  /** The secret that the records' receipts are made from. */
  readonly token: number;
  /** In order of offset. Empty if nothing could be locked. */
  readonly ranges: readonly AcquiredRange[];
  /** Uncompressed batches, one to a buffer, that hold exactly the records of `ranges`. */
  readonly batches: Buffer[];
}

export interface AcquireRequest {
  readonly key: PartitionKey;
  /** An id of this call alone, by which its records can be given back. */
  readonly member: string;
  readonly maxRecords: number;
  readonly maxBytes: number;
  readonly lockMs: number;
}

export const AcquireRecords: Route<AcquireRequest, Acquired & Availability> = { name: 'acquire-records' };

/** Unlocks the records of an `AcquireRecords` call whose reply reached no worker. */
export const GiveBackRecords: Route<Pick<AcquireRequest, 'key' | 'member'>, object> = {
  name: 'give-back-records',
};

/** `durationMs` is a release's delay, or an extension's lock time. Null stands for a default. */
export type Settlement = readonly [
  action: 'accept' | 'release' | 'reject' | 'extend',
  offset: number,
  token: number,
  durationMs?: number | null,
  reason?: string | null,
];

export interface SettleRequest {
  readonly key: PartitionKey;
  /** A call that is sent again has the same id, and gets the same answer, from the next leader too. */
  readonly callId: number;
  readonly settlements: readonly Settlement[];
}

/** Answers with the indexes of the settlements whose locks are gone. */
export const SettleRecords: Route<SettleRequest, { readonly refused: readonly number[] }> = {
  name: 'settle-records',
};

export interface SharePartitionSummary extends QueueCounts {
  readonly startOffset: number;
}

export interface DescribeSharePartitionsRequest {
  readonly keys: readonly PartitionKey[];
  /** The leader answers once it has this version of the queue's settings. */
  readonly stamp: Stamp;
}

export const DescribeSharePartitions: Route<
  DescribeSharePartitionsRequest,
  { readonly partitions: readonly (SharePartitionSummary | Failure)[] }
> = { name: 'describe-share-partitions' };

export interface Redriven {
  readonly count: number;
  /** The dead letters that their topic no longer has. */
  readonly missingCount: number;
}

export const RedriveDeadLetters: Route<{ readonly key: PartitionKey }, Redriven> = {
  name: 'redrive-dead-letters',
};

export const ResetSharePartition: Route<{ readonly key: PartitionKey; readonly offset: number }, object> = {
  name: 'reset-share-partition',
};
