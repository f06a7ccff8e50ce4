// The replies of the public HTTP API, shared by the broker that sends them and the clients that read them.

export interface BrokerDescription {
  id: number;
  host: string;
  port: number;
  rack: string | null;
  live: boolean;
  /** Present while it is drained, and so gets no new replicas. */
  draining?: boolean;
}

export interface StoreDescription {
  kind: 'redis' | 'embedded';
  /** It answers the reads of the broker that gave this description, and takes its writes. */
  reachable: boolean;
  /** Why not. */
  fault?: string;
  /** It grows each time the store may have forgotten something. */
  generation: number;
  /** The controller is checking the store against the brokers' copies. */
  restoring: boolean;
}

export interface ClusterDescription {
  clusterId: string;
  brokers: BrokerDescription[];
  /** The active controller, or null while there is none. `fault` says why it runs and cannot do its job. */
  controller: { id: string; epoch: number; fault?: string } | null;
  coordinator: { id: string; fault?: string } | null;
  /** The broker that gave this answer. */
  answeredBy: number;
  store: StoreDescription;
}

export interface TopicSummary {
  name: string;
  id: string;
  partitionCount: number;
  replicationFactor: number;
  /** How many partitions have a replica out of sync, too few in sync for a write, and no leader. */
  underReplicated: number;
  underMinIsr: number;
  offline: number;
}

export interface ReplicaDescription {
  broker: number;
  /** Null when the leader has not heard from it. */
  endOffset: number | null;
  inSync: boolean;
  /** Why it is out of sync. */
  reason?: string;
}

export interface PartitionDescription {
  partition: number;
  leader: number | null;
  leaderEpoch: number;
  replicas: number[];
  isr: number[];
  /** Out of the ISR, yet sure to hold every committed record. */
  eligible: number[];
  minInsyncReplicas: number;
  /** The offsets are null while no leader answers. */
  startOffset: number | null;
  highWatermark: number | null;
  lastStableOffset: number | null;
  endOffset: number | null;
  replicaStates: ReplicaDescription[];
  /** While it has no working leader: the brokers that it waits for, and why. */
  offline?: { waitingFor: number[]; reason: string };
  /** Why writes with acks=all cannot be committed: a member of the ISR is down, and no controller has removed it. */
  writesBlocked?: string;
  /** The last leader epoch that began on a replica which may have lacked committed records. */
  uncleanLeaderEpoch?: number;
  /** Present while it moves. `replicas` then lists both the old and the new. */
  move?: MoveChanges;
}

export interface TopicDescription {
  name: string;
  id: string;
  /** The settings that this topic overrides. */
  config: Record<string, string>;
  partitions: PartitionDescription[];
}

/** What a change of settings would remove. Bytes are those of one replica. */
export interface Removal {
  /** These are sure to go. */
  records: number;
  bytes: number;
  /** The most that may go. Higher when more would go soon or a log is too large to read whole, and null when a leader gave no answer. */
  maxRecords: number | null;
  maxBytes: number | null;
  /** The records with no key that were found. Compaction keeps them, but a compacted topic refuses new ones. */
  keylessRecords: number;
}

export interface PartitionRemoval extends Removal {
  partition: number;
  /** Why it could not be counted. */
  unknown?: string;
}

export interface TopicChangePreview {
  dryRun: true;
  name: string;
  total: Removal;
  partitions: PartitionRemoval[];
}

export type ElectionType = 'preferred' | 'unclean';

export interface ElectionRequest {
  type: ElectionType;
  /** Work out the result, and change nothing. */
  dryRun?: boolean | undefined;
  /** Refuse if any other broker would be elected. */
  leader?: number | undefined;
}

export interface PossibleLoss {
  /** The brokers that the partition stops waiting for. */
  abandoned: number[];
  /** Where the new leader's log ends. Acknowledged records from here on are lost. */
  fromOffset: number;
}

export interface ElectionResult {
  /** False if the partition already had such a leader. */
  needed: boolean;
  leader: number;
  /** Present when the leader is not sure to hold every acknowledged record. */
  loss?: PossibleLoss;
}

export interface MoveChanges {
  adding: number[];
  removing: number[];
  /** The replicas that it will end with, in order. */
  target: number[];
}

export interface MoveDescription extends TopicPartition, MoveChanges {
  /** The replicas that it began with, and returns to if it is cancelled. */
  original: number[];
  /** `switching` is the end, when the new replicas join the ISR and the old ones leave. */
  phase: 'queued' | 'copying' | 'switching';
  /** Over all the replicas that it adds. Null while no leader answers. */
  totalBytes: number | null;
  copiedBytes: number | null;
  /** Null when the brokers' own rates apply. */
  throttleBytesPerSecond: number | null;
  /** Why it cannot go on until a broker returns or an operator acts. */
  blocked?: string;
}

/** A move that a request started, changed or, in a dry run, would start. */
export interface PlannedMove extends TopicPartition {
  from: number[];
  to: number[];
}

export interface Reassignment extends TopicPartition {
  /** The first is the preferred leader. */
  replicas: readonly number[];
}

export interface MoveOptions {
  /** The most that a broker sends for these moves, and the most that it takes in. */
  throttleBytesPerSecond?: number | undefined;
  /** Work out the moves, and change nothing. */
  dryRun?: boolean | undefined;
}

export interface BalanceRequest extends MoveOptions {
  /** Default: all of them. */
  topics?: readonly string[] | undefined;
  /** The only brokers to use. Default: all that are not drained. */
  brokers?: readonly number[] | undefined;
}

export interface DrainDescription {
  draining: boolean;
  /** How many partitions it holds, or is about to. At 0 a drained broker can be stopped and removed. */
  replicaCount: number;
}

export interface ConfigEntry {
  key: string;
  /** Null when it is unset, or a secret. */
  value: string | null;
  source: 'topic' | 'broker' | 'default';
}

export interface TopicPartition {
  topic: string;
  partition: number;
}

/** The offset is the next one to read. */
export interface PartitionOffset extends TopicPartition {
  offset: number;
}

export interface AssignedPartition extends TopicPartition {
  topicId: string;
}

/** With `topicId`, it means nothing in a topic that was made anew under the same name. */
export interface OffsetWithTopicId extends PartitionOffset {
  topicId?: string | undefined;
}

/** `read_committed` waits for open transactions, and leaves out aborted ones. */
export type Isolation = 'read_committed' | 'read_uncommitted';

export type AssignmentStrategy = 'sticky' | 'range' | 'roundrobin';

/** Where a group starts a topic that it has never read. `none` refuses. */
export type StartFrom = 'earliest' | 'latest' | 'none';

/** A reader's offset was no longer in the log, so it went on elsewhere. */
export interface OffsetGap extends TopicPartition {
  fromOffset: number;
  /** Higher when retention removed the records between. Lower when an unclean election cut the log. */
  toOffset: number;
}

/** A partition that could not be read this time. The others were. */
export interface UnavailablePartition extends TopicPartition {
  code: string;
  detail: string;
}

/**
 * Asked for in `Accept`, this makes a read or poll reply with the length of a JSON head as a 32-bit big-endian number,
 * that head, and then uncompressed record batches. The head has `partitions` where a JSON reply has `records`.
 * A write's body can have the same form.
 */
export const RECORD_BATCHES_TYPE = 'application/vnd.highwater.batches';
export const HEAD_LENGTH_BYTES = 4;

/** A smaller body fits in one packet, so neither side compresses it. */
export const MIN_GZIP_BYTES = 1024;

export const MAX_RECORDS_PER_WRITE = 100_000;
export const MAX_HEADERS_PER_WRITE = 200_000;

/** Says whose batches come next in such a reply. */
export interface PartitionBatches extends TopicPartition {
  sizeBytes: number;
}

export interface RefusedOffset extends PartitionOffset {
  reason: string;
}

export type GroupState = 'Empty' | 'PreparingRebalance' | 'CompletingRebalance' | 'Stable';

export interface GroupSummary {
  name: string;
  state: GroupState;
  /** How its members connect, or null when it has none. */
  protocol: 'http' | 'kafka' | null;
  memberCount: number;
}

export interface MemberDescription {
  name: string;
  clientId: string;
  host: string;
  topics: string[];
  assignment: TopicPartition[];
}

export type UnknownLagCause = 'no-leader' | 'no-commit' | 'past-end';

export interface GroupOffset extends TopicPartition {
  /** Null for a partition with no commit yet. */
  offset: number | null;
  /** Null while the partition's leader does not answer. */
  highWatermark: number | null;
  /** Null when it is unknown, and `unknownLagCause` then says why. */
  lag: number | null;
  unknownLagCause?: UnknownLagCause;
  /** Who reads it now. */
  member: string | null;
}

export interface GroupDescription extends GroupSummary {
  strategy: string | null;
  members: MemberDescription[];
  offsets: GroupOffset[];
}
