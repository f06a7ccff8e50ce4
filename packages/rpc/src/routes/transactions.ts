import type { Decision, Failure } from '@highwater/protocol';
import type { KafkaErrorName } from '@highwater/protocol/kafka';
import type { Route } from '../transport/contract.ts';
import type { PartitionKey } from './broker.ts';
import type { CursorRequest, KeyedOffset } from './coordinator.ts';
import type { KeyedCommit, MemberInGeneration, Outcomes, Refused } from './kafka-groups.ts';
import type { KeyUse } from './keys.ts';

// Each of these is safe to send again after a lost reply.

/** The coordinator keeps a transaction's partitions in one record. */
export const MAX_TRANSACTION_PARTITIONS = 10_000;
/** The longest that the coordinator holds a request while markers are written. */
export const MARKER_WAIT_MS = 1000;

export interface PartitionMarker extends Decision {
  readonly key: PartitionKey;
}

/** From the coordinator to a leader. The reply lists the markers that are not committed yet, by their index. */
export const WriteMarkers: Route<
  { readonly markers: readonly PartitionMarker[]; readonly waitMs: number },
  { readonly unwritten: readonly number[] }
> = { name: 'write-markers' };

// Over HTTP, one transaction of a broker's producer carries the parts of several requests.

export interface NumberedTransaction {
  readonly producerId: number;
  readonly number: number;
}

/** What a request asks of the coordinator, beyond the decision. */
export interface Conditions {
  readonly key?: KeyUse | undefined;
  readonly commit?: (CursorRequest & { readonly offsets: readonly KeyedOffset[] | undefined }) | undefined;
}

/** Null admits the part. A receipt is that of its key's committed transaction, or null until that can be read. */
export type Admission = null | Failure | { readonly receipt: string | null };

export interface BeginRequest extends NumberedTransaction {
  readonly timeoutMs: number;
  readonly parts: readonly (Conditions & { readonly partitions: readonly PartitionKey[] })[];
}

/** Begins nothing if no part is admitted. With no admissions, the producer is not at that number. */
export const BeginTransaction: Route<BeginRequest, { readonly admissions?: readonly Admission[] }> = {
  name: 'begin-transaction',
};

export interface FinishRequest extends NumberedTransaction {
  readonly commit: boolean;
  /** If any no longer holds, the transaction is aborted. Each key comes with what its repeats are told. */
  readonly conditions: readonly (Conditions & { readonly receipt?: string | undefined })[];
}

export interface FinishReply {
  readonly outcome: 'committed' | 'aborted' | 'unknown';
  /** The partitions whose markers are not committed yet. */
  readonly unmarked: readonly PartitionKey[];
}

export const FinishTransaction: Route<FinishRequest, FinishReply> = { name: 'finish-transaction' };

// Kafka's transactional producers.

export interface Producer {
  readonly producerId: number;
  readonly producerEpoch: number;
}

export interface TransactionalProducer extends Producer {
  readonly transactionalId: string;
}

/** Where a transactional id stands. A request that names it does nothing once that has passed. */
export interface ObservedTransaction extends Producer {
  readonly number: number;
  readonly stagings: number;
  /** How long that transaction has been open, or null if it is not. */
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

export interface Answered {
  readonly error: KafkaErrorName;
}

export interface ExtendRequest extends TransactionalProducer {
  readonly observed: ObservedTransaction;
  readonly partitions: readonly PartitionKey[];
  readonly group?: string | undefined;
}

/** Begins a transaction if none is open. */
export const ExtendTransaction: Route<ExtendRequest, Answered> = { name: 'extend-transaction' };

export interface StageRequest extends TransactionalProducer, MemberInGeneration {
  readonly observed: ObservedTransaction;
  readonly offsets: readonly KeyedCommit[];
}

export const StageOffsets: Route<StageRequest, Outcomes | Refused> = { name: 'stage-offsets' };

export interface EndRequest extends TransactionalProducer {
  readonly observed: ObservedTransaction;
  readonly commit: boolean;
}

export const EndTransaction: Route<EndRequest, Answered> = { name: 'end-transaction' };

export interface VerifyRequest extends TransactionalProducer {
  readonly partitions: readonly (readonly [key: PartitionKey, leaderEpoch: number])[];
}

export interface Verified {
  /** Of the open transaction. */
  readonly number: number;
  /** The partitions that it does not have. */
  readonly missing: readonly PartitionKey[];
  /** Those in which it has surely written nothing under another leader epoch. */
  readonly fresh: readonly PartitionKey[];
}

/** For a leader that has a transaction's first batch in hand. */
export const VerifyTransaction: Route<VerifyRequest, Verified | Refused> = { name: 'verify-transaction' };

/** Of the open transactions that a leader lists, the indexes of those for which no marker will come. */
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
  /** -1 before its first transaction. */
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
