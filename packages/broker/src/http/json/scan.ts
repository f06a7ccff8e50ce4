// Checks JSON's grammar on bytes, building nothing. The caller checks that they are UTF-8.
// A scan returns where its token ends, or a negative fault. Reads try every stored value as JSON, and
// an exception for each value that is not JSON would cost far more than the scan.
import { MAX_JSON_DEPTH } from '@highwater/protocol';

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
const MINUS = 0x2d;
const ZERO = 0x30;

const EXPECTED = [
  'a JSON value',
  'a member name in double quotes',
  '":"',
  '"," or "}"',
  '"," or "]"',
  'a digit',
  'a valid escape',
  'a closing quote (control characters must be escaped)',
  `at most ${MAX_JSON_DEPTH} levels of nesting`,
] as const;

type Expected = (typeof EXPECTED)[number];

/** Packs a position and what was expected there into one negative number, which `explainFault` unpacks. */
function fault(at: number, expected: Expected): number {
  return -1 - (at * EXPECTED.length + EXPECTED.indexOf(expected));
}

export function explainFault(result: number): { at: number; expected: string } {
  const packed = -1 - result;
  return { at: Math.floor(packed / EXPECTED.length), expected: EXPECTED[packed % EXPECTED.length] as string };
}

function byteSet(includes: (character: string) => boolean): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => Number(includes(String.fromCharCode(byte))));
}

/** The bytes that stand for themselves inside a string. */
const PLAIN = byteSet((character) => character >= ' ' && character !== '"' && character !== '\\');
/** The byte that each two-character escape stands for, by its second character. Other entries are 0. */
const SHORT_ESCAPE = Uint8Array.from({ length: 256 }, (_, byte) =>
  '"\\/\b\f\n\r\t'.charCodeAt('"\\/bfnrt'.indexOf(String.fromCharCode(byte))),
);
const HEX = byteSet((character) => /[0-9a-f]/i.test(character));
const TRUE = Buffer.from('true');
const FALSE = Buffer.from('false');
const NULL = Buffer.from('null');

/** The closing bracket of each open array and object. Scans are synchronous, so they can share it. */
const closers = new Uint8Array(MAX_JSON_DEPTH);

/** Returns 0 past the end, which no rule of the grammar accepts. Reading out of bounds would slow every scan. */
export function byteAt(bytes: Uint8Array, at: number): number {
  return at < bytes.length ? (bytes[at] as number) : 0;
}

export function isSpace(byte: number): boolean {
  return byte <= 0x20 && (byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09);
}

export function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

export function skipSpace(bytes: Uint8Array, start: number): number {
  let at = start;
  while (isSpace(byteAt(bytes, at))) at++;
  return at;
}

/** Skips the bytes that need no escape in a string. */
export function skipPlain(bytes: Uint8Array, start: number): number {
  const end = bytes.length;
  const plain = PLAIN;
  let at = start;
  // Four bytes in each iteration take a quarter less time on long strings.
  for (; at + 4 <= end; at += 4) {
    if (plain[bytes[at] as number] === 0) return at;
    if (plain[bytes[at + 1] as number] === 0) return at + 1;
    if (plain[bytes[at + 2] as number] === 0) return at + 2;
    if (plain[bytes[at + 3] as number] === 0) return at + 3;
  }
  while (at < end && plain[bytes[at] as number] === 1) at++;
  return at;
}

export function hasAt(bytes: Uint8Array, at: number, word: Uint8Array): boolean {
  for (let index = 0; index < word.length; index++)
    if (byteAt(bytes, at + index) !== word[index]) return false;
  return true;
}

/** Scans a string, whose opening quote is at `start`. */
export function scanString(bytes: Uint8Array, start: number): number {
  let at = start + 1;
  for (;;) {
    at = skipPlain(bytes, at);
    const byte = byteAt(bytes, at);
    if (byte === QUOTE) return at + 1;
    if (byte !== BACKSLASH) return fault(at, 'a closing quote (control characters must be escaped)');
    at = scanEscape(bytes, at);
    if (at < 0) return at;
  }
}

/** Scans an escape, whose backslash is at `start`. */
export function scanEscape(bytes: Uint8Array, start: number): number {
  let at = start + 1;
  const escaped = byteAt(bytes, at);
  if (escaped === 0x75) {
    for (const last = at + 4; at < last; )
      if (HEX[byteAt(bytes, ++at)] === 0) return fault(at, 'a valid escape');
  } else if (SHORT_ESCAPE[escaped] === 0) return fault(at, 'a valid escape');
  return at + 1;
}

/** Copies the inside of a scanned string with its escapes undone. Returns its length, or -1 at a `\u` escape. */
export function unescapeShort(bytes: Uint8Array, start: number, end: number, target: Uint8Array): number {
  let length = 0;
  for (let at = start; at < end; at++) {
    let byte = bytes[at] as number;
    if (byte === BACKSLASH) byte = SHORT_ESCAPE[bytes[++at] as number] as number;
    if (byte === 0) return -1;
    target[length++] = byte;
  }
  return length;
}

function scanDigits(bytes: Uint8Array, start: number): number {
  let at = start;
  while (isDigit(byteAt(bytes, at))) at++;
  return at > start ? at : fault(at, 'a digit');
}

function scanNumber(bytes: Uint8Array, start: number): number {
  let at = bytes[start] === MINUS ? start + 1 : start;
  at = byteAt(bytes, at) === ZERO ? at + 1 : scanDigits(bytes, at);
  if (at > 0 && byteAt(bytes, at) === 0x2e) at = scanDigits(bytes, at + 1);
  if (at > 0 && (byteAt(bytes, at) | 0x20) === 0x65) {
    const sign = byteAt(bytes, at + 1);
    at = scanDigits(bytes, sign === MINUS || sign === 0x2b ? at + 2 : at + 1);
  }
  return at;
}

export function scanScalar(bytes: Uint8Array, at: number, first: number): number {
  if (first === QUOTE) return scanString(bytes, at);
  if (first === MINUS || isDigit(first)) return scanNumber(bytes, at);
  const word = first === 0x74 ? TRUE : first === 0x66 ? FALSE : NULL;
  return hasAt(bytes, at, word) ? at + word.length : fault(at, 'a JSON value');
}

/** Scans a member's name and its colon. */
function scanName(bytes: Uint8Array, start: number): number {
  if (byteAt(bytes, start) !== QUOTE) return fault(start, 'a member name in double quotes');
  const end = scanString(bytes, start);
  if (end < 0) return end;
  const at = skipSpace(bytes, end);
  return byteAt(bytes, at) === COLON ? skipSpace(bytes, at + 1) : fault(at, '":"');
}

/** Scans one value, whose first byte is at `start`. `outerDepth` counts the levels that it is already inside. */
export function scanValue(bytes: Uint8Array, start: number, outerDepth = 0): number {
  let at = start;
  let depth = outerDepth;
  for (;;) {
    const first = byteAt(bytes, at);
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      if (depth === MAX_JSON_DEPTH) return fault(at, `at most ${MAX_JSON_DEPTH} levels of nesting`);
      const closer = first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
      at = skipSpace(bytes, at + 1);
      if (byteAt(bytes, at) !== closer) {
        closers[depth++] = closer;
        if (first === OPEN_OBJECT) at = scanName(bytes, at);
        if (at < 0) return at;
        continue;
      }
      at++;
    } else {
      at = scanScalar(bytes, at, first);
      if (at < 0) return at;
    }

    // A value has ended: close all that ends with it, and stop at the start of the next.
    for (;;) {
      if (depth === outerDepth) return at;
      const closer = closers[depth - 1];
      at = skipSpace(bytes, at);
      const byte = byteAt(bytes, at);
      if (byte === COMMA) {
        at = skipSpace(bytes, at + 1);
        if (closer === CLOSE_OBJECT) at = scanName(bytes, at);
        if (at < 0) return at;
        break;
      }
      if (byte !== closer) return fault(at, closer === CLOSE_OBJECT ? '"," or "}"' : '"," or "]"');
      depth--;
      at++;
    }
  }
}

/** Whether the value that starts at `at`, and has been scanned, is `null`. */
export function isNullAt(bytes: Uint8Array, at: number): boolean {
  return bytes[at] === NULL[0];
}
