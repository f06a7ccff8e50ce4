import { MAX_JSON_DEPTH } from '@highwater/protocol';
import {
  BACKSLASH,
  byteAt,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isSpace,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  scanEscape,
  scanScalar,
  skipPlain,
} from './scan.ts';

type Expected = 'value' | 'name' | 'colon' | 'comma';

/**
 * Decides whether some bytes are exactly one JSON value, as `scanValue` can, but a step at a time.
 * A value of many megabytes would otherwise block the event loop for hundreds of milliseconds.
 */
export class SteppedScan {
  readonly #bytes: Uint8Array;
  readonly #closers: number[] = [];
  #at = 0;
  #expected: Expected = 'value';
  #isInString = false;
  /** Whether an array or object has just opened, and so may close with nothing in it. */
  #mayBeEmpty = false;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  /**
   * Scans about `stepBytes` more, never stopping inside a number. Returns the verdict, or undefined if there is
   * more to scan.
   */
  step(stepBytes: number): boolean | undefined {
    const window = this.#bytes.subarray(0, this.#at + stepBytes);
    while (this.#at < window.length) {
      this.#at = this.#isInString ? this.#passText(window) : this.#passToken();
      if (this.#at < 0) return false;
      if (this.#closers.length === 0 && !this.#isInString) return this.#at === this.#bytes.length;
    }
    return this.#at < this.#bytes.length ? undefined : false;
  }

  /** Like the functions of scan.ts, this method and `#passToken` return where they stopped, or a negative fault. */
  #passText(window: Uint8Array): number {
    const at = skipPlain(window, this.#at);
    if (at === window.length) return at;
    if (window[at] === BACKSLASH) return scanEscape(this.#bytes, at);
    this.#isInString = false;
    return window[at] === QUOTE ? at + 1 : -1;
  }

  #passToken(): number {
    const at = this.#at;
    const byte = byteAt(this.#bytes, at);
    const closers = this.#closers;
    const expected = this.#expected;
    if (isSpace(byte)) return closers.length > 0 ? at + 1 : -1;
    const mayClose = expected === 'comma' || this.#mayBeEmpty;
    this.#mayBeEmpty = false;
    if (mayClose && byte === closers[closers.length - 1]) {
      closers.pop();
      return this.#expect('comma', true);
    }
    if (expected === 'comma')
      return this.#expect(closers[closers.length - 1] === CLOSE_OBJECT ? 'name' : 'value', byte === COMMA);
    if (expected === 'colon') return this.#expect('value', byte === COLON);
    this.#isInString = byte === QUOTE;
    if (expected === 'name') return this.#expect('colon', byte === QUOTE);
    if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      this.#mayBeEmpty = true;
      const depth = closers.push(byte === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY);
      return this.#expect(byte === OPEN_OBJECT ? 'name' : 'value', depth <= MAX_JSON_DEPTH);
    }
    this.#expected = 'comma';
    return byte === QUOTE ? at + 1 : scanScalar(this.#bytes, at, byte);
  }

  #expect(next: Expected, isValid: boolean): number {
    this.#expected = next;
    return isValid ? this.#at + 1 : -1;
  }
}
