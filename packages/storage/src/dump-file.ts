import { stat } from 'node:fs/promises';
import { basename, extname } from 'node:path';
import {
  addToSequence,
  BATCH_ATTRIBUTE,
  type BatchHeader,
  CODECS,
  decodeRecords,
  HighwaterError,
  loadCodec,
  messageOf,
  type StoredRecord,
} from '@highwater/protocol';
import { openNodeFile } from './disk/node-disk.ts';
import { hasErrorCode, LogDamagedError } from './errors.ts';
import { baseOffsetOf } from './segment/file-names.ts';
import { type BatchSource, scanBatches } from './segment/scan-batches.ts';
import {
  OFFSET_ENTRY_BYTES,
  readOffsetEntry,
  readTimeEntry,
  TIME_ENTRY_BYTES,
} from './segment/segment-index.ts';

const ENTRIES_PER_READ = 8192;

/**
 * Yields the lines that `highwater dump-log` prints for a `.log`, `.index` or `.timeindex` file, without line ends.
 * The format follows Kafka's `DumpLogSegments`.
 */
export async function* dumpFile(
  path: string,
  options: { printDataLog?: boolean } = {},
): AsyncIterable<string> {
  const extension = extname(path);
  const baseOffset = baseOffsetOf(basename(path));
  const refuse = (reason: string): HighwaterError =>
    new HighwaterError('INVALID_REQUEST', `Cannot dump ${path}: ${reason}.`);
  const unreadable = (error: unknown): never => {
    throw refuse(hasErrorCode(error, 'ENOENT') ? 'there is no such file' : messageOf(error));
  };

  const stats = await stat(path).catch(unreadable);
  if (!stats.isFile() || !['.log', '.index', '.timeindex'].includes(extension))
    throw refuse('it is not a .log, .index or .timeindex file');
  if (baseOffset === undefined && extension !== '.log')
    throw refuse("an index must be named after its segment's 20-digit base offset");
  const file = await Promise.resolve()
    .then(() => openNodeFile(path, 'r'))
    .catch(unreadable);
  const source: BatchSource = {
    path,
    async read(position, length) {
      const bytes = await file.read(position, length).catch(unreadable);
      if (bytes.length < length) throw refuse('it was truncated meanwhile');
      return bytes;
    },
  };

  try {
    yield `Dumping ${path}`;
    if (extension !== '.log')
      yield* dumpIndex(source, stats.size, baseOffset ?? 0, extension === '.timeindex');
    else {
      if (baseOffset !== undefined) yield `Starting offset: ${baseOffset}`;
      yield* dumpLog(source, stats.size, options.printDataLog ?? false);
    }
  } finally {
    file.close();
  }
}

async function* dumpLog(
  source: BatchSource,
  sizeBytes: number,
  printDataLog: boolean,
): AsyncIterable<string> {
  if (printDataLog) await loadCodec('zstd');
  let end = 0;
  let previous: BatchHeader | undefined;
  try {
    for await (const { header, position, load } of scanBatches(source, 0, sizeBytes)) {
      const batch = await load().catch((error) => {
        if (!(error instanceof LogDamagedError)) throw error;
      });
      yield describeBatch(header, position, batch !== undefined);
      if (previous && (header.baseOffset <= previous.lastOffset || header.leaderEpoch < previous.leaderEpoch))
        yield `The batch at byte ${position} is out of order: its offset or leader epoch goes back.`;
      if (batch && printDataLog) yield* describeRecords(header, batch);
      previous = batch ? header : undefined;
      end = position + header.sizeBytes;
    }
  } catch (error) {
    if (!(error instanceof LogDamagedError)) throw error;
    yield `Found ${sizeBytes - end} invalid bytes at the end of ${basename(source.path)}: ${error.problem}.`;
  }
}

async function* dumpIndex(
  source: BatchSource,
  sizeBytes: number,
  baseOffset: number,
  byTime: boolean,
): AsyncIterable<string> {
  const entryBytes = byTime ? TIME_ENTRY_BYTES : OFFSET_ENTRY_BYTES;
  const wholeBytes = sizeBytes - (sizeBytes % entryBytes);
  let previous = { key: -1, lastOffset: -1 };
  for (let start = 0; start < wholeBytes; start += ENTRIES_PER_READ * entryBytes) {
    const entries = await source.read(start, Math.min(ENTRIES_PER_READ * entryBytes, wholeBytes - start));
    for (let at = 0; at < entries.length; at += entryBytes) {
      const entry = (byTime ? readTimeEntry : readOffsetEntry)(entries, at, baseOffset);
      const { lastOffset } = entry;
      const key = 'position' in entry ? entry.position : entry.timestampMs;
      // Kafka fills the rest of an active index with zeros.
      if (key === 0 && lastOffset === baseOffset && (start + at > 0 || !byTime)) {
        yield `The last ${sizeBytes - start - at} bytes hold no entries.`;
        return;
      }
      yield byTime ? `timestamp: ${key} offset: ${lastOffset}` : `offset: ${lastOffset} position: ${key}`;
      if (key <= previous.key || lastOffset <= previous.lastOffset)
        yield `The entry at byte ${start + at} is out of order.`;
      previous = { key, lastOffset };
    }
  }
  if (wholeBytes < sizeBytes)
    yield `Found ${sizeBytes - wholeBytes} invalid bytes at the end of ${basename(source.path)}.`;
}

function describeBatch(header: BatchHeader, position: number, isValid: boolean): string {
  const codec = header.attributes & BATCH_ATTRIBUTE.codec;
  return fields({
    baseOffset: header.baseOffset,
    lastOffset: header.lastOffset,
    count: header.recordCount,
    baseSequence: header.baseSequence,
    lastSequence: sequenceAt(header, header.lastOffset),
    producerId: header.producerId,
    producerEpoch: header.producerEpoch,
    partitionLeaderEpoch: header.leaderEpoch,
    isTransactional: (header.attributes & BATCH_ATTRIBUTE.transactional) !== 0,
    isControl: (header.attributes & BATCH_ATTRIBUTE.control) !== 0,
    position,
    [timeLabel(header)]: header.maxTimestampMs,
    size: header.sizeBytes,
    magic: header.magic,
    compresscodec: CODECS[codec]?.toUpperCase() ?? codec,
    crc: header.crc,
    isvalid: isValid,
  });
}

function describeRecords(header: BatchHeader, batch: Buffer): string[] {
  try {
    return decodeRecords(batch).map((record) => describeRecord(header, record));
  } catch (error) {
    if (!(error instanceof HighwaterError)) throw error;
    return [`| ${error.message}`];
  }
}

function describeRecord(
  header: BatchHeader,
  { offset, timestampMs, key, value, headers }: StoredRecord,
): string {
  return `| ${fields({
    offset,
    [timeLabel(header)]: timestampMs,
    keysize: key?.length ?? -1,
    valuesize: value?.length ?? -1,
    sequence: sequenceAt(header, offset),
    headerKeys: `[${headers.map((entry) => printable(entry.key)).join(',')}]`,
    ...describeContent(header, key, value),
  })}`;
}

function describeContent({ attributes }: BatchHeader, key: Buffer | null, value: Buffer | null): object {
  if (attributes & BATCH_ATTRIBUTE.control && key?.length === 4 && value && value.length >= 6)
    return {
      endTxnMarker: key.readInt16BE(2) === 1 ? 'COMMIT' : 'ABORT',
      coordinatorEpoch: value.readInt32BE(2),
    };
  return { ...(key && { key: printable(key) }), ...(value && { payload: printable(value) }) };
}

function fields(values: Record<string, string | number | boolean>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}: ${value}`)
    .join(' ');
}

function timeLabel({ attributes }: BatchHeader): string {
  return attributes & BATCH_ATTRIBUTE.logAppendTime ? 'LogAppendTime' : 'CreateTime';
}

function sequenceAt({ baseSequence, baseOffset }: BatchHeader, offset: number): number {
  return baseSequence < 0 ? -1 : addToSequence(baseSequence, offset - baseOffset);
}

/** Escapes control characters, so that a record stays on its line and cannot control the terminal. */
function printable(bytes: Buffer): string {
  return bytes
    .toString()
    .replaceAll(/\p{Cc}/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
}
