import type { Decision } from '@highwater/protocol';

/** One partition of one topic. The id tells a topic from an earlier one of the same name. */
export interface PartitionId {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
}

/** The settings that a log needs, most of them Kafka's topic settings. */
export interface LogConfig {
  readonly segmentBytes: number;
  readonly segmentMs: number;
  readonly indexIntervalBytes: number;
  /** Whether `retentionMs` and `retentionBytes` apply. */
  readonly delete: boolean;
  /** A value of -1 keeps records for ever. */
  readonly retentionMs: number;
  /** A value of -1 sets no limit. */
  readonly retentionBytes: number;
  /** How far past the time of its append a record's timestamp still counts for `retentionMs`. */
  readonly maxTimestampAheadMs: number;
  readonly compact: boolean;
  /** How long a tombstone stays, from when it is first compacted. */
  readonly deleteRetentionMs: number;
  /** How long compaction leaves a record alone, from when it is appended. */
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
 * The producers of writes with an `Idempotency-Key` use the producer epochs from this one up. A partition limits
 * their number separately, so that no number of other producers makes it forget such a write.
 */
export const FIRST_KEYED_EPOCH = 16_384;

export interface Appended {
  readonly baseOffset: number;
  readonly lastOffset: number;
  /** True if the batch was already stored, at these offsets, and so was not stored again. */
  readonly duplicate: boolean;
}

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
  /** The offset of the transaction's abort marker. */
  readonly lastOffset: number;
}

export interface ProducerDescription {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly lastSequence: number;
  readonly appendedMs: number;
}

/** Where a leader epoch ends in a log, as Kafka's OffsetsForLeaderEpoch answers (KIP-101). */
export interface EpochEnd {
  /** The epoch is -1 when the log has none that low. */
  readonly epoch: number;
  readonly endOffset: number;
}

export interface ReadRange {
  readonly offset: number;
  /** Batches that start at or after this offset are left out. */
  readonly endOffset: number;
  readonly maxBytes: number;
  /** Bypasses the tail cache, so that damage to the file is found. */
  readonly fromFile?: true;
  /** Supplies a buffer of at least that size. The batches that the read returns may be a view of it. */
  readonly allocate?: (sizeBytes: number) => Buffer;
}

/**
 * Gives the offset from which retention and compaction must leave the records alone, as for a queue that has not
 * settled them. It is asked at the last moment, since it can fall.
 */
export type HeldOffset = () => number;

/** Asks what a log would lose under other settings, for a dry run of a settings change. */
export interface RemovalQuery {
  readonly config: LogConfig;
  /** The held offset under the log's own settings, and under `config`. Held records count only in the maximums. */
  readonly held?: { readonly currentOffset: number; readonly nextOffset: number };
  /** Records that would expire this soon count as well. */
  readonly withinMs: number;
  /** If set, the maximums also cover what retention would remove this soon, or as the log grows. */
  readonly soonMs?: number;
  /** The preview reads about this many bytes at most. */
  readonly budgetBytes: number;
}

/** `records` and `bytes` are sure to go. The maximums add all that may go of what the budget left unread. */
export interface RemovalPreview {
  readonly records: number;
  readonly bytes: number;
  readonly maxRecords: number;
  readonly maxBytes: number;
  /** How many of the records that were read have no key, and so would survive compaction. */
  readonly keylessRecords: number;
  /** How much of the budget was spent. */
  readonly costBytes: number;
}

/**
 * One partition's log, the counterpart of Kafka's `UnifiedLog`. A method that meets bad bytes fails with
 * `LogDamagedError`. After a failed write or sync, that call and every later write or sync fail with
 * `LogFailedError`. An append that finds no room throws `DiskFullError`, leaves no part of a batch behind, and does
 * not fail the log. The caller must not append while `truncateTo` or `resetTo` runs. All other calls may overlap.
 */
export interface Log {
  /** The log start offset. It may lie inside a batch, or in a gap that compaction left. */
  readonly startOffset: number;
  /** The log end offset (LEO), which is the next offset to be written. */
  readonly endOffset: number;
  /** Every record below this offset survives a power cut. */
  readonly syncedOffset: number;
  /** The highest leader epoch in the log, or -1. */
  readonly lastEpoch: number;
  readonly sizeBytes: number;
  /**
   * Every tombstone or transaction marker that compaction has expired was below this offset, so a follower that ends
   * below it may have missed one. The horizon is raised durably before a read can miss the tombstone. Only `resetTo`
   * lowers it.
   */
  readonly tombstoneHorizon: number;
  /**
   * The caller sets the high watermark, which is cheap. It is saved lazily, so a crash may lower it, never raise it.
   */
  highWatermark: number;
  /** The high watermark or, if lower, the first offset of a transaction with no marker below that. */
  readonly lastStableOffset: number;
  /** By producer id, the first offset of each transaction that has no marker, lowest first. */
  readonly openTransactions: ReadonlyMap<number, number>;
  /** The error that has stopped the log, if any. Background work can stop a log with no caller to tell. */
  readonly fault: Error | undefined;
  config: LogConfig;

  /**
   * Sets the offset and leader epoch of one validated batch in place, and writes it unless it repeats one of its
   * producer's last five. Refuses a sequence gap or an old producer epoch with a `HighwaterError`. A batch that opens
   * a transaction needs that transaction's number, and is refused if its marker is already in the log.
   */
  appendAsLeader(batch: Buffer, leaderEpoch: number, transactionNumber?: number): Appended;
  /** Ends the producer's open transaction, if any. A decision numbered at or below the last marker is a duplicate. */
  appendMarker(decision: Decision, leaderEpoch: number): Appended;
  /** The transaction number in the producer's last marker, or 0 if none is known. */
  lastMarkerNumber(producerId: number): number;
  describeProducer(producerId: number): ProducerDescription | undefined;
  describeProducers(): ProducerDescription[];
  /** Where this batch is stored already, if it repeats one of its producer's last five. */
  findDuplicate(batch: Buffer): Appended | undefined;
  /**
   * Writes a leader's batches unchanged. If one fails its CRC or starts below `endOffset`, it writes none and throws
   * `CORRUPT_MESSAGE`. Gaps are allowed, and an empty log accepts a batch that straddles its start. `ageMs` is the
   * leader's `ageOf` the batches, so that copying a record does not restart its retention. The caller may reuse the
   * memory of `batches` as soon as this returns.
   */
  appendAsFollower(batches: Buffer, ageMs?: number): void;
  /** Resolves once all that was appended before the call is synced. Concurrent calls, on any logs, share syncs. */
  sync(): Promise<void>;
  /** Like `sync`, but syncs the segments instead of the write-ahead log. It suits batches that have waited long. */
  syncSegments(): Promise<void>;

  /**
   * Returns whole batches with checked CRCs, from the one that holds `offset` or, in a gap, the next one. The result
   * stays within `maxBytes`, except that the first batch is always whole. It may stop early, but is empty only if the
   * range is empty or was removed meanwhile. A compacted batch may hold no records, so go on from its last offset.
   */
  read(range: ReadRange): Promise<Buffer>;
  /**
   * Returns what `read` would, if the tail cache holds all of it. The parts are views of the cache, which the next
   * append to any log may overwrite.
   */
  peek(range: ReadRange): Buffer[] | undefined;
  /** Like `read`, and also returns the aborted transactions that overlap those batches. */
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
  /** Where each epoch up to the given one starts. The given epoch is listed even if it has no batch. */
  epochStartsUpTo(epoch: number): (readonly [epoch: number, startOffset: number])[];

  /**
   * Durably drops the batches that end at or after `offset`, and the epochs that start at or after
   * the new end, and rebuilds producer state. If that end is below `startOffset`, it empties the log.
   */
  truncateTo(offset: number): Promise<void>;
  /** Durably empties the log, which then goes on at `offset`. `producers` is the leader's `producersBeforeStart`. */
  resetTo(offset: number, producers?: Buffer, tombstoneHorizon?: number): Promise<void>;
  /** The producer state of the batches that end below `startOffset`, encoded for a follower that starts from empty. */
  producersBeforeStart(): Buffer;

  /** Durably raises `startOffset`, at most to the high watermark. A lower offset changes nothing. */
  advanceStart(offset: number): Promise<void>;
  /**
   * Deletes the segments wholly below `startOffset` and the expired ones wholly below the last
   * stable offset and the held offset, and forgets expired producers.
   */
  applyRetention(heldOffset?: HeldOffset): Promise<void>;
  /**
   * Runs one pass of compaction, if one is due. Each running pass holds an offset map, so compact one log at a time.
   * It rejects only if the log has failed or is damaged. Any other error is logged, and a later call tries again.
   */
  compact(heldOffset?: HeldOffset): Promise<void>;
  /** Counts what retention and compaction would remove under another config, beyond what they remove now. */
  previewRemoval(query: RemovalQuery): Promise<RemovalPreview>;
  /** Syncs and closes, so that the next start reads no segment. A failed or damaged log is only released. */
  close(): Promise<void>;
}

/** A small, durable map of strings, in which a broker keeps its own copy of the cluster's metadata. */
export interface Journal {
  /** A write appears here only once it is synced. */
  readonly entries: ReadonlyMap<string, string>;
  /**
   * Applies the changes atomically and in call order, and resolves once they are synced. A null value removes a key.
   */
  write(changes: Iterable<readonly [key: string, value: string | null]>): Promise<void>;
}

/** `lacksSynced` is true if synced batches are known to be gone, and false if they only may be. */
export type CutListener = (lacksSynced: boolean) => Promise<void>;
