import type { DiskSpace } from '@highwater/os';
import type { Decision } from '@highwater/protocol';

/** One partition of one topic. The id tells a topic from an earlier one of the same name. */
export interface PartitionId {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
}

export interface LogConfig {
  readonly segmentBytes: number;
  readonly segmentMs: number;
  readonly indexIntervalBytes: number;
  /** Whether `retentionMs` and `retentionBytes` apply. */
  readonly delete: boolean;
  /** -1 keeps records for ever. */
  readonly retentionMs: number;
  /** -1 sets no limit. */
  readonly retentionBytes: number;
  /** How far past its time of storing a record's timestamp still counts for `retentionMs`. */
  readonly maxTimestampAheadMs: number;
  readonly compact: boolean;
  /** How long a tombstone stays, from when it is first compacted. */
  readonly deleteRetentionMs: number;
  /** How long a record is left alone, from when it is appended. */
  readonly minCompactionLagMs: number;
  /** The share of the compactable bytes that must be new for a pass to be due. */
  readonly minCleanableDirtyRatio: number;
  readonly producerIdExpirationMs: number;
}

export interface TimedOffset {
  readonly offset: number;
  readonly timestampMs: number;
}

/**
 * The producers of writes with an `Idempotency-Key` use the epochs from this one up. A partition counts them apart from
 * other producers, so that no number of those makes it forget a keyed write.
 */
export const FIRST_KEYED_EPOCH = 16_384;

export interface Appended {
  readonly baseOffset: number;
  readonly lastOffset: number;
  /** The batch was stored before, at these offsets, and was not stored again. */
  readonly duplicate: boolean;
}

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
  /** Of its marker. */
  readonly lastOffset: number;
}

export interface ProducerDescription {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly lastSequence: number;
  readonly appendedMs: number;
}

export interface EpochEnd {
  /** -1 when the log has no epoch that low. */
  readonly epoch: number;
  readonly endOffset: number;
}

export interface ReadRange {
  readonly offset: number;
  /** Batches that start at or after this offset are left out. */
  readonly endOffset: number;
  readonly maxBytes: number;
  /** Passes over the tail cache, so that damage to the file is found. */
  readonly fromFile?: true;
  /** Gives a buffer of at least that size, of which the batches may then be a view. */
  readonly allocate?: (sizeBytes: number) => Buffer;
}

export interface RemovalQuery {
  readonly config: LogConfig;
  /** Records that would expire this soon count as well. */
  readonly withinMs: number;
  /** With it, the maximum also covers what retention would remove this soon, or as the log grows. */
  readonly soonMs?: number;
  /** About the most that may be read. */
  readonly budgetBytes: number;
}

/** `records` and `bytes` are sure to go. The maximums add all that may go of what the budget left unread. */
export interface RemovalPreview {
  readonly records: number;
  readonly bytes: number;
  readonly maxRecords: number;
  readonly maxBytes: number;
  /** Those that were read and that compaction would keep for having no key. */
  readonly keylessRecords: number;
  /** How much of the budget was spent. */
  readonly costBytes: number;
}

/**
 * One partition's log. A method that meets bad bytes fails with `LogDamagedError`. After a failed
 * write or sync, that call and every later write or sync fail with `LogFailedError`. An append
 * that finds no room is no failure: it throws `DiskFullError`, and leaves no part of a batch behind.
 *
 * The caller appends nothing while `truncateTo` or `resetTo` runs. All else may overlap.
 */
export interface Log {
  /** It may lie inside a batch, or in a gap. */
  readonly startOffset: number;
  /** The next offset to be written. */
  readonly endOffset: number;
  /** Everything below it survives a power cut. */
  readonly syncedOffset: number;
  /** The last entry of the epoch history, or -1. */
  readonly lastEpoch: number;
  readonly sizeBytes: number;
  /**
   * Every marker or tombstone that compaction has removed, other than for a later record of its key, was below
   * it. It is durable and raised before a read can miss the tombstone. Only `resetTo` lowers it.
   */
  readonly tombstoneHorizon: number;
  /** Set by the caller, cheaply. It is saved lazily, so after a crash it may be lower, never higher. */
  highWatermark: number;
  /** The high watermark or, if lower, the first offset of a transaction with no marker below that. */
  readonly lastStableOffset: number;
  /** By producer id, the first offset of each transaction that has no marker, lowest first. */
  readonly openTransactions: ReadonlyMap<number, number>;
  /** What has stopped the log. Work in the background can do that, with no caller to tell. */
  readonly fault: Error | undefined;
  config: LogConfig;

  /**
   * Stamps one checked batch in place and writes it, unless it repeats one of its producer's last
   * five. Refuses a sequence gap or an old producer epoch with a `HighwaterError`.
   * A batch that opens a transaction needs that one's number, and is refused if its marker has come.
   */
  appendAsLeader(batch: Buffer, leaderEpoch: number, transactionNumber?: number): Appended;
  /** Ends the producer's open transaction, if any. A number at or below its last marker's is a duplicate. */
  appendMarker(decision: Decision, leaderEpoch: number): Appended;
  /** 0 if none is known. */
  lastMarkerNumber(producerId: number): number;
  describeProducer(producerId: number): ProducerDescription | undefined;
  describeProducers(): ProducerDescription[];
  /** Where this batch is stored already, if it repeats one of its producer's last five. */
  findDuplicate(batch: Buffer): Appended | undefined;
  /**
   * Writes a leader's batches unchanged. If one fails its CRC or starts below `endOffset`, it writes
   * none and throws `CORRUPT_MESSAGE`. Gaps are fine, and an empty log takes the batch that holds its start.
   * `ageMs` is the leader's `ageOf` them, so that copying a record does not start its retention again.
   * The caller reuses the memory of `batches` as soon as this returns.
   */
  appendAsFollower(batches: Buffer, ageMs?: number): void;
  /** Resolves once all that was appended before the call is synced. Concurrent calls, on any logs, share syncs. */
  sync(): Promise<void>;
  /** As `sync`, but without the write-ahead log. It suits batches that have waited for long. */
  syncSegments(): Promise<void>;

  /**
   * Whole batches with checked CRCs, from the one that holds `offset` or, in a gap, the next, within
   * `maxBytes` except that the first is always whole. It may stop early, but is empty only when the range
   * is, or was taken away meanwhile. A compacted batch may hold no records: go on from its last offset.
   */
  read(range: ReadRange): Promise<Buffer>;
  /**
   * What `read` would give, if the tail cache holds all of it. The parts are views of the cache, which the next
   * append to any log may overwrite.
   */
  peek(range: ReadRange): Buffer[] | undefined;
  /** As `read`, with the aborted transactions that overlap those very batches. */
  readWithAborted(range: ReadRange): Promise<{ batches: Buffer; aborted: AbortedTransaction[] }>;
  /** The first record at or after the time. */
  findByTimestamp(timestampMs: number): Promise<TimedOffset | undefined>;
  /** The first record that has the largest timestamp of those below `endOffset`. */
  findMaxTimestamp(endOffset: number): Promise<TimedOffset | undefined>;
  /** How long ago, at least, the batches that a read at the offset gives were stored. */
  ageOf(offset: number): number;
  /** The leader epoch in force at the offset, or -1. */
  epochOf(offset: number): number;
  /** The highest epoch at or below the given one, and where the next epoch starts, or the log ends. */
  endOfEpoch(epoch: number): EpochEnd;
  /** Where each epoch up to the given one starts. That one is listed even if it has no batch. */
  epochStartsUpTo(epoch: number): (readonly [epoch: number, startOffset: number])[];

  /**
   * Durably drops the batches that end at or after `offset`, and the epochs that start at or after
   * the new end, and rebuilds producer state. If that end is below `startOffset`, it empties the log.
   */
  truncateTo(offset: number): Promise<void>;
  /** Durably empties the log, to go on at `offset` knowing the producers of `producersBeforeStart`. */
  resetTo(offset: number, producers?: Buffer, tombstoneHorizon?: number): Promise<void>;
  /** What deduplication knows of batches that end below `startOffset`, for a follower that starts from empty. */
  producersBeforeStart(): Buffer;

  /** Durably raises `startOffset`, at most to the high watermark. A lower offset changes nothing. */
  advanceStart(offset: number): Promise<void>;
  /**
   * Deletes the segments wholly below `startOffset` and the expired ones wholly below the last
   * stable offset, and forgets expired producers.
   */
  applyRetention(): Promise<void>;
  /**
   * One pass of compaction, if one is due. Each running pass has a key map, so run one log at a time.
   * It rejects only when the log has failed or is damaged. Other trouble is a notice, and is tried again.
   */
  compact(): Promise<void>;
  /** What retention and compaction would remove under another config, and do not under this one. */
  previewRemoval(query: RemovalQuery): Promise<RemovalPreview>;
  /** Syncs and closes, so that the next start reads no segment. A failed or damaged log is only released. */
  close(): Promise<void>;
}

/** A small, durable map of text. */
export interface Journal {
  /** Shows a write only once it is synced. */
  readonly entries: ReadonlyMap<string, string>;
  /** Atomic, in call order, and synced when it resolves. Null removes a key. */
  write(changes: Iterable<readonly [key: string, value: string | null]>): Promise<void>;
}

export interface LogDirectory {
  readonly path: string;
  /** Random. It is new when the directory is, when its journal or write-ahead log was lost or damaged, and after `renewId`. */
  readonly directoryId: string;
  readonly clusterId: string | null;
  readonly journal: Journal;

  setClusterId(clusterId: string): Promise<void>;
  /** Makes it a directory that the cluster has never seen, and keeps its logs. */
  renewId(): Promise<void>;
  /** One system call, which blocks. */
  measureSpace(): DiskSpace;
  /** The partitions that have a folder now. */
  partitions(): PartitionId[];
  /** Whether it is one of those. */
  has(id: PartitionId): boolean;
  /**
   * Recovers the partition's log, or durably creates it. What it returns is fully synced. A folder of
   * the same name with another topic id is set aside first. After a `LogFailedError`, opening the
   * partition again drops what was not synced before the failure.
   *
   * It awaits `beforeCut` before it cuts a torn tail, or if the write-ahead log had one. After a power cut, that
   * may be damage to synced batches. It also does for a folder that lacks batches because it missed a replay.
   */
  openLog(id: PartitionId, config: LogConfig, beforeCut?: CutListener): Promise<Log>;
  /** Deletes a closed log's folder, if it has that topic id. */
  remove(id: PartitionId): Promise<void>;
  /** Moves a closed log's folder out of the way, and returns where to. */
  setAside(id: PartitionId): Promise<string>;
  /** Releases the lock. The caller closes the logs first. */
  close(): Promise<void>;
}

/** `lacksSynced` says that synced batches are known to be gone. Otherwise they only may be. */
export type CutListener = (lacksSynced: boolean) => Promise<void>;
