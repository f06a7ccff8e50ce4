import { type HighwaterError, messageOf, type SettleBody } from '@highwater/protocol/portable';
import { platform } from '#platform';
import { isWorthWaitingOut, keyOf } from '../consumer/source.ts';
import { LockLostError } from '../errors.ts';
import { backoffMs } from '../retry.ts';
import { type HeldJob, nameOf } from './held-job.ts';
import type { WorkerSettings } from './settings.ts';
import { MAX_SETTLEMENTS_PER_REQUEST, type SettleRequests } from './settle-requests.ts';
import type { Verdict } from './verdicts.ts';

/** After this time, a request that all partitions share counts as held up by one of them. */
const SLOW_MS = 250;
/** A new leader restarts every lock, so a settlement is tried for this long even once its lock seems over. */
const PATIENCE_MS = 60_000;

interface Settlement {
  readonly held: HeldJob;
  readonly verdict: Verdict;
  /** When a request with this settlement first failed. That request may have taken effect. */
  failedAtMs: number | undefined;
}

/** Settlements that wait for one request at a time. */
interface Lane {
  waiting: Settlement[];
  isBusy: boolean;
  failures: number;
  /** How many slow shared requests with this lane's partition are still in flight. */
  slowCount: number;
  timer?: ReturnType<typeof setTimeout>;
}

export interface SettlerEvents {
  /** Some settlements are confirmed, refused or given up. */
  onProgress(): void;
  onFatal(error: unknown): void;
}

/**
 * Batches and retries settlements. All partitions share one lane. When its request is slow or fails, that request's
 * partitions get a lane each until they answer, so that one without a leader holds up no other.
 */
export class Settler {
  readonly #requests: SettleRequests;
  readonly #settings: WorkerSettings;
  readonly #events: SettlerEvents;
  readonly #shared: Lane = newLane();
  readonly #ownLanes = new Map<string, Lane>();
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
    const own = this.#ownLanes.size > 0 ? this.#ownLanes.get(keyOf(held.wire)) : undefined;
    (own ?? this.#shared).waiting.push({ held, verdict, failedAtMs: undefined });
    this.#pendingCount++;
    this.#schedule();
  }

  /** Gives up what is pending. Settlements in flight are reported once their requests are aborted. */
  stop(): void {
    this.#isStopped = true;
    for (const lane of [this.#shared, ...this.#ownLanes.values()]) {
      clearTimeout(lane.timer);
      this.#giveUp(lane.waiting.splice(0), 'The worker has closed.');
    }
  }

  /** Waits a tick, so that the jobs that end together are settled together. */
  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    platform.defer(() => {
      this.#isScheduled = false;
      if (!this.#shared.isBusy && this.#shared.waiting.length > 0) void this.#sendShared();
      for (const [key, lane] of this.#ownLanes) {
        if (lane.isBusy) continue;
        if (lane.waiting.length > 0) void this.#sendOwn(lane);
        else if (lane.slowCount === 0) this.#ownLanes.delete(key);
      }
    });
  }

  async #sendShared(): Promise<void> {
    const lane = this.#shared;
    const batch = lane.waiting.splice(0, MAX_SETTLEMENTS_PER_REQUEST);
    let suspects: Set<Lane> | undefined;
    lane.isBusy = true;
    const timer = setTimeout(() => {
      suspects = new Set(batch.map((settlement) => this.#ownLaneOf(settlement)));
      for (const suspect of suspects) suspect.slowCount++;
      lane.isBusy = false;
      // Nothing shows which partition is at fault, so the settlements that wait all go apart.
      this.#setApart(lane.waiting.splice(0));
    }, SLOW_MS);
    const failed = await this.#send(batch, 0);
    clearTimeout(timer);
    if (!suspects) lane.isBusy = false;
    for (const suspect of suspects ?? []) suspect.slowCount--;
    this.#setApart(failed);
  }

  async #sendOwn(lane: Lane): Promise<void> {
    lane.isBusy = true;
    const failed = await this.#send(lane.waiting.splice(0, MAX_SETTLEMENTS_PER_REQUEST), lane.failures);
    const resume = (): void => {
      lane.isBusy = false;
      this.#schedule();
    };
    if (failed.length === 0) {
      lane.failures = 0;
      return resume();
    }
    lane.waiting = [...failed, ...lane.waiting];
    lane.timer = setTimeout(resume, backoffMs(lane.failures++));
  }

  #setApart(settlements: readonly Settlement[]): void {
    for (const settlement of settlements) this.#ownLaneOf(settlement).waiting.push(settlement);
    this.#schedule();
  }

  #ownLaneOf({ held }: Settlement): Lane {
    const key = keyOf(held.wire);
    const lane = this.#ownLanes.get(key) ?? newLane();
    this.#ownLanes.set(key, lane);
    return lane;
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

function newLane(): Lane {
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
