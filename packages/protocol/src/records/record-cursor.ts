import { HighwaterError } from '../errors.ts';

const MAX_VARINT_BYTES = 5;
const MAX_VARLONG_BYTES = 10;

/**
 * The most headers of one record. A header can be two bytes on disk and hundreds in memory, and a compressed record
 * could have millions.
 */
export const MAX_RECORD_HEADERS = 100_000;

export function malformed(what: string): HighwaterError {
  return new HighwaterError('INVALID_RECORD', `The record batch is malformed: ${what}.`);
}

/** Steps through the fields of uncompressed records, allocating nothing. */
export class RecordCursor {
  readonly bytes: Buffer;
  at = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  varint(maxBytes = MAX_VARINT_BYTES): number {
    let zigzag = this.bytes[this.at] as number;
    if (zigzag < 128) this.at++;
    else if ((this.bytes[this.at + 1] as number) < 128) {
      zigzag = (zigzag & 127) | ((this.bytes[this.at + 1] as number) << 7);
      this.at += 2;
    } else return this.#longVarint(maxBytes);
    return (zigzag >> 1) ^ -(zigzag & 1);
  }

  varlong(): number {
    return this.varint(MAX_VARLONG_BYTES);
  }

  /** Skips a key or a value. Returns its length, or -1 for null. */
  skipField(): number {
    const length = this.varint();
    if (length === -1) return -1;
    if (length < 0 || length > this.bytes.length - this.at) throw malformed('a length runs past its end');
    this.at += length;
    return length;
  }

  headerCount(): number {
    const count = this.varint();
    if (count < 0) throw malformed('a header count is negative');
    return count;
  }

  endRecord(end: number): void {
    if (this.at !== end) throw malformed("a record's fields do not add up to its length");
  }

  endBatch(): void {
    if (this.at !== this.bytes.length) throw malformed('bytes follow its last record');
  }

  #longVarint(maxBytes: number): number {
    // The sign is read separately, since it is the lowest bit, which rounding would lose first.
    const isNegative = ((this.bytes[this.at] as number) & 1) === 1;
    let magnitude = 0;
    for (let count = 0, scale = 0.5; count < maxBytes; count++, scale *= 128) {
      const byte = this.bytes[this.at++];
      if (byte === undefined) throw malformed('it ends inside a record');
      magnitude += (byte & (count === 0 ? 126 : 127)) * scale;
      if (byte < 128) return isNegative ? -magnitude - 1 : magnitude;
    }
    throw malformed('a number is too long');
  }
}
