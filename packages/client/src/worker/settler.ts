import { type HighwaterError, messageOf, type SettleBody } from '@highwater/protocol/portable';
import { platform } from '#platform';
import { isWorthWaitingOut, keyOf } from '../consumer/source.ts';
import { LockLostError } from '../errors.ts';
import { backoffMs, pause } from '../retry.ts';
import { type HeldJob, nameOf } from './held-job.ts';
import type { WorkerSettings } from './settings.ts';
import { MAX_SETTLEMENTS_PER_REQUEST, type SettleRequests } from './settle-requests.ts';
import type { Verdict } from './verdicts.ts';

/** After this time, a request that all partitions share counts as held up by one of them. */
const SLOW_MS = 250;
/** While the queue has a backlog, shared requests leave at most this often. */
const LINGER_MS = 5;
/** A new leader restarts every lock, so a settlement is tried for this long even once its lock seems over. */
const PATIENCE_MS = 60_000;

interface Settlement {
  readonly held: HeldJob;
  readonly verdict: Verdict;
  /** When a request with this settlement first failed. That request may have taken effect. */
  failedAtMs: number | undefined;
}

/** Sends its settlements in one request at a time. */
interface Sender {
  waiting: Settlement[];
  isBusy: boolean;
  failures: number;
  /** How many slow shared requests with this sender's partition are still in flight. */
  slowCount: number;
  timer?: ReturnType<typeof setTimeout>;
}

export interface SettlerEvents {
  /** Some settlements are confirmed, refused or given up. */
  onProgress(): void;
  onFatal(error: unknown): void;
}

/**
 * Batches and retries settlements. All partitions share one sender. When its request is slow or fails, that request's
 * partitions get a sender each until they answer, so that one without a leader holds up no other.
 */
export class Settler {
  /**
   * Whether the next receive can do without these settlements. Each request costs a replicated write that receives
   * queue behind, so quick jobs are then settled in fewer requests.
   */
  mayLinger = false;
  readonly #requests: SettleRequests;
  readonly #settings: WorkerSettings;
  readonly #events: SettlerEvents;
  readonly #shared: Sender = newSender();
  readonly #ownSenders = new Map<string, Sender>();
  #sharedSentMs = Number.NEGATIVE_INFINITY;
  #pendingCount = 0;
  #isScheduled = false;
  #isStopped = false;

  constructor(requests: SettleRequests, settings: WorkerSettings, events: SettlerEvents) {
    this.#requests = requests;
    this.#settings = settings;
    this.#events = events;
  }

  get pendingCount(): number {
    return this.#pendingCount;
  }

  add(held: HeldJob, verdict: Verdict): void {
    const own = this.#ownSenders.size > 0 ? this.#ownSenders.get(keyOf(held.wire)) : undefined;
    (own ?? this.#shared).waiting.push({ held, verdict, failedAtMs: undefined });
    this.#pendingCount++;
    this.#schedule();
  }

  /** Gives up what is pending. Settlements in flight are reported once their requests are aborted. */
  stop(): void {
    this.#isStopped = true;
    for (const sender of [this.#shared, ...this.#ownSenders.values()]) {
      clearTimeout(sender.timer);
      this.#giveUp(sender.waiting.splice(0), 'The worker has closed.');
    }
  }

  /** Waits a tick, so that the jobs that end together are settled together. */
  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    platform.defer(() => {
      this.#isScheduled = false;
      if (!this.#shared.isBusy && this.#shared.waiting.length > 0) void this.#sendShared();
      for (const [key, sender] of this.#ownSenders) {
        if (sender.isBusy) continue;
        if (sender.waiting.length > 0) void this.#sendOwn(sender);
        else if (sender.slowCount === 0) this.#ownSenders.delete(key);
      }
    });
  }

  async #sendShared(): Promise<void> {
    const sender = this.#shared;
    const isFull = sender.waiting.length >= MAX_SETTLEMENTS_PER_REQUEST / 2;
    const lingerMs = this.mayLinger && !isFull ? this.#sharedSentMs + LINGER_MS - performance.now() : 0;
    sender.isBusy = true;
    if (lingerMs >= 1) await pause(lingerMs);
    if (this.#isStopped) return;
    this.#sharedSentMs = performance.now();
    const batch = sender.waiting.splice(0, MAX_SETTLEMENTS_PER_REQUEST);
    let suspects: Set<Sender> | undefined;
    const timer = setTimeout(() => {
      suspects = new Set(batch.map((settlement) => this.#ownSenderOf(settlement)));
      for (const suspect of suspects) suspect.slowCount++;
      sender.isBusy = false;
      // Nothing shows which partition is at fault, so the settlements that wait all go apart.
      this.#setApart(sender.waiting.splice(0));
    }, SLOW_MS);
    const failed = await this.#send(batch, 0);
    clearTimeout(timer);
    if (!suspects) sender.isBusy = false;
    for (const suspect of suspects ?? []) suspect.slowCount--;
    this.#setApart(failed);
  }

  async #sendOwn(sender: Sender): Promise<void> {
    sender.isBusy = true;
    const failed = await this.#send(sender.waiting.splice(0, MAX_SETTLEMENTS_PER_REQUEST), sender.failures);
    const resume = (): void => {
      sender.isBusy = false;
      this.#schedule();
    };
    if (failed.length === 0) {
      sender.failures = 0;
      return resume();
    }
    sender.waiting = [...failed, ...sender.waiting];
    sender.timer = setTimeout(resume, backoffMs(sender.failures++));
  }

  #setApart(settlements: readonly Settlement[]): void {
    for (const settlement of settlements) this.#ownSenderOf(settlement).waiting.push(settlement);
    this.#schedule();
  }

  #ownSenderOf({ held }: Settlement): Sender {
    const key = keyOf(held.wire);
    const sender = this.#ownSenders.get(key) ?? newSender();
    this.#ownSenders.set(key, sender);
    return sender;
  }

  /** Resolves to the settlements that must be sent again. */
  async #send(batch: readonly Settlement[], failures: number): Promise<Settlement[]> {
    let refused: Map<string, string>;
    try {
      refused = await this.#requests.send(bodyOf(batch), (batch[0] as Settlement).held.lockMs);
    } catch (error) {
      return this.#afterFailure(batch, failures, error);
    }
    const { onSettled } = this.#settings;
    for (const settlement of batch) {
      const { held, verdict, failedAtMs } = settlement;
      const why = refused.size > 0 ? refused.get(held.wire.receipt) : undefined;
      if (why === undefined) {
        if (held.job) onSettled?.(held.job, verdict.outcome);
      } else if (failedAtMs === undefined) this.#report(settlement, `was refused: ${why}`);
      else this.#report(settlement, 'is not confirmed. A request whose reply was lost may have made it.');
    }
    this.#finish(batch.length);
    return [];
  }

  #afterFailure(batch: readonly Settlement[], failures: number, error: unknown): Settlement[] {
    if (this.#isStopped || !isWorthWaitingOut(error)) {
      if (!this.#isStopped) this.#events.onFatal(error);
      this.#giveUp(batch, this.#isStopped ? 'The worker has closed.' : messageOf(error));
      return [];
    }
    if (failures > 0) this.#settings.warn(error as HighwaterError);
    const nowMs = performance.now();
    const [kept, overdue]: [Settlement[], Settlement[]] = [[], []];
    for (const settlement of batch) {
      settlement.failedAtMs ??= nowMs;
      const limitMs = Math.max(settlement.held.expiresAtMs, settlement.failedAtMs + PATIENCE_MS);
      (nowMs < limitMs ? kept : overdue).push(settlement);
    }
    this.#giveUp(overdue, messageOf(error));
    return kept;
  }

  #giveUp(settlements: readonly Settlement[], why: string): void {
    for (const settlement of settlements)
      this.#report(settlement, `is not confirmed, so the job may run again. ${why}`);
    this.#finish(settlements.length);
  }

  #report({ held }: Settlement, what: string): void {
    this.#settings.onLockLost(new LockLostError(`The settlement of ${nameOf(held.wire)} ${what}`, held.wire));
  }

  #finish(count: number): void {
    this.#pendingCount -= count;
    this.#events.onProgress();
  }
}

function newSender(): Sender {
  return { waiting: [], isBusy: false, failures: 0, slowCount: 0 };
}

function bodyOf(batch: readonly Settlement[]): SettleBody {
  const body: { [List in 'accept' | 'release' | 'reject']: NonNullable<SettleBody[List]> } = {
    accept: [],
    release: [],
    reject: [],
  };
  for (const { held, verdict } of batch) {
    const { receipt } = held.wire;
    const { outcome, reason, delayMs } = verdict;
    if (outcome === 'accepted') body.accept.push(receipt);
    else if (outcome === 'released') body.release.push({ receipt, reason, delayMs });
    else body.reject.push({ receipt, reason });
  }
  return body;
}
