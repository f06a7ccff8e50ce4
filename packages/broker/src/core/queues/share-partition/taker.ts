import type { AcquireOptions } from '../api.ts';
import type { QueueSettings } from '../settings.ts';
import type { LoggedRecord } from './records/chunk.ts';
import type { RecordSource } from './records/record-source.ts';
import type { DeliveryState } from './state/delivery-state.ts';
import type { Entry, Lock } from './state/entry.ts';

/** No more records are taken while this many bytes wait for their locks to be replicated. */
const MAX_UNSENT_BYTES = 16 * 1024 * 1024;

/** Chooses the records that go out next. Finding their bytes may take a while, and several calls can be at it at once. */
export class Taker {
  /** The caller counts here the bytes that it holds until their locks are replicated. */
  unsentBytes = 0;
  readonly #host: { readonly settings: QueueSettings };
  readonly #source: RecordSource;
  readonly #state: DeliveryState;
  /** How many entries are taken, and not locked yet. */
  #takenCount = 0;

  constructor(host: { readonly settings: QueueSettings }, source: RecordSource, state: DeliveryState) {
    this.#host = host;
    this.#source = source;
    this.#state = state;
  }

  /** Dying records count as locked, so a dead-letter topic that is away stops the queue before memory fills. */
  get availableCount(): number {
    if (this.unsentBytes >= MAX_UNSENT_BYTES) return 0;
    const { locks, dying, readyCount } = this.#state;
    const room = this.#host.settings.maxLocks - locks.heldCount - dying.size - this.#takenCount;
    return Math.max(0, Math.min(readyCount, room));
  }

  /** Returns records in order of offset. The caller must pass them to `lock`. */
  async take(options: AcquireOptions): Promise<LoggedRecord[]> {
    const { maxRecords, maxBytes, wholeBatches, isolatesLastAttempts } = options;
    const { maxAttempts } = this.#host.settings;
    const goesAlone = ({ attempts }: Entry): boolean =>
      isolatesLastAttempts === true && attempts > 0 && attempts >= maxAttempts - 1;
    let found: LoggedRecord[] = [];
    while (found.length === 0 && this.availableCount > 0) {
      const isAlone = goesAlone(this.#state.peekReady() as Entry);
      found = await this.#takeWhile(
        isAlone ? 1 : maxRecords,
        maxBytes,
        (entry) => isAlone || !goesAlone(entry),
      );
      if (isAlone && found.length > 0) return found;
    }
    const last = found.at(-1);
    if (!wholeBatches || !last) return found;
    const bytesLeft = found.reduce((left, { start, end }) => left - (end - start), maxBytes);
    if (bytesLeft < last.end - last.start) return found;
    const isInBatch = (entry: Entry): boolean =>
      entry.offset > last.offset && entry.offset <= last.batch.header.lastOffset && !goesAlone(entry);
    return found.concat(await this.#takeWhile(Number.POSITIVE_INFINITY, bytesLeft, isInBatch));
  }

  /** Starts the records' next attempt. */
  lock(records: readonly LoggedRecord[], lock: Lock): void {
    this.#takenCount -= records.length;
    for (const { offset } of records) {
      const entry = this.#state.entries.get(offset) as Entry;
      entry.attempts++;
      this.#state.lock(entry, lock);
    }
  }

  /** An entry whose record an operator has deleted is settled here. */
  async #takeWhile(
    maxRecords: number,
    maxBytes: number,
    fits: (entry: Entry) => boolean,
  ): Promise<LoggedRecord[]> {
    const state = this.#state;
    const entries: Entry[] = [];
    const count = Math.min(maxRecords, this.availableCount);
    while (entries.length < count && fits(state.peekReady() as Entry))
      entries.push(state.takeReady() as Entry);
    this.#takenCount += entries.length;
    const records = await this.#source.find(entries, maxBytes);
    for (const [index, entry] of entries.entries()) {
      if (records[index]) continue;
      this.#takenCount--;
      if (index < records.length) state.remove(entry);
      else state.putBack(entry);
    }
    return records.filter((record) => record !== undefined);
  }
}
