import { join } from 'node:path';
import { readMarker } from '@highwater/protocol';
import { LogDamagedError } from '../errors.ts';
import { baseOffsetOf, segmentFileName } from '../segment/file-names.ts';
import { badBatch, type ScannedBatch, scanBatches } from '../segment/scan-batches.ts';
import { MAX_INT32, type Segment } from '../segment/segment.ts';
import type { LogState } from './log-state.ts';
import { compareEnds, type LogEnd } from './synced-point.ts';

/** Brings a state that was restored from a snapshot up to date, by reading the segments. It writes nothing. */
export class LogScanner {
  readonly #state: LogState;
  readonly #nowMs: number;
  readonly #baseOffsets: number[];
  #nextFile = 0;
  /** The first gap in the offsets, which is reported as the likeliest cause if the digest turns out wrong. */
  #firstGap: LogDamagedError | undefined;
  scannedBytes = 0;

  constructor(state: LogState, fileNames: readonly string[]) {
    this.#state = state;
    this.#nowMs = state.time.nowMs();
    this.#baseOffsets = fileNames.flatMap((name) =>
      name.endsWith('.log') ? (baseOffsetOf(name) ?? []) : [],
    );
  }

  /** Reads up to the synced end, and throws `LogDamagedError` if any batch before it is bad or missing. */
  async scanToSyncedEnd(synced: LogEnd): Promise<void> {
    const state = this.#state;
    await Promise.all(state.segments.map((segment) => this.#checkSize(segment, segment.sizeBytes)));
    const from = state.end;
    // After a power cut, the snapshot may be newer than the synced point.
    if (compareEnds(from, synced) > 0) return;

    while (state.active.baseOffset < synced.segmentBaseOffset) {
      await this.#scanSynced((await state.disk.sizeOf(state.active.file.path)) ?? 0);
      const nextOffset = Math.min(
        this.#nextBaseOffset() ?? synced.segmentBaseOffset,
        synced.segmentBaseOffset,
      );
      if (nextOffset < state.endOffset)
        throw new LogDamagedError(state.active.file.path, `it runs past offset ${nextOffset}`);
      if (nextOffset > state.endOffset) this.#firstGap ??= this.#missingRecords(nextOffset);
      state.roll(state.nextSegment(nextOffset));
    }
    await this.#checkSize(state.active, synced.position);
    await this.#scanSynced(synced.position);
    if (state.endOffset === synced.endOffset && state.active.digest === synced.digest) return;
    const others = from.segmentBaseOffset < synced.segmentBaseOffset ? ', here or in an earlier segment' : '';
    throw (
      this.#firstGap ??
      new LogDamagedError(state.active.file.path, `a batch's offset or epoch is not what was synced${others}`)
    );
  }

  /** Reads past the synced end, for as long as intact batches follow one another with no gap. */
  async scanTail(): Promise<void> {
    const state = this.#state;
    try {
      for (;;) {
        const { file, sizeBytes } = state.active;
        for await (const batch of scanBatches(file, sizeBytes, (await state.disk.sizeOf(file.path)) ?? 0)) {
          if (batch.header.baseOffset !== state.endOffset) return;
          await this.#add(batch);
        }
        if (this.#nextBaseOffset() !== state.endOffset) return;
        state.roll(state.nextSegment(state.endOffset));
      }
    } catch (error) {
      // Bad bytes end the tail. An I/O error is thrown instead, since the bytes that could not be read may be good.
      if (!(error instanceof LogDamagedError) || error.cause) throw error;
    }
  }

  async #scanSynced(endPosition: number): Promise<void> {
    const state = this.#state;
    const { file, sizeBytes } = state.active;
    for await (const batch of scanBatches(file, sizeBytes, endPosition)) {
      const { header, position } = batch;
      // A compacted log has gaps, so there only the digest can tell a gap from a lost batch.
      if (header.baseOffset > state.endOffset && !state.config.compact && state.swaps === 0)
        this.#firstGap ??= badBatch(file.path, position, `does not start at offset ${state.endOffset}`);
      await this.#add(batch);
    }
  }

  async #add({ header, position, load }: ScannedBatch): Promise<void> {
    const state = this.#state;
    const { file, baseOffset } = state.active;
    const batch = await load();
    if (!state.mayFollow(header) || header.lastOffset - baseOffset > MAX_INT32)
      throw badBatch(file.path, position, `has offset ${header.baseOffset}, out of order`);
    if (header.leaderEpoch < state.epochs.lastEpoch)
      throw badBatch(file.path, position, `has leader epoch ${header.leaderEpoch}, out of order`);
    state.add(header, readMarker(header, batch), this.#nowMs);
    this.scannedBytes += header.sizeBytes;
  }

  #nextBaseOffset(): number | undefined {
    const after = this.#state.active.baseOffset;
    while ((this.#baseOffsets[this.#nextFile] ?? Number.POSITIVE_INFINITY) <= after) this.#nextFile++;
    return this.#baseOffsets[this.#nextFile];
  }

  async #checkSize({ file }: Segment, syncedBytes: number): Promise<void> {
    if (syncedBytes === 0) return;
    const sizeBytes = await this.#state.disk.sizeOf(file.path);
    if (sizeBytes === undefined) throw new LogDamagedError(file.path, 'it is missing');
    if (sizeBytes < syncedBytes)
      throw new LogDamagedError(file.path, `it has ${sizeBytes} bytes, but ${syncedBytes} were synced`);
  }

  #missingRecords(nextOffset: number): LogDamagedError {
    const { active, endOffset, path } = this.#state;
    const next = join(path, segmentFileName(endOffset, '.log'));
    const cause = active.sizeBytes === 0 ? 'it is missing or empty' : `it was cut, or ${next} is missing`;
    return new LogDamagedError(
      active.file.path,
      `offsets ${endOffset} to ${nextOffset - 1} are gone: ${cause}`,
    );
  }
}
