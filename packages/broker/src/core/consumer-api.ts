import type {
  AssignedPartition,
  AssignmentStrategy,
  CommitReply,
  GroupDescription,
  GroupSummary,
  HeartbeatReply,
  Isolation,
  OffsetGap,
  OffsetWithTopicId,
  PartitionOffset,
  StartFrom,
  TopicPartition,
  UnavailablePartition,
} from '@highwater/protocol';
import type { ReadPosition } from '@highwater/rpc';

export interface PartitionPosition extends TopicPartition {
  readonly topicId: string;
  readonly offset: number | 'earliest';
  /** The leader epoch of the page that led to this offset. It lets a read notice that an unclean election cut the log. */
  readonly validInEpoch?: number | undefined;
}

export interface ReadLimits {
  /** The core returns whole batches, so it may exceed `maxRecords` and `maxBytes`. The front applies them exactly. */
  readonly maxRecords: number;
  readonly maxBytes: number;
  readonly minBytes: number;
  readonly waitMs: number;
  /**
   * A reader of all of one topic's partitions may wait this long in place of `waitMs`, while every partition is
   * available and the topic gets no new partitions.
   */
  readonly quietWaitMs?: number | undefined;
  /** The reader is probably at the end of all its partitions, so it waits without first asking every leader. */
  readonly isCaughtUp?: boolean | undefined;
  /** The default is `read_committed`. */
  readonly isolation?: Isolation | undefined;
}

export interface PartitionPage extends TopicPartition {
  readonly topicId: string;
  /** Where reading starts. The first batch may start before it. */
  readonly offset: number;
  readonly batches: Buffer;
  /** The leader epoch in which the page was read. */
  readonly validInEpoch?: number | undefined;
}

export interface Pages {
  /** A partition has a page only if it has records, or if its position has changed. */
  readonly pages: readonly PartitionPage[];
  readonly gaps: OffsetGap[];
  readonly unavailable: UnavailablePartition[];
}

export interface MemberRef {
  readonly group: string;
  readonly member: string;
}

/** A `PollBody` with its defaults filled in, and with the member that sent it. */
export interface PollRequest extends MemberRef, ReadLimits {
  readonly topics: readonly string[];
  readonly cursor: string | undefined;
  readonly from: StartFrom;
  readonly strategy: AssignmentStrategy;
  readonly autoCommit: boolean;
  /** The cursor's records are not handled yet, so this poll commits nothing, moves no partition and does not wait. */
  readonly readAhead?: boolean | undefined;
  readonly sessionTimeoutMs: number;
  readonly maxPollIntervalMs: number;
  /** These offsets replace the cursor's positions. Partitions that the member does not own are ignored. */
  readonly seek: readonly OffsetWithTopicId[];
  /** The member keeps these partitions, and gets none of their records. */
  readonly paused: readonly TopicPartition[];
  readonly clientId: string;
  readonly host: string;
}

export interface PollResult extends Pages {
  readonly assignment: AssignedPartition[];
  readonly rebalancing: boolean;
  /** The commit of the request's cursor may not be stored yet. This is never true for a result with no records. */
  readonly isCommitPending?: boolean;
  /**
   * Returns the cursor for the reply. For each page, the front gives the offset after the last record that it put in
   * the reply, and how many records it put there. Pages past the end of the lists count as unused.
   */
  cursorAfter(nextOffsets: readonly number[], recordCounts?: readonly number[]): string;
}

export interface OffsetReset {
  readonly group: string;
  readonly topic: string;
  /** Undefined stands for every partition of the topic. */
  readonly partitions: readonly number[] | undefined;
  /** An offset or a shift that leaves the log stops at its start or its high watermark. */
  readonly to: ReadPosition | { readonly shiftBy: number };
  readonly dryRun: boolean;
}

/** The part of `BrokerApi` that reads many partitions, with or without a group. It answers for the whole cluster. */
export interface ConsumerApi {
  /** Looks in this broker's metadata, once the broker has joined the cluster. Rejects for an unknown topic. */
  findTopic(name: string): Promise<{ readonly id: string; readonly partitionCount: number }>;
  /** Resolves to one offset for each partition of the topic. */
  listOffsets(
    topic: string,
    position: Exclude<ReadPosition, number>,
    isolation?: Isolation,
  ): Promise<{ topicId: string; offsets: number[] }>;
  /**
   * Earlier positions are served first, so a caller rotates them to be fair. A partition that cannot be read, or
   * was deleted, is listed in `unavailable` and does not stop the rest. An aborted read resolves with what it has.
   */
  readMany(positions: readonly PartitionPosition[], limits: ReadLimits, signal?: AbortSignal): Promise<Pages>;

  /** An aborted poll resolves with what it has. Sending the same cursor again repeats records and skips none. */
  poll(request: PollRequest, signal?: AbortSignal): Promise<PollResult>;
  /** Commits the given offsets, or the cursor's positions if none are given. */
  commit(ref: MemberRef, cursor: string, offsets?: readonly OffsetWithTopicId[]): Promise<CommitReply>;
  heartbeat(ref: MemberRef, cursor: string): Promise<HeartbeatReply>;
  /** Given a cursor, this ends only the membership that the cursor came from, and first commits it if `commit` is set. */
  leave(ref: MemberRef, cursor: string | undefined, commit: boolean): Promise<void>;

  listGroups(): Promise<GroupSummary[]>;
  describeGroup(group: string): Promise<GroupDescription>;
  deleteGroup(group: string): Promise<void>;
  /** Creates the group if need be. Resolves to the new offsets. */
  resetOffsets(reset: OffsetReset): Promise<PartitionOffset[]>;
}
