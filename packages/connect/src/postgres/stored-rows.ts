import { ConnectError } from '../errors.ts';
import type { RawRecord, SourceContext } from '../types.ts';
import type { Table } from './inspect.ts';
import { isOwnRecord, textOf } from './rows.ts';

/** PostgreSQL moves values out of rows that pass about 2 kB, so smaller rows seldom need to be found. */
const LARGE_ROW_BYTES = 1_000;
/** An index of this many rows takes about 1 GB of memory. */
const MAX_INDEXED_ROWS = 5_000_000;

type RecordLocation = Pick<RawRecord, 'partition' | 'offset' | 'timestamp'>;
type Reader = Pick<SourceContext<unknown>, 'replay' | 'recordsAt'>;

/**
 * Finds the latest row that a table's topic has for a key. Without REPLICA IDENTITY FULL, an update comes without the
 * large (TOAST) values that it left unchanged. The table may have moved on since, but the topic is exactly as the
 * table was before that update. Nothing is read until the first row is asked for.
 */
export class StoredRows {
  readonly #table: Table;
  readonly #reader: Reader;
  readonly #locations = new Map<string, RecordLocation>();
  /** By partition, where the records that are not indexed yet begin. */
  readonly #offsets = new Map<number, number>();
  #minBytes = LARGE_ROW_BYTES;
  #isBehind = true;
  /** The last page that was read, which is kept because a bulk update asks for neighbouring rows. */
  #page: RawRecord[] = [];

  constructor(table: Table, reader: Reader) {
    this.#table = table;
    this.#reader = reader;
  }

  /** Must be called whenever records have been stored. */
  noteWrite(): void {
    this.#isBehind = true;
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    if (this.#isBehind) await this.#catchUp();
    if (!this.#locations.has(key) && this.#minBytes > 0) {
      // A row that was once large can keep a value out of line, so from now on every row is indexed.
      this.#minBytes = 0;
      this.#offsets.clear();
      this.#locations.clear();
      await this.#catchUp();
    }
    const location = this.#locations.get(key);
    if (!location) return undefined;
    const isWanted = ({ partition, offset }: RawRecord): boolean =>
      partition === location.partition && offset === location.offset;
    if (!this.#page.some(isWanted))
      this.#page = await this.#reader.recordsAt(this.#table.topic, location.partition, location.offset);
    return this.#page.find(isWanted)?.value ?? undefined;
  }

  async #catchUp(): Promise<void> {
    const { topic, sqlName } = this.#table;
    for await (const page of this.#reader.replay(topic, new Map(this.#offsets))) {
      for (const record of page) {
        this.#offsets.set(record.partition, record.offset + 1);
        if (isOwnRecord(this.#table, record)) this.#index(record);
      }
      if (this.#locations.size > MAX_INDEXED_ROWS) {
        throw new ConnectError(
          `${sqlName} has too many large rows to find their unchanged values in ${topic}. ` +
            `Run this, and give snapshot.id a new value: ALTER TABLE ${sqlName} REPLICA IDENTITY FULL;`,
        );
      }
    }
    this.#isBehind = false;
  }

  #index({ key, value, partition, offset, timestamp }: RawRecord): void {
    const text = textOf(key as Uint8Array);
    const known = this.#locations.get(text);
    // A key moves to another partition when partitions are added.
    if (known && known.partition !== partition && known.timestamp > timestamp) return;
    if (value && value.length >= this.#minBytes) this.#locations.set(text, { partition, offset, timestamp });
    else this.#locations.delete(text);
  }
}
