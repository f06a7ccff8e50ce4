// A receipt names a share partition and an offset, and proves that its holder was given that record's lock. It is
// the state topic's id, the partition, the high half of the lock's token, the offset, and the salted low half.

import { type PartitionKey, partitionKey, splitPartitionKey } from '@highwater/rpc';

const HALF = 2 ** 24;
const NUMBER = '(0|[1-9]\\d{0,14})';
const RECEIPT = new RegExp(`^([\\w-]{22})\\.${NUMBER}\\.${NUMBER}\\.${NUMBER}\\.${NUMBER}$`);

export interface Receipt {
  readonly key: PartitionKey;
  readonly offset: number;
  readonly token: number;
}

/** Returns a function that writes the receipts of one lock. */
export function receiptWriter(key: PartitionKey, token: number): (offset: number) => string {
  const { topicId, partition } = splitPartitionKey(key);
  // A join gives a flat string, which each receipt can copy at once.
  const prefix = [topicId, partition, Math.floor(token / HALF), ''].join('.');
  const low = token % HALF;
  return (offset) => `${prefix}${offset}.${salt(low, offset)}`;
}

/** Returns a function that reads the receipts of one request. Neighbours in one partition share their key's string. */
export function receiptReader(): (text: string) => Receipt | undefined {
  let last: { topicId?: string; partition?: string; key?: PartitionKey } = {};
  return (text) => {
    const [, topicId, partition, high, offsetText, salted] = RECEIPT.exec(text) ?? [];
    if (!topicId || Number(salted) >= HALF) return undefined;
    if (last.topicId !== topicId || last.partition !== partition)
      last = { topicId, partition, key: partitionKey(topicId, Number(partition)) };
    const offset = Number(offsetText);
    return {
      key: last.key as PartitionKey,
      offset,
      token: Number(high) * HALF + salt(Number(salted), offset),
    };
  };
}

/**
 * Salting twice gives the first value. The records of one lock share a token, and the salt keeps a receipt with an
 * edited offset from settling a neighbour.
 */
function salt(low: number, offset: number): number {
  return (low ^ Math.imul(offset, 0x9e3779b1)) & (HALF - 1);
}
