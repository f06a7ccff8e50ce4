import type {
  AssignedPartition,
  AssignmentStrategy,
  GroupDescription,
  GroupSummary,
  Isolation,
  OffsetGap,
  OffsetWithTopicId,
  PartitionOffset,
  RefusedOffset,
  StartFrom,
  TopicPartition,
  UnavailablePartition,
} from '@highwater/protocol';
import type { ReadPosition } from '@highwater/rpc';

export interface PartitionPosition extends TopicPartition {
  readonly topicId: string;
  readonly offset: number | 'earliest';
  /** From the page that led to this offset. With it, a read notices that an unclean election has cut the log. */
  readonly validInEpoch?: number | undefined;
}

export interface ReadLimits {
  /** Whole batches are returned, so the front applies these two exactly. */
  readonly maxRecords: number;
  readonly maxBytes: number;
  readonly minBytes: number;
  readonly waitMs: number;
  /**
   * For a reader of all of one topic's partitions. While none is in trouble and the topic does not grow, the wait
   * lasts this long in place of `waitMs`.
   */
  readonly quietWaitMs?: number | undefined;
  /** The reader is probably at the end of all its partitions, so it waits without first asking every leader. */
  readonly isCaughtUp?: boolean | undefined;
  /** `read_committed` if undefined. */
  readonly isolation?: Isolation | undefined;
}

export interface PartitionPage extends TopicPartition {
  readonly topicId: string;
  /** Where reading starts. The first batch may start before it. */
  readonly offset: number;
  readonly batches: Buffer;
  /** The leader epoch in which it was read. */
  readonly validInEpoch?: number | undefined;
}

export interface Pages {
  /** Only of partitions that have records, or whose position has changed. */
  readonly pages: readonly PartitionPage[];
  readonly gaps: OffsetGap[];
  readonly unavailable: UnavailablePartition[];
}

export interface MemberRef {
  readonly group: string;
  readonly member: string;
}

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
  /** Read these from here, in place of the cursor's position. Partitions that it does not own are ignored. */
  readonly seek: readonly OffsetWithTopicId[];
  /** Keep these, and return none of their records. */
  readonly paused: readonly TopicPartition[];
  readonly clientId: string;
  readonly host: string;
}

export interface PollResult extends Pages {
  readonly assignment: AssignedPartition[];
  readonly rebalancing: boolean;
  /** The commit of the request's cursor may not be stored yet. Never true for a result with no records. */
  readonly isCommitPending?: boolean;
  /**
   * Takes, for each page, the offset after the last record put in the reply, and how many were put there.
   * Pages past the list's end were not used.
   */
  cursorAfter(nextOffsets: readonly number[], recordCounts?: readonly number[]): string;
}

export interface OffsetReset {
  readonly group: string;
  readonly topic: string;
  /** All of them if undefined. */
  readonly partitions: readonly number[] | undefined;
  /** An offset or a shift that leaves the log stops at its start or its high watermark. */
  readonly to: ReadPosition | { readonly shiftBy: number };
  readonly dryRun: boolean;
}

/** Reading many partitions, alone or in a group. Like `BrokerApi`, it answers for the whole cluster. */
export interface ConsumerApi {
  /** From this broker's metadata, once it has joined. Rejects for an unknown topic. */
  findTopic(name: string): Promise<{ readonly id: string; readonly partitionCount: number }>;
  /** One offset for each partition of the topic. */
  listOffsets(
    topic: string,
    position: Exclude<ReadPosition, number>,
    isolation?: Isolation,
  ): Promise<{ topicId: string; offsets: number[] }>;
  /**
   * Earlier positions are served first, so a caller rotates them to be fair. A partition that cannot be
   * read, a deleted one too, is listed and does not stop the rest. An aborted read resolves with what there is.
   */
  readMany(positions: readonly PartitionPosition[], limits: ReadLimits, signal?: AbortSignal): Promise<Pages>;

  /** An aborted poll resolves with what there is. Sending the same cursor again repeats records and skips none. */
  poll(request: PollRequest, signal?: AbortSignal): Promise<PollResult>;
  /** Commits the offsets if there are any, else the cursor's positions. */
  commit(
    ref: MemberRef,
    cursor: string,
    offsets?: readonly OffsetWithTopicId[],
  ): Promise<{ refused: RefusedOffset[] }>;
  heartbeat(ref: MemberRef, cursor: string): Promise<{ rebalancing: boolean }>;
  /** With a cursor, it ends only that cursor's membership, and first commits it if `commit` is set. */
  leave(ref: MemberRef, cursor: string | undefined, commit: boolean): Promise<void>;

  listGroups(): Promise<GroupSummary[]>;
  describeGroup(group: string): Promise<GroupDescription>;
  deleteGroup(group: string): Promise<void>;
  /** Creates the group if need be. Resolves to the new offsets. */
  resetOffsets(reset: OffsetReset): Promise<PartitionOffset[]>;
}
