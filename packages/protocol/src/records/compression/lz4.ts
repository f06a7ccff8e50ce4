import { type Codec, lazily } from './codec.ts';

const library = lazily<typeof import('lz4-napi')>('lz4-napi');

const FRAME_MAGIC = 0x184d2204;
const FLAG = {
  dictionary: 1,
  contentChecksum: 4,
  contentSize: 8,
  blockChecksum: 16,
  independent: 32,
} as const;
const STORED_BLOCK = 2 ** 31;
/** One byte of LZ4 expands to at most 255. */
const MAX_RATIO = 255;

export const lz4: Codec = {
  compress: (bytes) => library().compressFrameSync(bytes),
  decompress(bytes, maxBytes) {
    // The library takes no limit. It does hold each block to the frame's maximum block size, which bounds the
    // output.
    if (mostBeforeLastBlock(bytes) > maxBytes) return undefined;
    const output = library().decompressFrameSync(bytes);
    return output.length > maxBytes ? undefined : output;
  },
  async decompressInPool(bytes, maxBytes) {
    if (mostBeforeLastBlock(bytes) > maxBytes) return undefined;
    const output = await library().decompressFrame(bytes);
    return output.length > maxBytes ? undefined : output;
  },
};

/** Returns the most that a frame's blocks can expand to. The last block is not counted, since it is seldom full. */
function mostBeforeLastBlock(frame: Buffer): number {
  if (frame.readUInt32LE(0) !== FRAME_MAGIC) throw new Error('it is not an LZ4 frame');
  const flags = frame.readUInt8(4);
  if (!(flags & FLAG.independent))
    throw new Error("its blocks are linked, which Kafka's clients cannot read");
  const maxBlockBytes = 2 ** (8 + 2 * ((frame.readUInt8(5) >> 4) & 7));
  let at = 7 + (flags & FLAG.contentSize ? 8 : 0) + (flags & FLAG.dictionary ? 4 : 0);
  let mostBytes = 0;
  let lastBlockBytes = 0;
  for (let word = frame.readUInt32LE(at); word !== 0; word = frame.readUInt32LE(at)) {
    const sizeBytes = word % STORED_BLOCK;
    const isStored = word >= STORED_BLOCK;
    // The library would treat an empty block as the end of the frame, and other readers would not.
    if (sizeBytes < (isStored ? 1 : 2)) throw new Error('a block is empty');
    mostBytes += lastBlockBytes;
    lastBlockBytes = isStored ? sizeBytes : Math.min(maxBlockBytes, MAX_RATIO * sizeBytes);
    at += 4 + sizeBytes + (flags & FLAG.blockChecksum ? 4 : 0);
  }
  if (at + (flags & FLAG.contentChecksum ? 8 : 4) !== frame.length)
    throw new Error('the frame does not end with the batch');
  return mostBytes;
}
