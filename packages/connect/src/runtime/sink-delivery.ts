import { type Consumer, HighwaterError, type PartitionOffset, type Producer } from '@highwater/client';
import {
  contextOfHeaders,
  inBatchSpan,
  inContext,
  inProcessSpan,
  isTracing,
} from '@highwater/client/internal';
import type { RawRecord, Sink, SinkContext } from '../types.ts';
import { deadLetterOf } from './dead-letters.ts';
import { backOff, describe, isNamed, type Worker } from './worker.ts';

const DEFAULT_BATCH_RECORDS = 500;

interface Converted<Item> {
  readonly record: RawRecord;
  readonly item: Item;
}

/** Hands records to a sink in order, and commits only those that the sink has written or that became dead letters. */
export class SinkDelivery<Item> {
  readonly #sink: Sink<Item>;
  readonly #worker: Worker;
  readonly #consumer: Consumer<Uint8Array, Uint8Array>;
  readonly #deadLetters: Producer<Uint8Array, string | Uint8Array>;
  /** For each partition of the current poll, the offset of the first record that is not done. */
  readonly #next = new Map<string, PartitionOffset>();
  /** When the group last confirmed, by accepting a commit, that this worker has the partitions. */
  #confirmedMs = Number.NEGATIVE_INFINITY;

  constructor(
    sink: Sink<Item>,
    worker: Worker,
    consumer: Consumer<Uint8Array, Uint8Array>,
    deadLetters: Producer<Uint8Array, string | Uint8Array>,
  ) {
    this.#sink = sink;
    this.#worker = worker;
    this.#consumer = consumer;
    this.#deadLetters = deadLetters;
  }

  async deliver(records: readonly RawRecord[]): Promise<void> {
    this.#next.clear();
    for (const record of records.toReversed()) this.#setNext(record, record.offset);
    try {
      await this.#convertAndWrite(records);
    } catch (error) {
      // A failure of this commit is ignored: the first error says more, and uncommitted records are only repeated.
      if (!(error instanceof HighwaterError)) await this.#commit().catch(() => {});
      throw error;
    }
    await this.#commit();
  }

  async #convertAndWrite(records: readonly RawRecord[]): Promise<void> {
    const sink = this.#sink;
    const batch: Converted<Item>[] = [];
    for (const record of records) {
      try {
        batch.push({ record, item: sink.convert ? await sink.convert(record) : (record as Item) });
      } catch (error) {
        await this.#write(batch.splice(0));
        if (isNamed(error, 'ConnectError')) throw error;
        await this.#sendDeadLetter(record, error);
      }
      if (batch.length === (sink.maxBatchRecords ?? DEFAULT_BATCH_RECORDS))
        await this.#write(batch.splice(0));
    }
    await this.#write(batch);
  }

  /** Retries until the batch is written. After a `BadRecordError`, it halves the batch to find the record at fault. */
  async #write(batch: readonly Converted<Item>[]): Promise<void> {
    const [first] = batch;
    if (!first) return;
    const { signal, log } = this.#worker;
    for (let failures = 0; ; failures++) {
      await this.#checkOwnership();
      try {
        await this.#writeOnce(batch);
        if (failures > 0) log('info', 'The sink takes records again.');
        break;
      } catch (error) {
        if (isNamed(error, 'ConnectError')) throw error;
        signal.throwIfAborted();
        if (isNamed(error, 'BadRecordError')) {
          if (batch.length === 1) return this.#sendDeadLetter(first.record, error);
          await this.#write(batch.slice(0, batch.length >> 1));
          return this.#write(batch.slice(batch.length >> 1));
        }
        const { topic, partition, offset } = first.record;
        const what = `The sink's write from offset ${offset} of ${topic}-${partition} failed`;
        await backOff(this.#worker, what, error, failures);
      }
    }
    for (const { record } of batch) this.#setNext(record, record.offset + 1);
  }

  /** A write of several records has a trace of its own that links to theirs, so that no two of those are mixed. */
  #writeOnce(batch: readonly Converted<Item>[]): Promise<void> {
    const { name, group, signal, log } = this.#worker;
    const trace: SinkContext['trace'] = (record, work) =>
      batch.length === 1 && batch[0]?.record === record ? work() : inProcessSpan(record, { group }, work);
    const items = batch.map(({ item }) => item);
    const records = isTracing() ? batch.map(({ record }) => record) : [];
    return inBatchSpan(records, { group }, () => this.#sink.write(items, { name, signal, log, trace }));
  }

  async #sendDeadLetter(record: RawRecord, cause: unknown): Promise<void> {
    await this.#checkOwnership();
    const letter = deadLetterOf(this.#worker, record, describe(cause));
    await inContext(contextOfHeaders(record.headers), () => this.#deadLetters.send(letter));
    this.#setNext(record, record.offset + 1);
  }

  /** Commits if the last confirmation is old, so that a frozen or cut-off worker does not write after its successor. */
  async #checkOwnership(): Promise<void> {
    const { signal, sessionTimeoutMs } = this.#worker;
    signal.throwIfAborted();
    if (performance.now() - this.#confirmedMs > sessionTimeoutMs / 4) await this.#commit();
  }

  async #commit(): Promise<void> {
    const askedMs = performance.now();
    const [refused] = await this.#consumer.commit([...this.#next.values()]);
    if (refused) {
      const message = `The group refused an offset of ${refused.topic}-${refused.partition}: ${refused.reason}`;
      throw new HighwaterError('UNKNOWN_MEMBER_ID', message);
    }
    this.#confirmedMs = askedMs;
  }

  #setNext({ topic, partition }: RawRecord, offset: number): void {
    this.#next.set(`${topic}-${partition}`, { topic, partition, offset });
  }
}
