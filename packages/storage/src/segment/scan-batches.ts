import {
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  type BatchHeader,
  isBatchIntact,
  readBatchHeader,
} from '@highwater/protocol';
import { crc32c } from '@node-rs/crc32';
import { LogDamagedError } from '../errors.ts';

/** The first read is large enough for the batches between two index entries at the default interval. */
const FIRST_WINDOW_BYTES = 4096 + 512;
export const CHUNK_BYTES = 1 << 20;
/** A larger length may come from a flipped bit, so such a batch is loaded only after its CRC is checked in chunks. */
const MAX_TRUSTED_BATCH_BYTES = 16 << 20;

export interface BatchSource {
  readonly path: string;
  read(position: number, length: number): Promise<Buffer>;
}

export interface ScannedBatch {
  readonly header: BatchHeader;
  readonly position: number;
  /** Reads the whole batch, and checks its CRC. */
  load(): Promise<Buffer>;
}

export function badBatch(path: string, position: number, problem: string): LogDamagedError {
  return new LogDamagedError(path, `the batch at byte ${position} ${problem}`);
}

export function checkFraming(path: string, header: BatchHeader, position: number, endPosition: number): void {
  if (header.magic !== BATCH_MAGIC || header.sizeBytes < BATCH_HEADER_BYTES)
    throw badBatch(path, position, 'has no valid header');
  if (position + header.sizeBytes > endPosition) throw badBatch(path, position, 'is cut short');
}

/**
 * Yields the batches between two byte positions. The read-ahead grows while reads are consecutive, and shrinks again
 * when large batches are skipped.
 */
export async function* scanBatches(
  source: BatchSource,
  startPosition: number,
  endPosition: number,
): AsyncGenerator<ScannedBatch> {
  let window: Buffer = Buffer.alloc(0);
  let windowStart = -1;
  let windowBytes = FIRST_WINDOW_BYTES;

  const holds = (position: number, length: number): boolean =>
    position >= windowStart && position + length <= windowStart + window.length;

  const fill = async (position: number, length: number): Promise<void> => {
    const adjoins = position <= windowStart + window.length;
    windowBytes = adjoins ? Math.min(2 * windowBytes, CHUNK_BYTES) : FIRST_WINDOW_BYTES;
    window = await source.read(position, Math.min(Math.max(length, windowBytes), endPosition - position));
    windowStart = position;
  };

  const load = async (header: BatchHeader, position: number): Promise<Buffer> => {
    if (header.sizeBytes <= MAX_TRUSTED_BATCH_BYTES || (await hasMatchingCrc(source, header, position))) {
      if (!holds(position, header.sizeBytes)) await fill(position, header.sizeBytes + BATCH_HEADER_BYTES);
      const batch = window.subarray(position - windowStart, position - windowStart + header.sizeBytes);
      if (isBatchIntact(batch)) return batch;
    }
    throw badBatch(source.path, position, 'fails its CRC');
  };

  for (let next = startPosition; next < endPosition; ) {
    const position = next;
    if (position + BATCH_HEADER_BYTES > endPosition) throw badBatch(source.path, position, 'is cut short');
    if (!holds(position, BATCH_HEADER_BYTES)) await fill(position, BATCH_HEADER_BYTES);
    const header = readBatchHeader(window, position - windowStart);
    checkFraming(source.path, header, position, endPosition);
    yield { header, position, load: () => load(header, position) };
    next += header.sizeBytes;
  }
}

async function hasMatchingCrc(source: BatchSource, header: BatchHeader, position: number): Promise<boolean> {
  const end = position + header.sizeBytes;
  let crc = 0;
  for (let at = position + BATCH_FIELD.attributes; at < end; at += CHUNK_BYTES)
    crc = crc32c(await source.read(at, Math.min(CHUNK_BYTES, end - at)), crc);
  return crc === header.crc;
}
