import { type BatchHeader, isTransactionData } from '@highwater/protocol';
import { groupBy } from '@highwater/runtime';
import { countBefore } from '../binary-search.ts';
import type { AbortedTransaction } from '../contract.ts';
import type { Segment } from './segment.ts';

/** The aborted transactions that overlap the range, in their markers' order. */
export async function findAborted(
  segments: readonly Segment[],
  offset: number,
  endOffset: number,
): Promise<AbortedTransaction[]> {
  const wanted = segments.filter(
    (segment) => segment.endOffset > offset && (segment.index.aborted?.firstOffset ?? endOffset) < endOffset,
  );
  const found: AbortedTransaction[][] = [];
  for (const segment of wanted)
    found.push(await segment.lookUp(async ({ aborted }) => aborted?.overlapping(offset, endOffset) ?? []));
  return found.flat();
}

/** Returns a test of whether a batch belongs to one of the transactions, which must be in their markers' order. */
export function matchAborted(aborted: readonly AbortedTransaction[]): (header: BatchHeader) => boolean {
  const byProducer = groupBy(aborted, ({ producerId }) => producerId);
  return (header) => {
    const own = isTransactionData(header) && byProducer.get(header.producerId);
    if (!own) return false;
    const endsBefore = (at: number): boolean =>
      (own[at] as AbortedTransaction).lastOffset < header.baseOffset;
    const next = own[countBefore(own.length, endsBefore)];
    return next !== undefined && next.firstOffset <= header.lastOffset;
  };
}
