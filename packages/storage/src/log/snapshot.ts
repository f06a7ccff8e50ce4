import type { CleanPoint } from '../compaction/clean-point.ts';
import { FRAME_HEADER_BYTES, frameJson, unframe } from '../frames.ts';
import type { SegmentSummary } from '../segment/segment.ts';
import type { TimeSlicer } from '../tasks/time-slicer.ts';
import type { EpochEntry } from './leader-epoch-cache.ts';
import type { SavedProducer } from './producer-state.ts';
import type { SavedTransactions } from './transaction-state.ts';

export const SNAPSHOT_FILE = 'log-snapshot';
const PRODUCERS_PER_FRAME = 500;

/**
 * All that a scan of the log would give, and how far it is compacted, as of one synced offset. It spares a start that
 * scan, as Kafka's producer snapshots do. Its field names, at every depth, are stored as JSON.
 */
export interface Snapshot {
  readonly resets: number;
  readonly swaps: number;
  readonly tombstoneHorizon: number;
  readonly endOffset: number;
  readonly segments: readonly SegmentSummary[];
  readonly epochs: readonly EpochEntry[];
  readonly cleanPoint: CleanPoint;
  readonly producers: readonly SavedProducer[];
  readonly transactions: SavedTransactions;
}

/** What a log that starts from empty is told of the batches that it will never see. */
export type InheritedState = Partial<Pick<Snapshot, 'producers' | 'transactions'>>;

/** Encodes the producers in many small frames, so as not to block the event loop, and all else in a last frame. */
export async function encodeSnapshot({ producers, ...rest }: Snapshot, slicer: TimeSlicer): Promise<Buffer> {
  const frames: Buffer[] = [];
  for (let at = 0; at < producers.length; at += PRODUCERS_PER_FRAME) {
    frames.push(frameJson(producers.slice(at, at + PRODUCERS_PER_FRAME)));
    if (slicer.isSliceOver) await slicer.nextSlice();
  }
  return Buffer.concat([...frames, frameJson(rest)]);
}

export async function decodeSnapshot(bytes: Buffer, slicer: TimeSlicer): Promise<Snapshot | undefined> {
  const producers: SavedProducer[] = [];
  for (let at = 0; ; ) {
    const payload = unframe(bytes, at);
    if (!payload) return undefined;
    const part: SavedProducer[] | Omit<Snapshot, 'producers'> = JSON.parse(payload.toString());
    if (!Array.isArray(part)) return { ...part, producers };
    producers.push(...part);
    at += FRAME_HEADER_BYTES + payload.length;
    if (slicer.isSliceOver) await slicer.nextSlice();
  }
}
