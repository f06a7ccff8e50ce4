import { batchSizeBytes, readBatchHeader, readMarker } from '@highwater/protocol';
import type { LogState } from '../log/log-state.ts';
import { DRAFT_EXTENSION, segmentFileName } from '../segment/file-names.ts';
import { emptySegment, MAX_INT32, Segment } from '../segment/segment.ts';
import type { Replacement } from './swap.ts';

const WRITE_BYTES = 512 << 10;
/** A long backlog of unsynced bytes would hold up the syncs of appends. */
const SYNC_BYTES = 8 << 20;

/** Copies, because a view would pin the whole chunk that it was read in. */
class ByteQueue {
  #buffer = Buffer.alloc(0);
  sizeBytes = 0;

  push(bytes: Buffer): void {
    const sizeBytes = this.sizeBytes + bytes.length;
    if (sizeBytes > this.#buffer.length) this.#buffer = Buffer.concat([this.#buffer], 2 * sizeBytes);
    this.#buffer.set(bytes, this.sizeBytes);
    this.sizeBytes = sizeBytes;
  }

  /** Valid until the next push. */
  take(): Buffer {
    const bytes = this.#buffer.subarray(0, this.sizeBytes);
    this.sizeBytes = 0;
    return bytes;
  }
}

/** A segment in the making. It has no file until there is a chunk to write. */
class Draft implements Replacement {
  readonly segment: Segment;
  readonly sources: Segment[] = [];
  sourcesDigest = 0;
  isChanged = false;
  hasFile = false;
  /** Its last batch, if nothing else needs that. A segment ends where the next one is named. */
  lastBatch: Buffer | undefined;
  readonly #unwritten: ByteQueue;
  #syncedBytes = 0;

  constructor(state: LogState, baseOffset: number, unwritten: ByteQueue) {
    this.segment = new Segment(
      state,
      emptySegment(baseOffset, 0),
      segmentFileName(baseOffset, DRAFT_EXTENSION),
    );
    this.#unwritten = unwritten;
  }

  async append(batches: Buffer): Promise<void> {
    for (let at = 0; at < batches.length; at += batchSizeBytes(batches, at)) {
      const header = readBatchHeader(batches, at);
      this.segment.add(header, readMarker(header, batches, at), 0);
    }
    this.#unwritten.push(batches);
    if (this.#unwritten.sizeBytes >= WRITE_BYTES) await this.#write(SYNC_BYTES);
  }

  /** Resolves to whether it differs from what the log has. */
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

/** Packs what is kept of neighbouring segments into as few new ones as fit. */
export class Drafts {
  readonly #state: LogState;
  readonly #staged = new ByteQueue();
  readonly #unwritten = new ByteQueue();
  readonly #finished: Draft[] = [];
  #draft: Draft | undefined;
  #source!: { segment: Segment; digest: number; isChanged: boolean; lastBatch?: Buffer };

  constructor(state: LogState) {
    this.#state = state;
  }

  get isFull(): boolean {
    return this.#staged.sizeBytes >= WRITE_BYTES;
  }

  /** `digest` is of the segment's own batches. */
  begin(segment: Segment, digest: number): void {
    this.#source = { segment, digest, isChanged: false };
  }

  /** A source's last batch is added even if it is not needed, in case the draft ends with it. */
  add(batch: Buffer, { isChanged, isNeeded }: { isChanged: boolean; isNeeded: boolean }): void {
    this.#source.isChanged ||= isChanged;
    if (isNeeded) this.#staged.push(batch);
    else this.#source.lastBatch = batch;
  }

  drop(): void {
    this.#source.isChanged = true;
  }

  /** How much more of the source is kept is not known yet, so it needs room for all of it. */
  async flush(): Promise<void> {
    await this.#place(this.#source.segment.sizeBytes);
  }

  async end(): Promise<void> {
    const { isChanged, lastBatch, segment } = this.#source;
    const draft = await this.#place(this.#staged.sizeBytes + (lastBatch?.length ?? 0));
    draft.isChanged ||= isChanged;
    if (segment.sizeBytes > 0) draft.lastBatch = lastBatch;
  }

  /** The drafts that differ from their sources, synced. */
  async finish(): Promise<readonly Replacement[]> {
    const draft = this.#draft;
    if (draft && (await draft.finish())) this.#finished.push(draft);
    else if (draft) await this.#discard(draft);
    this.#draft = undefined;
    return this.#finished;
  }

  async discardUnused(): Promise<void> {
    const used = new Set(this.#state.segments);
    for (const draft of [...this.#finished, this.#draft])
      if (draft && !used.has(draft.segment)) await this.#discard(draft);
  }

  async #place(roomBytes: number): Promise<Draft> {
    const { segment, digest } = this.#source;
    if (this.#draft?.sources.at(-1) !== segment) {
      if (this.#draft && !this.#fits(this.#draft, segment, roomBytes)) await this.finish();
      this.#draft ??= new Draft(this.#state, segment.baseOffset, this.#unwritten);
      this.#draft.sources.push(segment);
      this.#draft.sourcesDigest = (this.#draft.sourcesDigest + digest) | 0;
    }
    await this.#draft.append(this.#staged.take());
    return this.#draft;
  }

  #fits({ segment, sources }: Draft, source: Segment, roomBytes: number): boolean {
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

  /** A file that a swap has renamed is no longer a draft: its fate is for the next start to decide. */
  async #discard({ segment: { file }, hasFile }: Draft): Promise<void> {
    file.release();
    if (hasFile && file.path.endsWith(DRAFT_EXTENSION)) await this.#state.disk.remove(file.path);
  }
}
