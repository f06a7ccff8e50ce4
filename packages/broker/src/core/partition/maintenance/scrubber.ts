import { messageOf, offsetAfter } from '@highwater/protocol';
import { sleep } from '@highwater/runtime';
import { LogDamagedError } from '@highwater/storage';
import type { BrokerContext } from '../../context.ts';
import { repeatEvery } from '../repeat-every.ts';
import type { Replica } from '../replica.ts';

const READ_BYTES = 256 << 10;
/** A smaller read counts as this many bytes, so that thousands of small logs cause no burst of seeks. */
const MIN_CHARGE_BYTES = 64 << 10;
/** Between rounds, the scrubber rests for as long as it would take to read this many bytes. */
const REST_BYTES = 256 << 20;
const MIN_REST_MS = 1000;

/** A part of one replica's log. */
interface LogRange {
  readonly replica: Replica;
  readonly fromOffset?: number;
  readonly toOffset?: number;
}

/** Slowly reads one log after another, so that damage is found while other replicas still have good copies. */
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
    const restMs = Math.max(MIN_REST_MS, REST_BYTES / this.#bytesPerMs);
    let round = 0;
    await repeatEvery(this.#context.clock, restMs, this.#signal, async () => {
      const ranges = Array.from(this.#replicas.values(), (replica) => ({ replica }));
      for (const range of round++ === 0 ? this.#fromRandomOffset(ranges) : ranges) await this.#check(range);
    });
  }

  /** Orders the first round to start at a random byte, since a broker may restart too often to finish a round. */
  #fromRandomOffset(ranges: readonly LogRange[]): readonly LogRange[] {
    const totalBytes = ranges.reduce((sum, { replica }) => sum + (replica.storage.log?.sizeBytes ?? 0), 0);
    let bytesLeft = this.#context.random.integer() % Math.max(1, totalBytes);
    for (const [index, { replica }] of ranges.entries()) {
      const { sizeBytes = 0, startOffset = 0, endOffset = 0 } = replica.storage.log ?? {};
      if (bytesLeft < sizeBytes) {
        const offset = startOffset + Math.floor(((endOffset - startOffset) * bytesLeft) / sizeBytes);
        const others = [...ranges.slice(index + 1), ...ranges.slice(0, index)];
        return [{ replica, fromOffset: offset }, ...others, { replica, toOffset: offset }];
      }
      bytesLeft -= sizeBytes;
    }
    return ranges;
  }

  /** Reading the range is enough to check it, because a read verifies every batch that it returns. */
  async #check({ replica, fromOffset = 0, toOffset }: LogRange): Promise<void> {
    const { log } = replica.storage;
    if (!log) return;
    const endOffset = toOffset ?? log.endOffset;
    let offset = fromOffset;
    try {
      while (replica.storage.log === log && !this.#signal.aborted) {
        offset = Math.max(offset, log.startOffset);
        if (offset >= Math.min(endOffset, log.endOffset)) return;
        const batches = await log.read({ offset, endOffset, maxBytes: READ_BYTES, fromFile: true });
        if (batches.length > 0) offset = offsetAfter(batches);
        else if (offset >= log.startOffset) return;
        const chargedBytes = Math.max(MIN_CHARGE_BYTES, batches.length);
        await sleep(this.#context.clock, chargedBytes / this.#bytesPerMs, this.#signal);
      }
    } catch (error) {
      if (error instanceof LogDamagedError) replica.fail(log, error);
      else if (replica.storage.log === log)
        this.#context.logger.warn({ ...replica.id, cause: messageOf(error) }, 'could not check a log');
    }
  }
}
