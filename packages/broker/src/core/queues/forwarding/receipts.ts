// A receipt names a share partition and an offset, and proves that its holder was given that record's lock.

import { type PartitionKey, partitionKey, splitPartitionKey } from '@highwater/rpc';
import { TOKEN_LIMIT } from '../share-partition/share-partition.ts';

const RECEIPT = /^([\w-]{22})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,14})\.(0|[1-9a-z][0-9a-z]{0,9})$/;

export interface Receipt {
  readonly key: PartitionKey;
  readonly offset: number;
  readonly token: number;
}

/** Returns a function that writes the receipts of one lock. */
export function receiptWriter(key: PartitionKey, token: number): (offset: number) => string {
  const { topicId, partition } = splitPartitionKey(key);
  const prefix = `${topicId}.${partition}.`;
  return (offset) => `${prefix}${offset}.${((token + saltOf(offset)) % TOKEN_LIMIT).toString(36)}`;
}

export function parseReceipt(text: string): Receipt | undefined {
  const match = RECEIPT.exec(text);
  if (!match) return undefined;
  const offset = Number(match[3]);
  const proof = Number.parseInt(match[4] as string, 36);
  if (proof >= TOKEN_LIMIT) return undefined;
  const token = (proof + TOKEN_LIMIT - saltOf(offset)) % TOKEN_LIMIT;
  return { key: partitionKey(match[1] as string, Number(match[2])), offset, token };
}

/** The records of one lock share a token. The salt keeps a receipt with an edited offset from settling a neighbour. */
function saltOf(offset: number): number {
  return (Math.imul(offset, 0x9e3779b1) >>> 0) * 65_521;
}
