import { BATCH_HEADER_BYTES, isBatchIntact, readBatchHeader } from '@highwater/protocol';
import type { ReadRange } from '../contract.ts';
import { NO_BYTES } from '../growable-buffer.ts';
import type { Span } from './recent-batches.ts';
import { badBatch, checkFraming, type ScannedBatch } from './scan-batches.ts';
import type { Segment } from './segment.ts';
import type { TailCache } from './tail-cache.ts';

/** This close to its end, a segment that was just written is in the page cache, so a blocking read is cheap. */
const HOT_BYTES = 4 << 20;

/**
 * Reads batches by the cheapest way that applies: from the tail cache, from a known recent position, from where the
 * last read stopped, or after an index lookup.
 */
export async function readSegment(segment: Segment, range: ReadRange, cache: TailCache): Promise<Buffer> {
  const cached = range.fromFile ? undefined : segment.recent.cached(range, segment.sizeBytes, cache);
  if (cached) return join(cached, range);

  const recent = segment.recent.span(range, segment.sizeBytes);
  if (recent && segment.sizeBytes - recent.position <= HOT_BYTES) {
    const sizeBytes = recent.endPosition - recent.position;
    const bytes = segment.file.readNow(recent.position, sizeBytes, range.allocate?.(sizeBytes));
    return checkBatches(segment, bytes, recent);
  }
  if (recent) return readSpan(segment, recent, range);

  const next = segment.readPositions.take(range.offset);
  if (next && next.baseOffset < range.endOffset && next.endPosition - next.position <= range.maxBytes)
    return readSpan(segment, { ...next, endPosition: await endOfRead(segment, next.position, range) }, range);

  const first = await locate(segment, range.offset);
  if (!first || first.header.baseOffset >= range.endOffset) return NO_BYTES;
  const { header, position } = first;
  if (header.sizeBytes >= range.maxBytes) return first.load();
  const endPosition = await endOfRead(segment, position, range);
  if (endPosition <= position + header.sizeBytes) return first.load();
  return readSpan(segment, { baseOffset: header.baseOffset, position, endPosition }, range);
}

function join(parts: readonly Buffer[], { allocate = Buffer.allocUnsafe }: ReadRange): Buffer {
  const joined = allocate(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) at += part.copy(joined, at);
  return joined.subarray(0, at);
}

async function endOfRead(segment: Segment, position: number, range: ReadRange): Promise<number> {
  return Math.min(position + range.maxBytes, await positionAt(segment, range.endOffset));
}

/** The batch that holds the offset or, in a gap, the next one. */
async function locate(segment: Segment, offset: number): Promise<ScannedBatch | undefined> {
  const entry = await segment.lookUp((index) => index.entryBelow(offset + 1));
  for await (const batch of segment.scan(entry)) if (batch.header.lastOffset >= offset) return batch;
  return undefined;
}

/** Where the batches that start below the offset end. */
async function positionAt(segment: Segment, offset: number): Promise<number> {
  if (offset >= segment.endOffset) return segment.sizeBytes;
  const recent = segment.recent.positionAt(offset, segment.sizeBytes);
  if (recent !== undefined) return recent;
  const { header, position } = (await locate(segment, offset)) as ScannedBatch;
  return header.baseOffset < offset ? position + header.sizeBytes : position;
}

async function readSpan(segment: Segment, span: Span, range: ReadRange): Promise<Buffer> {
  const sizeBytes = span.endPosition - span.position;
  const bytes = await segment.file.read(span.position, sizeBytes, range.allocate?.(sizeBytes));
  return checkBatches(segment, bytes, span);
}

/** Checks each batch, and leaves out a last one that the span holds only in part. */
function checkBatches(segment: Segment, bytes: Buffer, span: Span): Buffer {
  let nextOffset = span.baseOffset;
  let at = 0;
  while (at + BATCH_HEADER_BYTES <= bytes.length) {
    const header = readBatchHeader(bytes, at);
    const position = span.position + at;
    checkFraming(segment.file.path, header, position, segment.sizeBytes);
    segment.checkOffsetsAndEpoch(header, position, nextOffset);
    if (at > 0 && at + header.sizeBytes > bytes.length) {
      const endPosition = position + header.sizeBytes;
      segment.readPositions.put(nextOffset, { baseOffset: header.baseOffset, position, endPosition });
      break;
    }
    if (!isBatchIntact(bytes, at)) throw badBatch(segment.file.path, position, 'fails its CRC');
    nextOffset = header.lastOffset + 1;
    at += header.sizeBytes;
  }
  return bytes.subarray(0, at);
}
