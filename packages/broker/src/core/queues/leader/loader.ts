import { type Failure, HighwaterError } from '@highwater/protocol';
import { Notifier, sleep } from '@highwater/runtime';
import type { LeaderPartition } from '../../partition/kafka-requests/leader-partition.ts';
import type { QueueContext } from '../context.ts';
import { type QueueSettings, settingsOf } from '../settings.ts';
import type { Limits } from '../share-partition/limits.ts';
import type { ChunkCache } from '../share-partition/records/chunk-cache.ts';
import type { QueueTraffic } from '../share-partition/settler.ts';
import { failureOf, SharePartition, type SharePartitionHost } from '../share-partition/share-partition.ts';
import { loadState } from '../share-partition/store/load-state.ts';
import type { Subscription } from '../subscriptions.ts';
import { dataPartition, deadLetterTopics, NOT_LEADER, statePartition } from './partitions.ts';

const FIRST_RETRY_DELAY_MS = 10;
const MAX_RETRY_DELAY_MS = 1000;
const WAIT_STEP_MS = 60_000;

const LOADING: Failure = {
  code: 'REQUEST_TIMED_OUT',
  message: "The partition's leader is loading the queue's state.",
};
const RELOADING: Failure = {
  code: 'NOT_LEADER_OR_FOLLOWER',
  message: "The queue's state is being loaded again.",
};

export interface LoaderHost {
  readonly context: QueueContext;
  readonly cache: ChunkCache;
  readonly limits: Limits;
  /** Bounds how many share partitions load at once. */
  limitLoads<Result>(load: () => Promise<Result>): Promise<Result>;
}

/** Keeps one share partition loaded for as long as this broker leads its partition, and loads it again when it ends. */
export class SharePartitionLoader {
  readonly leader: LeaderPartition;
  readonly traffic: QueueTraffic = { delivered: 0, accepted: 0, released: 0, expired: 0, deadLettered: 0 };
  subscription: Subscription;
  readonly #host: LoaderHost;
  readonly #loaded: Notifier;
  readonly #closed = new AbortController();
  readonly #stopListening: () => void;
  #latest: SharePartition | undefined;
  /** Why there is no share partition now. */
  #failure = LOADING;
  /** Rises with each change that a load must start over for. */
  #revision = 0;
  #resetOffset: number | undefined;

  constructor(host: LoaderHost, subscription: Subscription, leader: LeaderPartition) {
    this.#host = host;
    this.subscription = subscription;
    this.leader = leader;
    this.#loaded = new Notifier(host.context.clock);
    const { leadership } = leader;
    this.#stopListening = leadership.changed.listen(() =>
      leadership.ended ? this.close() : this.#latest?.wake(),
    );
    this.#run().catch(host.context.fail);
  }

  get current(): SharePartition | undefined {
    return this.#latest?.ended ? undefined : this.#latest;
  }

  get isClosed(): boolean {
    return this.#closed.signal.aborted;
  }

  async open(waitMs: number): Promise<SharePartition> {
    if (!this.current) await this.#loaded.until(() => this.current !== undefined || this.isClosed, waitMs);
    const { current } = this;
    if (!current) throw HighwaterError.from(this.#failure);
    return current;
  }

  /** Takes over the queue's latest settings. Those that decide what the entries hold need a new load. */
  update(subscription: Subscription): void {
    const before = settingsOf(this.subscription.queue);
    const after = settingsOf(subscription.queue);
    this.subscription = subscription;
    if (before.orderByKey !== after.orderByKey || before.isolation !== after.isolation) this.#reload();
  }

  /** The reset is done once `open` next resolves. */
  reset(offset: number): void {
    const { leadership } = this.leader;
    this.#resetOffset = Math.max(leadership.log.startOffset, Math.min(offset, leadership.highWatermark));
    this.#reload();
  }

  close(): void {
    this.#failure = NOT_LEADER;
    this.#closed.abort();
    this.#stopListening();
    this.#latest?.end(NOT_LEADER);
    this.#loaded.notify();
  }

  #reload(): void {
    this.#revision++;
    this.#latest?.end(RELOADING);
  }

  async #run(): Promise<void> {
    const { signal } = this.#closed;
    const { leadership } = this.leader;
    for (let failures = 0; !this.isClosed; ) {
      // A new leader does not know yet which of its records are committed.
      if (!(await leadership.changed.until(() => leadership.knowsLatestOffset, MAX_RETRY_DELAY_MS, signal)))
        continue;
      const loaded = await this.#host.limitLoads(() => this.#load());
      if (!loaded) {
        const delayMs = Math.min(MAX_RETRY_DELAY_MS, FIRST_RETRY_DELAY_MS * 2 ** failures++);
        await sleep(this.#host.context.clock, delayMs, signal);
        continue;
      }
      failures = 0;
      while (!loaded.ended) await loaded.changed.until(() => loaded.ended, WAIT_STEP_MS);
      if (!this.isClosed) this.#failure = loaded.failure as Failure;
      if (loaded.failure !== RELOADING) await sleep(this.#host.context.clock, FIRST_RETRY_DELAY_MS, signal);
    }
  }

  async #load(): Promise<SharePartition | undefined> {
    if (this.isClosed) return undefined;
    const { context, cache, limits } = this.#host;
    const { clock, random } = context;
    const { stateTopic } = this.subscription;
    const revision = this.#revision;
    const resetOffset = this.#resetOffset;
    const ended = new AbortController();
    const host = this.#hostFor(ended);
    const { data } = host;
    const { orderByKey } = host.settings;
    const stateId = { topic: stateTopic.name, topicId: stateTopic.id, partition: host.id.partition };
    const partition = statePartition(context, stateId, ended.signal);
    // Retention holds everything until the state is known.
    this.leader.leadership.settledOffsets.delete(stateTopic.id);
    const abort = (): void => ended.abort();
    this.#closed.signal.addEventListener('abort', abort);
    try {
      const loaded = await loadState({
        clock,
        random,
        data,
        partition,
        cache,
        limits,
        orderByKey,
        resetOffset,
      });
      if (this.isClosed || revision !== this.#revision) throw HighwaterError.from(RELOADING);
      this.#resetOffset = undefined;
      this.#latest = new SharePartition(host, loaded);
      this.#loaded.notify();
      return this.#latest;
    } catch (error) {
      if (!this.isClosed) this.#failure = failureOf(error, host);
      return undefined;
    } finally {
      this.#closed.signal.removeEventListener('abort', abort);
    }
  }

  #hostFor(ended: AbortController): SharePartitionHost {
    const { context } = this.#host;
    const { subscription, leader, traffic } = this;
    const { clock, random, logger } = context;
    const latestSettings = (): QueueSettings => settingsOf(this.subscription.queue);
    return {
      id: leader.replica.id,
      clock,
      random,
      logger,
      traffic,
      get settings() {
        return latestSettings();
      },
      data: dataPartition(leader, subscription.stateTopic, latestSettings().isolation),
      deadLetterTopics: deadLetterTopics(context, subscription, leader.replica.id.partition, ended.signal),
      onEnd: () => ended.abort(),
    };
  }
}
