import type { BrokerIdentity, DirectoryHistory, Stamp, StoreGenerationId } from '@highwater/metadata';
import type { ConfigEntry, Failure, Isolation, PartitionRemoval } from '@highwater/protocol';
import type { WatchRequest } from '../peer-watch.ts';
import type { ChannelRoute, Route } from '../transport/contract.ts';

/** Names a partition between services. The key has the topic's id, so it never means a later topic of the same name. */
export type PartitionKey = `${string}/${number}`;

export function partitionKey(topicId: string, partition: number): PartitionKey {
  return `${topicId}/${partition}`;
}

export function splitPartitionKey(key: PartitionKey): { topicId: string; partition: number } {
  const slash = key.lastIndexOf('/');
  return { topicId: key.slice(0, slash), partition: Number(key.slice(slash + 1)) };
}

export interface LogEnd {
  readonly lastEpoch: number;
  readonly endOffset: number;
}

/** The log may have lost its last acknowledged batches, as when recovery cut a tail that could have been damage. */
export interface CutTail {
  /** The replicas that were complete at the time. They hold whatever this log had helped to commit. */
  readonly heldBy: readonly number[];
}

/** What the controller must know of a replica before it elects it. Healthy replicas are not listed. */
export interface ReplicaTrouble {
  readonly key: PartitionKey;
  /** Since this leader epoch, the replica may lack records that it had acknowledged. */
  readonly incompleteSinceEpoch?: number | undefined;
  /** The replica became incomplete through a crash with `flush.before.ack=false`, a risk that the user chose. */
  readonly lostUnsynced?: true | undefined;
  readonly cutTail?: CutTail | undefined;
  /** The replica gave up leading in this epoch, because a complete follower has records that it lacks. */
  readonly resignedEpoch?: number | undefined;
  /** The log can be read, but the disk has no room for new records. */
  readonly diskFull?: true | undefined;
  /** Why the log cannot be used. */
  readonly fault?: string | undefined;
  /** The log's end is given only while the partition has no leader, when no replica's log can grow. */
  readonly logEnd?: (LogEnd & { readonly leaderEpoch: number }) | undefined;
}

/** What a broker tells the controller about itself. Kafka sends the like in BrokerHeartbeat. */
export interface BrokerStatus {
  /** This number rises with each change of the status, within an incarnation. */
  readonly sequence: number;
  readonly identity: BrokerIdentity;
  readonly promise: StoreGenerationId | null;
  /** The store revision that the broker has synced and acts on. */
  readonly revision: number;
  /** The directory epochs as the broker's log directory has them on disk. */
  readonly directoryHistory: DirectoryHistory;
  readonly stopping: boolean;
  /** The broker cannot save metadata, and so acts on no new change. */
  readonly stalled?: true | undefined;
  readonly troubles: readonly ReplicaTrouble[];
}

/** The controller's long poll to a broker, which is answered when the broker's status changes. */
export const WatchBroker: Route<WatchRequest, BrokerStatus> = { name: 'watch-broker' };

export interface ImageReport {
  readonly promise: StoreGenerationId | null;
  readonly directoryId: string;
  readonly directoryEpoch: number;
  /** The broker's copy began in this store generation, so it knows nothing that the store forgot. */
  readonly isBlank: boolean;
  /** This process followed an earlier store generation, so its directory was in use when the store lost changes. */
  readonly ranOn: boolean;
  readonly records: readonly (readonly [key: string, value: string])[];
}

/** Fetches a broker's own copy of the metadata, from which a new store generation restores the store. */
export const ReportImage: Route<object, ImageReport> = { name: 'report-image' };

/** Where a follower's log ends. The leader sends what comes after it, until it is given another position. */
export interface FetchPosition extends LogEnd {
  readonly key: PartitionKey;
  /** The id is unique in its session. Replies name it, so that the follower can ignore those to an earlier position. */
  readonly id: number;
  readonly leaderEpoch: number;
  /** The version of the partition state that the follower has on disk. */
  readonly stamp: Stamp;
  readonly startOffset: number;
  readonly syncedOffset: number;
  readonly tombstoneHorizon: number;
  /** The end of the part of the follower's log that it knows to be committed, if there is such a part. */
  readonly committed?: LogEnd | undefined;
  /** The follower may lack committed records. It cannot join the ISR until the leader has answered `caughtUp`. */
  readonly isIncomplete?: true | undefined;
  /** The follower is not on the log directory that the partition's state names. */
  readonly onNewDisk?: true | undefined;
  /** The follower's log has not been compared with another since its broker started. */
  readonly unverified?: true | undefined;
  /** The follower wants no records, though it still follows the leader's start and high watermark. */
  readonly diskFull?: true | undefined;
  /** The follower copies the log for a move, and its throttle wants no records for this long. */
  readonly copyDelayMs?: number | undefined;
  /** After `copyDelayMs` the leader sends at most this many bytes, and then waits for the next position. */
  readonly copyBytes?: number | undefined;
}

/** How far a follower has come since its last position, by appending what the leader sent. */
export type FetchProgress = readonly [
  key: PartitionKey,
  lastEpoch: number,
  endOffset: number,
  syncedOffset: number,
];

/** Who the follower is, and the limits that it sets for the whole session. */
export interface FetchSessionParams {
  readonly follower: number;
  readonly incarnation: string;
  /** This number rises with each session of an incarnation. */
  readonly session: number;
  /** The leader replies this often even with no records to send. */
  readonly waitMs: number;
  readonly partitionMaxBytes: number;
  /** The limit on all unacknowledged replies together. */
  readonly maxBytes: number;
}

/** A leader sends at most this many replies beyond those that the follower has acknowledged. */
export const FETCH_WINDOW = 2;

/** A session's first request has the parameters, and lists every partition. Later requests list only what changed. */
export interface ReplicaFetchRequest {
  readonly params?: FetchSessionParams | undefined;
  /** How many of the session's replies the follower is done with. */
  readonly acknowledged: number;
  readonly positions: readonly FetchPosition[];
  readonly progress: readonly FetchProgress[];
  readonly forgotten: readonly PartitionKey[];
}

/** For each queue that reads a partition, its state topic's id and the offset below which it has settled every record. */
export type SettledOffsets = readonly (readonly [stateTopicId: string, offset: number])[];

export interface FetchedPartition {
  readonly key: PartitionKey;
  readonly positionId: number;
  readonly highWatermark: number;
  /** The leader's log start offset, to which the follower raises its own. */
  readonly startOffset: number;
  /** The partition's share of the reply's payload: record batches, or with `restart` the producers' state. */
  readonly sizeBytes?: number;
  /** Where the follower's log must end for those batches to come next. */
  readonly fetchOffset?: number;
  /** How long ago, at least, those records were stored. An age means the same on a broker whose clock differs. */
  readonly ageMs?: number;
  /** This is in the first answer to each position, and then whenever it has changed. */
  readonly settledOffsets?: SettledOffsets;
  /** The logs differ after the end of this epoch. */
  readonly diverged?: { readonly epoch: number; readonly endOffset: number };
  /** The follower must start from empty here. */
  readonly restart?: { readonly offset: number; readonly tombstoneHorizon: number };
  /** The leader lacks records that the follower knows to be committed, so the follower must set its log aside. */
  readonly lacksCommitted?: true;
  /** A follower that was incomplete or unverified now holds every committed record. */
  readonly caughtUp?: true | undefined;
}

export interface ReplicaFetchReply {
  /** The partitions, in the order of their bytes in the payload. */
  readonly partitions: readonly FetchedPartition[];
}

/** A follower's fetch session with a leader, for all the partitions that they share. */
export const ReplicaFetch: ChannelRoute<ReplicaFetchRequest, ReplicaFetchReply> = { name: 'replica-fetch' };

export interface AppendTarget {
  readonly key: PartitionKey;
  /**
   * Only the leader of this epoch takes the batch. A sender's attempts thus reach leaders in the order of their epochs,
   * and an old leader never judges a batch that a newer one has stored.
   */
  readonly leaderEpoch: number;
  /** Answer once the batch is below the high watermark, rather than once it is written. */
  readonly awaitCommit: boolean;
  /** Append only if the log ends here. Otherwise the answer is `OFFSET_OUT_OF_RANGE`. */
  readonly expectedOffset?: number;
  /**
   * The number of the batch's transaction. The coordinator already knows that the transaction includes this partition.
   */
  readonly transactionNumber?: number;
}

export interface AppendFailure extends Failure {
  /** The batch may be in the log, and may yet be committed. */
  readonly maybeStored: boolean;
}

export type AppendOutcome = { readonly baseOffset: number } | AppendFailure;

export interface AppendRequest {
  /** There is one target for each batch. */
  readonly targets: readonly AppendTarget[];
  readonly batches: Buffer[];
  readonly waitMs: number;
  /**
   * A caller that will tell its client of a refusal gives a unique id, so that a second copy of the call stores
   * nothing.
   */
  readonly callId?: string;
}

/** Forwards writes to their leader. */
export const Append: Route<AppendRequest, { readonly outcomes: readonly AppendOutcome[] }> = {
  name: 'append',
};

export type ReadPosition = number | 'earliest' | 'latest' | { readonly timestampMs: number };

export interface LeaderReadRequest {
  readonly key: PartitionKey;
  readonly position: ReadPosition;
  /**
   * The `leaderEpoch` of the reply that led to this position. If the log has since been truncated below the position,
   * the reply is empty and gives the offset of the truncation.
   */
  readonly validInEpoch?: number | undefined;
  /** The default is `read_committed`. */
  readonly isolation?: Isolation | undefined;
  /** Leaves out batches from this offset on. A read that has reached it does not wait for more. */
  readonly untilOffset?: number | undefined;
  /** A hint: batches past this many offsets are not wanted. */
  readonly maxRecords?: number | undefined;
  readonly maxBytes: number;
  readonly waitMs: number;
  /** How many readers share the reply, for the leader's count of bytes read. The default is 1. */
  readonly readerCount?: number | undefined;
}

export interface LeaderReadReply {
  /** Where the position resolved to. The first batch may start before it. */
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly startOffset: number;
  readonly highWatermark: number;
  readonly lastStableOffset: number;
  /** Compaction has removed tombstones below this offset. */
  readonly tombstoneHorizon: number;
  readonly batches: Buffer[];
}

/** Forwards a read to its leader. */
export const LeaderRead: Route<LeaderReadRequest, LeaderReadReply> = { name: 'leader-read' };

export interface PartitionRange {
  readonly key: PartitionKey;
  readonly startOffset: number;
  /** Where a reader with the isolation that was asked for must stop. */
  readonly readableOffset: number;
  readonly highWatermark: number;
  readonly endOffset: number;
  readonly averageRecordBytes: number;
  /** Whether the high watermark is known to be the highest that any reader has seen (KIP-207). */
  readonly isLatest: boolean;
  readonly leaderEpoch: number;
  /** Where each leader epoch starts, up to that of the last unclean election. Absent if there was none. */
  readonly epochStarts?: readonly (readonly [epoch: number, startOffset: number])[] | undefined;
}

export interface AwaitRecordsRequest {
  readonly positions: readonly (readonly [key: PartitionKey, offset: number])[];
  readonly isolation: Isolation;
  readonly waitMs: number;
}

export interface AwaitRecordsReply {
  /** The ranges of the partitions that have committed records at their offset, or do not have that offset at all. */
  readonly ranges: readonly PartitionRange[];
  /** The partitions that this broker does not lead, or cannot answer for yet. */
  readonly notLeader: readonly PartitionKey[];
}

/** Waits for any of several partitions to have something to read. */
export const AwaitRecords: Route<AwaitRecordsRequest, AwaitRecordsReply> = { name: 'await-records' };

export interface ReadPartitionsRequest {
  readonly reads: readonly {
    readonly key: PartitionKey;
    readonly offset: number;
    readonly maxRecords: number;
  }[];
  readonly isolation: Isolation | undefined;
  readonly maxBytes: number;
  /** How many readers share the reply, for the leader's count of bytes read. The default is 1. */
  readonly readerCount?: number | undefined;
}

export interface ReadPartitionsReply {
  /** Where the batches of each successful read are in `batches`. */
  readonly pages: readonly { readonly key: PartitionKey; readonly from: number; readonly to: number }[];
  readonly batches: Buffer[];
}

/** Reads several partitions at their leader, without waiting. */
export const ReadPartitions: Route<ReadPartitionsRequest, ReadPartitionsReply> = { name: 'read-partitions' };

export const DescribeBrokerConfig: Route<object, { readonly config: ConfigEntry[] }> = {
  name: 'describe-broker-config',
};

/** Asks a broker to replay the schema registry's latest changes. A broker that has not used the registry does nothing. */
export const CatchUpSchemas: Route<object, object> = { name: 'catch-up-schemas' };

export interface FollowerReport {
  readonly broker: number;
  readonly endOffset: number | null;
  readonly sinceCaughtUpMs: number;
}

export interface ReplicaReport {
  readonly key: PartitionKey;
  readonly fault?: string | undefined;
  readonly sizeBytes?: number | undefined;
  readonly logEnd?: LogEnd | undefined;
  readonly leading?: {
    readonly startOffset: number;
    /**
     * The high watermark and the last stable offset are null while the leader is unsure where the committed log ends.
     */
    readonly highWatermark: number | null;
    readonly lastStableOffset: number | null;
    readonly endOffset: number;
    readonly minIsr: number;
    readonly followers: readonly FollowerReport[];
  };
}

export interface PreviewRemovalRequest {
  readonly topicId: string;
  readonly partitions: readonly number[];
  /** All the settings that the topic would override. */
  readonly overrides: Readonly<Record<string, string>>;
}

/** Asks a leader what other settings would remove from its logs. */
export const PreviewRemoval: Route<
  PreviewRemovalRequest,
  { readonly removals: readonly PartitionRemoval[] }
> = {
  name: 'preview-removal',
};

/** Tells a follower that writes are waiting for it to open these new partitions. */
export const OpenFirst: Route<{ readonly keys: readonly PartitionKey[] }, object> = { name: 'open-first' };

/** Asks a broker for the offsets and faults of its replicas, to describe a topic. */
export const DescribeReplicas: Route<
  { readonly keys: readonly PartitionKey[] },
  { readonly replicas: readonly ReplicaReport[] }
> = { name: 'describe-replicas' };
