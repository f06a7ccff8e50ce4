import {
  HighwaterError,
  type OffsetWithTopicId,
  type TopicDescription,
  type TopicPartition,
} from '@highwater/protocol/portable';
import { platform } from '#platform';
import { misuse } from '../checks.ts';
import type { Connection } from '../connection.ts';
import { topicPath } from '../paths.ts';
import { backoffMs, hasCode, pause } from '../retry.ts';
import { openReply, type Packed } from './batch-reply.ts';
import type { ConsumerSettings } from './settings.ts';
import {
  type FetchRequest,
  isWorthWaitingOut,
  keyOf,
  locate,
  type PositionWithTopicId,
  type RecordPage,
  requestPage,
  type Source,
} from './source.ts';
import { type Subscription, TOPIC_CHECK_INTERVAL_MS } from './subscription.ts';
import type { PartitionPosition } from './types.ts';
import type { WireRecord } from './wire-record.ts';

/** How often a partition is read while its reads may not wait. */
const READ_INTERVAL_MS = 200;

/** The count covers all consumers, since they share the runtime's connections. */
let waitingReadCount = 0;

/** Reads one partition from one position on. A seek replaces the reader. */
interface Reader {
  readonly position: PositionWithTopicId;
  readonly abort: AbortController;
  isReading: boolean;
  /** Whether the last page had at least `maxPollRecords` records. */
  hasBacklog?: boolean;
  result?: Packed<RecordPage> | { error: unknown };
}

/** Reads partitions with no group. Each partition has either one read in flight or one page waiting. */
export class PartitionSource implements Source {
  readonly mustFetch = false;
  readonly #connection: Connection;
  readonly #settings: ConsumerSettings;
  readonly #subscription: Subscription;
  /** The readers are served round-robin: one whose page is taken moves to the end of this map. */
  readonly #readers = new Map<string, Reader>();
  /** The topics to read whole, and how many partitions each was last seen to have. */
  readonly #topics = new Map<string, number>();
  readonly #earlySeeks = new Map<string, PartitionPosition>();
  /** The topics that were made after the consumer began. They are read from their start, whatever `from` says. */
  readonly #onceMissing = new Set<string>();
  /** The ids of the topics to read whole, by name. */
  readonly #topicIds = new Map<string, string>();
  readonly #deletedIds = new Set<string | undefined>();
  #checkTopicsAtMs = 0;
  #wake = (): void => {};

  constructor(
    connection: Connection,
    settings: ConsumerSettings,
    subscription: Subscription,
    partitions: readonly PartitionPosition[],
  ) {
    this.#connection = connection;
    this.#settings = settings;
    this.#subscription = subscription;
    for (const position of partitions) this.#start(position);
  }

  get assignment(): TopicPartition[] {
    return Array.from(this.#readers.values(), ({ position: { topic, partition } }) => ({
      topic,
      partition,
    })).sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition);
  }

  async fetch({ paused, maxRecords }: FetchRequest, signal: AbortSignal): Promise<WireRecord[]> {
    if (performance.now() >= this.#checkTopicsAtMs) await this.#findPartitions(signal);
    const active = [...this.#readers].filter(([key]) => !paused.has(key));
    for (const [, reader] of active) if (!reader.isReading && !reader.result) void this.#read(reader);

    const [key, reader] = active.find(([, { result }]) => result) ?? [];
    if (key === undefined || !reader?.result) {
      await this.#waitForPage(signal);
      return [];
    }
    const { result } = reader;
    reader.result = undefined;
    this.#readers.delete(key);
    this.#readers.set(key, reader);
    if ('error' in result) throw result.error;
    const records = result.unpack();
    reader.position.offset = result.nextOffset;
    reader.position.leaderEpoch = result.leaderEpoch;
    const { limits } = this.#settings;
    reader.hasBacklog = records.length >= limits.maxRecords;
    // Partitions with a backlog share two polls' worth of records, so that memory does not multiply with their number.
    const backlogCount = active.filter(([, { hasBacklog }]) => hasBacklog).length;
    const share = reader.hasBacklog ? Math.floor((2 * maxRecords) / Math.max(2, backlogCount)) : 0;
    void this.#read(reader, Math.max(share, limits.maxRecords));
    for (const record of records) record.topicId = result.topicId;
    return records;
  }

  giveBack({ topic, topicId, partition, offset }: OffsetWithTopicId): void {
    const leaderEpoch = this.#readers.get(keyOf({ topic, partition }))?.position.leaderEpoch;
    this.#start({ topic, topicId, partition, offset, leaderEpoch });
  }

  seek(position: PartitionPosition): void {
    const reader = this.#readers.get(keyOf(position));
    const topicId = typeof position.offset === 'number' ? reader?.position.topicId : undefined;
    if (reader) this.#start({ ...position, topicId });
    else if (this.#subscription.covers(position.topic)) this.#earlySeeks.set(keyOf(position), position);
    else throw misuse(`The consumer does not read ${keyOf(position)}.`);
  }

  handled(): void {}

  expectAcks(): void {}

  /** This source calls the user's callbacks before a position moves, so it has none to defer. */
  report(): void {}

  async commit(): Promise<never> {
    throw misuse('Only a consumer with a group has offsets to commit.');
  }

  commitThrough(): Promise<never> {
    return this.commit();
  }

  async close(): Promise<void> {
    for (const { abort } of this.#readers.values()) abort.abort();
  }

  #start(position: PositionWithTopicId): void {
    this.#readers.get(keyOf(position))?.abort.abort();
    this.#readers.set(keyOf(position), {
      position: { ...position },
      abort: new AbortController(),
      isReading: false,
    });
  }

  async #waitForPage(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const waited = new AbortController();
    this.#wake = () => waited.abort();
    signal.addEventListener('abort', this.#wake, { signal: waited.signal });
    await pause(Math.max(0, this.#checkTopicsAtMs - performance.now()), waited.signal);
    waited.abort();
  }

  async #followSubscription(signal: AbortSignal): Promise<void> {
    await this.#subscription.refresh(signal);
    const topics = new Set(this.#subscription.topics);
    for (const topic of topics) {
      if (!this.#topics.has(topic)) this.#topics.set(topic, 0);
      if (this.#subscription.isNew(topic)) this.#onceMissing.add(topic);
    }
    for (const [topic, known] of this.#topics) {
      // A broker that is behind may not list a topic that exists, whose positions must be kept.
      if (topics.has(topic) || (known > 0 && !this.#deletedIds.has(this.#topicIds.get(topic)))) continue;
      this.#stopReading(topic, 0, known);
      this.#topics.delete(topic);
      this.#onceMissing.add(topic);
    }
  }

  #stopReading(topic: string, fromPartition: number, partitionCount: number): void {
    for (let partition = fromPartition; partition < partitionCount; partition++) {
      this.#readers.get(keyOf({ topic, partition }))?.abort.abort();
      this.#readers.delete(keyOf({ topic, partition }));
    }
  }

  async #findPartitions(signal: AbortSignal): Promise<void> {
    await this.#followSubscription(signal);
    let intervalMs = TOPIC_CHECK_INTERVAL_MS;
    for (const [topic, known] of this.#topics) {
      try {
        const request = { method: 'GET', path: topicPath(topic), field: 'partitions', signal } as const;
        const { id: topicId, partitions } = await this.#connection.send<TopicDescription>(request);
        const wasRecreated =
          this.#deletedIds.has(this.#topicIds.get(topic)) && !this.#deletedIds.has(topicId);
        if (wasRecreated || known === 0) this.#topicIds.set(topic, topicId);
        // The new topic may have fewer partitions.
        if (wasRecreated) this.#stopReading(topic, partitions.length, known);
        const skipsOld = this.#settings.from === 'latest' && known === 0 && !this.#onceMissing.has(topic);
        for (const { partition, highWatermark, lastStableOffset } of partitions.slice(known)) {
          const latest = this.#settings.isolation === 'read_committed' ? lastStableOffset : highWatermark;
          const offset = skipsOld ? (latest ?? 'latest') : 'earliest';
          const key = keyOf({ topic, partition });
          this.#start({ topic, topicId, partition, offset, ...this.#earlySeeks.get(key) });
          this.#earlySeeks.delete(key);
        }
        this.#topics.set(topic, wasRecreated ? partitions.length : Math.max(known, partitions.length));
      } catch (error) {
        if (!isWorthWaitingOut(error)) throw error;
        this.#settings.warn(error as HighwaterError);
        if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) {
          this.#onceMissing.add(topic);
          this.#connection.tryAnotherBroker();
        }
        intervalMs = TOPIC_CHECK_INTERVAL_MS / 10;
      }
    }
    this.#checkTopicsAtMs = performance.now() + intervalMs;
  }

  async #read(reader: Reader, maxRecords = this.#settings.limits.maxRecords): Promise<void> {
    const { signal } = reader.abort;
    reader.isReading = true;
    try {
      reader.result = await this.#nextPage(reader.position, maxRecords, signal);
    } catch (error) {
      reader.result = { error };
    }
    reader.isReading = false;
    this.#wake();
  }

  async #nextPage(
    position: PositionWithTopicId,
    maxRecords: number,
    signal: AbortSignal,
  ): Promise<Packed<RecordPage>> {
    const { isolation, warn } = this.#settings;
    for (let failures = 0; ; failures++) {
      try {
        // The position is turned into an offset first, since `latest` would have moved on by the time of a retry.
        const place = await locate(this.#connection, position, isolation, signal);
        // A broker that has not heard of the deletion would serve the old topic once more.
        if (position.topicId === undefined && this.#deletedIds.has(place.topicId))
          throw new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', `Topic "${position.topic}" was deleted.`);
        Object.assign(position, place);
        const page = await this.#requestPage(position as OffsetWithTopicId, maxRecords, signal);
        const { topic, partition } = position;
        if (page.nextOffset < place.offset)
          this.#settings.onGap({ topic, partition, fromOffset: place.offset, toOffset: page.nextOffset });
        return page;
      } catch (error) {
        if (hasCode(error, 'UNKNOWN_TOPIC_ID') && position.topicId !== undefined) {
          this.#deletedIds.add(position.topicId);
          this.#checkTopicsAtMs = 0;
          Object.assign(position, { topicId: undefined, leaderEpoch: undefined, offset: 'earliest' });
          continue;
        }
        if (!isWorthWaitingOut(error)) throw error;
        if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) this.#connection.tryAnotherBroker();
        if (failures > 0) warn(error as HighwaterError);
        await pause(backoffMs(failures), signal);
      }
    }
  }

  async #requestPage(
    position: OffsetWithTopicId,
    maxRecords: number,
    signal: AbortSignal,
  ): Promise<Packed<RecordPage>> {
    const { limits, maxWaitMs } = this.#settings;
    const mayWait = waitingReadCount < platform.maxWaitingReads;
    if (mayWait) waitingReadCount++;
    const page = await requestPage(
      this.#connection,
      position,
      { ...limits, maxRecords, waitMs: mayWait ? maxWaitMs : 0 },
      signal,
    )
      .finally(() => mayWait && waitingReadCount--)
      .catch((error) => this.#passGap(position, error, signal))
      .then(openReply<RecordPage>);
    if (!mayWait && page.nextOffset === position.offset) await pause(READ_INTERVAL_MS, signal);
    return page;
  }

  /** Goes on at the log's start if retention has overtaken the reader. An offset past the end stays an error. */
  async #passGap(position: OffsetWithTopicId, error: unknown, signal: AbortSignal): Promise<RecordPage> {
    if (!hasCode(error, 'OFFSET_OUT_OF_RANGE')) throw error;
    const { topic, partition, offset } = position;
    const { topicId, offset: toOffset } = await locate(
      this.#connection,
      { ...position, offset: 'earliest' },
      'read_uncommitted',
      signal,
    );
    if (toOffset <= offset) throw error;
    this.#settings.onGap({ topic, partition, fromOffset: offset, toOffset });
    return { topicId, records: [], nextOffset: toOffset };
  }
}
