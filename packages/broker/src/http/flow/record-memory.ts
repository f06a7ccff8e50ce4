import type { Clock } from '@highwater/runtime';
import type { MemoryShare } from '../../memory/pool.ts';
import type { BodyShares } from '../../memory/request-memory.ts';
import type { ParsedWrite } from '../records/parsed-write.ts';
import { busy } from './refusals.ts';
import { SMALL_BYTES } from './transfers.ts';

/** Roughly what a parsed record or header costs, with its two views of the body. */
const OBJECT_BYTES = 256;

/** Bounds the parsed records in memory. A bound on bodies is not enough, since two bytes of NDJSON make a record. */
export class RecordMemory {
  readonly #shares: BodyShares;
  readonly #clock: Clock;
  readonly #timeoutMs: number;

  constructor(shares: BodyShares, clock: Clock, timeoutMs: number) {
    this.#shares = shares;
    this.#clock = clock;
    this.#timeoutMs = timeoutMs;
  }

  /**
   * Parses once the body's share has any room, and reserves memory for the records until the promise of `use` settles.
   * Their number is known only after parsing, so one write may overshoot.
   */
  run<Write extends ParsedWrite, Result>(
    bodyBytes: number,
    parse: () => Write,
    use: (write: Write) => Promise<Result>,
  ): Promise<Result> {
    const share = bodyBytes <= SMALL_BYTES ? this.#shares.small : this.#shares.large;
    const { queue } = share;
    if (queue.length === 0 && queue.hasRoom(1)) return this.#runNow(share, parse, use);
    return new Promise((resolve, reject) => {
      const onAdmit = (): void => {
        timer.cancel();
        resolve(this.#runNow(share, parse, use));
      };
      const timer = this.#clock.after(this.#timeoutMs, () => {
        queue.delete(onAdmit);
        reject(busy('records in progress fill queued.max.request.bytes'));
      });
      queue.add(onAdmit);
    });
  }

  async #runNow<Write extends ParsedWrite, Result>(
    share: MemoryShare,
    parse: () => Write,
    use: (write: Write) => Promise<Result>,
  ): Promise<Result> {
    const write = parse();
    const sizeBytes = (write.records.length + write.headerCount) * OBJECT_BYTES;
    const result = use(write);
    share.reserve(sizeBytes);
    // Awaiting the result here would keep the records alive, though `use` may be done with them long before.
    return result.finally(() => share.release(sizeBytes));
  }
}
