import {
  BATCH_ATTRIBUTE,
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  type RecordReader,
  readBatchHeader,
  readerOf,
  splitBatches,
  type TopicPartition,
} from '@highwater/protocol';
import type { ReplyBody } from '../flow/reply-body.ts';

export interface ReplyLimits {
  readonly maxRecords?: number | undefined;
  /** The limit on the bytes of keys, values and headers. The first record is returned whatever its size. */
  readonly maxBytes: number;
}

/** What was read from one partition. */
export interface Batches {
  /** The first wanted offset. Batches are whole, so they may hold earlier records. */
  readonly offset: number;
  readonly batches: Buffer;
  /** Stands in for `batches` when some of those are compressed, or their values were decoded. */
  readonly expanded?: readonly PlainBatch[];
}

/** A batch whose records are not compressed. */
export interface PlainBatch {
  /** The whole batch, or only its header if `records` is given. */
  readonly batch: Buffer;
  readonly records?: Buffer;
}

/** Some of a batch's records, expanded. */
export interface Slice {
  readonly records: Buffer;
  readonly recordCount: number;
  readonly lastOffset: number;
}

/** The records are not copied, since one of them can have many megabytes. */
export function partOfBatch(batch: Buffer, { records, recordCount, lastOffset }: Slice): PlainBatch {
  const header = Buffer.from(batch.subarray(0, BATCH_HEADER_BYTES));
  header.writeInt32BE(lastOffset - readBatchHeader(batch).baseOffset, BATCH_FIELD.lastOffsetDelta);
  header.writeInt32BE(recordCount, BATCH_FIELD.recordCount);
  return { batch: header, records };
}

/** Adds one record to a reply. `reader` stands at the record, which is in `batch`. */
export type TakeRecord = (reader: RecordReader, batch: Buffer) => void;

/** Makes the reply to a read or a poll, either as JSON or as record batches. */
export interface ReplyWriter {
  readonly picker: RecordPicker;
  /** Returns the function that adds this partition's records. */
  open(partition: TopicPartition): TakeRecord;
  /** Ends the reply. `fields` is everything in it besides the records. */
  finish(fields: object): ReplyBody;
}

/** Decides which records of one or more partitions go into one reply. */
export class RecordPicker {
  count = 0;
  /** The offset of the record that was taken last. */
  lastOffset = -1;
  readonly #limits: ReplyLimits;
  #payloadBytes = 0;

  constructor(limits: ReplyLimits) {
    this.#limits = limits;
  }

  /** Calls `take` for each wanted record, and returns the offset at which to go on. */
  pick(page: Batches, take: TakeRecord, untilOffset = Number.POSITIVE_INFINITY): number {
    let reached = page.offset;
    for (const { batch, records } of page.expanded ?? asPlain(page.batches)) {
      const { attributes, lastOffset, recordCount } = readBatchHeader(batch);
      const isEmpty = recordCount === 0 || (attributes & BATCH_ATTRIBUTE.control) !== 0;
      if (reached >= untilOffset || (!isEmpty && this.isFull())) break;
      const reader = isEmpty ? undefined : readerOf(batch, records);
      while (reader?.advance()) {
        if (reader.offset < page.offset) continue;
        if (reader.offset >= untilOffset) return untilOffset;
        this.#payloadBytes += reader.payloadBytes;
        if (this.isFull()) return reader.offset;
        take(reader, batch);
        this.count++;
        this.lastOffset = reader.offset;
      }
      // The header's last offset is used, since compaction may have removed the batch's last records.
      reached = Math.max(reached, Math.min(lastOffset + 1, untilOffset));
    }
    return reached;
  }

  protected isFull(): boolean {
    const { maxRecords, maxBytes } = this.#limits;
    return this.count > 0 && (this.count === maxRecords || this.#payloadBytes > maxBytes);
  }
}

function* asPlain(batches: Buffer): Generator<PlainBatch> {
  for (const batch of splitBatches(batches)) yield { batch };
}
