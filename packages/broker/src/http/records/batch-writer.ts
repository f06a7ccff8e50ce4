import {
  BATCH_ATTRIBUTE,
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  HEAD_LENGTH_BYTES,
  type PartitionBatches,
  type RecordReader,
  readInt64,
  sealBatch,
  type TopicPartition,
} from '@highwater/protocol';
import type { ReplyBody } from '../flow/reply-body.ts';
import { RecordPicker, type ReplyLimits, type ReplyWriter, type TakeRecord } from './record-picker.ts';

/** The picked records of one stored batch, which lie next to each other in `reader.bytes`. */
interface Run {
  readonly batch: Buffer;
  readonly reader: RecordReader;
  readonly start: number;
  end: number;
  recordCount: number;
  lastOffset: number;
}

/** Writes a reply of `RECORD_BATCHES_TYPE`. Records are copied as they are stored, and never rendered. */
export class BatchWriter implements ReplyWriter {
  readonly picker: RecordPicker;
  readonly #partitions: PartitionBatches[] = [];
  readonly #runs: Run[] = [];

  constructor(limits: ReplyLimits) {
    this.picker = new RecordPicker(limits);
  }

  open({ topic, partition }: TopicPartition): TakeRecord {
    const entry = { topic, partition, sizeBytes: 0 };
    this.#partitions.push(entry);
    let run: Run | undefined;
    return (reader, batch) => {
      if (run?.reader !== reader) {
        run = { batch, reader, start: reader.start, end: 0, recordCount: 0, lastOffset: 0 };
        this.#runs.push(run);
        entry.sizeBytes += BATCH_HEADER_BYTES;
      }
      run.end = reader.at;
      run.recordCount++;
      run.lastOffset = reader.offset;
      entry.sizeBytes += reader.at - reader.start;
    };
  }

  finish(fields: object): ReplyBody {
    const partitions = this.#partitions.filter(({ sizeBytes }) => sizeBytes > 0);
    let { bytes, at } = startBatchesReply(partitions, fields);
    for (const run of this.#runs) {
      const end = at + BATCH_HEADER_BYTES + run.end - run.start;
      writeBatch(bytes.subarray(at, end), run);
      at = end;
    }
    return { bytes, largeRecords: [] };
  }
}

/** Allocates a reply of `RECORD_BATCHES_TYPE`, and writes its head. The batches go from `at` on. */
export function startBatchesReply(
  partitions: readonly PartitionBatches[],
  fields: object,
): { bytes: Buffer; at: number } {
  const head = JSON.stringify({ partitions, ...fields });
  const headBytes = Buffer.byteLength(head);
  const at = HEAD_LENGTH_BYTES + headBytes;
  const bytes = Buffer.allocUnsafe(partitions.reduce((sum, { sizeBytes }) => sum + sizeBytes, at));
  bytes.writeUInt32BE(headBytes);
  bytes.write(head, HEAD_LENGTH_BYTES);
  return { bytes, at };
}

function writeBatch(target: Buffer, { batch, reader, start, end, recordCount, lastOffset }: Run): void {
  batch.copy(target, 0, 0, BATCH_HEADER_BYTES);
  reader.bytes.copy(target, BATCH_HEADER_BYTES, start, end);
  const attributes = batch.readInt16BE(BATCH_FIELD.attributes);
  target.writeInt32BE(target.length - BATCH_PREFIX_BYTES, BATCH_FIELD.length);
  target.writeInt16BE(attributes & ~BATCH_ATTRIBUTE.codec, BATCH_FIELD.attributes);
  target.writeInt32BE(lastOffset - readInt64(batch, BATCH_FIELD.baseOffset), BATCH_FIELD.lastOffsetDelta);
  target.writeInt32BE(recordCount, BATCH_FIELD.recordCount);
  sealBatch(target);
}
