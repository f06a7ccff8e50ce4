import { HighwaterError } from '@highwater/protocol';
import {
  type PartitionKey,
  partitionKey,
  type SharePartitionSummary,
  splitPartitionKey,
} from '@highwater/rpc';
import pLimit from 'p-limit';
import { repeatEvery } from '../../partition/repeat-every.ts';
import type { QueueContext } from '../context.ts';
import { limitsFor } from '../share-partition/limits.ts';
import { ChunkCache } from '../share-partition/records/chunk-cache.ts';
import type { QueueTraffic } from '../share-partition/settler.ts';
import type { SharePartition } from '../share-partition/share-partition.ts';
import { type LoaderHost, SharePartitionLoader } from './loader.ts';
import { NOT_LEADER } from './partitions.ts';

const REVIEW_INTERVAL_MS = 1000;
const CONCURRENT_LOADS = 64;

/** A share partition's counts, for metrics. They are at most a few seconds old. */
export interface SharePartitionReport extends SharePartitionSummary {
  readonly queue: string;
  readonly topic: string;
  readonly partition: number;
  /** Counts since this broker began to lead the partition. */
  readonly traffic: Readonly<QueueTraffic>;
}

/** The share partitions of the partitions that this broker leads, like Kafka's `SharePartitionManager`. */
export class SharePartitions {
  readonly #context: QueueContext;
  readonly #host: LoaderHost;
  readonly #loaders = new Map<PartitionKey, SharePartitionLoader>();
  #isStopped = false;

  constructor(context: QueueContext) {
    this.#context = context;
    // All share partitions have this one object, so a change of it reaches those that are loaded too.
    this.#host = {
      context,
      cache: new ChunkCache(),
      limits: limitsFor(1),
      limitLoads: pLimit(CONCURRENT_LOADS),
    };
  }

  /** Loads share partitions before any worker asks, since locks expire, and delayed records must be read past. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock, metadata } = this.#context;
    const stopListening = metadata.listen(() => this.#reconcile());
    signal.addEventListener('abort', () => {
      this.#isStopped = true;
      stopListening();
      for (const loader of this.#loaders.values()) loader.close();
    });
    await repeatEvery(clock, REVIEW_INTERVAL_MS, signal, () => {
      this.#reconcile();
      for (const { current } of this.#loaders.values()) current?.review();
    });
  }

  /** The share partition, if it is loaded. */
  get(key: PartitionKey): SharePartition | undefined {
    return this.#loaders.get(key)?.current;
  }

  async open(key: PartitionKey, waitMs: number): Promise<SharePartition> {
    return this.get(key) ?? this.loaderOf(key).open(waitMs);
  }

  /** Throws unless this broker leads the partition, and has heard of the subscription. */
  loaderOf(key: PartitionKey): SharePartitionLoader {
    const loader = this.#startLoader(key);
    if (!loader) throw HighwaterError.from(NOT_LEADER);
    return loader;
  }

  report(): SharePartitionReport[] {
    return [...this.#loaders.values()].flatMap(({ current, subscription, leader, traffic }) => {
      const { topic, partition } = leader.replica.id;
      return current
        ? [{ ...current.summarizer.summary(), queue: subscription.queue.name, topic, partition, traffic }]
        : [];
    });
  }

  #reconcile(): void {
    const { subscriptions, metadata, brokerId } = this.#context;
    for (const [key, loader] of this.#loaders) {
      const subscription = subscriptions.find(key);
      if (subscription) loader.update(subscription);
      else loader.close();
      if (!loader.isClosed) continue;
      this.#loaders.delete(key);
      loader.leader.leadership.settledOffsets.delete(loader.subscription.stateTopic.id);
    }
    for (const { topic, stateTopic } of subscriptions.all())
      for (const [partition, { leader }] of metadata.image.partitionsOf(topic))
        if (leader === brokerId) this.#startLoader(partitionKey(stateTopic.id, partition));
    Object.assign(this.#host.limits, limitsFor(this.#loaders.size));
  }

  #startLoader(key: PartitionKey): SharePartitionLoader | undefined {
    const { subscriptions, replicas } = this.#context;
    const known = this.#loaders.get(key);
    if (known && !known.isClosed) return known;
    const subscription = this.#isStopped ? undefined : subscriptions.find(key);
    const replica =
      subscription && replicas.get(partitionKey(subscription.topic.id, splitPartitionKey(key).partition));
    if (!subscription || !replica?.leadership) return undefined;
    const loader = new SharePartitionLoader(this.#host, subscription, {
      replica,
      leadership: replica.leadership,
    });
    this.#loaders.set(key, loader);
    return loader;
  }
}
