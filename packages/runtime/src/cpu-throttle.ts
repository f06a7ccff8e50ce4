import { ExpansionError, expandRecords } from '@highwater/protocol';
import { type Clock, sleep } from './clock.ts';
import { SerialQueue } from './serial-queue.ts';

/** A stored batch that expands to no more costs about as much as a plain read. */
const QUICK_EXPANSION_BYTES = 1024 * 1024;

/** The batch's records, unless expanding them is work for the slow lane. */
export function expandIfQuick(batch: Buffer): Buffer | undefined {
  try {
    return expandRecords(batch, QUICK_EXPANSION_BYTES);
  } catch (error) {
    if (error instanceof ExpansionError) return undefined;
    throw error;
  }
}

/**
 * Runs long synchronous tasks one at a time, and rests after each for as long as it took. However many clients ask
 * for such work, half of the event loop's time is left for other requests and for renewing the broker's lease.
 */
export class CpuThrottle {
  static readonly #lanes = new WeakMap<Clock, CpuThrottle>();
  readonly #clock: Clock;
  readonly #queue = new SerialQueue();
  #restsUntilMs = 0;

  /**
   * Returns the clock's one throttle. Everything that uses the same clock shares an event loop, and so a throttle.
   */
  static of(clock: Clock): CpuThrottle {
    const lane = CpuThrottle.#lanes.get(clock) ?? new CpuThrottle(clock);
    CpuThrottle.#lanes.set(clock, lane);
    return lane;
  }

  private constructor(clock: Clock) {
    this.#clock = clock;
  }

  run<Result>(task: () => Result): Promise<Result> {
    const clock = this.#clock;
    return this.#queue.run(async () => {
      const restMs = this.#restsUntilMs - clock.monotonicMs();
      if (restMs > 0) await sleep(clock, restMs);
      const startedMs = clock.monotonicMs();
      const result = task();
      this.#restsUntilMs = 2 * clock.monotonicMs() - startedMs;
      return result;
    });
  }

  /** Gives `use` the bytes of a batch's records: at once if that is quick, and else in its turn. */
  async expand<Result>(batch: Buffer, use: (records: Buffer) => Result): Promise<Result> {
    const records = expandIfQuick(batch);
    return records ? use(records) : this.run(() => use(expandRecords(batch)));
  }
}
