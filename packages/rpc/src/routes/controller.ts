import type { ConfigChange } from '@highwater/config';
import type { CopyRates, Stamp } from '@highwater/metadata';
import type { ElectionResult, ElectionType, Failure, PlannedMove, TopicPartition } from '@highwater/protocol';
import type { Route } from '../transport/contract.ts';
import type { LogEnd } from './broker.ts';

// The controller's routes. Every request is safe to send again after a lost reply.

/** A broker that has reached `stamp` has the change in its copy of the metadata. */
export interface ChangeReply {
  readonly stamp: Stamp;
}

export interface TopicRef {
  readonly name: string;
  readonly id: string;
}

export interface TopicRequest extends TopicRef {
  /** The replicas of each new partition, in order. If this is absent, the controller places them. */
  readonly assignments?: readonly (readonly number[])[] | undefined;
  /** Makes the controller check the request and change nothing. */
  readonly validateOnly?: boolean | undefined;
}

/** The caller picks the topic's id, by which the controller recognises a repeated request. */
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

/** Says whether the schema registry has a topic, to a broker whose own copy of the metadata has none. */
export const FindSchemaRegistry: Route<object, ChangeReply & { readonly exists: boolean }> = {
  name: 'find-schema-registry',
};

export const CreateSchemaRegistry: Route<object, ChangeReply> = { name: 'create-schema-registry' };

export interface ElectionTarget extends TopicRef {
  readonly partition: number;
  /** The leader epoch that the caller saw. An unclean election gives up records only in this epoch. */
  readonly leaderEpoch: number;
  /** The only broker that may be elected. */
  readonly leader?: number | undefined;
  /**
   * The ends of the replicas' logs, for a partition that this store generation has not recovered. The caller gathers
   * them, because the replicas of such a partition leave them out of their status.
   */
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

export interface ElectLeadersReply extends ChangeReply {
  readonly outcomes: ElectionOutcome[];
}

export const ElectLeaders: Route<ElectLeadersRequest, ElectLeadersReply> = { name: 'elect-leaders' };

/** Keeps each of the controller's transactions as small as a topic's creation. */
export const MAX_MOVES_PER_CALL = 10_000;

/** The ways to start, change or cancel moves. */
export type MoveOrder =
  | {
      readonly kind: 'reassign';
      /** Null for `replicas` cancels the partition's move. */
      readonly partitions: readonly (TopicPartition & { readonly replicas: readonly number[] | null })[];
      /** If true, a partition that is refused does not stop the others. */
      readonly isPartial?: boolean;
      /** If true, a partition whose number of replicas would change is refused. */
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
  /** The throttle in bytes a second. Null drops a move's own throttle, and undefined leaves it as it is. */
  readonly throttle?: number | null | undefined;
  readonly dryRun?: boolean | undefined;
};

export interface MovesDecided {
  readonly moves: PlannedMove[];
  readonly refusals: (TopicPartition & Failure)[];
  /** Whether `MAX_MOVES_PER_CALL` left some moves out. The same request, sent again, starts those. */
  readonly hasMore: boolean;
}

export const AlterMoves: Route<AlterMovesRequest, ChangeReply & MovesDecided> = { name: 'alter-moves' };

/** The reply comes once the broker is marked `leaving`. The broker is gone from the metadata a moment later. */
export const RemoveBroker: Route<{ readonly broker: number }, ChangeReply> = { name: 'remove-broker' };

export interface SetCopyRatesRequest {
  readonly broker: number;
  /** Null drops a rate, and a rate that is left out stays as it is. */
  readonly rates: { readonly [Side in keyof CopyRates]?: number | null };
}

export const SetCopyRates: Route<SetCopyRatesRequest, ChangeReply> = { name: 'set-copy-rates' };

/** A leader's request to change one partition's ISR, as in Kafka's AlterPartition (KIP-497). */
export interface IsrProposal {
  /** The stamp of the state to change. The controller ignores the proposal if the partition has any other. */
  readonly stamp: Stamp;
  readonly remove: readonly number[];
  /** A follower joins only if its broker is still in the incarnation that caught up (as in KIP-903). */
  readonly add: readonly { readonly broker: number; readonly incarnation: string }[];
  /** The brokers that copy the log for a move, and have caught up. */
  readonly copied?: readonly number[];
  /** The leader offers its place to the first of these brokers that can take it. */
  readonly successors?: readonly number[];
}

export interface AlterIsrRequest {
  readonly proposals: readonly (IsrProposal & { readonly topic: string; readonly partition: number })[];
}

/** The reply is empty. A leader learns the outcome from the partition's next state. */
export const AlterIsr: Route<AlterIsrRequest, object> = { name: 'alter-isr' };
