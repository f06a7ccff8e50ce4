import type { Decision, Failure } from '@highwater/protocol';
import type { Route } from '../transport/contract.ts';
import type { PartitionKey } from './broker.ts';
import type { CursorCommit, KeyedCommit } from './coordinator.ts';
import type { Answered, MemberInGeneration, Outcomes, Refused } from './kafka-groups.ts';
import type { KeyUse } from './keys.ts';

// The routes that run transactions. Each is safe to send again after a lost reply.

/** This limit exists because the coordinator keeps a transaction's partitions in one record. */
export const MAX_TRANSACTION_PARTITIONS = 10_000;
/** The longest that the coordinator holds a request while markers are written. */
export const MARKER_WAIT_MS = 1000;

export interface PartitionMarker extends Decision {
  readonly key: PartitionKey;
}

/**
 * The coordinator sends this to a leader. The reply lists the markers that are not committed yet, by their
 * index.
 */
export const WriteMarkers: Route<
  { readonly markers: readonly PartitionMarker[]; readonly waitMs: number },
  { readonly unwritten: readonly number[] }
> = { name: 'write-markers' };

// Over HTTP, one transaction of a broker's producer carries the parts of several requests.

export interface NumberedTransaction {
  readonly producerId: number;
  readonly number: number;
}

/** What must hold for one request's part to commit: its key is unused, and its cursor is current. */
export interface Conditions {
  readonly key?: KeyUse | undefined;
  readonly commit?: CursorCommit | undefined;
}

/**
 * Null admits the part. A part whose key has already committed gets that transaction's receipt, which is null
 * until its markers are written.
 */
export type Admission = null | Failure | { readonly receipt: string | null };

export interface BeginRequest extends NumberedTransaction {
  readonly timeoutMs: number;
  readonly parts: readonly (Conditions & { readonly partitions: readonly PartitionKey[] })[];
}

/**
 * Begins nothing if no part is admitted. A reply with no admissions means that the producer is not at that
 * transaction number.
 */
export const BeginTransaction: Route<BeginRequest, { readonly admissions?: readonly Admission[] }> = {
  name: 'begin-transaction',
};

export interface FinishRequest extends NumberedTransaction {
  readonly commit: boolean;
  /**
   * If any condition no longer holds, the transaction is aborted. A key comes with the receipt that its
   * repeats are given.
   */
  readonly conditions: readonly (Conditions & { readonly receipt?: string | undefined })[];
}

export interface FinishReply {
  readonly outcome: 'committed' | 'aborted' | 'unknown';
  /** The partitions whose markers are not committed yet. */
  readonly unmarked: readonly PartitionKey[];
}

export const FinishTransaction: Route<FinishRequest, FinishReply> = { name: 'finish-transaction' };

// The routes below serve Kafka's transactional producers.

export interface Producer {
  readonly producerId: number;
  readonly producerEpoch: number;
}

export interface TransactionalProducer extends Producer {
  readonly transactionalId: string;
}

/**
 * A transactional id's state when a broker looked. A request that carries it does nothing once the id has
 * moved on.
 */
export interface ObservedTransaction extends Producer {
  readonly number: number;
  /** Counts the producer's accepted TxnOffsetCommit requests. */
  readonly stagings: number;
  /** How long the transaction has been open, or null if it is not. */
  readonly openMs: number | null;
}

/** The open transaction's number, or else the next one's. */
export function numberToExtend({ number, openMs }: ObservedTransaction): number {
  return openMs === null ? number + 1 : number;
}

export const ObserveTransaction: Route<{ readonly transactionalId: string }, ObservedTransaction> = {
  name: 'observe-transaction',
};

export interface InitRequest extends TransactionalProducer {
  readonly timeoutMs: number;
  readonly observed: ObservedTransaction;
}

export const InitProducer: Route<InitRequest, Producer | Refused> = { name: 'init-producer' };

export interface ExtendRequest extends TransactionalProducer {
  readonly observed: ObservedTransaction;
  readonly partitions: readonly PartitionKey[];
  readonly group?: string | undefined;
}

/** Begins a transaction if none is open. */
export const ExtendTransaction: Route<ExtendRequest, Answered> = { name: 'extend-transaction' };

export interface PendingOffsetsRequest extends TransactionalProducer, MemberInGeneration {
  readonly observed: ObservedTransaction;
  readonly offsets: readonly KeyedCommit[];
}

/** Adds pending offsets to the open transaction, for TxnOffsetCommit. */
export const AddPendingOffsets: Route<PendingOffsetsRequest, Outcomes | Refused> = { name: 'stage-offsets' };

export interface EndRequest extends TransactionalProducer {
  readonly observed: ObservedTransaction;
  readonly commit: boolean;
}

export const EndTransaction: Route<EndRequest, Answered> = { name: 'end-transaction' };

export interface VerifyRequest extends TransactionalProducer {
  readonly partitions: readonly (readonly [key: PartitionKey, leaderEpoch: number])[];
}

export interface Verified {
  /** The open transaction's number. */
  readonly number: number;
  /** The partitions that the transaction has not added. */
  readonly missing: readonly PartitionKey[];
  /** The partitions in which the transaction has surely written nothing under another leader epoch. */
  readonly fresh: readonly PartitionKey[];
}

/** A leader asks this before it appends a transaction's first batch to a partition (KIP-890). */
export const VerifyTransaction: Route<VerifyRequest, Verified | Refused> = { name: 'verify-transaction' };

/**
 * A leader lists the transactions that are open in its partitions. The reply has the indexes of those for
 * which no marker will come.
 */
export const FindAbandoned: Route<
  { readonly open: readonly (readonly [key: PartitionKey, producerId: number])[] },
  { readonly abandoned: readonly number[] }
> = { name: 'find-abandoned' };

export const TRANSACTION_STATES = [
  'Empty',
  'Ongoing',
  'PrepareCommit',
  'PrepareAbort',
  'CompleteCommit',
  'CompleteAbort',
] as const;

export type TransactionState = (typeof TRANSACTION_STATES)[number];

export interface TransactionListing extends TransactionalProducer {
  readonly state: TransactionState;
  /** When the latest transaction began, or -1 before the first. */
  readonly startedMs: number;
}

export interface TransactionView extends TransactionListing {
  readonly timeoutMs: number;
  readonly partitions: readonly PartitionKey[];
}

export const ListTransactionViews: Route<object, { readonly transactions: readonly TransactionListing[] }> = {
  name: 'list-transaction-views',
};

export const DescribeTransactionView: Route<{ readonly transactionalId: string }, TransactionView | Refused> =
  {
    name: 'describe-transaction-view',
  };
