import type { ConfigChange } from '@highwater/config';
import type { CopyRates, Stamp } from '@highwater/metadata';
import type { ElectionResult, ElectionType, Failure, PlannedMove, TopicPartition } from '@highwater/protocol';
import type { Route } from '../transport/contract.ts';
import type { LogEnd } from './broker.ts';

// Each of these is safe to send again after a lost reply.

/** The stamp of the store once the change was made. */
export interface ChangeReply {
  readonly stamp: Stamp;
}

export interface TopicRef {
  readonly name: string;
  readonly id: string;
}

export interface TopicRequest extends TopicRef {
  /** The replicas of each new partition, in order. Without it, the controller places them. */
  readonly assignments?: readonly (readonly number[])[] | undefined;
  /** Refuse what would be refused, and change nothing. */
  readonly validateOnly?: boolean | undefined;
}

/** The caller picks the id, which is how a repeated request is recognised. */
export interface CreateTopicRequest extends TopicRequest {
  readonly partitions: number;
  readonly replicationFactor: number;
  readonly config: Readonly<Record<string, string>>;
}

export const CreateTopic: Route<CreateTopicRequest, ChangeReply> = { name: 'create-topic' };

export interface AlterTopicRequest extends TopicRequest, ConfigChange {
  readonly partitions?: number | undefined;
}

export const AlterTopic: Route<AlterTopicRequest, ChangeReply> = { name: 'alter-topic' };

export const DeleteTopic: Route<TopicRef, ChangeReply> = { name: 'delete-topic' };

export interface ElectionTarget extends TopicRef {
  readonly partition: number;
  /** As the caller saw it. Records are given up only in this epoch. */
  readonly leaderEpoch: number;
  /** The only broker that may be elected. */
  readonly leader?: number | undefined;
  /** For a partition that this generation has not restored, whose replicas tell the controller nothing of their logs. */
  readonly unrestored?:
    | { readonly generationId: string; readonly logEnds: readonly (LogEnd & { readonly broker: number })[] }
    | undefined;
}

export interface ElectLeadersRequest {
  readonly type: ElectionType;
  readonly targets: readonly ElectionTarget[];
  readonly dryRun: boolean;
}

export type ElectionOutcome = ElectionResult | Failure;

export const ElectLeaders: Route<
  ElectLeadersRequest,
  ChangeReply & { readonly outcomes: ElectionOutcome[] }
> = {
  name: 'elect-leaders',
};

/** Keeps each of the controller's transactions as small as a topic's creation. */
export const MAX_MOVES_PER_CALL = 10_000;

export type MoveOrder =
  | {
      readonly kind: 'reassign';
      /** Null cancels the partition's move. */
      readonly partitions: readonly (TopicPartition & { readonly replicas: readonly number[] | null })[];
      /** A partition that is refused does not stop the others. */
      readonly isPartial?: boolean;
      readonly keepsReplicaCount?: boolean;
    }
  | { readonly kind: 'cancel' | 'throttle'; readonly partitions?: readonly TopicPartition[] | undefined }
  | { readonly kind: 'resize'; readonly topic: string; readonly replicationFactor: number }
  | {
      readonly kind: 'balance';
      readonly topics?: readonly string[] | undefined;
      readonly brokers?: readonly number[] | undefined;
    }
  | { readonly kind: 'drain' | 'undrain'; readonly broker: number };

export type AlterMovesRequest = MoveOrder & {
  /** In bytes a second. Null drops a move's own, and without it a move under way keeps what it has. */
  readonly throttle?: number | null | undefined;
  readonly dryRun?: boolean | undefined;
};

export interface MovesDecided {
  readonly moves: PlannedMove[];
  readonly refusals: (TopicPartition & Failure)[];
  /** The same request again starts the rest. */
  readonly hasMore: boolean;
}

export const AlterMoves: Route<AlterMovesRequest, ChangeReply & MovesDecided> = { name: 'alter-moves' };

/** The reply comes once the removal is announced. The broker is gone from the metadata a moment later. */
export const RemoveBroker: Route<{ readonly broker: number }, ChangeReply> = { name: 'remove-broker' };

export interface SetCopyRatesRequest {
  readonly broker: number;
  /** Null drops one, and those left out stay. */
  readonly rates: { readonly [Side in keyof CopyRates]?: number | null };
}

export const SetCopyRates: Route<SetCopyRatesRequest, ChangeReply> = { name: 'set-copy-rates' };

export interface IsrProposal {
  /** The state that it changes. Against any other it does nothing. */
  readonly stamp: Stamp;
  readonly remove: readonly number[];
  /** Each in the incarnation that caught up. */
  readonly add: readonly { readonly broker: number; readonly incarnation: string }[];
  /** These copy the log for a move, and have caught up. */
  readonly copied?: readonly number[];
  /** The leader offers its place to the first of these that can take it. */
  readonly successors?: readonly number[];
}

export interface AlterIsrRequest {
  readonly proposals: readonly (IsrProposal & { readonly topic: string; readonly partition: number })[];
}

/** The reply says nothing: a leader learns the outcome from the partition's next state. */
export const AlterIsr: Route<AlterIsrRequest, object> = { name: 'alter-isr' };
