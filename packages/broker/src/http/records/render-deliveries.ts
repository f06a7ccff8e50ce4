import { type Format, MAX_READ_BYTES, readerOf } from '@highwater/protocol';
import type { ReceiveResult } from '../../core/queues/api.ts';
import type { LargeRecord, ReplyBody } from '../flow/reply-body.ts';
import { GrowingBuffer } from '../growing-buffer.ts';
import { startBatchesReply } from './batch-writer.ts';
import { isLarge } from './json-picker.ts';
import { renderLargeRecord } from './render-large-record.ts';
import { recordOpening, renderRecord } from './render-record.ts';

/** Roughly the JSON of a received record besides its key, value and headers. */
const RECORD_FIELDS_BYTES = 256;

/**
 * Renders the reply to a receive. Its records are locked, so none may be left out. Those beyond `maxRenderedBytes` of
 * JSON are rendered as the client takes them, like large ones.
 */
export function renderDeliveries(
  { deliveries, lockMs, hasMore, missingTopics }: ReceiveResult,
  valueFormat: Format = 'json',
  maxRenderedBytes = MAX_READ_BYTES,
): ReplyBody {
  let expectedBytes = RECORD_FIELDS_BYTES;
  for (const { batches, receipts } of deliveries)
    expectedBytes += batches.reduce((sum, { length }) => sum + length, receipts.length * RECORD_FIELDS_BYTES);
  const out = new GrowingBuffer(Math.min(expectedBytes, maxRenderedBytes));
  const largeRecords: LargeRecord[] = [];
  let separator = '';
  out.addAscii('{"records":[');
  for (const { topic, partition, batches, receipts, attempts } of deliveries) {
    const opening = recordOpening(topic, partition);
    let index = 0;
    for (const batch of batches) {
      for (const reader = readerOf(batch); reader.advance(); index++) {
        out.addAscii(separator);
        separator = ',';
        const record = reader.record();
        // A receipt is ASCII that needs no escapes.
        const closing = `,"receipt":"${receipts[index]}","attempt":${attempts[index]}}`;
        if (isLarge(reader) || out.length >= maxRenderedBytes) {
          const pieces = renderLargeRecord(opening, record, valueFormat, { closing });
          largeRecords.push({ at: out.length, source: batch.buffer, pieces });
        } else renderRecord(out, opening, record, valueFormat, closing);
      }
    }
  }
  out.addAscii(`],"lockMs":${lockMs}`);
  if (hasMore) out.addAscii(',"hasMore":true');
  if (missingTopics.length > 0) out.addText(`,"missingTopics":${JSON.stringify(missingTopics)}`);
  out.addAscii('}');
  return { bytes: out.bytes(), largeRecords };
}

/** Renders the reply as `RECORD_BATCHES_TYPE`. The head lists each record's receipt and attempt, in the records' order. */
export function renderDeliveriesAsBatches({
  deliveries,
  lockMs,
  hasMore,
  missingTopics,
}: ReceiveResult): ReplyBody {
  const partitions = deliveries.map(({ topic, partition, batches }) => ({
    topic,
    partition,
    sizeBytes: batches.reduce((sum, { length }) => sum + length, 0),
  }));
  let { bytes, at } = startBatchesReply(partitions, {
    receipts: ([] as string[]).concat(...deliveries.map(({ receipts }) => receipts)),
    attempts: ([] as number[]).concat(...deliveries.map(({ attempts }) => attempts)),
    lockMs,
    hasMore: hasMore || undefined,
    missingTopics: missingTopics.length > 0 ? missingTopics : undefined,
  });
  for (const { batches } of deliveries) for (const batch of batches) at += batch.copy(bytes, at);
  return { bytes, largeRecords: [] };
}
