import { hash } from 'node:crypto';
import { BATCH_ATTRIBUTE, expandThrottled, iterateRecords, type StoredRecord } from '@highwater/protocol';
import type { LogConfig, RemovalPreview, RemovalQuery } from '../contract.ts';
import { findAborted, matchAborted } from '../segment/find-aborted.ts';
import { type Segment, totalBytesOf } from '../segment/segment.ts';
import { TimeSlicer } from '../tasks/time-slicer.ts';
import type { LogState } from './log-state.ts';
import { countExpiredSegments } from './retention.ts';

/** What each record costs on top of its bytes, which bounds the time and the memory that tiny records take. */
const RECORD_COST_BYTES = 128;

/** Whether some log would lose records under `next` that it keeps under `current`. */
export function mayRemoveMore(current: LogConfig, next: LogConfig): boolean {
  const limitOf = (config: LogConfig, key: 'retentionMs' | 'retentionBytes'): number =>
    config.delete && config[key] >= 0 ? config[key] : Number.POSITIVE_INFINITY;
  return (
    limitOf(next, 'retentionMs') < limitOf(current, 'retentionMs') ||
    limitOf(next, 'retentionBytes') < limitOf(current, 'retentionBytes') ||
    (next.delete && next.maxTimestampAheadMs < current.maxTimestampAheadMs) ||
    (next.compact && (!current.compact || next.minCompactionLagMs < current.minCompactionLagMs))
  );
}

/** Counts what other settings would remove from a log, beyond what its own settings remove. It changes nothing. */
export class RemovalCounter {
  readonly #state: LogState;
  readonly #query: RemovalQuery;
  readonly #slicer: TimeSlicer;
  #costBytes = 0;

  constructor(state: LogState, query: RemovalQuery) {
    this.#state = state;
    this.#query = query;
    this.#slicer = new TimeSlicer(state.services.clock);
  }

  async count(): Promise<RemovalPreview> {
    const state = this.#state;
    const { config, withinMs, held } = this.#query;
    const atMs = state.time.nowMs() + withinMs;
    // Records that are not committed yet would go as soon as they are.
    const endNow = Math.min(state.endOffset, held?.currentOffset ?? state.endOffset);
    const endNext = Math.min(state.endOffset, held?.nextOffset ?? state.endOffset);
    const expiredNow = countExpiredSegments(state, atMs, state.config, endNow);
    const expiredNext = countExpiredSegments(state, atMs, config, endNext);
    const kept = state.segments.slice(expiredNext);
    const compactableNow = compactable(kept, state.config, atMs);
    const compactableNext = compactable(kept, config, atMs);
    const compactedOffset = compactableNow.findLast(({ endOffset }) => endOffset <= endNow)?.endOffset ?? 0;
    const compacted = compactableNext.filter(({ endOffset }) => endOffset <= endNext);
    const compactsMore = (compacted.at(-1)?.endOffset ?? 0) > compactedOffset;

    const expired = await this.#countExpired(state.segments.slice(expiredNow, expiredNext));
    const replaced = await this.#countReplaced(compactsMore ? compacted : [], compactedOffset);
    // Held records go once they are settled, which may be soon. Only a change that ends the hold takes them sooner.
    const goingAnyway = this.#countGoingSoon(state.config, endNext > endNow ? endNow : state.endOffset);
    const expiringSoon = state.segments.slice(
      Math.max(expiredNext, goingAnyway),
      this.#countGoingSoon(config, state.endOffset),
    );
    const awaitsCompaction = compactableNext.length > Math.max(compacted.length, compactableNow.length);
    const soon = [...new Set([...expiringSoon, ...(awaitsCompaction ? compactableNext : [])])];
    const maxRecords = expired.maxRecords + replaced.maxRecords + countOffsets(soon, state.startOffset);
    return {
      records: expired.records + replaced.records,
      bytes: expired.bytes + replaced.bytes,
      maxRecords: Math.min(maxRecords, state.endOffset - state.startOffset),
      maxBytes: Math.min(expired.bytes + replaced.maxBytes + totalBytesOf(soon), state.sizeBytes),
      keylessRecords: replaced.keylessRecords,
      costBytes: this.#costBytes,
    };
  }

  /** How many of the oldest segments expire within `soonMs`, or go as a log that is over its size grows. */
  #countGoingSoon(config: LogConfig, endOffset: number): number {
    const state = this.#state;
    const { soonMs } = this.#query;
    if (soonMs === undefined) return 0;
    const count = countExpiredSegments(state, state.time.nowMs() + soonMs, config, endOffset);
    const isOverSize =
      endOffset === state.endOffset &&
      config.delete &&
      config.retentionBytes >= 0 &&
      totalBytesOf(state.segments.slice(count)) > config.retentionBytes;
    return isOverSize ? count + 1 : count;
  }

  async #countExpired(
    segments: Segment[],
  ): Promise<Pick<RemovalPreview, 'records' | 'maxRecords' | 'bytes'>> {
    const { config, swaps, transactions, startOffset } = this.#state;
    const bytes = totalBytesOf(segments);
    const hasRecordAtEachOffset =
      !config.compact &&
      swaps === 0 &&
      transactions.endOffset <= startOffset &&
      !segments.some(({ hasGaps }) => hasGaps);
    if (hasRecordAtEachOffset) {
      const records = countOffsets(segments, startOffset);
      return { records, maxRecords: records, bytes };
    }
    let records = 0;
    const unread = await this.#read(segments, () => records++);
    return { records, maxRecords: records + unread.offsets, bytes };
  }

  /**
   * Counts the records that compaction would remove. It leaves out those that a record below `compactedOffset`
   * replaces, since the log's own settings remove them too.
   */
  async #countReplaced(
    segments: Segment[],
    compactedOffset: number,
  ): Promise<Omit<RemovalPreview, 'costBytes'>> {
    /** By a hash of each key, the bytes of its last record so far. */
    const lastBytes = new Map<string, number>();
    let [records, bytes, keylessRecords] = [0, 0, 0];
    const unread = await this.#read(segments, ({ offset, key, value }, sizeBytes) => {
      if (!key) {
        keylessRecords++;
        return;
      }
      const digest = hash('sha256', key, 'binary');
      const replacedBytes = lastBytes.get(digest);
      if (value) lastBytes.set(digest, sizeBytes);
      else lastBytes.delete(digest);
      if (offset < compactedOffset) return;
      // A tombstone is removed too, after `delete.retention.ms`.
      records += Number(replacedBytes !== undefined) + Number(!value);
      bytes += (replacedBytes ?? 0) + (value ? 0 : sizeBytes);
    });

    let [maxRecords, maxBytes] = [records, bytes];
    if (unread.offsets > 0) {
      // The unread part may replace every key that was seen, and most of itself.
      maxRecords += lastBytes.size + unread.offsets;
      maxBytes += unread.bytes;
      for (const sizeBytes of lastBytes.values()) maxBytes += sizeBytes;
    }
    return { records, bytes: Math.round(bytes), maxRecords, maxBytes: Math.round(maxBytes), keylessRecords };
  }

  /** Visits the records that readers can see, each with its share of its batch, until the budget is spent. */
  async #read(
    segments: Segment[],
    visit: (record: StoredRecord, sizeBytes: number) => void,
  ): Promise<{ offsets: number; bytes: number }> {
    const { services, startOffset } = this.#state;
    const { budgetBytes } = this.#query;
    let unreadBytes = totalBytesOf(segments);
    const unreadFrom = (offset: number): { offsets: number; bytes: number } => ({
      offsets: countOffsets(segments, Math.max(startOffset, offset)),
      bytes: Math.max(0, unreadBytes),
    });
    for (const segment of segments) {
      if (this.#costBytes >= budgetBytes) return unreadFrom(segment.baseOffset);
      const isAborted = matchAborted(
        await findAborted(this.#state.segments, segment.baseOffset, segment.endOffset),
      );
      for await (const { header, load } of segment.scan()) {
        if (this.#costBytes + header.sizeBytes > budgetBytes) return unreadFrom(header.baseOffset);
        this.#costBytes += header.sizeBytes;
        if (!(header.attributes & BATCH_ATTRIBUTE.control) && !isAborted(header)) {
          const batch = await load();
          const records = await expandThrottled(services.cpuThrottle, batch, (expanded) => {
            this.#costBytes += Math.max(0, expanded.length - batch.length);
            return iterateRecords(batch, expanded);
          });
          for (const record of records) {
            if (this.#costBytes >= budgetBytes) return unreadFrom(record.offset);
            this.#costBytes += RECORD_COST_BYTES;
            if (record.offset >= startOffset) visit(record, header.sizeBytes / header.recordCount);
            if (this.#slicer.isSliceOver) await this.#slicer.nextSlice();
          }
        }
        unreadBytes -= header.sizeBytes;
      }
    }
    return { offsets: 0, bytes: 0 };
  }
}

/** The oldest segments that compaction may take by that time. The active one counts, since it will roll. */
function compactable(segments: Segment[], config: LogConfig, atMs: number): Segment[] {
  if (!config.compact) return [];
  const youngAt = segments.findIndex(({ lastAppendMs }) => atMs - lastAppendMs < config.minCompactionLagMs);
  return youngAt < 0 ? segments : segments.slice(0, youngAt);
}

function countOffsets(segments: readonly Segment[], fromOffset: number): number {
  return segments.reduce(
    (sum, { baseOffset, endOffset }) => sum + Math.max(0, endOffset - Math.max(baseOffset, fromOffset)),
    0,
  );
}
