import {
  type BatchHeader,
  HighwaterError,
  isBatchIntact,
  isTransactionData,
  readBatchHeader,
} from '@highwater/protocol';
import type { LogState } from './log-state.ts';

/** Returns the headers of a leader's batches, or throws `CORRUPT_MESSAGE` if any may not follow the log's end. */
export function checkFollowerBatches(state: LogState, batches: Buffer): BatchHeader[] {
  const headers: BatchHeader[] = [];
  let { endOffset } = state;
  let { lastEpoch } = state.epochs;
  for (let at = 0; at < batches.length; ) {
    if (!isBatchIntact(batches, at)) throw corrupt(endOffset, 'is cut short or fails its CRC');
    const header = readBatchHeader(batches, at);
    const { baseOffset, lastOffset, leaderEpoch } = header;
    const follows = at === 0 ? state.mayFollow(header) : baseOffset >= endOffset;
    if (!follows || lastOffset < baseOffset || lastOffset >= Number.MAX_SAFE_INTEGER)
      throw corrupt(endOffset, `has offsets ${baseOffset} to ${lastOffset}`);
    if (leaderEpoch < lastEpoch)
      throw corrupt(endOffset, `has leader epoch ${leaderEpoch} after ${lastEpoch}`);
    headers.push(header);
    endOffset = lastOffset + 1;
    lastEpoch = leaderEpoch;
    at += header.sizeBytes;
  }
  return headers;
}

/**
 * Refuses a batch that does not fit its producer's transaction. A transaction may open only if its marker is still to
 * come, or it would hold back the last stable offset for good.
 */
export function checkTransaction(
  { transactions }: LogState,
  header: BatchHeader,
  number: number | undefined,
): void {
  const { producerId } = header;
  const isOpen = transactions.open.has(producerId);
  if (!isTransactionData(header)) {
    if (!isOpen) return;
    throw new HighwaterError(
      'INVALID_TXN_STATE',
      `Producer ${producerId} has a transaction open, and this batch is outside it.`,
    );
  }
  if (number === undefined ? isOpen : number > transactions.lastMarkerOf(producerId).number) return;
  throw new HighwaterError('INVALID_TXN_STATE', `The transaction of producer ${producerId} has ended.`);
}

function corrupt(offset: number, problem: string): HighwaterError {
  return new HighwaterError('CORRUPT_MESSAGE', `The leader's batch for offset ${offset} ${problem}.`);
}
