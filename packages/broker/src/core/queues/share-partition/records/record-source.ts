import type { CpuThrottle } from '@highwater/runtime';
import { type AbortedTransaction, countBefore, type ReadRange } from '@highwater/storage';
import type { Entry } from '../state/entry.ts';
import { type Chunk, type LoggedRecord, loneRecord, makeChunk } from './chunk.ts';
import type { ChunkCache } from './chunk-cache.ts';

const READ_BYTES = 256 * 1024;

/** The partition that a queue reads, at its leader, under the queue's isolation level. */
export interface DataPartition {
  readonly leaderEpoch: number;
  readonly startOffset: number;
  readonly readableOffset: number;
  /** Rejects once the leadership has ended. */
  read(range: ReadRange): Promise<{ batches: Buffer; aborted: readonly AbortedTransaction[] }>;
  /** Where a reader that reached the offset in that leader epoch must go on, after any unclean election since. */
  offsetAfterCuts(offset: number, validInEpoch: number): number;
  /** Where a queue that has no state starts. */
  firstOffset(): Promise<number>;
  /** Lets retention and compaction go up to the offset. */
  setSettledOffset(offset: number): void;
  /** Counts delivered bytes in the topic's traffic. */
  countBytesOut(sizeBytes: number): void;
}

export interface SourceParts {
  readonly data: DataPartition;
  readonly cache: ChunkCache;
  readonly throttle: CpuThrottle;
  readonly hashesKeys: boolean;
  readonly readCopy: (stateOffset: number) => Promise<Buffer>;
}

/** Finds the bytes of a share partition's records. */
export class RecordSource {
  readonly #parts: SourceParts;
  readonly #chunks: Chunk[] = [];
  #wasUsed = false;

  constructor(parts: SourceParts) {
    this.#parts = parts;
  }

  /** A chunk that covers the offset. If it must be read, it has no batch that starts at or after `endOffset`. */
  async chunkAt(offset: number, endOffset: number): Promise<Chunk> {
    const { data, cache, throttle, hashesKeys } = this.#parts;
    this.#wasUsed = true;
    const cached = this.#chunks.findLast((chunk) => chunk.fromOffset <= offset && offset < chunk.toOffset);
    const read =
      cached || offset < data.startOffset
        ? undefined
        : await data.read({ offset, endOffset, maxBytes: READ_BYTES });
    if (offset < data.startOffset) return emptyChunk(offset, data.startOffset);
    if (cached) return cached;
    if (!read?.batches.length) return emptyChunk(offset, endOffset);
    const chunk = await makeChunk({ ...read, fromOffset: offset, hashesKeys }, throttle);
    cache.add(this.#chunks, chunk);
    return chunk;
  }

  /**
   * Finds the records of the first entries, as many as fit in `maxBytes`, and at least one. A record that is no longer
   * in the log is undefined. The entries must be in order of offset.
   */
  async find(entries: readonly Entry[], maxBytes: number): Promise<(LoggedRecord | undefined)[]> {
    const found: (LoggedRecord | undefined)[] = [];
    let sizeBytes = 0;
    let chunk: Chunk | undefined;
    let index = 0;
    for (const { offset, copyOffset } of entries) {
      let record: LoggedRecord | undefined;
      if (copyOffset > 0) record = loneRecord(await this.#parts.readCopy(copyOffset), this.#parts.hashesKeys);
      else {
        if (!chunk || offset >= chunk.toOffset)
          chunk = await this.chunkAt(offset, endOfRun(entries, found.length));
        if (chunk.records[++index]?.offset !== offset) index = indexIn(chunk, offset);
        if (chunk.records[index]?.offset === offset) record = chunk.records[index];
      }
      if (record && sizeBytes > 0 && sizeBytes + record.end - record.start > maxBytes) break;
      if (record) sizeBytes += record.end - record.start;
      found.push(record);
    }
    return found;
  }

  /** Frees the cached chunks if none was used since the last call. */
  forgetIfIdle(): void {
    if (!this.#wasUsed) this.forget();
    this.#wasUsed = false;
  }

  forget(): void {
    this.#parts.cache.clear(this.#chunks);
  }
}

/** The index of the first record at or after the offset. */
export function indexIn({ records }: Chunk, offset: number): number {
  return countBefore(records.length, (index) => (records[index] as LoggedRecord).offset < offset);
}

function emptyChunk(fromOffset: number, toOffset: number): Chunk {
  return { fromOffset, toOffset, records: [], sizeBytes: 0 };
}

/** The offset after the entries that lie close to the one at `first`, and so are worth one read. */
function endOfRun(entries: readonly Entry[], first: number): number {
  const maxGap = 64;
  let { offset } = entries[first] as Entry;
  for (let at = first + 1; at < entries.length && (entries[at] as Entry).offset - offset <= maxGap; at++)
    offset = (entries[at] as Entry).offset;
  return offset + 1;
}
