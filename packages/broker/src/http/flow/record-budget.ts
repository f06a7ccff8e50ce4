import { type Clock, Notifier } from '@highwater/protocol';
import type { BrokerConfig } from '@highwater/service';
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

  /** Parses when there is room. The size is known only afterwards, so one write may overshoot. */
  async admit<Write extends ParsedWrite>(parse: () => Write): Promise<Write> {
    let deadlineMs: number | undefined;
    while (this.#used >= this.#capacity) {
      const nowMs = this.#clock.monotonicMs();
      deadlineMs ??= nowMs + this.#timeoutMs;
      if (nowMs >= deadlineMs) throw busy('records in progress fill queued.max.request.bytes');
      await this.#freed.wait(deadlineMs - nowMs);
    }
    const write = parse();
    this.#used += write.records.length + write.headerCount;
    return write;
  }

  release(write: ParsedWrite): void {
    const wasFull = this.#used >= this.#capacity;
    this.#used -= write.records.length + write.headerCount;
    if (wasFull && this.#used < this.#capacity) this.#freed.notify();
  }
}
