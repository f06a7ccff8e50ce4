import type { PooledFile } from '../disk/file-pool.ts';
import { frameTwice, unframeEither } from '../frames.ts';

export const SYNCED_POINT_FILE = 'synced-point';

/** A place between two batches. */
export interface LogEnd {
  readonly segmentBaseOffset: number;
  readonly position: number;
  readonly endOffset: number;
  readonly digest: number;
}

export function compareEnds(one: LogEnd, other: LogEnd): number {
  return one.segmentBaseOffset - other.segmentBaseOffset || one.position - other.position;
}

export interface LogStart {
  /** The first segment's base offset. */
  readonly firstOffset: number;
  /** Records below it are deleted, though a segment may still hold them. */
  readonly startOffset: number;
  readonly tombstoneHorizon: number;
  /** The epoch that retention left in force at `firstOffset`, or -1. */
  readonly startEpoch: number;
  readonly startDigest: number;
  /** How often the log has been emptied by `resetTo`. */
  readonly resets: number;
  /** How often compaction has replaced segments since then. */
  readonly swaps: number;
}

/** The part of a log that its segments hold durably, and that must be intact. */
export interface SyncedPoint extends LogStart, LogEnd {
  readonly topicId: string;
  /** It changes whenever batches are cut off, so that the write-ahead log never brings them back. */
  readonly lineage: number;
  /** It may lie past the end, among batches that are durable in the write-ahead log. */
  readonly highWatermark: number;
  /** The write-ahead log had a torn round, which may have held synced batches of this log. */
  readonly tailInDoubt: boolean;
  /** Work was under way that changes files, so what the page cache shows may not be on disk. */
  readonly changingFiles: boolean;
  /** A read met bad bytes. */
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

/** Always the same size for one topic, and within one sector, so that an overwrite cannot tear. */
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

  /** Survives the end of the process, but maybe not a power cut. */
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

  /** If the task fails or the process dies, the mark stays, and the next start syncs the folder. */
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
