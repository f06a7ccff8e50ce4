import { isUtf8 } from 'node:buffer';
import type { Format, StoredRecord } from '@highwater/protocol';
import { GrowingBuffer } from '../growing-buffer.ts';
import { isNullAt } from '../json/scan.ts';
import { SteppedScan } from '../json/scan-in-steps.ts';
import { KEY_IS_BASE64, renderText, VALUE_IS_BASE64, VALUE_IS_TEXT } from './render-record.ts';

/** The size is a multiple of three, so that the base64 of the slices can be joined. */
const SLICE_BYTES = 48 * 1024;
const SCAN_STEP_BYTES = 512 * 1024;

/**
 * Yields what `renderRecord` would add, in pieces that are each made when they are asked for. JSON can be
 * six times the size of a record, so it is never held whole. An empty piece marks a pause in a long check.
 */
export function* renderLargeRecord(
  opening: Buffer,
  record: StoredRecord,
  valueFormat: Format,
  { closing = '}', sliceBytes = SLICE_BYTES } = {},
): Generator<Buffer> {
  const writer = new PieceWriter(sliceBytes);
  const { out } = writer;
  out.add(opening);
  out.addAscii(`${record.offset},"timestamp":${record.timestampMs},"key":`);
  yield* writer.text(record.key, KEY_IS_BASE64);
  out.addAscii(',"value":');
  yield* writer.value(record.value, valueFormat);
  out.addAscii(',"headers":[');
  for (const [index, header] of record.headers.entries()) {
    out.addAscii(index === 0 ? '{"key":' : ',{"key":');
    yield* writer.text(header.key, KEY_IS_BASE64);
    out.addAscii(',"value":');
    yield* writer.text(header.value, VALUE_IS_BASE64);
    out.addAscii('}');
  }
  out.addAscii(`]${closing}`);
  yield out.take();
}

/** Renders keys and values into `out`, and yields its bytes whenever a slice's worth has gathered. */
class PieceWriter {
  readonly out = new GrowingBuffer(SLICE_BYTES);
  readonly #sliceBytes: number;

  constructor(sliceBytes: number) {
    this.#sliceBytes = sliceBytes;
  }

  *value(value: Buffer | null, format: Format): Generator<Buffer> {
    if (value !== null && format === 'base64') yield* this.#base64(value, VALUE_IS_BASE64);
    else if (value !== null && format === 'json' && (yield* isEmbeddable(value)))
      yield* this.#inSlices(value, (slice) => this.out.add(slice));
    else yield* this.text(value, VALUE_IS_BASE64, VALUE_IS_TEXT);
  }

  *text(bytes: Buffer | null, afterBase64: string, afterText = ''): Generator<Buffer> {
    const { out } = this;
    if (bytes === null || bytes.length <= this.#sliceBytes) {
      renderText(out, bytes, afterBase64, afterText);
      if (out.length >= this.#sliceBytes) yield out.take();
    } else if (isUtf8(bytes)) {
      out.addAscii('"');
      yield* this.#inSlices(
        bytes,
        (slice) => out.addText(JSON.stringify(slice.toString()).slice(1, -1)),
        true,
      );
      out.addAscii(`"${afterText}`);
    } else yield* this.#base64(bytes, afterBase64);
  }

  *#base64(bytes: Buffer, after: string): Generator<Buffer> {
    this.out.addAscii('"');
    yield* this.#inSlices(bytes, (slice) => this.out.addText(slice.toString('base64')));
    this.out.addAscii(`"${after}`);
  }

  *#inSlices(bytes: Buffer, add: (slice: Buffer) => void, isText = false): Generator<Buffer> {
    for (let start = 0, end = 0; start < bytes.length; start = end) {
      end = start + this.#sliceBytes;
      // A slice of text ends where a character does.
      while (isText && ((bytes[end] ?? 0) & 0xc0) === 0x80) end++;
      add(bytes.subarray(start, end));
      yield this.out.take();
    }
  }
}

function* isEmbeddable(value: Buffer): Generator<Buffer, boolean> {
  const scan = new SteppedScan(value);
  for (;;) {
    const isJson = scan.step(SCAN_STEP_BYTES);
    if (isJson !== undefined) return isJson && !isNullAt(value, 0) && isUtf8(value);
    yield Buffer.alloc(0);
  }
}
