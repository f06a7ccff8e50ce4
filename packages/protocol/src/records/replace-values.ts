import { varintSize, writeVarint } from './integers.ts';
import type { RecordReader } from './record-reader.ts';

/** Where the parts of a record that are kept lie in its batch. */
interface Kept {
  readonly bodyStart: number;
  readonly keyEnd: number;
  readonly valueEnd: number;
  readonly end: number;
}

/** Copies some records of one batch with other values. Their offsets, timestamps, keys and headers keep their bytes. */
export class ValueReplacer {
  readonly #reader: RecordReader;
  readonly #records: Kept[] = [];

  constructor(reader: RecordReader) {
    this.#reader = reader;
  }

  /** Adds the record at which the reader stands. */
  add(): void {
    const { bytes, start, keyEnd, valueEnd, at: end } = this.#reader;
    let bodyStart = start + 1;
    // Each byte of the length but the last has its high bit set.
    while ((bytes[bodyStart - 1] as number) >= 0x80) bodyStart++;
    this.#records.push({ bodyStart, keyEnd, valueEnd, end });
  }

  /** Returns as many of the added records as there are values. */
  replace(values: readonly (Buffer | null)[]): Buffer {
    const { bytes } = this.#reader;
    const bodySizes = values.map((value, index) => {
      const { bodyStart, keyEnd, valueEnd, end } = this.#records[index] as Kept;
      return keyEnd - bodyStart + varintSize(value?.length ?? -1) + (value?.length ?? 0) + end - valueEnd;
    });
    const records = Buffer.allocUnsafe(bodySizes.reduce((sum, size) => sum + varintSize(size) + size, 0));
    let at = 0;
    for (const [index, value] of values.entries()) {
      const { bodyStart, keyEnd, valueEnd, end } = this.#records[index] as Kept;
      at = writeVarint(records, at, bodySizes[index] as number);
      at += bytes.copy(records, at, bodyStart, keyEnd);
      at = writeVarint(records, at, value?.length ?? -1);
      at += value?.copy(records, at) ?? 0;
      at += bytes.copy(records, at, valueEnd, end);
    }
    return records;
  }
}
