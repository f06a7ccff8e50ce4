import type { SharePartitionSummary } from '@highwater/rpc';
import type { Clock } from '@highwater/runtime';
import type { DeadLetters } from './dead-letters.ts';
import { decodeLogged } from './records/chunk.ts';
import type { DataPartition, RecordSource } from './records/record-source.ts';
import type { Entry } from './state/entry.ts';
import { type Tally, tally } from './state/tally.ts';
import type { StateStore } from './store/state-store.ts';

/** A state that has not changed is counted again this rarely, since records fall due by themselves. */
const QUIET_REVIEW_MS = 10_000;

export interface SummarizerHost {
  readonly clock: Clock;
  readonly data: DataPartition;
}

/** Counts a share partition's records for users and for metrics, and tells retention how far it may go. */
export class Summarizer {
  readonly #host: SummarizerHost;
  readonly #source: RecordSource;
  readonly #store: StateStore;
  readonly #deadLetters: DeadLetters;
  #counts: Omit<SharePartitionSummary, 'oldestAgeMs'>;
  /** The wall time from which the oldest record's age counts. */
  #oldestSinceMs = Number.POSITIVE_INFINITY;
  #oldest: { readonly offset: number; readonly timestampMs: number } | undefined;
  #reviewed = { version: '', atMs: 0 };
  #isReviewing = false;

  constructor(host: SummarizerHost, source: RecordSource, store: StateStore, deadLetters: DeadLetters) {
    this.#host = host;
    this.#source = source;
    this.#store = store;
    this.#deadLetters = deadLetters;
    this.#counts = this.#count(tally(store.state, host.clock.wallMs()));
  }

  /** The counts as of the last refresh. */
  summary(): SharePartitionSummary {
    const ageMs = this.#host.clock.wallMs() - this.#oldestSinceMs;
    return { ...this.#counts, oldestAgeMs: Number.isFinite(ageMs) ? Math.max(0, ageMs) : null };
  }

  async refresh(): Promise<void> {
    const found = tally(this.#store.state, this.#host.clock.wallMs());
    this.#counts = this.#count(found);
    this.#oldestSinceMs = Math.min(found.firstDueMs, await this.#timestampOf(found.oldest));
  }

  /** Also stores the changes that no caller has waited for, such as expired locks and records that were read ahead. */
  async review(): Promise<void> {
    if (this.#isReviewing) return;
    const { clock, data } = this.#host;
    this.#isReviewing = true;
    await this.#store.commit();
    const version = `${this.#store.log.committedOffset}/${data.readableOffset}`;
    if (version !== this.#reviewed.version || clock.monotonicMs() - this.#reviewed.atMs > QUIET_REVIEW_MS) {
      this.#reviewed = { version, atMs: clock.monotonicMs() };
      await this.refresh();
      // Only settlements that are replicated may let records go.
      const { startOffset } = this.#counts;
      await this.#store.commit();
      data.setSettledOffset(startOffset);
    }
    this.#isReviewing = false;
  }

  #count({ startOffset, waiting, delayed }: Tally): Omit<SharePartitionSummary, 'oldestAgeMs'> {
    const { data } = this.#host;
    const { scanOffset, locks } = this.#store.state;
    const unread = Math.max(0, data.readableOffset - Math.max(scanOffset, data.startOffset));
    return {
      startOffset: Math.max(startOffset, data.startOffset),
      waiting: waiting + unread + this.#deadLetters.redrivingCount,
      delayed,
      locked: locks.heldCount,
      dead: this.#deadLetters.deadCount,
    };
  }

  async #timestampOf(entry: Entry | undefined): Promise<number> {
    if (!entry) return Number.POSITIVE_INFINITY;
    if (this.#oldest?.offset === entry.offset) return this.#oldest.timestampMs;
    const [record] = await this.#source.find([entry], 0);
    const nowMs = this.#host.clock.wallMs();
    const stored = record ? decodeLogged(record).timestampMs : -1;
    const timestampMs = stored < 0 ? nowMs : Math.min(nowMs, stored);
    this.#oldest = { offset: entry.offset, timestampMs };
    return timestampMs;
  }
}
