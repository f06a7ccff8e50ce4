import type { Clock } from '@highwater/runtime';
import type { Scheduler } from './scheduler.ts';

/** One run of a service. All that reaches it goes through its clock, so it can be frozen or killed. */
export class Process implements Clock {
  readonly name: string;
  dead = false;
  readonly #scheduler: Scheduler;
  readonly #onDeath = new Set<() => void>();
  #backlog: (() => void)[] | undefined;

  constructor(scheduler: Scheduler, name: string) {
    this.#scheduler = scheduler;
    this.name = name;
  }

  get frozen() {
    return this.#backlog !== undefined;
  }

  monotonicMs = () => this.#scheduler.monotonicMs();
  wallMs = () => this.#scheduler.wallMs();
  defer = (action: () => void) => void this.after(0, action);
  delay = (delayMs: number) => new Promise<void>((resolve) => this.after(delayMs, resolve));

  after(delayMs: number, action: () => void) {
    let cancelled = false;
    const run = () => {
      if (cancelled || this.dead) return;
      if (this.#backlog) return void this.#backlog.push(run);
      this.#scheduler.actor = this.name;
      action();
    };
    const timer = this.#scheduler.after(delayMs, run);
    return {
      cancel() {
        cancelled = true;
        timer.cancel();
      },
    };
  }

  /** Returns a function that removes the listener. */
  onDeath(listener: () => void) {
    this.#onDeath.add(listener);
    return () => this.#onDeath.delete(listener);
  }

  freeze() {
    this.#backlog ??= [];
  }

  thaw() {
    for (const run of this.#backlog ?? []) this.#scheduler.defer(run);
    this.#backlog = undefined;
  }

  kill() {
    this.dead = true;
    for (const listener of this.#onDeath) listener();
    this.#onDeath.clear();
  }
}
