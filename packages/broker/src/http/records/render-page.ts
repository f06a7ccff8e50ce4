import {
  BATCH_ATTRIBUTE,
  decodeRecords,
  readBatchHeader,
  type StoredRecord,
  splitBatches,
} from '@highwater/protocol';
import type { ReadResult } from '../../core/api.ts';
import { GrowingBuffer } from '../growing-buffer.ts';
import { MAX_READ_BYTES } from '../limits.ts';
import { recordOpening, renderRecord } from './render-record.ts';

export interface PageRequest {
  readonly topic: string;
  readonly partition: number;
  readonly untilOffset?: number | undefined;
  readonly maxRecords?: number | undefined;
  /** Of keys, values and headers. The first record is returned whatever its size. */
  readonly maxBytes: number;
}

export interface Page {
  readonly json: Buffer;
  readonly nextOffset: number;
}

/** The reply to a read. Batches are whole, so they may hold records on both sides of those wanted. */
export function renderPage(request: PageRequest, result: ReadResult): Page {
  const out = new GrowingBuffer(2 * Math.min(result.batches.length, request.maxBytes) + 256);
  out.addAscii('{"records":[');
  const nextOffset = Math.max(result.offset, renderRecords(out, request, result));
  out.addAscii(
    `],"nextOffset":${nextOffset},"highWatermark":${result.highWatermark},"startOffset":${result.startOffset}}`,
  );
  return { json: out.bytes(), nextOffset };
}

/** Returns the offset that it got to. */
function renderRecords(out: GrowingBuffer, request: PageRequest, result: ReadResult): number {
  const { untilOffset = Number.POSITIVE_INFINITY, maxRecords, maxBytes } = request;
  const opening = recordOpening(request.topic, request.partition);
  let count = 0;
  let sizeBytes = 0;
  let reached = result.offset;
  for (const batch of splitBatches(result.batches)) {
    const header = readBatchHeader(batch);
    const records = header.attributes & BATCH_ATTRIBUTE.control ? [] : decodeRecords(batch);
    for (const record of records) {
      if (record.offset < result.offset) continue;
      if (record.offset >= untilOffset) return untilOffset;
      sizeBytes += payloadBytes(record);
      if (count > 0) {
        if (count === maxRecords || sizeBytes > maxBytes || out.length >= MAX_READ_BYTES)
          return record.offset;
        out.addAscii(',');
      }
      renderRecord(out, opening, record);
      count++;
    }
    // By the header, since a batch's last offsets need not have records.
    reached = Math.min(header.lastOffset + 1, untilOffset);
  }
  return reached;
}

function payloadBytes(record: StoredRecord): number {
  let sizeBytes = (record.key?.length ?? 0) + (record.value?.length ?? 0);
  for (const header of record.headers) sizeBytes += header.key.length + (header.value?.length ?? 0);
  return sizeBytes;
}
