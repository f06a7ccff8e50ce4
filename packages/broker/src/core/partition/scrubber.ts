import { messageOf, readBatchHeader, splitBatches } from '@highwater/protocol';
import { sleep } from '@highwater/runtime';
import { LogDamagedError } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { Replica } from './replica.ts';

const READ_BYTES = 256 << 10;
/** What a smaller read counts as, so that thousands of small logs are no burst of seeks. */
const MIN_CHARGE_BYTES = 64 << 10;
/** Between rounds it rests for as long as reading this would take. */
const REST_BYTES = 256 << 20;
const MIN_REST_MS = 1000;

/** A part of one replica's log. */
interface Stretch {
  readonly replica: Replica;
  readonly fromOffset?: number;
  readonly toOffset?: number;
}

/** Reads every log in turn, slowly, so that damage is found while there are still good copies. */
export class Scrubber {
  readonly #context: BrokerContext;
  readonly #replicas: ReadonlyMap<unknown, Replica>;
  readonly #signal: AbortSignal;
  readonly #bytesPerMs: number;

  constructor(context: BrokerContext, replicas: ReadonlyMap<unknown, Replica>, signal: AbortSignal) {
    this.#context = context;
    this.#replicas = replicas;
    this.#signal = signal;
    this.#bytesPerMs = context.config['log.scrub.bytes.per.second'] / 1000;
  }

  async run(): Promise<void> {
    if (this.#bytesPerMs === 0) return;
    for (let round = 0; ; round++) {
      await sleep(this.#context.clock, Math.max(MIN_REST_MS, REST_BYTES / this.#bytesPerMs), this.#signal);
      if (this.#signal.aborted) return;
      const stretches = Array.from(this.#replicas.values(), (replica) => ({ replica }));
      for (const stretch of round === 0 ? this.#fromAnywhere(stretches) : stretches)
        await this.#check(stretch);
    }
  }

  /** Starts at a random byte, since a broker may be restarted more often than it can finish a round. */
  #fromAnywhere(stretches: readonly Stretch[]): readonly Stretch[] {
    const totalBytes = stretches.reduce((sum, { replica }) => sum + (replica.storage.log?.sizeBytes ?? 0), 0);
    let bytesLeft = this.#context.random.integer() % Math.max(1, totalBytes);
    for (const [index, { replica }] of stretches.entries()) {
      const { sizeBytes = 0, startOffset = 0, endOffset = 0 } = replica.storage.log ?? {};
      if (bytesLeft < sizeBytes) {
        const offset = startOffset + Math.floor(((endOffset - startOffset) * bytesLeft) / sizeBytes);
        const others = [...stretches.slice(index + 1), ...stretches.slice(0, index)];
        return [{ replica, fromOffset: offset }, ...others, { replica, toOffset: offset }];
      }
      bytesLeft -= sizeBytes;
    }
    return stretches;
  }

  /** A read checks every batch that it returns. */
  async #check({ replica, fromOffset = 0, toOffset }: Stretch): Promise<void> {
    const { log } = replica.storage;
    if (!log) return;
    const endOffset = toOffset ?? log.endOffset;
    let offset = fromOffset;
    try {
      while (replica.storage.log === log && !this.#signal.aborted) {
        offset = Math.max(offset, log.startOffset);
        if (offset >= Math.min(endOffset, log.endOffset)) return;
        const batches = await log.read({ offset, endOffset, maxBytes: READ_BYTES, fromFile: true });
        const last = [...splitBatches(batches)].at(-1);
        if (last) offset = readBatchHeader(last).lastOffset + 1;
        else if (offset >= log.startOffset) return;
        await sleep(
          this.#context.clock,
          Math.max(MIN_CHARGE_BYTES, batches.length) / this.#bytesPerMs,
          this.#signal,
        );
      }
    } catch (error) {
      if (error instanceof LogDamagedError) replica.fail(log, error);
      else if (replica.storage.log === log)
        this.#context.logger.warn({ ...replica.id, cause: messageOf(error) }, 'could not check a log');
    }
  }
}
