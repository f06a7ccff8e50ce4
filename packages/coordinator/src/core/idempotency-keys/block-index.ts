/** A digest is base64url, so its first two characters pick one of 4,096 shards. */
const SHARD_CHARACTERS = 2;
const TAG_CHARACTERS = 8;
const FNV_PRIME = 16_777_619;
const MIN_SHARD_LENGTH = 16;
/** A shard that was full gets this much room, relative to the pairs that it keeps. */
const GROWTH = 1.25;

/** Pairs of a digest's tag and a block's number, oldest first. */
interface Shard {
  pairs: Uint32Array;
  length: number;
}

/**
 * Tells which blocks may hold a key, in 8 to 10 bytes for each key and outside the JavaScript heap. It keeps
 * 44 bits of each digest, so among 10 million keys about one look-up in two million names a block that lacks
 * the key. It never misses a block that has it.
 */
export class BlockIndex<Block> {
  readonly #shards = new Map<number, Shard>();
  readonly #blocks = new Map<number, Block>();
  #lastNumber = 0;

  /** `digests` are joined with nothing between them. Returns the number by which to remove the block. */
  add(block: Block, digests: string, digestLength: number): number {
    const number = ++this.#lastNumber;
    this.#blocks.set(number, block);
    for (let at = 0; at < digests.length; at += digestLength) {
      const shard = this.#shardWithRoom(shardOf(digests, at));
      shard.pairs[shard.length++] = tagOf(digests, at);
      shard.pairs[shard.length++] = number;
    }
    return number;
  }

  /** The block's pairs stay until their shards need the room, so a removal costs nothing. */
  remove(number: number): void {
    this.#blocks.delete(number);
  }

  /** Returns the blocks that may hold the key, with the newest first. */
  candidatesFor(digest: string): Block[] {
    const shard = this.#shards.get(shardOf(digest, 0));
    if (!shard) return [];
    const { pairs, length } = shard;
    const tag = tagOf(digest, 0);
    const candidates: Block[] = [];
    for (let at = length - 2; at >= 0; at -= 2) {
      if (pairs[at] !== tag) continue;
      const block = this.#blocks.get(pairs[at + 1] as number);
      if (block !== undefined) candidates.push(block);
    }
    return candidates;
  }

  #shardWithRoom(id: number): Shard {
    let shard = this.#shards.get(id);
    if (!shard) {
      shard = { pairs: new Uint32Array(MIN_SHARD_LENGTH), length: 0 };
      this.#shards.set(id, shard);
    }
    if (shard.length === shard.pairs.length) this.#makeRoom(shard);
    return shard;
  }

  #makeRoom(shard: Shard): void {
    const { pairs } = shard;
    let kept = 0;
    for (let at = 0; at < pairs.length; at += 2) {
      if (!this.#blocks.has(pairs[at + 1] as number)) continue;
      pairs[kept++] = pairs[at] as number;
      pairs[kept++] = pairs[at + 1] as number;
    }
    shard.length = kept;
    shard.pairs = new Uint32Array(Math.max(MIN_SHARD_LENGTH, 2 * Math.ceil((GROWTH * kept) / 2)));
    shard.pairs.set(pairs.subarray(0, kept));
  }
}

function shardOf(digests: string, start: number): number {
  return (digests.charCodeAt(start) << 8) | digests.charCodeAt(start + 1);
}

function tagOf(digests: string, start: number): number {
  let tag = 0;
  for (let at = SHARD_CHARACTERS; at < SHARD_CHARACTERS + TAG_CHARACTERS; at++)
    tag = Math.imul(tag ^ digests.charCodeAt(start + at), FNV_PRIME);
  return tag >>> 0;
}
