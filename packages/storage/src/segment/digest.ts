import type { BatchHeader } from '@highwater/protocol';

// A log's digest is a checksum of all its batch headers. It covers what a batch's CRC does not: the base offset, the
// leader epoch, and whether a whole batch is missing. It is a sum, so that a truncation can subtract batches from it
// again.

function mix(hash: number, word: number): number {
  const mixed = Math.imul(hash ^ word, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}

function hashOf({ baseOffset, leaderEpoch, crc }: BatchHeader): number {
  return mix(mix(mix(mix(1, crc), baseOffset), Math.floor(baseOffset / 2 ** 32)), leaderEpoch);
}

export function addToDigest(digest: number, header: BatchHeader): number {
  return (digest + hashOf(header)) | 0;
}

export function takeFromDigest(digest: number, header: BatchHeader): number {
  return (digest - hashOf(header)) | 0;
}
