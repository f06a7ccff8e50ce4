import type { BatchHeader } from '@highwater/protocol';

// A batch's CRC leaves out its base offset and leader epoch, and says nothing of a missing batch. A
// log's digest covers both. It is a sum, so that a truncation can take batches out of it again.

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
