import type { QueueRecord, TopicRecord } from '@highwater/metadata';
import { type Failure, HighwaterError } from '@highwater/protocol';
import { AcquireRecords, GiveBackRecords } from '@highwater/rpc';
import { checkUserTopicName, HOPELESS_GRACE_MS } from '../../forwarding/router.ts';
import { isTransient } from '../../membership/active-link.ts';
import type { Delivery, ReceiveRequest, ReceiveResult } from '../api.ts';
import { settingsOf } from '../settings.ts';
import { type ShareTarget, targetsOf } from '../subscriptions.ts';
import { type Allotment, Dispatcher } from './dispatcher.ts';
import {
  askLeader,
  askLeaderOnce,
  type ForwardingContext,
  METADATA_WAIT_MS,
  unknownQueue,
  whyHopeless,
} from './leaders.ts';
import type { QueueAdmin } from './queue-admin.ts';
import { receiptWriter } from './receipts.ts';

/** A receive that finds nothing waits this long for partitions that are changing leaders, whatever its own wait. */
const FAILOVER_WAIT_MS = 5000;
const FAILOVER_STEP_MS = 20;
const IDLE_DISPATCHER_MS = 10_000;
const MAX_IDLE_DISPATCHERS = 1000;

/** A dispatcher for one queue and one list of topics. */
interface Shared {
  readonly dispatcher: Dispatcher;
  readonly queue: string;
  readonly topics: readonly string[];
  /** The dispatcher retires when this no longer describes the queue's partitions. */
  readonly layout: string;
  receiveCount: number;
  usedMs: number;
}

/** Answers the receives of HTTP workers. It keeps nothing that a worker depends on, so any broker can. */
export class Receiver {
  readonly #context: ForwardingContext;
  readonly #admin: QueueAdmin;
  readonly #shared = new Map<string, Shared>();
  /** The call that locked each delivery's records. */
  readonly #calls = new WeakMap<Delivery, { readonly target: ShareTarget; readonly member: string }>();
  #callCount = 0;

  constructor(context: ForwardingContext, admin: QueueAdmin) {
    this.#context = context;
    this.#admin = admin;
    context.metadata.listen(() => this.#review());
  }

  async receive(request: ReceiveRequest, signal?: AbortSignal): Promise<ReceiveResult> {
    const { clock, router, metadata } = this.#context;
    const names = [...new Set(request.topics)].sort();
    const deadlineMs = clock.monotonicMs() + request.waitMs;
    for (const name of names) checkUserTopicName(name);
    const exists = (): boolean => metadata.image.queues.has(request.queue);
    if (request.create === false && !exists() && !(await metadata.changed.until(exists, METADATA_WAIT_MS)))
      throw unknownQueue(request.queue);
    for (let queueId: string | undefined; ; ) {
      if (queueId && metadata.image.queues.get(request.queue)?.id !== queueId)
        throw unknownQueue(request.queue);
      const topics = names.flatMap((name) => router.findTopic(name) ?? []);
      const queue =
        this.#admin.findSubscribed(request.queue, topics) ?? (await this.#admin.start(request.queue, topics));
      queueId = queue.id;
      const lockMs = request.lockMs ?? settingsOf(queue).lockMs;
      const shared = this.#share(queue, names);
      if (!shared) continue;
      shared.receiveCount++;
      const deliveries = await this.#receiveFrom(shared.dispatcher, request, {
        lockMs,
        deadlineMs,
        signal,
      }).finally(() => {
        shared.receiveCount--;
        shared.usedMs = clock.monotonicMs();
      });
      if (deliveries.length === 0 && shared.dispatcher.isRetired && !signal?.aborted) continue;
      const missingTopics = names.filter((name) => !topics.some((topic) => topic.name === name));
      const hasMore = shared.dispatcher.hasEnough(request);
      if (!signal?.aborted) return { deliveries, lockMs, hasMore, missingTopics };
      await this.giveBack(deliveries);
      return { deliveries: [], lockMs, hasMore, missingTopics };
    }
  }

  async giveBack(deliveries: readonly Delivery[]): Promise<void> {
    const calls = deliveries.flatMap((delivery) => this.#calls.get(delivery) ?? []);
    await Promise.all(calls.map(({ target, member }) => this.#giveBack(target, member)));
  }

  /** If this fails too, the locks expire. */
  async #giveBack(target: ShareTarget, member: string): Promise<void> {
    await askLeader(this.#context, target, GiveBackRecords, { key: target.key, member }).catch(() => {});
  }

  async #receiveFrom(
    dispatcher: Dispatcher,
    request: ReceiveRequest,
    { lockMs, deadlineMs, signal }: { lockMs: number; deadlineMs: number; signal: AbortSignal | undefined },
  ): Promise<Delivery[]> {
    const { clock } = this.#context;
    const startMs = clock.monotonicMs();
    await dispatcher.refresh(request);
    for (let waitMs = deadlineMs - clock.monotonicMs(); ; ) {
      const allotments = await dispatcher.allot(request, waitMs, signal);
      const acquired = await Promise.all(
        allotments.map((allotment) => this.#acquire(dispatcher, allotment, lockMs)),
      );
      const deliveries = acquired.filter((delivery) => delivery !== undefined);
      if (deliveries.length > 0 || signal?.aborted || dispatcher.isRetired) return deliveries;
      waitMs = deadlineMs - clock.monotonicMs();
      if (waitMs > 0) continue;
      const waitedMs = clock.monotonicMs() - startMs;
      // Other workers took what was allotted, so what this broker knows of the other partitions may be stale too.
      const isWorthAsking = allotments.length > 0 || this.#isFailingOver(dispatcher, waitedMs);
      if (!isWorthAsking || waitedMs >= FAILOVER_WAIT_MS) return this.#answerNothing(dispatcher);
      if (allotments.length === 0) waitMs = FAILOVER_STEP_MS;
      await dispatcher.refresh(request);
    }
  }

  #isFailingOver({ supplies }: Dispatcher, waitedMs: number): boolean {
    return supplies.some(
      (supply) => supply.failure && (waitedMs < HOPELESS_GRACE_MS || !whyHopeless(this.#context, supply)),
    );
  }

  /** A queue of which no partition can be reached must not look empty. */
  #answerNothing({ supplies }: Dispatcher): Delivery[] {
    const [first] = supplies;
    if (!first || supplies.some(({ failure }) => !failure)) return [];
    throw HighwaterError.from(whyHopeless(this.#context, first) ?? (first.failure as Failure));
  }

  async #acquire(
    dispatcher: Dispatcher,
    allotment: Allotment,
    lockMs: number,
  ): Promise<Delivery | undefined> {
    const { supply, maxRecords, maxBytes } = allotment;
    const { key, id } = supply;
    const member = `${this.#context.incarnation}.${++this.#callCount}`;
    try {
      const reply = await askLeaderOnce(this.#context, supply, AcquireRecords, {
        key,
        member,
        maxRecords,
        maxBytes,
        lockMs,
      });
      dispatcher.note(supply, reply);
      if (reply.ranges.length === 0) return undefined;
      const receiptOf = receiptWriter(key, reply.token);
      const receipts: string[] = [];
      const attempts: number[] = [];
      for (const [firstOffset, lastOffset, attempt] of reply.ranges) {
        for (let offset = firstOffset; offset <= lastOffset; offset++) {
          receipts.push(receiptOf(offset));
          attempts.push(attempt);
        }
      }
      const delivery = {
        topic: id.topic,
        partition: id.partition,
        batches: reply.batches,
        receipts,
        attempts,
      };
      this.#calls.set(delivery, { target: supply, member });
      return delivery;
    } catch (error) {
      if (!isTransient(error)) throw error;
      dispatcher.note(supply, error);
      // The leader may have locked records before it failed.
      void this.#giveBack(supply, member);
      return undefined;
    } finally {
      dispatcher.serveWaiters();
    }
  }

  /** Undefined if the metadata has changed since the queue was found. */
  #share(queue: QueueRecord, names: readonly string[]): Shared | undefined {
    const { clock, router, metadata } = this.#context;
    const name = `${queue.id} ${names.join()}`;
    const known = this.#shared.get(name);
    if (known) return known;
    const topics = names.flatMap((topic) => router.findTopic(topic) ?? []);
    if (this.#admin.findSubscribed(queue.name, topics)?.id !== queue.id) return undefined;
    const targets = topics.flatMap((topic) =>
      targetsOf({ queue, topic, stateTopic: metadata.image.stateTopicOf(queue, topic) as TopicRecord }),
    );
    this.#dropIdle();
    const shared = {
      dispatcher: new Dispatcher(this.#context, targets),
      queue: queue.name,
      topics: names,
      layout: this.#layoutOf(queue.name, names),
      receiveCount: 0,
      usedMs: clock.monotonicMs(),
    };
    this.#shared.set(name, shared);
    return shared;
  }

  #layoutOf(name: string, topics: readonly string[]): string {
    const { image } = this.#context.metadata;
    const queue = image.queues.get(name);
    const parts = topics.map((topicName) => {
      const topic = image.topics.get(topicName);
      return topic && queue && `${image.stateTopicOf(queue, topic)?.id}/${topic.partition_count}`;
    });
    return `${queue?.id} ${parts.join()}`;
  }

  #review(): void {
    this.#dropIdle();
    for (const [name, { dispatcher, queue, topics, layout }] of this.#shared) {
      if (this.#layoutOf(queue, topics) === layout) dispatcher.serveWaiters();
      else {
        this.#shared.delete(name);
        dispatcher.retire();
      }
    }
  }

  #dropIdle(): void {
    const sinceMs = this.#context.clock.monotonicMs() - IDLE_DISPATCHER_MS;
    for (const [name, { receiveCount, usedMs }] of this.#shared)
      if (receiveCount === 0 && (usedMs < sinceMs || this.#shared.size > MAX_IDLE_DISPATCHERS))
        this.#shared.delete(name);
  }
}
