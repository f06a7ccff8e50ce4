import { countBefore } from '../binary-search.ts';
import type { ReadRange } from '../contract.ts';

const MAX_RECENT_BATCHES = 512;

/** Bytes of a segment that begin with a batch. */
export interface Span {
  readonly baseOffset: number;
  readonly position: number;
  readonly endPosition: number;
}

/** Where a segment's last batches start, so that a reader at the tail needs no index and no search. */
export class RecentBatches {
  #baseOffsets: number[] = [];
  #positions: number[] = [];

  /** Each batch must follow the one before with no gap in offsets. */
  add(baseOffset: number, position: number): void {
    if (this.#baseOffsets.length === MAX_RECENT_BATCHES) {
      this.#baseOffsets.splice(0, MAX_RECENT_BATCHES / 2);
      this.#positions.splice(0, MAX_RECENT_BATCHES / 2);
    }
    this.#baseOffsets.push(baseOffset);
    this.#positions.push(position);
  }

  clear(): void {
    this.#baseOffsets = [];
    this.#positions = [];
  }

  /** Exactly the batches to return, unless the range starts too far back. */
  span({ offset, endOffset, maxBytes }: ReadRange, segmentBytes: number): Span | undefined {
    const first = this.#countBelow(offset + 1) - 1;
    if (first < 0) return undefined;
    const position = this.#positions[first] as number;
    const endOf = (index: number): number => this.#positions[index + 1] ?? segmentBytes;
    const fitting = countBefore(this.#countBelow(endOffset), (index) => endOf(index) - position <= maxBytes);
    const baseOffset = this.#baseOffsets[first] as number;
    return { baseOffset, position, endPosition: endOf(Math.max(first, fitting - 1)) };
  }

  /** Where the batches that start below the offset end, if that is recent. */
  positionAt(offset: number, segmentBytes: number): number | undefined {
    const count = this.#countBelow(offset);
    return count === 0 ? undefined : (this.#positions[count] ?? segmentBytes);
  }

  #countBelow(offset: number): number {
    return countBefore(this.#baseOffsets.length, (index) => (this.#baseOffsets[index] as number) < offset);
  }
}
