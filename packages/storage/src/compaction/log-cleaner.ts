import { messageOf } from '@highwater/protocol';
import type { HeldOffset } from '../contract.ts';
import { LogDamagedError } from '../errors.ts';
import type { LogMaintenance } from '../log/log-maintenance.ts';
import { CleanerPass } from './cleaner-pass.ts';
import { planPass } from './plan.ts';

const RETRY_DELAY_MS = 60_000;

/** Compacts one log: it starts a pass when one is due, and never two at once. Compare Kafka's `LogCleaner`. */
export class LogCleaner {
  readonly #log: LogMaintenance;
  #running: Promise<void> | undefined;
  #stopped = false;
  /** Whether the last pass filled its offset map before it reached the end of the dirty records. */
  #isBehind = false;
  #retryAtMs = Number.NEGATIVE_INFINITY;

  constructor(log: LogMaintenance) {
    this.#log = log;
  }

  async run(heldOffset: HeldOffset): Promise<void> {
    if (!this.#isWanted()) return;
    this.#running ??= this.#runIfDue(heldOffset).finally(() => {
      this.#running = undefined;
    });
    await this.#running;
  }

  /** Ends a running pass at its next batch. The pass deletes the segments that it has not swapped in. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running?.catch(() => {});
  }

  #isWanted(): boolean {
    return this.#log.state.config.compact && !this.#stopped && !this.#log.writer.fault;
  }

  async #runIfDue(heldOffset: HeldOffset): Promise<void> {
    const { state, writer } = this.#log;
    const { clock, onNotice } = state.services;
    if (clock.monotonicMs() < this.#retryAtMs) return;
    try {
      if (state.active.isOld(state.time.nowMs())) await this.#rollIfOld();
      const plan = planPass(state, state.time.nowMs(), this.#isBehind, heldOffset());
      if (!plan) return;
      const pass = new CleanerPass(this.#log, plan, () => this.#isWanted() && plan.endOffset <= heldOffset());
      await pass.run();
      this.#isBehind = pass.overflowed;
    } catch (error) {
      if (error instanceof LogDamagedError) this.#log.noteDamage(error);
      if (writer.fault) throw writer.fault;
      // No record depends on a `.cleaning` file, and a log with no room for one must still be served.
      onNotice(`Could not compact ${state.path}, and will try again in a minute: ${messageOf(error)}`);
      this.#retryAtMs = clock.monotonicMs() + RETRY_DELAY_MS;
    }
    if (writer.fault) throw writer.fault;
  }

  /** Rolls the active segment of a log that gets no append to do so. Only closed segments are compacted. */
  #rollIfOld(): Promise<void> {
    const { state, writer } = this.#log;
    return this.#log.runIfRoom(async () => {
      if (!state.active.isOld(state.time.nowMs())) return;
      writer.roll(state.endOffset);
      this.#log.noteAppend(0, true);
    });
  }
}
