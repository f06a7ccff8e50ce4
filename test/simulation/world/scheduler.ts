import type { Clock } from '@highwater/runtime';

const START_OF_TIME_MS = Date.UTC(2030, 0, 1);
/** Time stands still while a service spins, so the run would never end. */
const MAX_TIMERS_AT_ONE_TIME = 50_000;

const TURNS_PER_LOOP = 64;
let turnsAhead = 0;
let waiting: (() => void)[] = [];

/** Resolves once all promise callbacks have run. Node.js runs them between any two immediates, so one loop serves many. */
function nextTurn() {
  for (let count = turnsAhead === 0 ? TURNS_PER_LOOP : 0; count > 0; count--) {
    turnsAhead++;
    setImmediate(takeTurn);
  }
  return new Promise<void>((resolve) => waiting.push(resolve));
}

function takeTurn() {
  turnsAhead--;
  const woken = waiting;
  waiting = [];
  for (const resolve of woken) resolve();
}

interface Event {
  atMs: number;
  action: (() => void) | undefined;
}

/** Simulated time. Events run one at a time, each with all the promise callbacks that it sets off. */
export class Scheduler implements Clock {
  nowMs = 0;
  /** Runs after every event. */
  afterStep = () => {};
  /** The process that the last event ran in, if any. */
  actor: string | undefined;
  /** Latest first, so that the next event is popped. */
  #events: Event[] = [];
  #failure: unknown;
  #timersAtThisTime = 0;

  monotonicMs = () => this.nowMs;
  wallMs = () => START_OF_TIME_MS + Math.floor(this.nowMs);
  defer = (action: () => void) => void this.after(0, action);

  after(delayMs: number, action: () => void) {
    if (++this.#timersAtThisTime > MAX_TIMERS_AT_ONE_TIME) throw new Error('A loop runs without waiting.');
    const event: Event = { atMs: this.nowMs + Math.max(0, delayMs), action };
    let [low, high] = [0, this.#events.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#events[middle] as Event).atMs > event.atMs) low = middle + 1;
      else high = middle;
    }
    this.#events.splice(low, 0, event);
    return {
      cancel() {
        event.action = undefined;
      },
    };
  }

  /** Makes the run in progress throw. */
  abort(error: unknown) {
    this.#failure ??= error;
  }

  async runUntil(condition: () => unknown, limitMs = 60_000) {
    const deadlineMs = this.nowMs + limitMs;
    for (;;) {
      await nextTurn();
      this.afterStep();
      if (this.#failure) throw this.#failure;
      if (condition()) return;
      let event = this.#events.pop();
      while (event && !event.action) event = this.#events.pop();
      if (!event || event.atMs > deadlineMs) {
        throw new Error(`After ${limitMs} simulated ms, still not ${condition}`);
      }
      if (event.atMs > this.nowMs) this.#timersAtThisTime = 0;
      this.nowMs = event.atMs;
      this.actor = undefined;
      event.action?.();
    }
  }

  runFor(durationMs: number) {
    let over = false;
    this.after(durationMs, () => {
      over = true;
    });
    return this.runUntil(() => over, durationMs + 1);
  }

  async settle<T>(work: Promise<T>, limitMs?: number) {
    let settled = false;
    const done = () => {
      settled = true;
    };
    work.then(done, done);
    await this.runUntil(() => settled, limitMs);
    return work;
  }
}
