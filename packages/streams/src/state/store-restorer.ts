import { bytesOf, hasCode, type RecordPage, type WireRecord } from '@highwater/client/internal';
import { SerialQueue } from '@highwater/runtime';
import type { Checkpoint, Entry, LocalStore } from './local-store.ts';

export interface Page extends RecordPage {
  readonly highWatermark: number;
  readonly tombstoneHorizon?: number;
}

/** The partition of a changelog or a table from which a store is restored. */
export interface RestoreSource {
  /** Resolves to the high watermark, once the leader is sure of it. Just after an election, a page may give less. */
  latest(): Promise<Pick<Page, 'nextOffset' | 'leaderEpoch'>>;
  read(offset: number | 'earliest', waitMs: number, leaderEpoch?: number): Promise<Page>;
  /** Gives what the store keeps of a record, or null to delete the record's key. */
  valueOf(record: WireRecord): string | null;
  /** Whether the default partitioner puts the key in another partition. Only a table's source has this. */
  isStray?: ((key: Uint8Array) => boolean) | undefined;
}

/** How long a read waits for an open transaction to end. */
const WAIT_MS = 100;

/** Keeps a local store equal to its partition's committed records, as Kafka Streams' `StoreChangelogReader` does. */
export class StoreRestorer {
  readonly store: LocalStore;
  readonly #source: RestoreSource;
  /** This checkpoint can be ahead of the stored one, but only by offsets that hold no record. */
  #checkpoint: Checkpoint | undefined;
  /** A task and a query may both advance the store, and take turns page by page. */
  readonly #writes = new SerialQueue();
  #isRebuilding = false;

  constructor(store: LocalStore, source: RestoreSource) {
    this.store = store;
    this.#source = source;
    // Release 0.1.0 left keys that are not UTF-8 out of its copy of a table, and noted no strays.
    if (source.isStray && store.checkpoint && store.checkpoint.hasStrays === undefined) store.clear();
    this.#checkpoint = store.checkpoint;
  }

  get hasStrays(): boolean {
    return this.#checkpoint?.hasStrays ?? false;
  }

  /**
   * Reads up to the present high watermark, and so waits for any transaction that is open now: the previous owner of
   * the task may have one that is decided but not yet readable. Resolves to false if `onPage` stopped it first.
   * With `endsAtCommit`, it leaves no later transaction half applied.
   */
  async catchUp(onPage: (recordCount: number) => boolean, endsAtCommit = false): Promise<boolean> {
    let { nextOffset: endOffset, leaderEpoch } = await this.#source.latest();
    if (endOffset === this.#checkpoint?.offset && leaderEpoch === this.#checkpoint.leaderEpoch) return true;
    for (let waitMs = 0; ; ) {
      const { page, entryCount } = await this.#writes.run(() => this.#restorePage(waitMs));
      // Either the leader is behind, or an unclean election has cut the log short.
      if (page.highWatermark < endOffset) endOffset = (await this.#source.latest()).nextOffset;
      const mayContinue = onPage(entryCount);
      const isAtEnd = page.nextOffset >= endOffset;
      // A page can end in the middle of a transaction that began after this call.
      const isAtCommit = entryCount === 0 || page.nextOffset >= page.highWatermark;
      if (isAtEnd && (isAtCommit || !endsAtCommit)) {
        this.#isRebuilding = false;
        return true;
      }
      if (!mayContinue) return false;
      waitMs = isAtEnd ? 0 : WAIT_MS;
    }
  }

  /** Applies the entries of this instance's own transaction, which must have come right after a `catchUp`. */
  applyCommitted(entries: ReadonlyMap<string, string | null>, nextOffset: number): Promise<void> {
    return this.#writes.run(async () => {
      // A query may have read the entries from the log already, or may be reading it all again.
      if (this.#isRebuilding || (this.#checkpoint as Checkpoint).offset >= nextOffset) return;
      const checkpoint = { ...(this.#checkpoint as Checkpoint), offset: nextOffset };
      await this.store.apply(entries, checkpoint);
      this.#checkpoint = checkpoint;
    });
  }

  async #restorePage(waitMs: number): Promise<{ page: Page; entryCount: number }> {
    const page = await this.#nextPage(waitMs);
    const entries = page.records
      .filter(({ key }) => key !== null)
      .map(
        (record): Entry => [bytesOf(record.key as string, record.keyFormat), this.#source.valueOf(record)],
      );
    const { isStray } = this.#source;
    const hasStrays = isStray && (this.hasStrays || entries.some(([key]) => isStray(key as Buffer)));
    const tombstoneHorizon = this.#checkpoint?.tombstoneHorizon ?? page.tombstoneHorizon ?? 0;
    const checkpoint = {
      offset: page.nextOffset,
      tombstoneHorizon,
      leaderEpoch: page.leaderEpoch,
      hasStrays,
    };
    if (entries.length > 0) await this.store.apply(entries, checkpoint);
    this.#checkpoint = checkpoint;
    return { page, entryCount: entries.length };
  }

  /**
   * Reads on from the checkpoint. It empties the store and starts again if the log has lost records or tombstones after
   * the checkpoint, or was truncated to before it.
   */
  async #nextPage(waitMs: number): Promise<Page> {
    if (this.#checkpoint) {
      const { offset, tombstoneHorizon, leaderEpoch } = this.#checkpoint;
      try {
        const page = await this.#source.read(offset, waitMs, leaderEpoch);
        const wasCut = page.nextOffset < offset;
        if (!wasCut && Math.max(offset, tombstoneHorizon) >= (page.tombstoneHorizon ?? 0)) return page;
      } catch (error) {
        if (!hasCode(error, 'OFFSET_OUT_OF_RANGE')) throw error;
      }
      this.store.clear();
      this.#checkpoint = undefined;
      this.#isRebuilding = true;
    }
    return this.#source.read('earliest', 0);
  }
}
