import type { BrokerConfig } from '@highwater/config';
import { type Clock, Notifier } from '@highwater/runtime';
import type { ParsedWrite } from '../records/parsed-write.ts';
import { busy } from './refusals.ts';

/** Roughly what a parsed record or header costs, with its two views of the body. */
const OBJECT_BYTES = 256;

/** Bounds the parsed records in memory. Bodies alone do not: two bytes of NDJSON make a record. */
export class RecordBudget {
  readonly #clock: Clock;
  readonly #freed: Notifier;
  readonly #capacity: number;
  readonly #timeoutMs: number;
  #used = 0;

  constructor(config: BrokerConfig, clock: Clock) {
    this.#clock = clock;
    this.#freed = new Notifier(clock);
    this.#capacity = config['queued.max.request.bytes'] / OBJECT_BYTES;
    this.#timeoutMs = config['request.timeout.ms'];
  }

  /**
   * Parses when there is room, and counts the records until the promise of `use` settles. The size is known only
   * after parsing, so one write may overshoot.
   */
  async run<Write extends ParsedWrite, Result>(
    parse: () => Write,
    use: (write: Write) => Promise<Result>,
  ): Promise<Result> {
    let deadlineMs: number | undefined;
    while (this.#used >= this.#capacity) {
      const nowMs = this.#clock.monotonicMs();
      deadlineMs ??= nowMs + this.#timeoutMs;
      if (nowMs >= deadlineMs) throw busy('records in progress fill queued.max.request.bytes');
      await this.#freed.wait(deadlineMs - nowMs);
    }
    const write = parse();
    const count = write.records.length + write.headerCount;
    const result = use(write);
    this.#used += count;
    // Awaiting it here would keep the records alive, which `use` may be done with long before.
    return result.finally(() => this.#release(count));
  }

  #release(count: number): void {
    const wasFull = this.#used >= this.#capacity;
    this.#used -= count;
    if (wasFull && this.#used < this.#capacity) this.#freed.notify();
  }
}
