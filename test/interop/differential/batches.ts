import {
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  CODECS,
  type CodecName,
  compressRecords,
  encodeBatch,
  loadCodec,
  type ProducerStamp,
  sealBatch,
} from '@highwater/protocol';

await loadCodec('zstd');

/** The same for both brokers, and recent, so that retention leaves the records alone. */
export const T0 = Date.now() - 60_000;

export interface Plain {
  key?: string | null;
  value?: string | null;
  /** Milliseconds after T0. */
  at?: number;
}

export function batch(records: Plain[] | number = 1, producer?: ProducerStamp) {
  const list: Plain[] = typeof records === 'number' ? Array(records).fill({}) : records;
  return encodeBatch(
    list.map(({ key = 'key', value = 'value', at = 0 }) => ({
      key: key === null ? null : Buffer.from(key),
      value: value === null ? null : Buffer.from(value),
      headers: [{ key: Buffer.from('header'), value: null }],
      timestampMs: T0 + at,
    })),
    producer,
  );
}

/** Changes a batch in place, and gives it a CRC that matches. */
export function edited(original: Buffer, edit: (bytes: Buffer) => unknown) {
  edit(original);
  sealBatch(original);
  return original;
}

export function compressed(
  plain: Buffer,
  codec: CodecName,
  compress = (bytes: Buffer) => compressRecords(codec, bytes),
) {
  const whole = Buffer.concat([
    plain.subarray(0, BATCH_HEADER_BYTES),
    compress(plain.subarray(BATCH_HEADER_BYTES)),
  ]);
  whole.writeInt32BE(whole.length - BATCH_PREFIX_BYTES, BATCH_FIELD.length);
  return edited(whole, (bytes) => bytes.writeInt16BE(CODECS.indexOf(codec), BATCH_FIELD.attributes));
}

/** A raw Snappy block, as librdkafka sends, that holds up to 60 bytes as one literal. */
export const rawSnappy = (bytes: Buffer) =>
  Buffer.concat([Buffer.of(bytes.length, (bytes.length - 1) << 2), bytes]);

/** The framing that the Java client puts around Snappy blocks. */
export function xerialSnappy(bytes: Buffer) {
  const header = Buffer.from('82534e4150505900000000010000000100000000', 'hex');
  const block = rawSnappy(bytes);
  header.writeInt32BE(block.length, 16);
  return Buffer.concat([header, block]);
}
