import type { AssignmentStrategy, GroupSummary, StartFrom } from '@highwater/protocol';
import type { Route } from '../transport/contract.ts';
import type { PartitionKey } from './broker.ts';

// The coordinator's routes for HTTP members, and for administering groups. Each is safe to send again after a
// lost reply.

export interface GroupRef {
  readonly group: string;
}

export interface MemberRef extends GroupRef {
  readonly member: string;
}

export type KeyedOffset = readonly [key: PartitionKey, offset: number];

/** A group's offset in one partition, whichever protocol committed it. The coordinator stores these fields. */
export interface CommittedOffset {
  readonly offset: number;
  readonly leaderEpoch?: number | undefined;
  /**
   * An epoch in which the offset was a position in the log, for a commit with no `leaderEpoch`. It can be
   * later than the epochs of the records that follow, so Kafka's clients, which order positions by
   * `leaderEpoch`, never see it.
   */
  readonly validInEpoch?: number | undefined;
  readonly metadata?: string | undefined;
}

export type KeyedCommit = readonly [key: PartitionKey, committed: CommittedOffset];

export interface TopicName {
  readonly name: string;
  readonly id: string;
}

export interface SubscribedTopic extends TopicName {
  readonly partitionCount: number;
}

/** What an HTTP member says of itself with each poll. */
export interface MemberSettings {
  readonly topics: readonly SubscribedTopic[];
  /** The names that the member asks for and that no topic has now. */
  readonly awaited: readonly string[];
  readonly strategy: AssignmentStrategy;
  readonly sessionTimeoutMs: number;
  readonly maxPollIntervalMs: number;
  readonly clientId: string;
}

/** One poll of one membership. The broker picks both ids, which is how a repeated request is recognised. */
export interface PollRef extends MemberRef {
  readonly session: string;
  readonly pollId: string;
}

/** The second step of a join whose member name is in use. The broker takes it only while the client still waits. */
export interface Takeover {
  readonly session: string;
  /** The time since the join reached the broker. A younger session began after the join, and is not taken over. */
  readonly waitedMs: number;
}

export interface SyncMemberRequest extends PollRef {
  readonly settings: MemberSettings;
  readonly host: string;
  /** A poll with no cursor is a join, and begins a new session. */
  readonly cursor: string | undefined;
  /**
   * Whether a waiting poll is catching up with a change. The request then does nothing if a newer poll has
   * come, or the session has ended.
   */
  readonly resumed: boolean;
  readonly autoCommit: boolean;
  /** The member has not handled the cursor's records yet, so none of its partitions moves. */
  readonly readAhead: boolean;
  readonly from: StartFrom;
  /** The latest offsets of the topics that an earlier `needs-latest` reply listed. */
  readonly latest: readonly (readonly [topicId: string, offsets: readonly CommittedOffset[]])[];
  /** The ids of the topics that earlier replies listed as `unheard`. Those not in `settings` are deleted. */
  readonly heardOf: readonly string[];
  readonly takeover: Takeover | undefined;
}

export interface OwnedPartition {
  readonly key: PartitionKey;
  readonly assignmentEpoch: number;
  readonly committed: number | null;
  /** A leader epoch in which the committed offset was a position in the log. */
  readonly validInEpoch?: number | undefined;
}

/**
 * After `needs-latest`, `unheard` or `taken`, the broker asks again with `latest`, `heardOf` or `takeover`
 * filled in. `superseded` means that a newer poll or join has replaced this one.
 */
export type SyncMemberReply =
  | { readonly outcome: 'needs-latest'; readonly topicIds: readonly string[] }
  | { readonly outcome: 'unheard'; readonly topics: readonly TopicName[] }
  | { readonly outcome: 'taken'; readonly session: string }
  | { readonly outcome: 'superseded' }
  | {
      readonly outcome: 'synced';
      /** Signs the session's cursors. */
      readonly secret: string;
      readonly owned: readonly OwnedPartition[];
      readonly rebalancing: boolean;
      /** The cursor's commit may not be stored yet. */
      readonly isCommitPending?: boolean;
    };

/** The coordinator's part of a poll: join or commit, give up partitions that must move, and take free ones. */
export const SyncMember: Route<SyncMemberRequest, SyncMemberReply> = { name: 'sync-member' };

/** Keeps a waiting poll's member alive, and answers once it should sync again. */
export const WatchMember: Route<PollRef & { readonly waitMs: number }, { readonly mustSync: boolean }> = {
  name: 'watch-member',
};

export interface CursorRequest extends MemberRef {
  readonly cursor: string;
}

export interface CursorCommit extends CursorRequest {
  /** The offsets to commit in place of the cursor's positions. */
  readonly offsets: readonly KeyedOffset[] | undefined;
}

export type RefusedOffset = readonly [key: PartitionKey, offset: number, reason: string];

export const CommitCursor: Route<CursorCommit, { readonly refused: readonly RefusedOffset[] }> = {
  name: 'commit-cursor',
};

export const HeartbeatMember: Route<CursorRequest, { readonly rebalancing: boolean }> = {
  name: 'heartbeat-member',
};

export const RemoveMember: Route<MemberRef & { readonly cursor: string | undefined }, object> = {
  name: 'remove-member',
};

export const ListGroups: Route<object, { readonly groups: GroupSummary[] }> = { name: 'list-groups' };

export interface GroupReport extends GroupSummary {
  readonly strategy: string | null;
  readonly members: readonly {
    readonly name: string;
    readonly clientId: string;
    readonly host: string;
    readonly topics: string[];
    readonly owned: readonly PartitionKey[];
  }[];
  /** Where an HTTP member would resume. */
  readonly offsets: readonly KeyedCommit[];
  /** The topics that the group reads or has read, with or without a commit. */
  readonly topicIds: readonly string[];
  readonly isReadOverHttp: boolean;
}

export const DescribeGroup: Route<GroupRef, GroupReport> = { name: 'describe-group' };

/** Does nothing for a group that does not exist. */
export const DeleteGroup: Route<GroupRef, object> = { name: 'delete-group' };

export const ResetOffsets: Route<
  GroupRef & { readonly offsets: readonly KeyedCommit[]; readonly dryRun: boolean },
  object
> = {
  name: 'reset-offsets',
};
