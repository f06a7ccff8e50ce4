import { type Failure, toFailure } from '@highwater/protocol';
import { type Availability, AwaitAvailable } from '@highwater/rpc';
import { Notifier, sleep, yieldToEventLoop } from '@highwater/runtime';
import { ELECTING } from '../../forwarding/router.ts';
import type { ShareTarget } from '../subscriptions.ts';
import { type ForwardingContext, REPLY_TIMEOUT_MS } from './leaders.ts';

const WATCH_MS = 5000;
/** How long a receive waits for a leader's answer to a probe before it goes on without. */
const PROBE_WAIT_MS = 250;
/** While some partitions have a backlog, the others are probed this often. */
const PROBE_INTERVAL_MS = 100;
const RETRY_DELAY_MS = 50;
/** Each partition of a receive costs a replicated write. */
const MAX_PARTITIONS_PER_RECEIVE = 32;

/** A share partition, with what this broker last heard of it. */
export interface Supply extends ShareTarget {
  availableCount: number;
  averageRecordBytes: number;
  failure: Failure | undefined;
}

export interface Wish {
  readonly maxRecords: number;
  readonly maxBytes: number;
}

/** The part of a wish that one share partition is asked for. */
export interface Allotment extends Wish {
  readonly supply: Supply;
}

interface Waiter {
  readonly wish: Wish;
  finish(allotments: Allotment[]): void;
}

/**
 * Divides the available records of some share partitions among this broker's receives. Locking a record costs it an
 * attempt, so a receive must not ask every leader for all that it wants. The dispatcher asks how many records each has,
 * and allots those. Receives that wait share one long poll to each leader, and are served in the order of their arrival.
 */
export class Dispatcher {
  readonly supplies: readonly Supply[];
  /** The queue's partitions have changed, so receives must go on with another dispatcher. */
  isRetired = false;
  readonly #context: ForwardingContext;
  readonly #waiters = new Set<Waiter>();
  /** The long polls in progress, each named by its leader and its partitions. */
  readonly #watches = new Set<string>();
  /** The leaders that have left a probe unanswered for `PROBE_WAIT_MS`. */
  readonly #silent = new Set<number>();
  #nextProbe: Promise<void> | undefined;
  #probedMs = Number.NEGATIVE_INFINITY;
  /** The index of the supply that is used first, which goes round-robin. */
  #next = 0;

  constructor(context: ForwardingContext, targets: readonly ShareTarget[]) {
    this.#context = context;
    this.supplies = targets.map((target) => ({
      ...target,
      availableCount: 0,
      averageRecordBytes: 1,
      failure: ELECTING,
    }));
  }

  hasEnough({ maxRecords }: Wish): boolean {
    return this.supplies.reduce((sum, { availableCount }) => sum + availableCount, 0) >= maxRecords;
  }

  /** Asks the leaders what they have, unless they are known to have enough. Receives of one tick share the calls. */
  refresh(wish: Wish): Promise<void> | undefined {
    const { clock } = this.#context;
    const isEnough = this.hasEnough(wish);
    if (isEnough && clock.monotonicMs() - this.#probedMs < PROBE_INTERVAL_MS) return undefined;
    this.#nextProbe ??= yieldToEventLoop(clock).then(() => this.#probe());
    return isEnough ? undefined : this.#nextProbe;
  }

  /** Resolves to no allotments at the timeout, on abort, and when the dispatcher retires. */
  allot(wish: Wish, waitMs: number, signal?: AbortSignal): Allotment[] | Promise<Allotment[]> {
    if (signal?.aborted || this.isRetired) return [];
    const allotments = this.#allot(wish);
    if (allotments.length > 0 || waitMs <= 0) return allotments;
    return new Promise((resolve) => {
      const finish = (result: Allotment[]): void => {
        timer.cancel();
        signal?.removeEventListener('abort', giveUp);
        this.#waiters.delete(waiter);
        resolve(result);
      };
      const giveUp = (): void => finish([]);
      const waiter = { wish, finish };
      const timer = this.#context.clock.after(waitMs, giveUp);
      signal?.addEventListener('abort', giveUp);
      this.#waiters.add(waiter);
      if (this.#waiters.size === 1) this.serveWaiters();
    });
  }

  note(supply: Supply, news: Availability | Failure): void {
    const isFailure = 'code' in news;
    supply.failure = isFailure ? news : undefined;
    supply.availableCount = isFailure ? 0 : news.availableCount;
    if (!isFailure) supply.averageRecordBytes = news.averageRecordBytes;
  }

  /** Call it after `note`, and when leaders may have changed. */
  serveWaiters(): void {
    for (const waiter of this.#waiters) {
      const allotments = this.#allot(waiter.wish);
      if (allotments.length === 0) break;
      waiter.finish(allotments);
    }
    if (this.#waiters.size === 0) return;
    for (const [leader, supplies] of this.#byLeader()) void this.#watch(leader, supplies);
  }

  retire(): void {
    this.isRetired = true;
    for (const waiter of this.#waiters) waiter.finish([]);
  }

  #allot({ maxRecords, maxBytes }: Wish): Allotment[] {
    const { supplies } = this;
    const picks: { supply: Supply; maxRecords: number; sizeBytes: number }[] = [];
    let recordsLeft = maxRecords;
    let bytesLeft = maxBytes;
    const first = this.#next;
    for (
      let step = 0;
      step < supplies.length && recordsLeft > 0 && picks.length < MAX_PARTITIONS_PER_RECEIVE;
      step++
    ) {
      const supply = supplies[(first + step) % supplies.length] as Supply;
      const fitting = Math.max(Math.floor(bytesLeft / supply.averageRecordBytes), picks.length === 0 ? 1 : 0);
      const count = Math.min(recordsLeft, supply.availableCount, fitting);
      if (supply.availableCount <= 0) continue;
      // A partition whose records do not fit comes first in the next receive, or large records would starve.
      if (count <= 0) break;
      const sizeBytes = count * supply.averageRecordBytes;
      picks.push({ supply, maxRecords: count, sizeBytes });
      supply.availableCount -= count;
      recordsLeft -= count;
      bytesLeft -= sizeBytes;
      this.#next = (first + step + 1) % supplies.length;
    }
    const scale = maxBytes / (maxBytes - bytesLeft);
    return picks.map(({ supply, maxRecords, sizeBytes }) => ({
      supply,
      maxRecords,
      maxBytes: Math.ceil(sizeBytes * scale),
    }));
  }

  /** Notes the supplies that have no leader, and leaves them out. */
  #byLeader(): Map<number, Supply[]> {
    const groups = this.#context.router.groupByLeader(this.supplies);
    for (const supply of groups.get(null) ?? []) this.note(supply, ELECTING);
    groups.delete(null);
    return groups as Map<number, Supply[]>;
  }

  async #probe(): Promise<void> {
    const { clock } = this.#context;
    this.#nextProbe = undefined;
    this.#probedMs = clock.monotonicMs();
    const answered = new Notifier(clock);
    const asked = new Map([...this.#byLeader()].filter(([leader]) => !this.#silent.has(leader)));
    for (const [leader, supplies] of asked) {
      void this.#ask(leader, supplies, 0).then(() => {
        asked.delete(leader);
        this.#silent.delete(leader);
        this.serveWaiters();
        if (asked.size === 0) answered.notify();
      });
    }
    if (asked.size > 0) await answered.wait(PROBE_WAIT_MS);
    for (const [leader, supplies] of asked) {
      this.#silent.add(leader);
      const message = `Broker ${leader}, the leader, has not answered.`;
      for (const supply of supplies) this.note(supply, { code: 'REQUEST_TIMED_OUT', message });
    }
  }

  async #watch(leader: number, supplies: readonly Supply[]): Promise<void> {
    const name = `${leader} ${supplies.map(({ key }) => key).join()}`;
    if (this.#watches.has(name)) return;
    this.#watches.add(name);
    await this.#ask(leader, supplies, WATCH_MS);
    if (supplies.every(({ failure }) => failure)) await sleep(this.#context.clock, RETRY_DELAY_MS);
    this.#watches.delete(name);
    this.serveWaiters();
  }

  async #ask(leader: number, supplies: readonly Supply[], waitMs: number): Promise<void> {
    const { callLeader, router } = this.#context;
    const request = { keys: supplies.map(({ key }) => key), waitMs };
    const news = await callLeader(leader, AwaitAvailable, request, waitMs + REPLY_TIMEOUT_MS).then(
      ({ partitions }) => partitions,
      (error: unknown) => supplies.map(() => toFailure(error)),
    );
    // A late answer from a replaced leader must not undo the new one's.
    for (const [index, supply] of supplies.entries())
      if (router.stateOf(supply.id)?.leader === leader)
        this.note(supply, news[index] as Availability | Failure);
  }
}
