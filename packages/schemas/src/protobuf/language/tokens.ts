import { invalidSchema } from '../../format.ts';

const TOKEN =
  /\s+|\/\/[^\n]*|\/\*[\s\S]*?\*\/|([A-Za-z_]\w*|0[xX]\w*|\.?\d(?:[eE][+-]|[\w.])*|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|[-+=;:,.(){}[\]<>]|\/(?!\*))/y;
const INTEGER = /^(?:0[xX][\da-fA-F]+|0[0-7]*|[1-9]\d*)$/;
export const IDENTIFIER = /^[A-Za-z_]\w*$/;

export const isString = (token: string): boolean => token[0] === '"' || token[0] === "'";

/** A cursor over the tokens of a .proto file. The token after the last is the empty string. */
export class Tokens {
  readonly #source: string;
  readonly #tokens: string[] = [];
  readonly #offsets: number[] = [];
  #index = 0;

  constructor(source: string) {
    this.#source = source;
    for (let offset = 0; offset < source.length; offset = TOKEN.lastIndex) {
      TOKEN.lastIndex = offset;
      const match = TOKEN.exec(source);
      if (match === null) {
        this.#failAt(offset, `cannot read ${JSON.stringify(source.slice(offset, offset + 20))}`);
      }
      if (match[1] === undefined) continue;
      this.#tokens.push(match[1]);
      this.#offsets.push(offset);
    }
  }

  peek(ahead = 0): string {
    return this.#tokens[this.#index + ahead] ?? '';
  }

  next(): string {
    if (this.peek() === '') this.fail('the text ends too soon');
    return this.#tokens[this.#index++] as string;
  }

  /** Moves past the next token if it is `token`. */
  take(token: string): boolean {
    const found = this.peek() === token;
    if (found) this.#index++;
    return found;
  }

  expect(token: string): void {
    if (!this.take(token)) this.unexpected(`"${token}"`);
  }

  identifier(): string {
    if (!IDENTIFIER.test(this.peek())) this.unexpected('a name');
    return this.next();
  }

  /** Reads a name with dots, which may also start with one. */
  dottedName(): string {
    let name = (this.take('.') ? '.' : '') + this.identifier();
    while (this.take('.')) name += `.${this.identifier()}`;
    return name;
  }

  integer(min: number, max: number): number {
    const sign = this.take('-') ? -1 : 1;
    const token = this.peek();
    if (!INTEGER.test(token)) this.unexpected('an integer');
    const value = sign * (/^0\d/.test(token) ? Number.parseInt(token, 8) : Number(token)) || 0;
    if (value < min || value > max) this.fail(`${value} is not from ${min} to ${max}`);
    this.#index++;
    return value;
  }

  /** Reads a scalar, or a message in braces, and returns it in Protobuf's text format. */
  literal(): string {
    if (this.peek() !== '{') {
      if (!isString(this.peek())) {
        const sign = this.take('-') ? '-' : '';
        if (!/^\.?\w/.test(this.peek())) this.unexpected('a value');
        return sign + this.next();
      }
      let strings = '';
      while (isString(this.peek())) strings += this.next();
      return strings;
    }
    let text = '';
    let afterWord = false;
    let depth = 0;
    do {
      const token = this.next();
      if (token === '{') depth++;
      if (token === '}') depth--;
      const isWord = /^\.?\w/.test(token);
      text += afterWord && isWord ? ` ${token}` : token;
      afterWord = isWord;
    } while (depth > 0);
    return text;
  }

  unexpected(wanted: string): never {
    const found = this.peek() === '' ? 'the end' : JSON.stringify(this.peek().slice(0, 40));
    this.fail(`expected ${wanted}, but found ${found}`);
  }

  fail(fault: string): never {
    this.#failAt(this.#offsets[this.#index] ?? this.#source.length, fault);
  }

  #failAt(offset: number, fault: string): never {
    throw invalidSchema(`Line ${this.#source.slice(0, offset).split('\n').length}: ${fault}.`);
  }
}
