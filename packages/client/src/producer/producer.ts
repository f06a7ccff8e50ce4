import { HighwaterError, loneRecordBatchBytes, type NewRecord } from '@highwater/protocol/portable';
import { checkFunctions, misuse } from '../checks.ts';
import { Connection } from '../connection.ts';
import type { Consumer } from '../consumer/consumer.ts';
import type { GroupCommit } from '../consumer/types.ts';
import { BufferFullError } from '../errors.ts';
import { checkOptionNames } from '../option-names.ts';
import { type AsyncSerializer, serializers } from '../serialization.ts';
import { isTopic, type Topic, type Validator } from '../topic.ts';
import { isTracing } from '../tracing/context.ts';
import { ReadBack, type TypedValue } from '../typed/read-back.ts';
import { typedSerializer } from '../typed/serialization.ts';
import { andThen } from '../typed/validation.ts';
import { BATCH_FRAMING_BYTES } from './batch-request.ts';
import { encodeMembers, RECORD_FIELDS, toRecordBytes } from './encode-record.ts';
import type { UnplacedRecord } from './placement.ts';
import { RecordBuffer } from './record-buffer.ts';
import { SerializingQueue } from './serializing-queue.ts';
import { PRODUCER_OPTIONS, type ProducerSettings, producerSettings } from './settings.ts';
import { TopicWriter } from './topic-writer.ts';
import { TracedSend } from './traced-send.ts';
import { checkListed, encodeListed, sendTransaction } from './transact.ts';
import type {
  Partitioner,
  ProducerOptions,
  ProducerRecord,
  RecordOfAnyTopic,
  RecordWith,
  SentRecord,
  TransactionRecords,
  TypedProducerRecord,
} from './types.ts';

/** Roughly what a record costs in memory beyond its bytes while it waits for its topic to be looked up. */
const RECORD_OVERHEAD_BYTES = 850;

type AnyRecord<Value, Key> = ProducerRecord<Value, Key> | TypedProducerRecord<Topic, Key>;

interface TransactOptions {
  consumer?: Pick<Consumer, 'commitThrough'>;
}

/** Writes records in batches. A retry neither doubles nor reorders them. */
export class Producer<Value = unknown, Key = string> {
  readonly #connection: Connection;
  readonly #settings: ProducerSettings;
  readonly #keySerializer: AsyncSerializer<Key>;
  readonly #valueSerializer: AsyncSerializer<Value>;
  readonly #partitioner: Partitioner<Value, Key> | undefined;
  readonly #writers = new Map<string, TopicWriter>();
  readonly #readBacks = new Map<string, ReadBack>();
  readonly #buffer: RecordBuffer;
  readonly #serializing: SerializingQueue;
  #sendCount = 0;
  #closing: Promise<void> | undefined;

  constructor(options: ProducerOptions<Value, Key>) {
    checkOptionNames('Producer', options, PRODUCER_OPTIONS);
    const { keySerializer, valueSerializer, partitioner } = options;
    checkFunctions({ keySerializer, valueSerializer, partitioner });
    this.#settings = producerSettings(options);
    this.#connection = new Connection(options);
    this.#buffer = new RecordBuffer(this.#settings.bufferMemory, () => this.#wakeAll());
    this.#serializing = new SerializingQueue(this.#buffer, this.#settings.deliveryTimeoutMs);
    this.#keySerializer = keySerializer ?? (serializers.text as AsyncSerializer<Key>);
    this.#valueSerializer = valueSerializer ?? serializers.json;
    this.#partitioner = partitioner;
  }

  /** The bytes that count against `bufferMemory` now. */
  get bufferedBytes(): number {
    return this.#buffer.usedBytes;
  }

  /** Resolves once the record is stored. Within a partition, promises settle in the order of the calls. */
  send<Schema extends Validator = Validator<Value>>(
    record: RecordOfAnyTopic<Schema, Key>,
  ): Promise<SentRecord>;
  /** Resolves once the record is stored. Within a partition, promises settle in the order of the calls. */
  send<Schema>(record: RecordWith<Schema, Value, Key>): Promise<SentRecord>;
  send(record: AnyRecord<Value, Key>): Promise<SentRecord> {
    const traced = isTracing() ? new TracedSend() : undefined;
    let sending: Promise<SentRecord>;
    try {
      sending = this.#enqueue(record, traced);
    } catch (error) {
      sending = Promise.reject(error);
    }
    return traced ? traced.endWith(sending) : sending;
  }

  /** Stores all of the records or none. Some are for typed topics, and each of those has its own topic's type. */
  transact<const Topics extends readonly (string | Topic)[]>(
    records: TransactionRecords<Topics, Value, Key>,
    options?: TransactOptions,
  ): Promise<SentRecord[]>;
  /**
   * Stores all of the records or none, independently of those given to `send`. With a consumer, the same transaction
   * commits the records that the consumer has handed over, and they come again if it fails. Once the request has been
   * sent, a failure is a `TransactionError`.
   */
  transact<const Schemas extends readonly unknown[]>(
    records: { readonly [Index in keyof Schemas]: RecordWith<Schemas[Index], Value, Key> },
    options?: TransactOptions,
  ): Promise<SentRecord[]>;
  transact(records: readonly AnyRecord<Value, Key>[], options: TransactOptions = {}): Promise<SentRecord[]> {
    const traced = isTracing() ? new TracedSend() : undefined;
    const committing = this.#transact(records, options, traced);
    return traced ? traced.endWith(committing) : committing;
  }

  /** Resolves once half of the buffer is free. Await it before each `send` to go at the cluster's pace. */
  ready(): Promise<void> {
    if (this.#serializing.isCrowded) return this.#serializing.drained.then(() => this.ready());
    return this.#buffer.awaitRoom();
  }

  /** Sends without lingering, and resolves once every record sent so far has settled, stored or not. */
  flush(): Promise<void> {
    return this.#buffer.flush();
  }

  /** Flushes, and then closes the connections. */
  close(): Promise<void> {
    this.#closing ??= this.flush().then(() => this.#connection.close());
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #transact(
    records: readonly AnyRecord<Value, Key>[],
    options: TransactOptions,
    traced: TracedSend | undefined,
  ): Promise<SentRecord[]> {
    checkOptionNames('transact', options, { consumer: true });
    if (!Array.isArray(records)) throw misuse('transact takes a list of records.');
    for (const record of records) checkRecordFields(record);
    if (this.#closing) throw misuse('The producer is closed.');
    if (this.#partitioner && records.some(({ partition }) => partition === undefined))
      throw misuse('A transaction does not use the partitioner. Give each record a partition.');
    const typed: (TypedValue | undefined)[] = [];
    const encoding = records.map((record, index) =>
      encodeListed(record, index, () =>
        encodeMembers(
          withTopicName<Value, Key>(record),
          this.#keySerializer,
          this.#listedSerializerOf(record, typed, index),
          traced,
        ),
      ),
    );
    // The serializers are awaited only inside `send`, so that the consumer commits the records that are in hand now.
    const send = async (commit?: GroupCommit): Promise<SentRecord[]> => {
      const listed = await Promise.all(encoding);
      const startMs = performance.now();
      if (typed.length > 0) await checkListed(typed, (topic) => this.#readBackOf(topic), this.#settings);
      const body = `{"records":[${listed.join(',')}],"commit":${JSON.stringify(commit ?? null)}}`;
      return sendTransaction(this.#connection, body, this.#settings, startMs);
    };
    const endTask = this.#buffer.begin();
    return (options.consumer ? options.consumer.commitThrough(send) : send()).finally(endTask);
  }

  #enqueue(given: AnyRecord<Value, Key>, traced: TracedSend | undefined): Promise<SentRecord> {
    const { bufferMemory } = this.#settings;
    if (this.#closing) throw misuse('The producer is closed.');
    if (this.#buffer.usedBytes >= bufferMemory) throw new BufferFullError(bufferMemory);
    checkRecordFields(given);
    const isPlain = typeof given.topic === 'string';
    const record = isPlain ? (given as ProducerRecord<Value, Key>) : withTopicName(given);
    const writer = this.#writerOf(record.topic);
    const serializer = isPlain ? this.#valueSerializer : this.#valueSerializerOf(given);
    const bytes = toRecordBytes(record, this.#keySerializer, serializer, traced);
    const choice = record.partition ?? this.#partitioner?.bind(undefined, { ...record });
    const typedAs = isPlain ? undefined : this.#jsonTopicOf(given);
    const queuedMs = performance.now();
    if (!(bytes instanceof Promise) && this.#serializing.isEmpty)
      return writer.send(this.#admit(bytes, choice, typedAs, queuedMs));
    return this.#enqueueLater(writer, bytes, choice, typedAs, queuedMs);
  }

  /** This is a method of its own, so that a record that waits for no serializer does not pay for its closures. */
  #enqueueLater(
    writer: TopicWriter,
    bytes: NewRecord | Promise<NewRecord>,
    choice: UnplacedRecord['choice'],
    typedAs: Topic | undefined,
    queuedMs: number,
  ): Promise<SentRecord> {
    const heldBytes = RECORD_OVERHEAD_BYTES + (bytes instanceof Promise ? 0 : loneRecordBatchBytes(bytes));
    return this.#buffer.track((resolve, reject) => {
      const pass = (bytes: NewRecord): void =>
        writer.forward({ record: this.#admit(bytes, choice, typedAs, queuedMs), resolve, reject });
      this.#serializing.add({ bytes, heldBytes, pass, fail: reject });
    });
  }

  #valueSerializerOf({ topic }: AnyRecord<Value, Key>): AsyncSerializer<Value> {
    const serializer = this.#valueSerializer;
    return isTopic(topic) ? typedSerializer(topic as Topic<Value, unknown>, serializer) : serializer;
  }

  /** Like `#valueSerializerOf`, and also puts a typed topic's JSON in its place in `typed`. */
  #listedSerializerOf(
    record: AnyRecord<Value, Key>,
    typed: (TypedValue | undefined)[],
    index: number,
  ): AsyncSerializer<Value> {
    const [serializer, topic] = [this.#valueSerializerOf(record), this.#jsonTopicOf(record)];
    if (!topic) return serializer;
    return (value) =>
      andThen(serializer(value), (json) => {
        typed[index] = { topic, json: json as string };
        return json;
      });
  }

  /** The record's typed topic, unless a serializer of the user's hides what its readers get. */
  #jsonTopicOf({ topic }: AnyRecord<Value, Key>): Topic | undefined {
    return isTopic(topic) && this.#valueSerializer === serializers.json ? topic : undefined;
  }

  /** Throws if no request can hold the record. */
  #admit(
    bytes: NewRecord,
    choice: UnplacedRecord['choice'],
    typedAs: Topic | undefined,
    queuedMs: number,
  ): UnplacedRecord {
    const { maxRequestSize } = this.#settings;
    const requestBytes = BATCH_FRAMING_BYTES + loneRecordBatchBytes(bytes);
    if (requestBytes > maxRequestSize) {
      const message = `The record takes ${requestBytes} bytes in a request, and maxRequestSize is ${maxRequestSize}.`;
      throw new HighwaterError('MESSAGE_TOO_LARGE', message);
    }
    return {
      bytes,
      choice,
      typedAs,
      sendNumber: this.#sendCount++,
      queuedMs,
      heldBytes: requestBytes + RECORD_OVERHEAD_BYTES,
    };
  }

  #wakeAll(): void {
    for (const writer of this.#writers.values()) writer.wake();
  }

  #writerOf(topic: string): TopicWriter {
    let writer = this.#writers.get(topic);
    if (!writer) {
      writer = new TopicWriter(
        topic,
        this.#connection,
        this.#settings,
        this.#buffer,
        this.#readBackOf(topic),
      );
      this.#writers.set(topic, writer);
    }
    return writer;
  }

  #readBackOf(topic: string): ReadBack {
    let readBack = this.#readBacks.get(topic);
    if (!readBack) {
      readBack = new ReadBack(this.#connection, topic, this.#settings.metadataMaxAgeMs);
      this.#readBacks.set(topic, readBack);
    }
    return readBack;
  }
}

function withTopicName<Value, Key>(record: AnyRecord<Value, Key>): ProducerRecord<Value, Key> {
  const { topic } = record;
  return (isTopic(topic) ? { ...record, topic: topic.name } : record) as ProducerRecord<Value, Key>;
}

function checkRecordFields(record: object): void {
  checkOptionNames<object>('A record', record, RECORD_FIELDS, 'INVALID_RECORD');
}
