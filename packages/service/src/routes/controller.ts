import type { Stamp } from '@highwater/metadata';
import type { Route } from '../transport/contract.ts';

// Each of these is safe to send again after a lost reply.

/** The stamp of the store once the change was made. */
export interface ChangeReply {
  readonly stamp: Stamp;
}

export interface TopicRef {
  readonly name: string;
  readonly id: string;
}

/** The caller picks the id, which is how a repeated request is recognised. */
export interface CreateTopicRequest extends TopicRef {
  readonly partitions: number;
  readonly replicationFactor: number;
  readonly config: Readonly<Record<string, string>>;
}

export const CreateTopic: Route<CreateTopicRequest, ChangeReply> = { name: 'create-topic' };

export interface AlterTopicRequest extends TopicRef {
  readonly partitions?: number | undefined;
  readonly setConfig: Readonly<Record<string, string>>;
  readonly resetConfig: readonly string[];
}

export const AlterTopic: Route<AlterTopicRequest, ChangeReply> = { name: 'alter-topic' };

export const DeleteTopic: Route<TopicRef, ChangeReply> = { name: 'delete-topic' };

export interface IsrProposal {
  /** The state that it changes. Against any other it does nothing. */
  readonly stamp: Stamp;
  readonly remove: readonly number[];
  /** Each in the incarnation that caught up. */
  readonly add: readonly { readonly broker: number; readonly incarnation: string }[];
}

export interface AlterIsrRequest {
  readonly proposals: readonly (IsrProposal & { readonly topic: string; readonly partition: number })[];
}

/** The reply says nothing: a leader learns the outcome from the partition's next state. */
export const AlterIsr: Route<AlterIsrRequest, object> = { name: 'alter-isr' };
