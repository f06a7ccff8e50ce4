import {
  type BatchFault,
  codecOf,
  expandIfQuick,
  expandRecordsInPool,
  HighwaterError,
  MAX_RECORD_FAULTS,
  readerOf,
} from '@highwater/protocol';
import { SerialQueue, yieldToEventLoop } from '@highwater/runtime';
import pLimit from 'p-limit';
import { admitValues } from './admit-values.ts';
import type { EnforcementContext } from './context.ts';

/** A batch can expand to millions of records, so its values are checked this many at a time. */
const VALUES_PER_STEP = 10_000;
const MAX_COMPRESSED_BATCHES = 32;

/** Enforces topics' schemas on the batches of Kafka clients. */
export class BatchAdmission {
  readonly #context: EnforcementContext;
  /** A batch's expanded records stay in memory while they are checked. These two bound how many such batches there are. */
  readonly #compressed = pLimit(MAX_COMPRESSED_BATCHES);
  readonly #large = new SerialQueue();

  constructor(context: EnforcementContext) {
    this.#context = context;
  }

  /** Resolves to why the batch may not be stored. The batch need not be well-formed. */
  async whyRefused(topic: string, batch: Buffer, signal: AbortSignal): Promise<BatchFault | undefined> {
    try {
      if (codecOf(batch) === 'none') return await this.#check(topic, batch);
      return await this.#compressed(() => this.#checkCompressed(topic, batch, signal));
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
      // Every producer retries this code, and knows that nothing was stored.
      if (error.retriable) return { code: 'NOT_ENOUGH_REPLICAS', message: error.message };
      return error.code === 'INVALID_SCHEMA' ? { code: 'INVALID_RECORD', message: error.message } : error;
    }
  }

  async #checkCompressed(topic: string, batch: Buffer, signal: AbortSignal): Promise<BatchFault | undefined> {
    await yieldToEventLoop(this.#context.clock);
    throwIfGivenUp(signal);
    const records = expandIfQuick(batch);
    if (records) return this.#check(topic, batch, records);
    return this.#large.run(async () => {
      throwIfGivenUp(signal);
      return this.#check(topic, batch, await expandRecordsInPool(batch));
    });
  }

  async #check(topic: string, batch: Buffer, records?: Buffer): Promise<BatchFault | undefined> {
    const reader = readerOf(batch, records);
    for (let start = 0, hasMore = true; hasMore; start += VALUES_PER_STEP) {
      if (start > 0) await yieldToEventLoop(this.#context.clock);
      const values: (Buffer | null)[] = [];
      while (values.length < VALUES_PER_STEP && reader.advance()) values.push(reader.value());
      hasMore = values.length === VALUES_PER_STEP;
      const { faults } = await admitValues(this.#context, topic, values, false);
      if (!faults[0]) continue;
      const code = 'INVALID_RECORD';
      const shown = faults.slice(0, MAX_RECORD_FAULTS);
      return {
        code,
        message: faults[0].message,
        records: shown.map(({ index, message }) => ({ index: start + index, code, message })),
      };
    }
    return undefined;
  }
}

function throwIfGivenUp(signal: AbortSignal): void {
  if (signal.aborted)
    throw new HighwaterError('REQUEST_TIMED_OUT', 'The batch waited too long to be checked.');
}
