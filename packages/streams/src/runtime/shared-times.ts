import type { TopicPartition } from '@highwater/client';
import { type Connection, hasCode, keyOf, readPage, topicPath } from '@highwater/client/internal';
import type { Plan } from '../core/plan.ts';
import { EARLIEST_MS, NO_TIME, type StreamTime } from '../core/stream-time.ts';
import type { TimeSource } from '../core/timer.ts';
import type { Page } from '../state/store-restorer.ts';
import type { Topics } from './topics.ts';

/** What instances tell each other while stream time follows the clock. Only these keys have a space. */
interface Notes {
  /** An input topic has been silent for this long, at the end offsets that have this digest. */
  [topic: `silence ${string}`]: { ends: string; silentMs: number };
  /** The stream times that the operator with this changelog had reached when an instance gave up its tasks. */
  [changelog: `times ${string}`]: readonly number[];
  /** An operator has something to expire, once the operators before it have followed the clock to this time. */
  'wanted clock': number;
}

/**
 * This instance's copy of the application's time topic, which has one key for each partition of each time source. A
 * task writes its key in the transaction that has its results, so a time is never ahead of the records.
 */
export class SharedTimes {
  readonly #topic: string;
  readonly #topics: Topics;
  readonly #connection: Connection;
  readonly #signal: AbortSignal;
  readonly #times = new Map<string, StreamTime>();
  /** The highest time in any partition, by topic. An input topic may gain partitions. */
  readonly #highestMs = new Map<string, number>();
  readonly #notes = new Map<string, unknown>();
  #position: { offset: number | 'earliest'; leaderEpoch?: number | undefined } = { offset: 'earliest' };

  constructor({ timeTopic = '' }: Plan, topics: Topics, connection: Connection, signal: AbortSignal) {
    this.#topic = timeTopic;
    this.#topics = topics;
    this.#connection = connection;
    this.#signal = signal;
  }

  ofPartition(partition: TopicPartition): StreamTime {
    return this.#times.get(keyOf(partition)) ?? NO_TIME;
  }

  hasEvents(topic: string): boolean {
    return this.#highestMs.has(topic);
  }

  ofSource({ topic, kind }: TimeSource): number {
    if (kind === 'input') return this.#highestMs.get(topic) ?? EARLIEST_MS;
    const times = Array.from(
      { length: this.#topics.partitionCountOf(topic) },
      (_, partition) => this.ofPartition({ topic, partition }).seenMs,
    );
    return times.reduce((a, b) => Math.min(a, b));
  }

  /** Takes a committed time. A task's new owner may write an earlier one than the last owner did, which is ignored. */
  take(key: string, time: StreamTime): void {
    if (time.seenMs >= (this.#times.get(key) ?? NO_TIME).seenMs) this.#times.set(key, time);
    const topic = key.slice(0, key.lastIndexOf('-'));
    this.#highestMs.set(topic, Math.max(time.seenMs, this.#highestMs.get(topic) ?? EARLIEST_MS));
  }

  noteOf<Key extends keyof Notes>(key: Key): Notes[Key] | undefined {
    return this.#notes.get(key) as Notes[Key] | undefined;
  }

  /** A note is true whoever owns the tasks, so it needs no transaction. */
  async writeNote<Key extends keyof Notes>(
    key: Key,
    value: Notes[Key],
    signal = this.#signal,
  ): Promise<void> {
    const path = `${topicPath(this.#topic)}/records?topicId=${encodeURIComponent(this.#topics.idOf(this.#topic))}`;
    const body = { records: [{ partition: 0, key, value }] };
    await this.#connection.send({ method: 'POST', path, body, field: 'offsets', signal });
    this.#notes.set(key, value);
  }

  /** Reads what is committed now. It waits for no open transaction, since an old time only delays the closing of windows. */
  async read(): Promise<void> {
    const partition = { topic: this.#topic, topicId: this.#topics.idOf(this.#topic), partition: 0 };
    for (let endOffset: number | undefined; ; ) {
      const { offset } = this.#position;
      let page: Page;
      try {
        const position = { ...partition, ...this.#position };
        page = (await readPage(this.#connection, position, { waitMs: 0 }, this.#signal)) as Page;
      } catch (error) {
        if (offset === 'earliest' || !hasCode(error, 'OFFSET_OUT_OF_RANGE')) throw error;
        this.#position = { offset: 'earliest' };
        continue;
      }
      for (const { key, value } of page.records) {
        if (key === null || value === null) continue;
        if (key.includes(' ')) this.#notes.set(key, JSON.parse(value));
        else this.take(key, JSON.parse(value));
      }
      this.#position = { offset: page.nextOffset, leaderEpoch: page.leaderEpoch };
      endOffset ??= page.highWatermark;
      if (page.nextOffset >= endOffset || page.nextOffset === offset) return;
    }
  }
}
