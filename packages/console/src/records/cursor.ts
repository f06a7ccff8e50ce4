import { type Preview, previewOf, type Read } from './record.ts';

const READ_LIMITS = { maxRecords: 200, maxBytes: 256 * 1024 };

/** Where a partition is read from. Going backward, an offset is the one after the next record. */
export type Position = number | 'earliest' | 'latest' | { readonly timestamp: number };

/** Reads one partition in either direction, a few records at a time. */
export class Cursor {
  /** The records that were read and not yet taken, the next one first. */
  readonly buffer: Preview[] = [];
  readonly partition: number;
  /** Whether the log has no more records than those in the buffer. */
  ended = false;
  readonly #read: Read;
  readonly #backward: boolean;
  #position: Position;
  /** How many records to ask for, or going backward, how many offsets. */
  #span: number;
  #startOffset: number | undefined;

  constructor(read: Read, partition: number, position: Position, backward: boolean, span: number) {
    this.#read = read;
    this.partition = partition;
    this.#position = position;
    this.#backward = backward;
    this.#span = span;
  }

  /** The position from which a new cursor would go on. */
  get position(): Position {
    const [next] = this.buffer;
    return next ? next.offset + Number(this.#backward) : this.#position;
  }

  /** Makes one request, which may find nothing: compaction and transactions leave offsets with no record. */
  fill(): Promise<void> {
    if (!this.#backward) return this.#stepForward();
    return this.#startOffset === undefined ? this.#findBounds() : this.#stepBack(this.#startOffset);
  }

  async #stepForward(): Promise<void> {
    const from = typeof this.#position === 'object' ? this.#position : { offset: this.#position };
    const reply = await this.#read(this.partition, { ...from, ...READ_LIMITS, maxRecords: this.#span });
    this.buffer.push(...reply.records.map(previewOf));
    this.#position = reply.nextOffset;
    this.#span = Math.min(READ_LIMITS.maxRecords, this.#span * 2);
    this.ended = reply.nextOffset >= reply.lastStableOffset;
  }

  async #findBounds(): Promise<void> {
    const { startOffset, lastStableOffset } = await this.#read(this.partition, {
      offset: 'latest',
      maxRecords: 1,
    });
    this.#startOffset = startOffset;
    this.#position = Math.min(
      typeof this.#position === 'number' ? this.#position : Infinity,
      lastStableOffset,
    );
    this.ended = this.#position <= startOffset;
  }

  /** The API reads only forward, so this reads the window of offsets that ends at the position. */
  async #stepBack(startOffset: number): Promise<void> {
    const until = this.#position as number;
    const offset = Math.max(startOffset, until - this.#span);
    const { records, nextOffset } = await this.#read(this.partition, { offset, until, ...READ_LIMITS });
    if (nextOffset < until && until - offset > 1) {
      // The reply was cut short, so it lacks the very records that come next.
      this.#span = Math.max(1, Math.min(nextOffset - offset, until - nextOffset));
      return;
    }
    this.buffer.push(...records.map(previewOf).reverse());
    this.#position = offset;
    this.#span = Math.min(until, this.#span * (records.length === 0 ? 8 : 2));
    this.ended = offset <= startOffset;
  }
}
