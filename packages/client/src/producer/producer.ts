import { HighwaterError, loneRecordBatchBytes } from '@highwater/protocol';
import { misuse } from '../checks.ts';
import { Connection } from '../connection.ts';
import type { Consumer } from '../consumer/consumer.ts';
import type { GroupCommit } from '../consumer/types.ts';
import { BufferFullError } from '../errors.ts';
import { type Serializer, serializers } from '../serialization.ts';
import { BATCH_FRAMING_BYTES } from './batch-request.ts';
import { encodeRecord, toRecordBytes } from './encode-record.ts';
import { RecordBuffer } from './record-buffer.ts';
import { type ProducerSettings, producerSettings } from './settings.ts';
import { TopicWriter } from './topic-writer.ts';
import { sendTransaction } from './transact.ts';
import type { Partitioner, ProducerOptions, ProducerRecord, SentRecord } from './types.ts';

/** Roughly what a record costs in memory beyond its bytes while it waits for its topic to be looked up. */
const RECORD_OVERHEAD_BYTES = 850;

/** Writes records in batches. A retry neither doubles nor reorders them. */
export class Producer<Value = unknown, Key = string> {
  readonly #connection: Connection;
  readonly #settings: ProducerSettings;
  readonly #keySerializer: Serializer<Key>;
  readonly #valueSerializer: Serializer<Value>;
  readonly #partitioner: Partitioner<Value, Key> | undefined;
  readonly #writers = new Map<string, TopicWriter>();
  readonly #buffer: RecordBuffer;
  #closing: Promise<void> | undefined;

  constructor(options: ProducerOptions<Value, Key>) {
    this.#settings = producerSettings(options);
    this.#connection = new Connection(options);
    this.#buffer = new RecordBuffer(this.#settings.bufferMemory, () => this.#wakeAll());
    this.#keySerializer = options.keySerializer ?? (serializers.text as Serializer<Key>);
    this.#valueSerializer = options.valueSerializer ?? serializers.json;
    this.#partitioner = options.partitioner;
  }

  /** What counts against `bufferMemory`. */
  get bufferedBytes(): number {
    return this.#buffer.usedBytes;
  }

  /** Resolves once the record is stored. Within a partition, promises settle in the order of the calls. */
  send(record: ProducerRecord<Value, Key>): Promise<SentRecord> {
    try {
      return this.#enqueue(record);
    } catch (error) {
      return Promise.reject(error);
    }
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
    const endTask = this.#buffer.begin();
    return (consumer ? consumer.commitThrough(send) : send()).finally(endTask);
  }

  /** Resolves once half of the buffer is free. Await it before each `send` to go at the cluster's pace. */
  ready(): Promise<void> {
    return this.#buffer.awaitRoom();
  }

  /** Sends without lingering, and resolves once every record sent so far has settled, stored or not. */
  flush(): Promise<void> {
    return this.#buffer.flush();
  }

  /** Flushes first. */
  close(): Promise<void> {
    this.#closing ??= this.flush().then(() => this.#connection.close());
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #enqueue(record: ProducerRecord<Value, Key>): Promise<SentRecord> {
    const { bufferMemory, maxRequestSize } = this.#settings;
    if (this.#closing) throw misuse('The producer is closed.');
    if (this.#buffer.usedBytes >= bufferMemory) throw new BufferFullError(bufferMemory);
    const bytes = toRecordBytes(record, this.#keySerializer, this.#valueSerializer);
    const requestBytes = BATCH_FRAMING_BYTES + loneRecordBatchBytes(bytes);
    if (requestBytes > maxRequestSize) {
      const message = `The record takes ${requestBytes} bytes in a request, and maxRequestSize is ${maxRequestSize}.`;
      throw new HighwaterError('MESSAGE_TOO_LARGE', message);
    }
    return this.#writerOf(record.topic).send({
      bytes,
      partition: record.partition,
      choose: this.#partitioner?.bind(undefined, { ...record }),
      queuedMs: performance.now(),
      heldBytes: requestBytes + RECORD_OVERHEAD_BYTES,
    });
  }

  #wakeAll(): void {
    for (const writer of this.#writers.values()) writer.wake();
  }

  #writerOf(topic: string): TopicWriter {
    let writer = this.#writers.get(topic);
    if (!writer) {
      writer = new TopicWriter(topic, this.#connection, this.#settings, this.#buffer);
      this.#writers.set(topic, writer);
    }
    return writer;
  }
}
