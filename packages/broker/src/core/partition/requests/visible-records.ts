import { BATCH_ATTRIBUTE, readBatchHeader, splitBatches, withRecords } from '@highwater/protocol';
import { type AbortedTransaction, matchAborted } from '@highwater/storage';

const NO_RECORDS = Buffer.alloc(0);

/** Removes aborted records. Each aborted batch keeps its header, so that a reader's position moves past it. */
export function hideAborted(batches: Buffer, aborted: readonly AbortedTransaction[]): Buffer {
  if (aborted.length === 0) return batches;
  const isAborted = matchAborted(aborted);
  return Buffer.concat(
    Array.from(splitBatches(batches), (batch) =>
      isAborted(readBatchHeader(batch)) ? withRecords(batch, NO_RECORDS, 0, 'none') : batch,
    ),
  );
}

/** Whether the batches hold any record that is not a transaction marker. */
export function hasRecords(batches: Buffer): boolean {
  for (const batch of splitBatches(batches)) {
    const { attributes, recordCount } = readBatchHeader(batch);
    if (recordCount > 0 && !(attributes & BATCH_ATTRIBUTE.control)) return true;
  }
  return false;
}
