import { HighwaterError } from '@highwater/protocol/portable';
import { isWorthWaitingOut, keyOf } from '../consumer/source.ts';
import { LockLostError } from '../errors.ts';
import { backoffMs } from '../retry.ts';
import { type HeldJob, nameOf } from './held-job.ts';
import type { WorkerSettings } from './settings.ts';
import { MAX_SETTLEMENTS_PER_REQUEST, type SettleRequests } from './settle-requests.ts';

/** A lock is renewed once this part of it has passed, which leaves time to try again. */
const RENEW_AFTER = 1 / 3;
/** A renewal that is due within this part of its lock goes along with one that is due now. */
const RENEW_EARLY = 1 / 10;
const LONG_JOB_MS = 3_600_000;

/** Renews the locks of running jobs, and notices when one is lost. One timer serves them all. */
export class Locks {
  readonly #requests: SettleRequests;
  readonly #settings: WorkerSettings;
  readonly #onFatal: (error: unknown) => void;
  readonly #held = new Set<HeldJob>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerAtMs = Number.POSITIVE_INFINITY;

  constructor(requests: SettleRequests, settings: WorkerSettings, onFatal: (error: unknown) => void) {
    this.#requests = requests;
    this.#settings = settings;
    this.#onFatal = onFatal;
  }

  /** The lock began at some time after its request was sent, so it is counted from then. */
  add(held: HeldJob, sentMs: number): void {
    this.#held.add(held);
    held.heldSinceMs = sentMs;
    this.#count(held, sentMs);
  }

  /** Renews a lock of unknown age at once, and resolves when it is renewed or lost. */
  confirm(held: HeldJob): Promise<void> {
    this.#held.add(held);
    held.heldSinceMs = performance.now();
    held.expiresAtMs = held.heldSinceMs + held.lockMs;
    held.renewAtMs = 0;
    this.#wakeAt(0);
    return new Promise((resolve) => {
      held.onConfirmed = resolve;
    });
  }

  remove(held: HeldJob): void {
    this.#held.delete(held);
  }

  /** Aborts the signal of every job, and returns the jobs. */
  loseAll(why: string): HeldJob[] {
    const all = [...this.#held];
    for (const held of all) this.#lose(held, why);
    return all;
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #count(held: HeldJob, sentMs: number): void {
    held.expiresAtMs = sentMs + held.lockMs;
    held.renewAtMs = sentMs + held.lockMs * RENEW_AFTER;
    this.#wakeAt(held.renewAtMs);
  }

  #wakeAt(atMs: number): void {
    if (atMs >= this.#timerAtMs) return;
    clearTimeout(this.#timer);
    this.#timerAtMs = atMs;
    this.#timer = setTimeout(() => this.#check(), Math.max(0, atMs - performance.now()));
  }

  /** Each partition's renewals go in a request of their own, so that one without a leader holds up no other. */
  #check(): void {
    const nowMs = performance.now();
    const due = new Map<string, HeldJob[]>();
    let nextMs = Number.POSITIVE_INFINITY;
    this.#timerAtMs = nextMs;
    for (const held of this.#held) {
      if (nowMs >= held.expiresAtMs) {
        this.#lose(held, `No renewal was confirmed within its ${held.lockMs} ms.`);
        continue;
      }
      const earlyMs = held.renewalFailures > 0 ? 0 : held.lockMs * RENEW_EARLY;
      if (nowMs + earlyMs >= held.renewAtMs) {
        held.renewAtMs = Number.POSITIVE_INFINITY;
        const key = keyOf(held.wire);
        if (!due.get(key)?.push(held)) due.set(key, [held]);
      }
      nextMs = Math.min(nextMs, held.renewAtMs, held.expiresAtMs);
    }
    this.#wakeAt(nextMs);
    for (const jobs of due.values())
      while (jobs.length > 0) void this.#renew(jobs.splice(0, MAX_SETTLEMENTS_PER_REQUEST));
  }

  async #renew(jobs: readonly HeldJob[]): Promise<void> {
    const sentMs = performance.now();
    const extend = jobs.map(({ wire, lockMs }) => ({ receipt: wire.receipt, lockMs }));
    let refused: Map<string, string>;
    try {
      refused = await this.#requests.send({ extend }, Math.min(...jobs.map(({ lockMs }) => lockMs)));
    } catch (error) {
      this.#retry(jobs, error);
      return;
    }
    for (const held of jobs) {
      // A job that ended meanwhile is refused if its settlement arrived first.
      if (!this.#held.has(held)) continue;
      const why = refused.get(held.wire.receipt);
      if (why !== undefined) {
        this.#lose(held, `Its renewal was refused: ${why}`);
        continue;
      }
      held.renewalFailures = 0;
      this.#count(held, sentMs);
      held.onConfirmed?.();
      if (sentMs - held.heldSinceMs >= LONG_JOB_MS) this.#warnOfLongJob(held);
    }
  }

  #warnOfLongJob(held: HeldJob): void {
    held.heldSinceMs = Number.POSITIVE_INFINITY;
    if (this.#settings.jobTimeoutMs !== undefined) return;
    const message = `The handler of ${nameOf(held.wire)} has run for over an hour. One that hangs holds its job for ever, unless the worker has a jobTimeoutMs.`;
    this.#settings.warn(new HighwaterError('REQUEST_TIMED_OUT', message));
  }

  #retry(jobs: readonly HeldJob[], error: unknown): void {
    const running = jobs.filter((held) => this.#held.has(held));
    if (running.length === 0) return;
    if (!isWorthWaitingOut(error)) {
      this.#onFatal(error);
      return;
    }
    const failures = Math.max(...running.map((held) => held.renewalFailures));
    const atMs = performance.now() + backoffMs(failures);
    for (const held of running) {
      held.renewalFailures = failures + 1;
      held.renewAtMs = atMs;
    }
    this.#wakeAt(atMs);
    if (failures > 0) this.#settings.warn(error as HighwaterError);
  }

  #lose(held: HeldJob, why: string): void {
    this.#held.delete(held);
    const error = new LockLostError(`The lock on ${nameOf(held.wire)} is lost. ${why}`, held.wire);
    held.lose(error);
    this.#settings.onLockLost(error);
  }
}
