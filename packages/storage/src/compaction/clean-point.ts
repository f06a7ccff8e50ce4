const MAX_MARKS = 64;

/**
 * Says that all tombstones below the offset had been compacted by that time, from which `delete.retention.ms` counts.
 * Kafka stores such a time in each batch instead (KIP-534).
 */
export type TombstoneMark = readonly [endOffset: number, compactedMs: number];

/** How far compaction has come. It is stored in the snapshot, and stands for Kafka's `cleaner-offset-checkpoint`. */
export interface CleanPoint {
  /** No key has two records below this offset. */
  readonly offset: number;
  /** The marks are in order, oldest first. The last one covers every tombstone below `offset`. */
  readonly marks: readonly TombstoneMark[];
}

export const NOTHING_CLEAN: CleanPoint = { offset: 0, marks: [] };

/** The clean point of a log that has been truncated to `endOffset`. */
export function rewindCleanPoint({ offset, marks }: CleanPoint, endOffset: number): CleanPoint {
  return {
    offset: Math.min(offset, endOffset),
    marks: marks.map(([markOffset, compactedMs]) => [Math.min(markOffset, endOffset), compactedMs]),
  };
}

/**
 * Appends a mark. Past the limit, it drops the mark whose neighbours are closest in time. That mark's tombstones pass
 * to the next mark, so they stay a little longer.
 */
export function addMark(marks: readonly TombstoneMark[], mark: TombstoneMark): TombstoneMark[] {
  const all = [...marks, mark];
  if (all.length <= MAX_MARKS) return all;
  const spansMs = all
    .slice(2)
    .map(([, compactedMs], index) => compactedMs - (all[index] as TombstoneMark)[1]);
  return all.toSpliced(1 + spansMs.indexOf(Math.min(...spansMs)), 1);
}
