import { messageOf } from '@highwater/protocol';
import { LogDamagedError } from '../errors.ts';
import type { LogKeeper } from '../log/log-keeper.ts';
import type { LogServices, LogState } from '../log/log-state.ts';
import type { LogWriter } from '../log/log-writer.ts';
import { Pass } from './pass.ts';
import { planPass } from './plan.ts';

const RETRY_DELAY_MS = 60_000;

/** Runs a log's passes of compaction, one at a time. */
export class Compactor {
  readonly #services: LogServices;
  readonly #state: LogState;
  readonly #keeper: LogKeeper;
  readonly #writer: LogWriter;
  #running: Promise<void> | undefined;
  #stopped = false;
  #isBehind = false;
  #retryAtMs = Number.NEGATIVE_INFINITY;

  constructor(services: LogServices, state: LogState, keeper: LogKeeper, writer: LogWriter) {
    this.#services = services;
    this.#state = state;
    this.#keeper = keeper;
    this.#writer = writer;
  }

  async run(): Promise<void> {
    if (!this.#isWanted()) return;
    this.#running ??= this.#runIfDue().finally(() => {
      this.#running = undefined;
    });
    await this.#running;
  }

  /** A pass in flight ends at its next batch, and takes its drafts with it. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running?.catch(() => {});
  }

  #isWanted(): boolean {
    return this.#state.config.compact && !this.#stopped && !this.#writer.fault;
  }

  async #runIfDue(): Promise<void> {
    const state = this.#state;
    const { clock, onNotice } = this.#services;
    if (clock.monotonicMs() < this.#retryAtMs) return;
    try {
      if (state.active.isOld(state.time.nowMs())) await this.#keeper.rollIfOld();
      const plan = planPass(state, state.time.nowMs(), this.#isBehind);
      if (!plan) return;
      const pass = new Pass(
        { services: this.#services, state, keeper: this.#keeper, isWanted: () => this.#isWanted() },
        plan,
      );
      await pass.run();
      this.#isBehind = pass.overflowed;
    } catch (error) {
      if (error instanceof LogDamagedError) this.#keeper.noteDamage(error);
      this.#throwIfFaulty();
      // No record depends on a draft, and a log with no room for one must still be served.
      onNotice(`Could not compact ${state.path}, and will try again in a minute: ${messageOf(error)}`);
      this.#retryAtMs = clock.monotonicMs() + RETRY_DELAY_MS;
    }
    this.#throwIfFaulty();
  }

  #throwIfFaulty(): void {
    if (this.#writer.fault) throw this.#writer.fault;
  }
}
