import { HighwaterError } from '@highwater/protocol';
import { misuse } from '../checks.ts';
import { Connection } from '../connection.ts';
import type { Consumer } from '../consumer/consumer.ts';
import type { GroupCommit } from '../consumer/types.ts';
import { BufferFullError } from '../errors.ts';
import { type Serializer, serializers } from '../serialization.ts';
import { BATCH_FRAMING_BYTES } from './batch-request.ts';
import { encodeRecord, toRecordBytes } from './encode-record.ts';
import type { PendingRecord } from './lane.ts';
import { type ProducerSettings, producerSettings } from './settings.ts';
import { TopicWriter } from './topic-writer.ts';
import { sendTransaction } from './transact.ts';
import type { Partitioner, ProducerOptions, ProducerRecord, SentRecord } from './types.ts';

/** Roughly what a waiting record costs in memory beyond its bytes. */
const RECORD_OVERHEAD_BYTES = 950;

interface Flush {
  /** It waits for the records numbered below this. */
  readonly before: number;
  left: number;
  readonly done: () => void;
}

/** Writes records in batches. A retry neither doubles nor reorders them. */
export class Producer<Value = unknown, Key = string> {
  readonly #connection: Connection;
  readonly #settings: ProducerSettings;
  readonly #keySerializer: Serializer<Key>;
  readonly #valueSerializer: Serializer<Value>;
  readonly #partitioner: Partitioner<Value, Key> | undefined;
  readonly #writers = new Map<string, TopicWriter>();
  readonly #flushes = new Set<Flush>();
  readonly #awaitingRoom: (() => void)[] = [];
  readonly #onSettled = ({ number, encoded }: PendingRecord): void =>
    this.#release(number, encoded.storedBytes + RECORD_OVERHEAD_BYTES);
  #sentCount = 0;
  #unsettledCount = 0;
  #bufferedBytes = 0;
  #closing: Promise<void> | undefined;

  constructor(options: ProducerOptions<Value, Key>) {
    this.#settings = producerSettings(options);
    this.#connection = new Connection(options);
    this.#keySerializer = options.keySerializer ?? (serializers.text as Serializer<Key>);
    this.#valueSerializer = options.valueSerializer ?? serializers.json;
    this.#partitioner = options.partitioner;
  }

  /** What counts against `bufferMemory`. */
  get bufferedBytes(): number {
    return this.#bufferedBytes;
  }

  /** Resolves once the record is stored. Within a partition, promises settle in the order of the calls. */
  send(record: ProducerRecord<Value, Key>): Promise<SentRecord> {
    return new Promise((resolve, reject) => this.#enqueue(record, resolve, reject));
  }

  /**
   * Stores all of the records or none, apart from those of `send`. With a consumer, the same step commits the records
   * that it has handed over; if that fails, they come again. Rejects with a `TransactionError` once it has been sent.
   */
  async transact(
    records: readonly ProducerRecord<Value, Key>[],
    { consumer }: { consumer?: Pick<Consumer, 'commitThrough'> } = {},
  ): Promise<SentRecord[]> {
    if (this.#closing) throw misuse('The producer is closed.');
    if (this.#partitioner && records.some(({ partition }) => partition === undefined))
      throw misuse('A transaction does not use the partitioner. Give each record a partition.');
    const listed = records.map((record) => {
      const { members } = encodeRecord(record, this.#keySerializer, this.#valueSerializer);
      return `{"topic":${JSON.stringify(record.topic ?? null)},"partition":${record.partition ?? null},${members}}`;
    });
    const send = (commit?: GroupCommit): Promise<SentRecord[]> => {
      const body = `{"records":[${listed.join(',')}],"commit":${JSON.stringify(commit ?? null)}}`;
      return sendTransaction(this.#connection, body, this.#settings.deliveryTimeoutMs);
    };
    const number = this.#hold(0);
    return (consumer ? consumer.commitThrough(send) : send()).finally(() => this.#release(number, 0));
  }

  /** Resolves once half of the buffer is free. Await it before each `send` to go at the cluster's pace. */
  async ready(): Promise<void> {
    if (this.#isCrowded) await new Promise<void>((resolve) => this.#awaitingRoom.push(resolve));
  }

  /** Sends without lingering, and resolves once every record sent so far has settled, stored or not. */
  async flush(): Promise<void> {
    if (this.#unsettledCount === 0) return;
    await new Promise<void>((done) => {
      this.#flushes.add({ before: this.#sentCount, left: this.#unsettledCount, done });
      this.#wakeAll();
    });
  }

  /** Flushes first. */
  close(): Promise<void> {
    this.#closing ??= this.flush().then(() => this.#connection.close());
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #enqueue(
    record: ProducerRecord<Value, Key>,
    resolve: PendingRecord['resolve'],
    reject: PendingRecord['reject'],
  ): void {
    const { bufferMemory, maxRequestSize, deliveryTimeoutMs } = this.#settings;
    if (this.#closing) throw misuse('The producer is closed.');
    if (this.#bufferedBytes >= bufferMemory) throw new BufferFullError(bufferMemory);
    const encoded = toRecordBytes(record, this.#keySerializer, this.#valueSerializer);
    const requestBytes = BATCH_FRAMING_BYTES + encoded.storedBytes;
    if (requestBytes > maxRequestSize) {
      const message = `The record takes ${requestBytes} bytes in a request, and maxRequestSize is ${maxRequestSize}.`;
      throw new HighwaterError('MESSAGE_TOO_LARGE', message);
    }
    const writer = this.#writerOf(record.topic);
    const queuedMs = performance.now();
    writer.add({
      encoded,
      queuedMs,
      deadlineMs: queuedMs + deliveryTimeoutMs,
      partition: record.partition,
      choose: this.#partitioner?.bind(undefined, { ...record }),
      number: this.#hold(encoded.storedBytes + RECORD_OVERHEAD_BYTES),
      resolve,
      reject,
      onSettled: this.#onSettled,
    });
  }

  get #isCrowded(): boolean {
    return this.#bufferedBytes > this.#settings.bufferMemory / 2;
  }

  #wakeAll(): void {
    for (const writer of this.#writers.values()) writer.wake();
  }

  #writerOf(topic: string): TopicWriter {
    let writer = this.#writers.get(topic);
    if (!writer) {
      const isUrgent = (): boolean => this.#flushes.size > 0 || this.#isCrowded;
      writer = new TopicWriter(topic, this.#connection, this.#settings, isUrgent);
      this.#writers.set(topic, writer);
    }
    return writer;
  }

  /** Counts a record in, and returns its number. */
  #hold(sizeBytes: number): number {
    const wasCrowded = this.#isCrowded;
    this.#unsettledCount++;
    this.#bufferedBytes += sizeBytes;
    if (!wasCrowded && this.#isCrowded) this.#wakeAll();
    return this.#sentCount++;
  }

  #release(number: number, sizeBytes: number): void {
    this.#unsettledCount--;
    this.#bufferedBytes -= sizeBytes;
    if (this.#awaitingRoom.length > 0) {
      if (!this.#isCrowded) this.#awaitingRoom.shift()?.();
      if (this.#unsettledCount === 0) for (const resume of this.#awaitingRoom.splice(0)) resume();
    }
    if (this.#flushes.size === 0) return;
    for (const flush of this.#flushes) {
      if (number >= flush.before || --flush.left > 0) continue;
      this.#flushes.delete(flush);
      flush.done();
    }
  }
}
