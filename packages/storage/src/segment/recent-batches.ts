import { countBefore } from '../binary-search.ts';
import type { ReadRange } from '../contract.ts';
import { NOT_CACHED, type TailCache } from './tail-cache.ts';

const MAX_RECENT_BATCHES = 512;

/** A range of a segment's bytes that begins with the batch at `baseOffset`. */
export interface Span {
  readonly baseOffset: number;
  readonly position: number;
  readonly endPosition: number;
}

/** Where a segment's last batches are in its file and in the tail cache, so that a reader at the tail needs no index. */
export class RecentBatches {
  #baseOffsets: number[] = [];
  #positions: number[] = [];
  #addresses: number[] = [];

  /** Each batch must follow the one before with no gap in offsets. */
  add(baseOffset: number, position: number): void {
    if (this.#baseOffsets.length === MAX_RECENT_BATCHES) {
      for (const list of [this.#baseOffsets, this.#positions, this.#addresses])
        list.splice(0, MAX_RECENT_BATCHES / 2);
    }
    this.#baseOffsets.push(baseOffset);
    this.#positions.push(position);
    this.#addresses.push(NOT_CACHED);
  }

  /** Copies the batch that was added last into the tail cache. */
  cacheLast(batch: Buffer, cache: TailCache): void {
    this.#addresses[this.#addresses.length - 1] = cache.add(batch);
  }

  clear(): void {
    this.#baseOffsets = [];
    this.#positions = [];
    this.#addresses = [];
  }

  /** The bytes of exactly the batches that a read should return, or undefined if the range starts too far back. */
  span(range: ReadRange, segmentBytes: number): Span | undefined {
    const first = this.#countBelow(range.offset + 1) - 1;
    if (first < 0) return undefined;
    return {
      baseOffset: this.#baseOffsets[first] as number,
      position: this.#positions[first] as number,
      endPosition: this.#positions[this.#endOfRead(first, range, segmentBytes)] ?? segmentBytes,
    };
  }

  /** The batches of `span` as views of the cache, if it holds them all. */
  cached(range: ReadRange, segmentBytes: number, cache: TailCache): Buffer[] | undefined {
    const first = this.#countBelow(range.offset + 1) - 1;
    if (first < 0) return undefined;
    const views: Buffer[] = [];
    for (let index = first, end = this.#endOfRead(first, range, segmentBytes); index < end; index++) {
      const sizeBytes = (this.#positions[index + 1] ?? segmentBytes) - (this.#positions[index] as number);
      const view = cache.view(this.#addresses[index] as number, sizeBytes);
      if (!view) return undefined;
      views.push(view);
    }
    return views;
  }

  /** Where the batches that start below the offset end, if that is recent. */
  positionAt(offset: number, segmentBytes: number): number | undefined {
    const count = this.#countBelow(offset);
    return count === 0 ? undefined : (this.#positions[count] ?? segmentBytes);
  }

  /** The index after the last batch of a read that begins with the batch at `first`. */
  #endOfRead(first: number, { endOffset, maxBytes }: ReadRange, segmentBytes: number): number {
    const maxPosition = (this.#positions[first] as number) + maxBytes;
    const fits = (index: number): boolean => (this.#positions[index + 1] ?? segmentBytes) <= maxPosition;
    return Math.max(first + 1, countBefore(this.#countBelow(endOffset), fits));
  }

  #countBelow(offset: number): number {
    return countBefore(this.#baseOffsets.length, (index) => (this.#baseOffsets[index] as number) < offset);
  }
}
