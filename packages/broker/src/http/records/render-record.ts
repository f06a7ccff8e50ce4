import { isUtf8 } from 'node:buffer';
import type { Format, StoredRecord } from '@highwater/protocol';
import type { GrowingBuffer } from '../growing-buffer.ts';
import { isNullAt, scanValue, skipPlain } from '../json/scan.ts';

export const KEY_IS_BASE64 = ',"keyFormat":"base64"';
export const VALUE_IS_BASE64 = ',"valueFormat":"base64"';
export const VALUE_IS_TEXT = ',"valueFormat":"text"';

/** The JSON with which each record of a partition starts. */
export function recordOpening(topic: string, partition: number): Buffer {
  return Buffer.from(`{"topic":${JSON.stringify(topic)},"partition":${partition},"offset":`);
}

/** Adds a record as JSON that, if posted, stores the same bytes. `closing` ends the object, and may add ASCII fields. */
export function renderRecord(
  out: GrowingBuffer,
  opening: Buffer,
  record: StoredRecord,
  valueFormat: Format,
  closing = '}',
): void {
  out.add(opening);
  out.addAscii(`${record.offset},"timestamp":${record.timestampMs},"key":`);
  renderText(out, record.key, KEY_IS_BASE64);
  out.addAscii(',"value":');
  renderValue(out, record.value, valueFormat);
  out.addAscii(',"headers":[');
  let start = '{"key":';
  for (const header of record.headers) {
    out.addAscii(start);
    renderText(out, header.key, KEY_IS_BASE64);
    out.addAscii(',"value":');
    renderText(out, header.value, VALUE_IS_BASE64);
    out.addAscii('}');
    start = ',{"key":';
  }
  out.addAscii(']');
  out.addAscii(closing);
}

function renderValue(out: GrowingBuffer, value: Buffer | null, format: Format): void {
  if (value === null) out.addAscii('null');
  else if (format === 'json' && isEmbeddable(value)) out.add(value);
  else if (format === 'base64') out.addText(`"${value.toString('base64')}"${VALUE_IS_BASE64}`);
  else renderText(out, value, VALUE_IS_BASE64, VALUE_IS_TEXT);
}

/**
 * Whether a value can go into the reply as JSON, and be posted back unchanged. A write drops the white space around
 * a value, and takes `null` for a tombstone, so such values cannot.
 */
function isEmbeddable(value: Buffer): boolean {
  return scanValue(value, 0) === value.length && !isNullAt(value, 0) && isUtf8(value);
}

/** Adds bytes as a JSON string: as text if they are UTF-8, and else as base64. The matching suffix follows. */
export function renderText(
  out: GrowingBuffer,
  bytes: Buffer | null,
  afterBase64: string,
  afterText = '',
): void {
  if (bytes === null) out.addAscii('null');
  else if (!isUtf8(bytes)) out.addText(`"${bytes.toString('base64')}"${afterBase64}`);
  else if (skipPlain(bytes, 0) < bytes.length) out.addText(JSON.stringify(bytes.toString()) + afterText);
  else {
    out.addAscii('"');
    out.add(bytes);
    out.addAscii('"');
    out.addAscii(afterText);
  }
}
