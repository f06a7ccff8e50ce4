import type { SourceBatch, SourceRecord } from '../types.ts';
import { type BatchEncoder, refusedDeadLetter } from './batch-encoder.ts';
import type { SourceMembership } from './source-membership.ts';

/** Stores a source's batch. A record that its topic refuses, as for its schema, becomes a dead letter in its place. */
export async function storeBatch(
  batch: SourceBatch<unknown>,
  encoder: BatchEncoder,
  membership: SourceMembership,
): Promise<void> {
  const records = await encoder.encode(batch.records);
  const replaced = new Set<number>();
  const recordAt = (index: number): SourceRecord => batch.records[index] as SourceRecord;
  await membership.store({ records, position: batch.position }, async (refused) => {
    for (const { index, detail } of refused) {
      if (replaced.has(index)) throw refusedDeadLetter(recordAt(index), detail);
      replaced.add(index);
      records[index] = await encoder.encodeDeadLetter(recordAt(index), detail);
    }
    const position = await batch.positionWithout?.(new Set([...replaced].map(recordAt)));
    return { records, position: position ?? batch.position };
  });
}
