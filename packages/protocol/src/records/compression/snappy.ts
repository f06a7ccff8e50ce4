import { type Codec, lazily } from './codec.ts';

const library = lazily<typeof import('snappy')>('snappy');

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;
/** Xerial's smallest block size. Each block is a native call, so a smaller one counts as this large. */
const MIN_BLOCK_BYTES = 1024;
/** Three bytes of Snappy expand to at most 64. */
const MAX_RATIO = 22;
const OPTIONS = { copyOutputData: true };

/** librdkafka writes one raw block, which every client reads. Java writes xerial's framing around several. */
export const snappy: Codec = {
  compress: (bytes) => library().compressSync(bytes),
  decompress(bytes, maxBytes) {
    const parts = blocksOf(bytes, maxBytes)?.map((block) => library().uncompressSync(block, OPTIONS));
    return parts && joined(parts as Buffer[]);
  },
  async decompressInPool(bytes, maxBytes) {
    const parts = blocksOf(bytes, maxBytes)?.map((block) => library().uncompress(block, OPTIONS));
    return parts && joined((await Promise.all(parts)) as Buffer[]);
  },
};

/** Returns the compressed blocks, or undefined if they would expand past `maxBytes`. */
function blocksOf(bytes: Buffer, maxBytes: number): Buffer[] | undefined {
  const isFramed = XERIAL_MAGIC.equals(bytes.subarray(0, XERIAL_MAGIC.length));
  const blocks = isFramed ? xerialBlocks(bytes, maxBytes / MIN_BLOCK_BYTES + 1) : [bytes];
  return blocks && blocks.reduce((sum, block) => sum + declaredBytes(block), 0) <= maxBytes
    ? blocks
    : undefined;
}

function joined(parts: readonly Buffer[]): Buffer | undefined {
  return parts.length === 1 ? parts[0] : Buffer.concat(parts);
}

function xerialBlocks(bytes: Buffer, maxBlocks: number): Buffer[] | undefined {
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    if (end > bytes.length) throw new Error('a block runs past the end');
    if (blocks.push(bytes.subarray(at + 4, end)) > maxBlocks) return undefined;
    at = end;
  }
  return blocks;
}

/** Returns the size that a block declares. The library allocates that much before it reads the block. */
function declaredBytes(block: Buffer): number {
  let sizeBytes = 0;
  for (let at = 0; at < 5; at++) {
    const byte = block.readUInt8(at);
    sizeBytes += (byte & 127) * 128 ** at;
    if (byte < 128 && sizeBytes <= MAX_RATIO * block.length) return sizeBytes;
  }
  throw new Error('a block declares more than it can hold');
}
