const SEED = 0x9747b28c;
const MULTIPLIER = 0x5bd1e995;

/** 32-bit MurmurHash2 with the seed of Kafka's Java client. */
export function murmur2(data: Uint8Array): number {
  const wordBytes = data.length & ~3;
  let hash = SEED ^ data.length;
  for (let at = 0; at < wordBytes; at += 4) {
    const word = Math.imul(littleEndian(data, at, at + 4), MULTIPLIER);
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(word ^ (word >>> 24), MULTIPLIER);
  }
  if (wordBytes < data.length)
    hash = Math.imul(hash ^ littleEndian(data, wordBytes, data.length), MULTIPLIER);
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER);
  return hash ^ (hash >>> 15);
}

/** Picks the same partition for a key as Kafka's Java producer does. */
export function partitionForKey(key: Uint8Array, partitionCount: number): number {
  return (murmur2(key) & 0x7fffffff) % partitionCount;
}

function littleEndian(data: Uint8Array, start: number, end: number): number {
  let word = 0;
  for (let at = end - 1; at >= start; at--) word = (word << 8) | (data[at] as number);
  return word;
}
