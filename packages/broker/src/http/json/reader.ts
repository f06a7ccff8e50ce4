import { type ErrorCode, HighwaterError } from '@highwater/protocol';
import { oneOf, quote } from '../wording.ts';
import { checkEncoding, describePosition, withoutByteOrderMark } from './body-text.ts';
import {
  byteAt,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  explainFault,
  hasAt,
  isDigit,
  isNullAt,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  scanString,
  scanValue,
  skipPlain,
  skipSpace,
  unescapeShort,
} from './scan.ts';

export type JsonType = 'object' | 'array' | 'string' | 'number' | 'boolean' | 'null';

/** Member names, ready to be compared with bytes. */
export class Names<Name extends string> {
  readonly all: readonly Name[];
  readonly tokens: readonly Buffer[];

  constructor(all: readonly Name[]) {
    this.all = all;
    this.tokens = all.map((name) => Buffer.from(JSON.stringify(name)));
  }

  /** The names of an object schema, so that what is accepted is what is documented. */
  static of<Properties extends object>(schema: { properties: Properties }): Names<keyof Properties & string> {
    return new Names(Object.keys(schema.properties) as (keyof Properties & string)[]);
  }
}

/**
 * Walks JSON once, from front to back, checking every byte that it moves past. The caller says what it expects
 * next, and a refusal names the field, line and column.
 */
export class JsonReader {
  readonly bytes: Buffer;
  /** The position in `bytes`, which is always the start of a token or the end. */
  at: number;
  /** The field names and indexes that lead from the top to the value being read. */
  readonly path: (string | number)[] = [];
  /** The line number, if the bytes are one line of a larger body. */
  readonly #line: number | undefined;

  constructor(utf8: Buffer, line?: number) {
    this.bytes = utf8;
    this.at = skipSpace(utf8, 0);
    this.#line = line;
  }

  static ofBody(body: Buffer): JsonReader {
    checkEncoding(body);
    return new JsonReader(withoutByteOrderMark(body));
  }

  get atEnd(): boolean {
    return this.at === this.bytes.length;
  }

  /** The type of the value at `at`, judged by its first byte alone. */
  typeAt(at = this.at): JsonType | undefined {
    const byte = byteAt(this.bytes, at);
    if (byte === QUOTE) return 'string';
    if (byte === OPEN_OBJECT) return 'object';
    if (byte === OPEN_ARRAY) return 'array';
    if (byte === 0x2d || isDigit(byte)) return 'number';
    if (byte === 0x74 || byte === 0x66) return 'boolean';
    return byte === 0x6e ? 'null' : undefined;
  }

  /** Moves past any value, and returns where it ended. */
  skip(outerDepth = 0): number {
    return this.#pass(scanValue(this.bytes, this.at, outerDepth));
  }

  /** Moves past the next value only if it is null, and returns whether it was. */
  skipNull(): boolean {
    if (this.atEnd || !isNullAt(this.bytes, this.at)) return false;
    this.skip();
    return true;
  }

  string(): string {
    if (this.typeAt() !== 'string') throw this.wrongType('a string');
    return this.stringAt(this.at, this.skip());
  }

  /** Reads a string's text, or a number or boolean as it is written. */
  scalarText(): string {
    const type = this.typeAt();
    if (type === 'string') return this.string();
    if (type !== 'number' && type !== 'boolean') throw this.wrongType('a string, a number or a boolean');
    return this.bytes.toString('latin1', this.at, this.skip());
  }

  integer(): number {
    if (this.typeAt() !== 'number') throw this.wrongType('a whole number');
    const start = this.at;
    const end = this.skip();
    // Most numbers are plain digits, which need no string.
    let at = start;
    let value = 0;
    for (; at < end && isDigit(this.bytes[at] as number); at++)
      value = value * 10 + ((this.bytes[at] as number) - 0x30);
    if (at === end && Number.isSafeInteger(value)) return value;
    const text = this.bytes.toString('latin1', start, end);
    value = Number(text);
    if (!Number.isSafeInteger(value) || hasFraction(text))
      throw this.refuse(`expected a whole number below 2^53, but found ${quote(text)}.`, start);
    return value;
  }

  number(): number {
    if (this.typeAt() !== 'number') throw this.wrongType('a number');
    return Number(this.scalarText());
  }

  boolean(): boolean {
    if (this.typeAt() !== 'boolean') throw this.wrongType('true or false');
    return this.scalarText() === 'true';
  }

  choice<Name extends string>(names: Names<Name>): Name {
    const start = this.at;
    if (this.typeAt() !== 'string') throw this.wrongType(oneOf(names.all.map(quote)));
    const name = names.all[this.#match(names)];
    if (name !== undefined) return name;
    throw this.refuse(`expected ${oneOf(names.all.map(quote))}, but found ${this.#quoteAt(start)}.`, start);
  }

  /** Decodes a string that the reader has already moved past. */
  stringAt(start: number, end: number): string {
    if (skipPlain(this.bytes, start + 1) === end - 1) return this.bytes.toString('utf8', start + 1, end - 1);
    const text: string = JSON.parse(this.bytes.toString('utf8', start, end));
    if (/\p{Surrogate}/u.test(text))
      throw this.refuse(
        'the text has a lone surrogate (\\ud800 to \\udfff), which UTF-8 cannot hold.',
        start,
      );
    return text;
  }

  /** Like `stringAt`, but returns UTF-8: a view of the body, unless the string has escapes. */
  utf8At(start: number, end: number): Buffer {
    const { bytes } = this;
    if (skipPlain(bytes, start + 1) === end - 1) return bytes.subarray(start + 1, end - 1);
    const text = Buffer.allocUnsafe(end - start);
    let length = unescapeShort(bytes, start + 1, end - 1, text);
    if (length === -1) length = text.write(this.stringAt(start, end));
    return text.subarray(0, length);
  }

  /** Calls `read` at each element of an array. */
  elements(read: () => void): void {
    if (!this.#take(OPEN_ARRAY)) throw this.wrongType('an array');
    if (this.#take(CLOSE_ARRAY)) return;
    let index = 0;
    do {
      this.path.push(index++);
      read();
      this.path.pop();
    } while (this.#take(COMMA));
    if (!this.#take(CLOSE_ARRAY)) throw this.#unexpected('"," or "]"');
  }

  /** Calls `read` at each value of an object that may have only the given fields, each once. */
  fields<Name extends string>(names: Names<Name>, read: (name: Name) => void, hint = ''): void {
    let seen = 0;
    for (let more = this.#openObject(); more; more = this.#nextMember()) {
      const start = this.at;
      const index = this.#match(names);
      if (index === -1)
        throw this.refuse(
          `unknown field ${this.#quoteAt(start)}.${hint || ` Use ${oneOf(names.all)}.`}`,
          start,
        );
      const name = names.all[index] as Name;
      if (seen & (1 << index)) throw this.repeated(name, start);
      seen |= 1 << index;
      this.#enter(name);
      read(name);
      this.path.pop();
    }
  }

  /** Like `fields`, for an object that is the whole body. The hint ends each refusal of the body's shape. */
  body<Name extends string>(names: Names<Name>, read: (name: Name) => void, hint = ''): void {
    if (this.typeAt() !== 'object') throw this.wrongType('an object', this.at, hint);
    this.fields(names, read, hint);
    this.finish(hint);
  }

  /** Calls `read` at each value of an object with any names. */
  members(read: (name: string) => void): void {
    for (let more = this.#openObject(); more; more = this.#nextMember()) {
      const name = this.string();
      this.#enter(name);
      read(name);
      this.path.pop();
    }
  }

  /** Calls `read` at the value of one member of an object, and skips the rest. */
  member(wanted: Names<string>, read: () => void): void {
    let seen = false;
    for (let more = this.#openObject(); more; more = this.#nextMember()) {
      const start = this.at;
      const name = wanted.all[this.#match(wanted)];
      if (name === undefined) {
        this.#colon();
        this.skip(this.path.length + 1);
        continue;
      }
      if (seen) throw this.repeated(name, start);
      seen = true;
      this.#enter(name);
      read();
      this.path.pop();
    }
  }

  /** Checks that nothing follows. */
  finish(hint = ''): void {
    if (!this.atEnd) throw this.#unexpected(this.#endName, this.at, hint);
  }

  refuse(problem: string, at = this.at, code: ErrorCode = 'INVALID_REQUEST'): HighwaterError {
    const field = this.path.map(describeStep).join('').replace(/^\./, '');
    const position = describePosition(this.bytes, at, this.#line);
    return new HighwaterError(code, `${field ? `In ${field}, at` : 'At'} ${position}: ${problem}`);
  }

  repeated(name: string, at = this.at): HighwaterError {
    return this.refuse(`the field ${quote(name)} appears twice.`, at);
  }

  wrongType(expected: string, at = this.at, hint = ''): HighwaterError {
    const type = this.typeAt(at);
    const isWord = type === 'boolean' || type === 'null';
    if (type === undefined || (isWord && scanValue(this.bytes, at) < 0))
      return this.#unexpected(expected, at, hint);
    const article = type === 'null' ? '' : type === 'object' || type === 'array' ? 'an ' : 'a ';
    return this.refuse(`expected ${expected}, but found ${article}${type}.${hint}`, at);
  }

  get #endName(): string {
    return this.#line === undefined ? 'the end of the body' : 'the end of the line';
  }

  #unexpected(expected: string, at = this.at, hint = ''): HighwaterError {
    const codePoint = this.bytes.toString('utf8', at, at + 4).codePointAt(0);
    const found = codePoint === undefined ? this.#endName : describeCharacter(codePoint);
    const cutShort = codePoint === undefined && this.#line !== undefined;
    const advice = cutShort ? ' NDJSON needs each value whole on one line.' : hint;
    return this.refuse(`expected ${expected}, but found ${found}.${advice}`, at);
  }

  #quoteAt(start: number): string {
    return quote(JSON.parse(this.bytes.toString('utf8', start, scanString(this.bytes, start))));
  }

  /** Moves to the token after a scan's `end`, or throws if the scan returned a fault. */
  #pass(end: number): number {
    if (end < 0) {
      const { at, expected } = explainFault(end);
      throw this.#unexpected(expected, at);
    }
    this.at = skipSpace(this.bytes, end);
    return end;
  }

  #take(byte: number): boolean {
    if (byteAt(this.bytes, this.at) !== byte) return false;
    this.at = skipSpace(this.bytes, this.at + 1);
    return true;
  }

  #openObject(): boolean {
    if (!this.#take(OPEN_OBJECT)) throw this.wrongType('an object');
    return !this.#take(CLOSE_OBJECT) && this.#atName();
  }

  #nextMember(): boolean {
    if (this.#take(COMMA)) return this.#atName();
    if (!this.#take(CLOSE_OBJECT)) throw this.#unexpected('"," or "}"');
    return false;
  }

  #atName(): true {
    if (byteAt(this.bytes, this.at) !== QUOTE) throw this.#unexpected('a member name in double quotes');
    return true;
  }

  #colon(): void {
    if (!this.#take(COLON)) throw this.#unexpected('":"');
  }

  #enter(name: string): void {
    this.path.push(name);
    this.#colon();
  }

  /** Moves past a string, and returns its index among the names, or -1. */
  #match({ all, tokens }: Names<string>): number {
    const { bytes, at: start } = this;
    for (let index = 0; index < tokens.length; index++) {
      const token = tokens[index] as Buffer;
      if (!hasAt(bytes, start, token)) continue;
      this.#pass(start + token.length);
      return index;
    }
    const end = this.#pass(scanString(bytes, start));
    const hasEscapes = skipPlain(bytes, start + 1) !== end - 1;
    return hasEscapes ? all.indexOf(JSON.parse(bytes.toString('utf8', start, end))) : -1;
  }
}

function describeStep(step: string | number): string {
  if (typeof step === 'number') return `[${step}]`;
  return /^\w{1,60}$/.test(step) ? `.${step}` : `[${quote(step)}]`;
}

/** Outside printable ASCII a character may be invisible, or look like another. */
function describeCharacter(codePoint: number): string {
  const shown = quote(String.fromCodePoint(codePoint));
  if (codePoint > 0x20 && codePoint < 0x7f) return shown;
  return `${shown} (U+${codePoint.toString(16).toUpperCase().padStart(4, '0')})`;
}

/** Looks at the digits of a JSON number, since `Number` rounds a small fraction away. 1.0 and 1.5e3 have none. */
function hasFraction(text: string): boolean {
  if (!/[.e]/i.test(text)) return false;
  const [, whole = '', decimals = '', exponent = '0'] = /(\d+)(?:\.(\d+))?(?:e(.+))?/i.exec(text) ?? [];
  return /[1-9]/.test((whole + decimals).slice(Math.max(0, whole.length + Number(exponent))));
}
