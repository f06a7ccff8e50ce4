const MAX_MARKS = 64;

/** The tombstones below the offset had all been compacted by that time. */
export type TombstoneMark = readonly [endOffset: number, compactedMs: number];

/** How far compaction has come. */
export interface CleanPoint {
  /** Below it, no key has two records. */
  readonly offset: number;
  /** Oldest first. Each tombstone below `offset` is below the last of them. */
  readonly marks: readonly TombstoneMark[];
}

export const NOTHING_CLEAN: CleanPoint = { offset: 0, marks: [] };

export function rewindCleanPoint({ offset, marks }: CleanPoint, endOffset: number): CleanPoint {
  return {
    offset: Math.min(offset, endOffset),
    marks: marks.map(([markOffset, compactedMs]) => [Math.min(markOffset, endOffset), compactedMs]),
  };
}

/** Dropping a mark leaves its tombstones to the next one, so the one goes whose neighbours are closest in time. */
export function addMark(marks: readonly TombstoneMark[], mark: TombstoneMark): TombstoneMark[] {
  const all = [...marks, mark];
  if (all.length <= MAX_MARKS) return all;
  const spansMs = all
    .slice(2)
    .map(([, compactedMs], index) => compactedMs - (all[index] as TombstoneMark)[1]);
  return all.toSpliced(1 + spansMs.indexOf(Math.min(...spansMs)), 1);
}
