import { platform } from '#platform';
import { outsideTraces } from '../tracing/context.ts';

/** Acks that come within this time share a commit. */
const GATHER_MS = 100;

interface Actions {
  commit(signal: AbortSignal): Promise<unknown>;
  /** Tells the group that the member is making progress, as a poll would. */
  keepAlive(signal: AbortSignal): Promise<unknown>;
}

/**
 * Commits a stream's acks between polls, and keeps the member in its group. A stream under back pressure makes no poll
 * until its buffers have drained, which with slow records can take longer than `maxPollIntervalMs`.
 */
export class AckCommitter {
  readonly #actions: Actions;
  readonly #keepAliveIntervalMs: number;
  readonly #stopped = new AbortController();
  #keptAliveMs = performance.now();
  #isBusy = false;
  #hasNewAcks = false;

  constructor(maxPollIntervalMs: number, actions: Actions) {
    this.#keepAliveIntervalMs = maxPollIntervalMs / 10;
    this.#actions = actions;
  }

  noteAck(): void {
    this.#hasNewAcks = true;
    if (this.#isBusy) return;
    this.#isBusy = true;
    outsideTraces(() => platform.setBackgroundTimeout(() => void this.#run(), GATHER_MS));
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopped;
    if (signal.aborted) return;
    const isDue = performance.now() - this.#keptAliveMs >= this.#keepAliveIntervalMs;
    if (isDue) this.#keptAliveMs = performance.now();
    this.#hasNewAcks = false;
    // A failure is ignored here, because the next poll meets the same failure and reports it.
    await Promise.allSettled([this.#actions.commit(signal), isDue && this.#actions.keepAlive(signal)]);
    this.#isBusy = false;
    if (this.#hasNewAcks) this.noteAck();
  }
}
