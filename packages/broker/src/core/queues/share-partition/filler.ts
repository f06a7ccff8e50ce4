import type { Clock } from '@highwater/runtime';
import type { LoggedRecord } from './records/chunk.ts';
import { type DataPartition, indexIn, type RecordSource } from './records/record-source.ts';
import { newEntry } from './state/entry.ts';
import { decodePageBlob } from './state/entry-codec.ts';
import type { StateStore } from './store/state-store.ts';

/** Reading ahead stops at about this many bytes of ready records, however few they are. */
const READY_BYTES = 4 * 1024 * 1024;

/**
 * Keeps a share partition's supply of ready records: first from delayed ones that are due, and then from the log. It
 * reads on past records that are delayed or wait for their key, so those hold up no others.
 */
export class Filler {
  averageRecordBytes = 100;
  readonly #clock: Clock;
  readonly #data: DataPartition;
  readonly #source: RecordSource;
  readonly #store: StateStore;

  constructor(clock: Clock, data: DataPartition, source: RecordSource, store: StateStore) {
    this.#clock = clock;
    this.#data = data;
    this.#source = source;
    this.#store = store;
  }

  get isFull(): boolean {
    return this.#store.state.readyCount >= this.#maxReady;
  }

  promote(): void {
    const { state } = this.#store;
    state.promote(this.#clock.wallMs(), this.#maxReady);
    state.dropBelow(this.#data.startOffset);
  }

  /** Starts one bounded step, or returns undefined if there is nothing to do. Run one step at a time. */
  step(): Promise<void> | undefined {
    const { state } = this.#store;
    this.promote();
    if (this.isFull) return undefined;
    const page = state.takeWantedPage(this.#clock.wallMs());
    if (page)
      return this.#store.readBlob(page.stateOffset).then((blob) => state.unpark(page, decodePageBlob(blob)));
    return state.scanOffset < this.#data.readableOffset && !state.isClogged ? this.#scan() : undefined;
  }

  get #maxReady(): number {
    return Math.min(this.#store.state.limits.readyEntries, Math.ceil(READY_BYTES / this.averageRecordBytes));
  }

  async #scan(): Promise<void> {
    const { state } = this.#store;
    const chunk = await this.#source.chunkAt(state.scanOffset, this.#data.readableOffset);
    const { records } = chunk;
    const nowMs = this.#clock.wallMs();
    const first = indexIn(chunk, state.scanOffset);
    const maxReady = state.limits.readyEntries;
    let index = first;
    let sizeBytes = 0;
    for (; index < records.length && state.readyCount < maxReady && !state.isClogged; index++) {
      const { offset, deliverAtMs, keyHash, start, end } = records[index] as LoggedRecord;
      const entry = newEntry(offset, deliverAtMs > nowMs ? deliverAtMs : 0, keyHash);
      if (Number.isNaN(deliverAtMs)) entry.death = { cause: 'invalid-deliver-at' };
      state.admit(entry);
      sizeBytes += end - start;
    }
    if (index > first) this.averageRecordBytes = Math.ceil(sizeBytes / (index - first));
    state.scanOffset = records[index]?.offset ?? chunk.toOffset;
  }
}
