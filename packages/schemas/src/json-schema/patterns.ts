import { setFlagsFromString } from 'node:v8';
import formats from 'ajv-formats/dist/formats.js';

// With this flag, V8 moves a match that backtracks too much to its linear engine. Other matches are as fast as before.
setFlagsFromString('--enable-experimental-regexp_engine-on-excessive-backtracks');

export interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by this. */
  toString(): string;
}

/** What can tell one character beyond U+FFFF from another or from U+FFFD, or means something else without the `u` flag. */
const NEEDS_UNICODE = /\\(?:[pPk1-9]|u[{d-fD-F])|[\ud800-\uffff]/;
const SURROGATE = /[\ud800-\udfff]/;
const ASTRAL = /[\u{10000}-\u{10ffff}]/gu;

/** Compiles a schema's regular expression, which matches by code points. It throws a `SyntaxError` for a bad one. */
export function compilePattern(source: string): Pattern {
  let unicode: RegExp;
  try {
    unicode = new RegExp(source, 'u');
  } catch {
    // Schemas from other languages often have escapes that the `u` flag forbids, such as `\_`.
    return new RegExp(source);
  }
  if (NEEDS_UNICODE.test(source)) return unicode;
  // The linear engine does not take the `u` flag, so each surrogate pair is made one character instead.
  const plain = new RegExp(source);
  return {
    test: (text) => plain.test(SURROGATE.test(text) ? text.replace(ASTRAL, '\ufffd') : text),
    toString: () => String(unicode),
  };
}

/** Whether two patterns plainly never match one text, because each begins with a different literal. */
export function excludeEachOther(a: string, b: string): boolean {
  const [x, y] = [literalPrefix(a), literalPrefix(b)];
  return !x.startsWith(y) && !y.startsWith(x);
}

function literalPrefix(source: string): string {
  return source.includes('|') ? '' : (/^\^((?:[\w-](?![*?{]))*)/.exec(source)?.[1] ?? '');
}

/** The formats of strings that are checked. `url` is in no draft, and Ajv's check of it is slow and refuses private hosts. */
export const STRING_FORMATS = Object.fromEntries(
  Object.entries(formats.fullFormats).filter(
    ([name, format]) => name !== 'url' && format !== true && (format as { type?: string }).type !== 'number',
  ),
);
