import type { PooledFile } from '../disk/file-pool.ts';
import { frameTwice, unframeEither } from '../frames.ts';

export const SYNCED_POINT_FILE = 'synced-point';

/** A position between two batches of a log, with the digest of the log up to there. */
export interface LogEnd {
  readonly segmentBaseOffset: number;
  readonly position: number;
  readonly endOffset: number;
  readonly digest: number;
}

export function compareEnds(one: LogEnd, other: LogEnd): number {
  return one.segmentBaseOffset - other.segmentBaseOffset || one.position - other.position;
}

/** Where a log starts, and what has been removed from it. */
export interface LogStart {
  /** The first segment's base offset. */
  readonly firstOffset: number;
  /** Records below this offset count as deleted, though a segment may still hold them. */
  readonly startOffset: number;
  readonly tombstoneHorizon: number;
  /** The epoch that retention left in force at `firstOffset`, or -1. */
  readonly startEpoch: number;
  readonly startDigest: number;
  /** How often the log has been emptied by `resetTo`. */
  readonly resets: number;
  /** How often compaction has replaced segments since the last reset. */
  readonly swaps: number;
}

/**
 * The content of the file `synced-point`: the part of a log that its segments hold durably. Like Kafka's recovery
 * point, it tells recovery what was synced. Bad bytes before it are damage, and bad bytes after it are a torn tail.
 */
export interface SyncedPoint extends LogStart, LogEnd {
  readonly topicId: string;
  /**
   * The lineage changes whenever batches are cut off. A replay of the write-ahead log skips entries of another
   * lineage, and so never brings those batches back.
   */
  readonly lineage: number;
  /** The high watermark may lie past `endOffset`, among batches that are durable only in the write-ahead log. */
  readonly highWatermark: number;
  /** Set if the write-ahead log had a torn round, which may have held synced batches of this log. */
  readonly tailInDoubt: boolean;
  /** Set while files are being changed. A start that finds it set cannot trust that the page cache matches the disk. */
  readonly changingFiles: boolean;
  /** Set once a read has met bad bytes. */
  readonly damaged: boolean;
}

const NUMBERS = [
  'firstOffset',
  'startOffset',
  'tombstoneHorizon',
  'startEpoch',
  'startDigest',
  'resets',
  'swaps',
  'segmentBaseOffset',
  'position',
  'endOffset',
  'digest',
  'highWatermark',
] as const;
const FLAGS_AT = 8 * NUMBERS.length;
const CHANGING_FILES = 1;
const DAMAGED = 2;
const TAIL_IN_DOUBT = 4;
/** The lineage follows the topic id. Format 1 has none, which counts as 0. */
const HAS_LINEAGE = 8;

/** The point of an empty log that takes the place of the given one. */
export function emptyLogPoint(
  { topicId, lineage }: Pick<SyncedPoint, 'topicId' | 'lineage'>,
  offset: number,
  resets: number,
  tombstoneHorizon = 0,
): SyncedPoint {
  return {
    topicId,
    lineage: lineage + 1,
    firstOffset: offset,
    startOffset: offset,
    tombstoneHorizon,
    startEpoch: -1,
    startDigest: 0,
    resets,
    swaps: 0,
    segmentBaseOffset: offset,
    position: 0,
    endOffset: offset,
    digest: 0,
    highWatermark: offset,
    tailInDoubt: false,
    changingFiles: false,
    damaged: false,
  };
}

/** The encoding has a fixed size for one topic and fits in one sector, so that an overwrite cannot tear. */
export function encodeSyncedPoint(point: SyncedPoint): Buffer {
  const payload = Buffer.allocUnsafe(FLAGS_AT + 1 + Buffer.byteLength(point.topicId) + 8);
  let at = 0;
  for (const field of NUMBERS) at = payload.writeDoubleBE(point[field], at);
  payload[FLAGS_AT] =
    HAS_LINEAGE |
    (point.changingFiles ? CHANGING_FILES : 0) |
    (point.damaged ? DAMAGED : 0) |
    (point.tailInDoubt ? TAIL_IN_DOUBT : 0);
  payload.write(point.topicId, FLAGS_AT + 1);
  payload.writeDoubleBE(point.lineage, payload.length - 8);
  return frameTwice(payload);
}

export function decodeSyncedPoint(bytes: Buffer): SyncedPoint | undefined {
  const payload = unframeEither(bytes);
  if (!payload || payload.length <= FLAGS_AT) return undefined;
  const flags = payload.readUInt8(FLAGS_AT);
  const idEnd = payload.length - (flags & HAS_LINEAGE ? 8 : 0);
  const numbers = Object.fromEntries(NUMBERS.map((field, index) => [field, payload.readDoubleBE(8 * index)]));
  return {
    ...(numbers as Record<(typeof NUMBERS)[number], number>),
    changingFiles: (flags & CHANGING_FILES) !== 0,
    damaged: (flags & DAMAGED) !== 0,
    tailInDoubt: (flags & TAIL_IN_DOUBT) !== 0,
    topicId: payload.toString('utf8', FLAGS_AT + 1, idEnd),
    lineage: flags & HAS_LINEAGE ? payload.readDoubleBE(idEnd) : 0,
  };
}

/** Overwrites `synced-point` in place, and remembers what it holds. */
export class SyncedPointFile {
  point: SyncedPoint;
  /** Where the log's durable batches end, those in the write-ahead log included. */
  syncedEnd: LogEnd;
  readonly #file: PooledFile;
  #tasks = 0;

  constructor(file: PooledFile, point: SyncedPoint) {
    this.#file = file;
    this.point = point;
    this.syncedEnd = point;
  }

  /** Writes the point without a sync, so the change survives the end of the process, but maybe not a power cut. */
  update(changes: Partial<SyncedPoint>): void {
    const point = { ...this.point, ...changes, changingFiles: this.#tasks > 0 };
    // Offsets past the synced end may be lost, and then be used for other records.
    point.highWatermark = Math.min(point.highWatermark, Math.max(point.endOffset, this.syncedEnd.endOffset));
    this.#file.writeLazily(encodeSyncedPoint(point), 0);
    this.point = point;
  }

  updateDurably(changes: Partial<SyncedPoint>): Promise<void> {
    return this.whileChangingFiles(() => {
      this.update(changes);
      this.#file.writeNow(encodeSyncedPoint(this.point), 0);
      return this.#file.sync();
    });
  }

  /**
   * Runs the task with `changingFiles` set. If the task fails or the process dies, the flag stays set, and the next
   * start syncs the folder.
   */
  async whileChangingFiles<T>(task: () => Promise<T>): Promise<T> {
    this.#tasks++;
    this.update({});
    const result = await task();
    this.#tasks--;
    this.update({});
    return result;
  }

  release(): void {
    this.#file.release();
  }
}
