import type { GroupState } from '@highwater/protocol';
import type { KafkaErrorName } from '@highwater/protocol/kafka';
import type { Route } from '../transport/contract.ts';
import type { PartitionKey } from './broker.ts';
import type { GroupRef, KeyedCommit } from './coordinator.ts';

// The coordinator's routes for Kafka's classic group protocol and offset APIs. Each is safe to send again
// after a lost reply.

/** Bytes from a client, which the coordinator stores and hands on as they are. */
export type Base64 = string;

/** The limit on one member's protocols in a join, and on its assignment. */
export const MAX_MEMBER_BYTES = 1024 * 1024;
/** The limit on all that a group's members send in their joins, and separately on all their assignments. */
export const MAX_GROUP_BYTES = 16 * 1024 * 1024;

/** An error that is part of the protocol's normal course. Any other error is thrown. */
export interface Refused {
  readonly error: KafkaErrorName;
}

/** An answer that is only a code, which is `NONE` on success. */
export type Answered = Refused;

export interface MemberIdentity {
  readonly memberId: string;
  readonly instanceId: string | null;
}

/** Who a client says that it is. A client that is no member gives generation -1 and no ids. */
export interface MemberInGeneration extends GroupRef, MemberIdentity {
  readonly generation: number;
}

export interface JoinSettings {
  readonly clientId: string;
  readonly host: string;
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
  /** In order of preference. */
  readonly protocols: readonly (readonly [name: string, metadata: Base64])[];
}

export interface JoinRef extends GroupRef, MemberIdentity {
  /** The broker picks this id for each JoinGroup, which is how a repeated request is recognised. */
  readonly joinId: string;
  /** Whether the client's version of JoinGroup has `skipAssignment` (KIP-814). */
  readonly canSkipAssignment: boolean;
}

export interface JoinRequest extends JoinRef {
  /** The client gave no member id, so the broker picked `memberId`. */
  readonly isNew: boolean;
  /** A new dynamic member must come back with its id before it counts (KIP-394). */
  readonly mustConfirmId: boolean;
  readonly protocolType: string;
  readonly settings: JoinSettings;
}

export interface Joined {
  readonly generation: number;
  readonly protocolType: string;
  readonly protocolName: string;
  readonly leader: string;
  readonly skipAssignment: boolean;
  /** The list is empty unless the reply goes to the group's leader. */
  readonly members: readonly (MemberIdentity & { readonly metadata: Base64 })[];
}

/**
 * A join or sync has no answer yet, so the broker asks again. Kafka would hold the request until the
 * rebalance moves on.
 */
export interface Parked {
  readonly parked: true;
}

export type JoinReply = Joined | Refused | Parked;

export const JoinKafkaGroup: Route<JoinRequest, JoinReply> = { name: 'join-kafka-group' };

/** The longest that the coordinator holds `AwaitKafkaJoin` and `SyncKafkaGroup`. */
export const PARK_MS = 5000;

export const AwaitKafkaJoin: Route<JoinRef, JoinReply> = { name: 'await-kafka-join' };

export interface SyncRequest extends MemberInGeneration {
  readonly protocolType: string | null;
  readonly protocolName: string | null;
  readonly assignments: readonly (readonly [memberId: string, assignment: Base64])[];
}

export interface Synced {
  readonly protocolType: string;
  readonly protocolName: string;
  readonly assignment: Base64;
}

export const SyncKafkaGroup: Route<SyncRequest, Synced | Refused | Parked> = { name: 'sync-kafka-group' };

export const HeartbeatKafkaMember: Route<MemberInGeneration, Answered> = { name: 'heartbeat-kafka-member' };

/** One outcome for each item of the request. */
export interface Outcomes {
  readonly errors: readonly KafkaErrorName[];
}

export const LeaveKafkaGroup: Route<GroupRef & { readonly members: readonly MemberIdentity[] }, Outcomes> = {
  name: 'leave-kafka-group',
};

/** A commit's place among those of its client's connection, counted from 1. */
export interface CommitSequence {
  readonly connection: string;
  readonly number: number;
}

export interface CommitRequest extends MemberInGeneration {
  readonly offsets: readonly KeyedCommit[];
  readonly sequence: CommitSequence;
}

export const CommitOffsets: Route<CommitRequest, Outcomes | Refused> = { name: 'commit-offsets' };

export interface TopicPartitions {
  readonly name: string;
  /** Null if the broker knows no such topic. */
  readonly id: string | null;
  readonly partitions: readonly number[];
}

export interface FetchedOffsets {
  /** Partitions with no offset are left out. */
  readonly offsets: readonly KeyedCommit[];
  /** The partitions that have a pending offset in an open transaction. */
  readonly unstable: readonly PartitionKey[];
}

/** If `topics` is null, the reply has all the group's offsets. */
export const FetchOffsets: Route<
  GroupRef & { readonly topics: readonly TopicPartitions[] | null },
  FetchedOffsets | Refused
> = { name: 'fetch-offsets' };

/** The reply has one outcome for each topic. */
export const DeleteOffsets: Route<
  GroupRef & { readonly topics: readonly TopicPartitions[] },
  Outcomes | Refused
> = { name: 'delete-offsets' };

/** A group of any type, as Kafka's tools see it. */
export interface KafkaListing {
  readonly name: string;
  readonly state: GroupState | 'Dead';
  readonly protocolType: string;
}

export interface KafkaView extends KafkaListing {
  readonly protocolName: string;
  readonly members: readonly (MemberIdentity & {
    readonly clientId: string;
    readonly host: string;
    readonly metadata: Base64;
    readonly assignment: Base64;
  })[];
}

export interface KafkaListings {
  readonly groups: readonly KafkaListing[];
  /** The names of the share groups that have members. */
  readonly shareGroups: readonly string[];
}

export const ListKafkaViews: Route<object, KafkaListings> = { name: 'list-kafka-views' };

export const DescribeKafkaView: Route<GroupRef, KafkaView> = { name: 'describe-kafka-view' };
