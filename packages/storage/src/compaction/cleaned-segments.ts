import { batchSizeBytes, readBatchHeader, readMarker } from '@highwater/protocol';
import { GrowableBuffer } from '../growable-buffer.ts';
import type { LogState } from '../log/log-state.ts';
import { CLEANING_EXTENSION, segmentFileName } from '../segment/file-names.ts';
import { emptySegment, MAX_INT32, Segment } from '../segment/segment.ts';
import type { Replacement } from './swap.ts';

const WRITE_BYTES = 512 << 10;
/** A cleaned segment is synced this often, since a large backlog of unsynced bytes would hold up appends' syncs. */
const SYNC_BYTES = 8 << 20;

/** What compaction leaves of a batch. */
export interface KeptBatch {
  readonly bytes: Buffer;
  /** False for an empty batch that stays only if a cleaned segment ends with it. */
  readonly isNeeded: boolean;
}

/** A segment that compaction is writing. Its `.cleaning` file is created when there is a first chunk to write. */
class CleanedSegment implements Replacement {
  readonly segment: Segment;
  readonly sources: Segment[] = [];
  sourcesDigest = 0;
  isChanged = false;
  hasFile = false;
  /** An empty batch that is appended only if the segment ends here, so that it ends at the next one's base offset. */
  lastBatch: Buffer | undefined;
  readonly #unwritten: GrowableBuffer;
  #syncedBytes = 0;

  constructor(state: LogState, baseOffset: number, unwritten: GrowableBuffer) {
    const fileName = segmentFileName(baseOffset, CLEANING_EXTENSION);
    this.segment = new Segment(state, emptySegment(baseOffset, 0), fileName);
    this.#unwritten = unwritten;
  }

  async append(batches: Buffer): Promise<void> {
    for (let at = 0; at < batches.length; at += batchSizeBytes(batches, at)) {
      const header = readBatchHeader(batches, at);
      this.segment.add(header, readMarker(header, batches, at), 0);
    }
    this.#unwritten.extend(batches.length).set(batches);
    if (this.#unwritten.sizeBytes >= WRITE_BYTES) await this.#write(SYNC_BYTES);
  }

  /** Writes and syncs the rest. Resolves to false instead if the segment equals its only source. */
  async finish(): Promise<boolean> {
    const { segment, sources } = this;
    if (!this.isChanged && sources.length === 1) {
      this.#unwritten.take();
      return false;
    }
    if (this.lastBatch) await this.append(this.lastBatch);
    segment.firstAppendMs = (sources[0] as Segment).firstAppendMs;
    segment.lastAppendMs = sources.reduce((lastMs, source) => Math.max(lastMs, source.lastAppendMs), 0);
    segment.seal();
    await this.#write(0);
    return true;
  }

  async #write(minSyncBytes: number): Promise<void> {
    const { file, sizeBytes } = this.segment;
    if (!this.hasFile) {
      this.hasFile = true;
      file.create();
    }
    const bytes = this.#unwritten.take();
    await file.write(bytes, sizeBytes - bytes.length);
    if (sizeBytes - this.#syncedBytes < minSyncBytes) return;
    await file.sync();
    this.#syncedBytes = sizeBytes;
  }
}

/**
 * Packs what compaction keeps of neighbouring segments (the sources) into as few new segments as fit. For each
 * source, call `begin`, then `add` for each batch, and then `end`.
 */
export class CleanedSegments {
  readonly #state: LogState;
  readonly #staged = new GrowableBuffer();
  readonly #unwritten = new GrowableBuffer();
  readonly #finished: CleanedSegment[] = [];
  #cleaned: CleanedSegment | undefined;
  #source!: { segment: Segment; digest: number; isChanged: boolean; lastBatch?: Buffer };

  constructor(state: LogState) {
    this.#state = state;
  }

  get isFull(): boolean {
    return this.#staged.sizeBytes >= WRITE_BYTES;
  }

  /** `digest` covers only this segment's own batches, unlike `segment.digest`. */
  begin(segment: Segment, digest: number): void {
    this.#source = { segment, digest, isChanged: false };
  }

  /** `kept` is undefined for a batch that is dropped whole. */
  add(original: Buffer, kept: KeptBatch | undefined): void {
    this.#source.isChanged ||= kept?.bytes !== original;
    // The batch is copied, because a view would keep alive the whole chunk that it was read in.
    if (kept?.isNeeded) this.#staged.extend(kept.bytes.length).set(kept.bytes);
    else if (kept) this.#source.lastBatch = kept.bytes;
  }

  /** Writes the batches added so far. Since more may be kept, the new segment must have room for the whole source. */
  async flush(): Promise<void> {
    await this.#place(this.#source.segment.sizeBytes);
  }

  async end(): Promise<void> {
    const { isChanged, lastBatch, segment } = this.#source;
    const cleaned = await this.#place(this.#staged.sizeBytes + (lastBatch?.length ?? 0));
    cleaned.isChanged ||= isChanged;
    if (segment.sizeBytes > 0) cleaned.lastBatch = lastBatch;
  }

  /** Resolves to the new segments that differ from their sources, once they are synced. */
  async finish(): Promise<readonly Replacement[]> {
    const cleaned = this.#cleaned;
    if (cleaned && (await cleaned.finish())) this.#finished.push(cleaned);
    else if (cleaned) await this.#discard(cleaned);
    this.#cleaned = undefined;
    return this.#finished;
  }

  /** Deletes the new segments that were not swapped in. */
  async discardUnused(): Promise<void> {
    const used = new Set(this.#state.segments);
    for (const cleaned of [...this.#finished, this.#cleaned])
      if (cleaned && !used.has(cleaned.segment)) await this.#discard(cleaned);
  }

  /** Moves the staged batches into the current new segment, or begins another if `roomBytes` do not fit there. */
  async #place(roomBytes: number): Promise<CleanedSegment> {
    const { segment, digest } = this.#source;
    if (this.#cleaned?.sources.at(-1) !== segment) {
      if (this.#cleaned && !this.#fits(this.#cleaned, segment, roomBytes)) await this.finish();
      this.#cleaned ??= new CleanedSegment(this.#state, segment.baseOffset, this.#unwritten);
      this.#cleaned.sources.push(segment);
      this.#cleaned.sourcesDigest = (this.#cleaned.sourcesDigest + digest) | 0;
    }
    await this.#cleaned.append(this.#staged.take());
    return this.#cleaned;
  }

  #fits({ segment, sources }: CleanedSegment, source: Segment, roomBytes: number): boolean {
    const { config } = this.#state;
    const spanMs = source.lastAppendMs - (sources[0] as Segment).firstAppendMs;
    // Old records that keep being merged with new ones would never be old enough for retention.
    if (config.delete && config.retentionMs >= 0 && spanMs > Math.min(config.segmentMs, config.retentionMs))
      return false;
    return (
      source.endOffset - 1 - segment.baseOffset <= MAX_INT32 &&
      segment.sizeBytes + roomBytes <= Math.min(config.segmentBytes, MAX_INT32)
    );
  }

  /** A file that a swap has renamed is left alone: the next start decides whether that swap took effect. */
  async #discard({ segment: { file }, hasFile }: CleanedSegment): Promise<void> {
    file.release();
    if (hasFile && file.path.endsWith(CLEANING_EXTENSION)) await this.#state.disk.remove(file.path);
  }
}
