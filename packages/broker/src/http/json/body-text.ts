import { isUtf8 } from 'node:buffer';
import { invalidRequest } from '../wording.ts';
import { byteAt, hasAt } from './scan.ts';

export const LINE_FEED = 0x0a;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);

export function withoutByteOrderMark(bytes: Buffer): Buffer {
  return hasAt(bytes, 0, BYTE_ORDER_MARK) ? bytes.subarray(BYTE_ORDER_MARK.length) : bytes;
}

/** Names a place in UTF-8 text as an editor would. */
export function describePosition(text: Buffer, at: number, firstLine = 1): string {
  let line = firstLine;
  let column = 1;
  for (let index = 0; index < at; index++) {
    const byte = text[index] as number;
    if (byte === LINE_FEED) {
      line++;
      column = 1;
    } else if ((byte & 0xc0) !== 0x80) column++;
  }
  return `line ${line}, column ${column}`;
}

/** Refuses a body that is not UTF-8 text, saying what it seems to be. */
export function checkEncoding(body: Buffer): void {
  if (seemsWide(body)) throw invalidRequest('The body seems to be UTF-16 or UTF-32. Convert it to UTF-8.');
  if (isUtf8(body)) return;
  if (hasAt(body, 0, GZIP_MAGIC))
    throw invalidRequest('The body is compressed with gzip. Add "Content-Encoding: gzip".');

  // Decoding replaces the first invalid sequence and keeps all that is before it.
  const repaired = Buffer.from(body.toString());
  let at = 0;
  while (body[at] === repaired[at]) at++;
  throw invalidRequest(
    `The body is not valid UTF-8 at ${describePosition(body, at)}. If it is in another encoding, such as Windows-1252, convert it. Send binary values as base64.`,
  );
}

/** Recognises UTF-16 and UTF-32 by a byte order mark, or by the zeros that pad the ASCII that JSON starts with. */
function seemsWide(body: Buffer): boolean {
  let zeros = 0;
  for (let at = 0; at < Math.min(4, body.length); at++) if (body[at] === 0) zeros++;
  return zeros >= 2 || (byteAt(body, 0) >= 0xfe && byteAt(body, 1) >= 0xfe);
}
