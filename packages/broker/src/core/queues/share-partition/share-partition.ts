import { type Failure, HighwaterError, messageOf } from '@highwater/protocol';
import type { Acquired, AcquiredRange, Redriven, Settlement, SharePartitionSummary } from '@highwater/rpc';
import { Notifier, type Timer, yieldToEventLoop } from '@highwater/runtime';
import type { AcknowledgementBatch, AcquireOptions, SharePartitionApi } from '../api.ts';
import { type DeadLetterHost, DeadLetters } from './dead-letters.ts';
import { Filler } from './filler.ts';
import { toBatches } from './records/chunk.ts';
import type { DataPartition, RecordSource } from './records/record-source.ts';
import { Settler } from './settler.ts';
import type { DeliveryState } from './state/delivery-state.ts';
import type { Entry, Lock } from './state/entry.ts';
import { newLock } from './state/locks.ts';
import type { LoadedState } from './store/load-state.ts';
import type { StateStore } from './store/state-store.ts';
import { Summarizer } from './summarizer.ts';
import { Taker } from './taker.ts';

/** A receipt has room for a token of 48 bits. */
const TOKEN_LIMIT = 2 ** 48;

/** Finding expired locks walks all locks, so those that expire this close together are found at once. */
const EXPIRY_STEP_MS = 10;
/** A delay can be far longer than a timer may be. */
const MAX_TIMER_MS = 60_000;
/** How long an answer waits for background work that its caller will want to see. */
const DEAD_LETTER_WAIT_MS = 2000;
const REDRIVE_WAIT_MS = 3000;

const NOTHING: Acquired = { token: 0, ranges: [], batches: [] };

export interface SharePartitionHost extends DeadLetterHost {
  readonly data: DataPartition;
  /** Ends the calls in progress to other partitions. */
  onEnd(): void;
}

/** Work that runs in the background in bounded steps, one at a time. */
interface Task {
  step(): Promise<void> | undefined;
}

/**
 * One queue's view of one partition, at the partition's leader, like Kafka's `SharePartition` (KIP-932). Every change
 * is made in memory first, and is answered once it is replicated. Any failure ends the share partition, since its
 * memory may then be ahead of what is stored.
 */
export class SharePartition implements SharePartitionApi {
  readonly changed: Notifier;
  readonly summarizer: Summarizer;
  /** Why the share partition has ended. */
  failure: Failure | undefined;
  readonly #host: SharePartitionHost;
  readonly #source: RecordSource;
  readonly #store: StateStore;
  readonly #state: DeliveryState;
  readonly #filler: Filler;
  readonly #taker: Taker;
  readonly #settler: Settler;
  readonly #deadLetters: DeadLetters;
  readonly #running = new Set<Task>();
  /** Is notified after each step of a task, and at the end. */
  readonly #progressed: Notifier;
  #timer: { readonly timer: Timer; readonly atMs: number } | undefined;

  constructor(host: SharePartitionHost, { source, store }: LoadedState) {
    this.#host = host;
    this.#source = source;
    this.#store = store;
    this.#state = store.state;
    this.changed = new Notifier(host.clock);
    this.#progressed = new Notifier(host.clock);
    this.#filler = new Filler(host.clock, host.data, source, store);
    this.#taker = new Taker(host, source, store.state);
    this.#settler = new Settler(host, store.state);
    this.#deadLetters = new DeadLetters(host, source, store);
    this.summarizer = new Summarizer(host, source, store, this.#deadLetters);
    this.wake();
  }

  get ended(): boolean {
    return this.failure !== undefined;
  }

  get availableCount(): number {
    return this.ended ? 0 : this.#taker.availableCount;
  }

  get averageRecordBytes(): number {
    return this.#filler.averageRecordBytes;
  }

  /** Whether the share partition is reading ahead, so that `availableCount` may be about to rise. */
  get isFilling(): boolean {
    return this.#running.has(this.#filler);
  }

  async acquire(options: AcquireOptions): Promise<Acquired> {
    const { clock, random, settings, traffic } = this.#host;
    this.#checkNotEnded();
    const found = await this.#orEnd(this.#taker.take(options));
    if (found.length === 0) {
      this.wake();
      return NOTHING;
    }
    const { member, lockMs: durationMs = settings.lockMs } = options;
    const token = random.integer() % TOKEN_LIMIT;
    const lock = newLock({ token, member, durationMs, expiresAtMs: clock.wallMs() + durationMs });
    this.#taker.lock(found, lock);
    const acquired = { token, ranges: rangesOf(lock.entries), batches: toBatches(found) };
    const sizeBytes = acquired.batches.reduce((sum, { length }) => sum + length, 0);
    this.#taker.unsentBytes += sizeBytes;
    await this.#commit([lock]);
    this.#taker.unsentBytes -= sizeBytes;
    if (this.availableCount > 0) this.changed.notify();
    traffic.delivered += found.length;
    this.#host.data.countBytesOut(sizeBytes);
    return acquired;
  }

  async settle(callId: number, settlements: readonly Settlement[]): Promise<readonly number[]> {
    this.#checkNotEnded();
    const dyingBefore = this.#state.dying.size;
    let refused = this.#store.answerTo(callId);
    if (!refused) {
      refused = this.#settler.settle(settlements);
      this.#store.noteAnswer(callId, refused);
    }
    const condemned = this.#state.dying.size > dyingBefore && [...this.#state.dying].at(-1);
    await this.#commit(this.#settler.takeExtensions());
    if (condemned) await this.#until(() => !this.#state.dying.has(condemned), DEAD_LETTER_WAIT_MS);
    return refused;
  }

  async acknowledge(member: string, batches: readonly AcknowledgementBatch[]): Promise<void> {
    this.#checkNotEnded();
    this.#settler.acknowledge(member, batches);
    await this.#commit(this.#settler.takeExtensions());
  }

  async releaseAll(member: string): Promise<void> {
    this.#checkNotEnded();
    this.#settler.releaseAll(member);
    await this.#commit();
  }

  giveBack({ token }: Acquired): Promise<void> {
    return this.giveBackWhere((lock) => lock.token === token);
  }

  async giveBackWhere(matches: (lock: Lock) => boolean): Promise<void> {
    this.#checkNotEnded();
    this.#settler.giveBack(matches);
    await this.#commit();
  }

  /** Resolves to the number of letters that are back or on their way. The rest come back after a failover too. */
  async redrive(): Promise<Redriven> {
    const deadLetters = this.#deadLetters;
    await this.#until(() => this.#state.dying.size === 0, DEAD_LETTER_WAIT_MS);
    this.#checkNotEnded();
    const countBefore = deadLetters.redrivenCount + deadLetters.redrivingCount;
    const missingBefore = deadLetters.missingCount;
    deadLetters.beginRedrive();
    await this.#commit();
    await this.#until(() => deadLetters.redrivingCount === 0, REDRIVE_WAIT_MS);
    return {
      count: Math.max(0, deadLetters.redrivenCount + deadLetters.redrivingCount - countBefore),
      missingCount: deadLetters.missingCount - missingBefore,
    };
  }

  whenFilled(timeoutMs: number): Promise<void> {
    return this.#until(() => !this.isFilling, timeoutMs);
  }

  whenAvailableOrFilled(timeoutMs: number): Promise<void> {
    return this.#until(() => !this.isFilling || this.availableCount > 0, timeoutMs);
  }

  async describe(): Promise<SharePartitionSummary> {
    this.#checkNotEnded();
    await this.#orEnd(this.summarizer.refresh());
    return this.summarizer.summary();
  }

  /** The periodic check, which also catches a wall clock that has jumped. */
  review(): void {
    this.#source.forgetIfIdle();
    this.#store.log.forgetReads();
    this.wake();
    this.#orEnd(this.summarizer.review()).catch(() => {});
  }

  /** Does whatever has become possible. Call it when the log has grown. */
  wake(): void {
    if (this.ended) return;
    this.#settler.expire();
    this.#filler.promote();
    this.#run(this.#filler);
    this.#run(this.#deadLetters);
    this.#setTimer();
    if (this.availableCount > 0) this.changed.notify();
  }

  end(failure: Failure): void {
    if (this.ended) return;
    this.failure = failure;
    this.#timer?.timer.cancel();
    this.#source.forget();
    this.#host.onEnd();
    this.changed.notify();
    this.#progressed.notify();
  }

  /** A lock's time starts once it is replicated, which is when its worker can hear of it. */
  async #commit(locks: readonly Lock[] = []): Promise<void> {
    const committing = this.#store.commit();
    this.wake();
    await this.#orEnd(committing);
    const nowMs = this.#host.clock.monotonicMs();
    for (const lock of locks) this.#state.locks.start(lock, nowMs + lock.durationMs);
    if (locks.length > 0) this.#setTimer();
  }

  #run(task: Task): void {
    const first = !this.#running.has(task) && task.step();
    if (!first) return;
    this.#running.add(task);
    const runSteps = async (): Promise<void> => {
      for (let step: Promise<void> | undefined = first; step; step = this.ended ? undefined : task.step()) {
        await step;
        this.wake();
        this.#progressed.notify();
        // Pages leave memory only once they are written.
        await (this.#store.log.pendingBytes > 0 ? this.#store.commit() : yieldToEventLoop(this.#host.clock));
      }
      this.#running.delete(task);
      this.wake();
      this.#progressed.notify();
    };
    this.#orEnd(runSteps()).catch(() => {});
  }

  #setTimer(): void {
    const { clock } = this.#host;
    const nowMs = clock.monotonicMs();
    const { locks, nextDueMs } = this.#state;
    // A filler that is full or running takes the due records without a timer.
    const dueInMs = this.#filler.isFull || this.isFilling ? MAX_TIMER_MS : nextDueMs - clock.wallMs();
    const expiryInMs = locks.nextDeadlineMs - nowMs;
    const delayMs = Math.min(Math.max(1, dueInMs), Math.max(EXPIRY_STEP_MS, expiryInMs), MAX_TIMER_MS);
    if (this.ended || (this.#timer && this.#timer.atMs <= nowMs + delayMs + 1)) return;
    this.#timer?.timer.cancel();
    const timer = clock.after(delayMs, () => {
      this.#timer = undefined;
      this.wake();
    });
    this.#timer = { timer, atMs: nowMs + delayMs };
  }

  async #until(condition: () => boolean, timeoutMs: number): Promise<void> {
    await this.#progressed.until(() => this.ended || condition(), timeoutMs);
  }

  #checkNotEnded(): void {
    if (this.failure) throw HighwaterError.from(this.failure);
  }

  #orEnd<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((error: unknown) => {
      this.end(failureOf(error, this.#host));
      throw HighwaterError.from(this.failure as Failure);
    });
  }
}

/** What callers are told. It is always worth a retry, since the share partition is loaded again. */
export function failureOf(error: unknown, { logger, id, settings }: DeadLetterHost): Failure {
  if (error instanceof HighwaterError && error.retriable) return { code: error.code, message: error.message };
  const cause = messageOf(error);
  logger.error({ queue: settings.name, topic: id.topic, partition: id.partition, cause }, 'a queue failed');
  return { code: 'KAFKA_STORAGE_ERROR', message: `The queue's state cannot be used: ${cause}` };
}

function rangesOf(entries: readonly Entry[]): AcquiredRange[] {
  const ranges: [number, number, number][] = [];
  for (const { offset, attempts } of entries) {
    const last = ranges.at(-1);
    if (last?.[1] === offset - 1 && last[2] === attempts) last[1] = offset;
    else ranges.push([offset, offset, attempts]);
  }
  return ranges;
}
