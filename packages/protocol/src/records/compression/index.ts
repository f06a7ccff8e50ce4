import { HighwaterError, messageOf } from '../../errors.ts';
import { BATCH_ATTRIBUTE, BATCH_FIELD, BATCH_HEADER_BYTES, CODECS } from '../batch-header.ts';
import type { Codec } from './codec.ts';
import { gzip } from './gzip.ts';
import { lz4 } from './lz4.ts';
import { snappy } from './snappy.ts';
import { zstd } from './zstd.ts';

/** The most bytes that the records of one batch may decompress to. */
export const MAX_EXPANDED_BYTES = 64 * 1024 * 1024;

/** Expanding a batch to at most this size costs about as much as a plain read. */
const QUICK_EXPANSION_BYTES = 1024 * 1024;

const IMPLEMENTATIONS: Record<string, Codec> = { gzip, snappy, lz4, zstd };

export type CodecName = (typeof CODECS)[number];

/** Reports that a batch's records decompress to more than the caller's limit. */
export class ExpansionError extends HighwaterError {
  constructor(maxBytes: number) {
    super('MESSAGE_TOO_LARGE', `The batch's records expand to more than ${maxBytes} bytes.`);
  }
}

export function codecOf(batch: Buffer): CodecName {
  const id = batch.readInt16BE(BATCH_FIELD.attributes) & BATCH_ATTRIBUTE.codec;
  const name = CODECS[id];
  if (name) return name;
  throw new HighwaterError(
    'INVALID_RECORD',
    `The record batch names compression codec ${id}, which is unknown.`,
  );
}

/**
 * Loads a codec's library, or returns undefined if it is ready. Only zstd ever needs this. Code that may meet zstd
 * must wait for it before any synchronous call that compresses or expands records.
 */
export function loadCodec(codec: CodecName): Promise<void> | undefined {
  return IMPLEMENTATIONS[codec]?.load?.();
}

export function compressRecords(codec: CodecName, records: Buffer): Buffer {
  return IMPLEMENTATIONS[codec]?.compress(records) ?? records;
}

/** Returns the uncompressed records of exactly one batch. For an uncompressed batch, the result is a view of it. */
export function expandRecords(batch: Buffer, maxBytes = MAX_EXPANDED_BYTES): Buffer {
  const codec = codecOf(batch);
  const stored = batch.subarray(BATCH_HEADER_BYTES);
  if (codec === 'none') return stored;
  let records: Buffer | undefined;
  try {
    records = IMPLEMENTATIONS[codec]?.decompress(stored, maxBytes);
  } catch (error) {
    throw notValid(codec, error);
  }
  if (records) return records;
  throw new ExpansionError(maxBytes);
}

/** Does the same as `expandRecords`, but off the event loop for every codec except zstd. */
export async function expandRecordsInPool(batch: Buffer): Promise<Buffer> {
  const codec = codecOf(batch);
  await loadCodec(codec);
  const decompress = IMPLEMENTATIONS[codec]?.decompressInPool;
  if (!decompress) return expandRecords(batch);
  const records = await decompress(batch.subarray(BATCH_HEADER_BYTES), MAX_EXPANDED_BYTES).catch((error) => {
    throw notValid(codec, error);
  });
  if (records) return records;
  throw new ExpansionError(MAX_EXPANDED_BYTES);
}

/** Returns the batch's records, or undefined if they need a `CpuThrottle` or their codec has yet to load. */
export function expandIfQuick(batch: Buffer): Buffer | undefined {
  if (IMPLEMENTATIONS[codecOf(batch)]?.load) return undefined;
  try {
    return expandRecords(batch, QUICK_EXPANSION_BYTES);
  } catch (error) {
    if (error instanceof ExpansionError) return undefined;
    throw error;
  }
}

/** Passes a batch's uncompressed records to `use`: at once if they are small, and otherwise as a task of the throttle. */
export async function expandThrottled<Result>(
  throttle: { run<T>(task: () => T): Promise<T> },
  batch: Buffer,
  use: (records: Buffer) => Result,
): Promise<Result> {
  const records = expandIfQuick(batch);
  if (records) return use(records);
  await loadCodec(codecOf(batch));
  return throttle.run(() => use(expandRecords(batch)));
}

function notValid(codec: CodecName, error: unknown): HighwaterError {
  const cause = error instanceof RangeError ? 'they end too soon' : messageOf(error);
  return new HighwaterError('INVALID_RECORD', `The batch's records are not valid ${codec}: ${cause}.`);
}
