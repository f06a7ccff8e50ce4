export const SEGMENT_EXTENSIONS = ['.log', '.index', '.timeindex', '.txnindex'] as const;
export type SegmentExtension = (typeof SEGMENT_EXTENSIONS)[number];

/** The extension of a segment that compaction is still writing. */
export const CLEANING_EXTENSION = '.cleaning';

export function segmentFileName(
  baseOffset: number,
  extension: SegmentExtension | typeof CLEANING_EXTENSION,
): string {
  return String(baseOffset).padStart(20, '0') + extension;
}

/** Returns undefined for a name that is not one of a segment's files. */
export function baseOffsetOf(fileName: string): number | undefined {
  const match = /^(\d{20})\.(?:log|index|timeindex|txnindex)$/.exec(fileName);
  return match ? Number(match[1]) : undefined;
}
