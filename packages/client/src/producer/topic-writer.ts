import {
  ERRORS,
  type ErrorCode,
  type Failure,
  toFailure,
  type WriteReply,
} from '@highwater/protocol/portable';
import { platform } from '#platform';
import { isWholeNumber } from '../checks.ts';
import type { Connection, Request } from '../connection.ts';
import { topicPath } from '../paths.ts';
import { randomProducerId } from '../random.ts';
import { InvalidRecordsError, knownCode, PartialWriteError, type RecordOutcome } from '../refusals.ts';
import { isRetriable } from '../retry.ts';
import { outsideTraces } from '../tracing/context.ts';
import type { ReadBack } from '../typed/read-back.ts';
import { BATCH_FRAMING_BYTES, encodeBatchRequest } from './batch-request.ts';
import type { Delivery } from './delivery.ts';
import { PartitionAccumulator } from './partition-accumulator.ts';
import type { PendingBatch } from './pending-batch.ts';
import { Placement, type UnplacedRecord, type WaitingRecord } from './placement.ts';
import { recall } from './recall.ts';
import type { RecordBuffer } from './record-buffer.ts';
import type { ProducerSettings } from './settings.ts';
import type { SentRecord } from './types.ts';

const MAX_REQUESTS_IN_FLIGHT = 5;
/** This limit keeps `Producer-Sequences` well within a broker's limit on headers. */
const MAX_BATCHES_PER_REQUEST = 256;
/** A single bad record gets its whole request refused with one of these codes. */
const RECORD_FAULTS: readonly ErrorCode[] = ['MESSAGE_TOO_LARGE', 'INVALID_TIMESTAMP', 'INVALID_RECORD'];
const TOPIC_FAULTS: readonly ErrorCode[] = ['UNKNOWN_TOPIC_OR_PARTITION', 'UNKNOWN_TOPIC_ID'];
/** After these errors the records may be stored. After any other error that lists no records, none was. */
const OPEN_OUTCOMES: readonly ErrorCode[] = ['NETWORK_EXCEPTION', 'UNKNOWN_SERVER_ERROR'];

type RequestBatches = readonly (readonly [PartitionAccumulator, PendingBatch])[];

/** Puts one topic's batches into requests and acts on the replies, as `Sender` does in Kafka's Java client. */
export class TopicWriter {
  readonly #topic: string;
  readonly #path: string;
  readonly #connection: Connection;
  readonly #settings: ProducerSettings;
  readonly #buffer: RecordBuffer;
  readonly #placement: Placement;
  #producerId = randomProducerId();
  readonly #accumulators = new Map<number, PartitionAccumulator>();
  #requestsInFlight = 0;
  #isWaking = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** This is set while sending is paused because the topic was recreated. */
  #onIdle: (() => void) | undefined;
  /** The last topic id that a broker reported as deleted. */
  #deletedId: string | undefined;

  constructor(
    topic: string,
    connection: Connection,
    settings: ProducerSettings,
    buffer: RecordBuffer,
    readBack: ReadBack,
  ) {
    this.#topic = topic;
    this.#path = topicPath(topic);
    this.#connection = connection;
    this.#settings = settings;
    this.#buffer = buffer;
    this.#placement = new Placement(connection, this.#path, settings, readBack, {
      place: (waiting, partition) => this.#place(waiting, partition),
      fail({ record, reject }, error) {
        buffer.free(record.heldBytes, 1);
        reject(error);
      },
      recall: (onRecalled) => this.#recall(onRecalled),
    });
  }

  /** Queues the record. Throws if it can have no partition. */
  send(record: UnplacedRecord): Promise<SentRecord> {
    const partition = this.#placement.placeNow(record);
    this.#buffer.take(record.heldBytes);
    if (partition !== undefined) return this.#add(record, partition).follow(record.heldBytes);
    return this.#buffer.track((resolve, reject) => this.#placement.placeLater({ record, resolve, reject }));
  }

  /** Like `send`, for a record that has a promise already. */
  forward(waiting: WaitingRecord): void {
    const partition = this.#placement.placeNow(waiting.record);
    this.#buffer.take(waiting.record.heldBytes);
    if (partition === undefined) this.#placement.placeLater(waiting);
    else this.#place(waiting, partition);
  }

  /** Sends what is due at the end of this tick of the event loop, so that the tick's records share a request. */
  wake(): void {
    if (this.#isWaking) return;
    this.#isWaking = true;
    outsideTraces(() =>
      platform.defer(() => {
        this.#isWaking = false;
        this.#sendDue();
      }),
    );
  }

  #place({ record, resolve, reject }: WaitingRecord, partition: number): void {
    this.#add(record, partition).forward(record.heldBytes, resolve, reject);
  }

  #add(record: UnplacedRecord, partition: number): Delivery {
    this.wake();
    return this.#accumulatorOf(partition).add(record, this.#maxBatchBytes);
  }

  async #recall(onRecalled: (records: WaitingRecord[]) => void): Promise<void> {
    await new Promise<void>((onIdle) => {
      this.#onIdle = onIdle;
      this.wake();
    });
    const records = recall(this.#accumulators.values(), this.#deletedId === this.#placement.metadata.topicId);
    this.#onIdle = undefined;
    this.#accumulators.clear();
    // New accumulators number their batches from 0, so they need a new producer id. With the old id, a stale broker
    // could send the producer back to a topic that has seen those numbers.
    this.#producerId = randomProducerId();
    onRecalled(records);
  }

  get #maxBatchBytes(): number {
    const { batchSize, maxRequestSize } = this.#settings;
    return Math.min(
      batchSize,
      this.#placement.metadata.maxMessageBytes,
      maxRequestSize - BATCH_FRAMING_BYTES,
    );
  }

  #accumulatorOf(partition: number): PartitionAccumulator {
    let accumulator = this.#accumulators.get(partition);
    if (!accumulator) {
      accumulator = new PartitionAccumulator(
        { topic: this.#topic, partition },
        this.#producerId,
        this.#settings,
        this.#buffer,
      );
      this.#accumulators.set(partition, accumulator);
    }
    return accumulator;
  }

  #sendDue(): void {
    clearTimeout(this.#timer);
    if (this.#onIdle) {
      if (this.#requestsInFlight === 0) this.#onIdle();
      return;
    }
    const nowMs = performance.now();
    const maxBatchBytes = this.#maxBatchBytes;
    const lingerMs = this.#buffer.isUrgent ? 0 : this.#settings.lingerMs;
    const isDue = (accumulator: PartitionAccumulator): boolean =>
      accumulator.dueMs(lingerMs, maxBatchBytes) <= nowMs;

    let waiting = [...this.#accumulators.values()].filter((accumulator) => !accumulator.inFlight);
    for (const accumulator of waiting) accumulator.expire(nowMs);
    waiting = waiting
      .filter((accumulator) => !accumulator.isEmpty)
      .sort((a, b) => a.deadlineMs - b.deadlineMs);
    while (this.#requestsInFlight < MAX_REQUESTS_IN_FLIGHT) {
      const first = waiting.find(isDue);
      if (!first) break;
      // Retries and first attempts go in separate requests, so that a partition with no leader holds up no other for
      // long.
      const joins = (accumulator: PartitionAccumulator): boolean =>
        accumulator !== first &&
        !(first.sendsAlone || accumulator.sendsAlone) &&
        accumulator.producerId === first.producerId &&
        (first.isRetrying ? accumulator.isRetrying : !accumulator.isRetrying);
      void this.#send(takeBatches([first, ...waiting.filter(joins)], this.#settings.maxRequestSize));
      waiting = waiting.filter((accumulator) => !accumulator.inFlight);
    }

    if (waiting.length === 0) return;
    const isBusy = this.#requestsInFlight === MAX_REQUESTS_IN_FLIGHT;
    const nextMs = Math.min(
      ...waiting.map((accumulator) =>
        isBusy ? accumulator.deadlineMs : accumulator.dueMs(lingerMs, maxBatchBytes),
      ),
    );
    this.#timer = setTimeout(() => this.#sendDue(), Math.ceil(nextMs - nowMs));
  }

  async #send(batches: RequestBatches): Promise<void> {
    this.#requestsInFlight++;
    const leftMs = Math.min(...batches.map(([accumulator]) => accumulator.deadlineMs)) - performance.now();
    try {
      const { offsets } = await this.#connection.send<WriteReply>(this.#requestFor(batches, leftMs));
      // A numbered batch is stored whole, so the reply has one run of offsets for each.
      for (const [index, [accumulator]] of batches.entries())
        accumulator.stored(offsets[index]?.offset as number);
    } catch (error) {
      if (error instanceof PartialWriteError) this.#onPartialWrite(batches, error);
      else if (namesRecordOf(batches, error)) refuseListed(batches, error);
      else await this.#onRefusal(batches, toFailure(error), leftMs);
    }
    for (const [accumulator] of batches) accumulator.inFlight = false;
    this.#requestsInFlight--;
    // Records that are waiting leave before the settled promises run, so the broker works while their callers do.
    this.#sendDue();
  }

  #requestFor(batches: RequestBatches, leftMs: number): Request {
    const { acks } = this.#settings;
    const builders = batches.map(([{ target }, { builder }]) => ({ partition: target.partition, builder }));
    const identity = {
      'producer-id': `${batches[0]?.[0].producerId}`,
      'producer-sequences': batches.map(([accumulator]) => accumulator.sequenceEntry).join(','),
    };
    return {
      method: 'POST',
      path: `${this.#path}/records?acks=${acks}&topicId=${encodeURIComponent(this.#placement.metadata.topicId)}`,
      headers: acks === 0 ? {} : identity,
      body: encodeBatchRequest(builders),
      field: 'offsets',
      timeoutMs: Math.min(leftMs, this.#connection.timeoutMs),
    };
  }

  #onPartialWrite(batches: RequestBatches, { records, message }: PartialWriteError): void {
    let start = 0;
    for (const [accumulator, batch] of batches) {
      // A partition's records are one batch, so they share an outcome.
      const first = records[start] as RecordOutcome;
      start += batch.recordCount;
      if (first.outcome === 'stored') accumulator.stored(first.offset);
      else {
        batch.maybeStored ||= first.outcome === 'unknown';
        const failure = { code: knownCode(first.code), message };
        // The topic was deleted during the write. The next attempt is refused whole, which leads to a lookup of the
        // topic.
        if (TOPIC_FAULTS.includes(failure.code)) accumulator.retry(failure);
        else if (failure.code === 'MESSAGE_TOO_LARGE') accumulator.splitOrFail(failure);
        else this.#onFailure(accumulator, batch, failure);
      }
    }
  }

  async #onRefusal(batches: RequestBatches, failure: Failure, leftMs: number): Promise<void> {
    const mayFindTopic = TOPIC_FAULTS.includes(failure.code) && (await this.#mayFindTopic(failure, leftMs));
    for (const [accumulator, batch] of batches) {
      batch.maybeStored ||= OPEN_OUTCOMES.includes(failure.code);
      if (mayFindTopic) accumulator.retry(failure);
      else if (failure.code === 'UNKNOWN_TOPIC_ID')
        accumulator.fail({ ...failure, code: 'UNKNOWN_TOPIC_OR_PARTITION' });
      else if (!RECORD_FAULTS.includes(failure.code)) this.#onFailure(accumulator, batch, failure);
      else if (batches.length > 1) accumulator.sendsAlone = true;
      else accumulator.splitOrFail(failure);
    }
  }

  #onFailure(accumulator: PartitionAccumulator, batch: PendingBatch, failure: Failure): void {
    if (failure.code === 'OUT_OF_ORDER_SEQUENCE_NUMBER') {
      // A new leader lacks an earlier batch, as acks=1 allows. It therefore lacks this batch too, so sending it is
      // safe.
      accumulator.startEpoch();
      accumulator.retry(failure);
    } else if (!ERRORS[failure.code].retriable || (this.#settings.acks === 0 && batch.maybeStored))
      accumulator.fail(failure);
    else accumulator.retry(failure);
  }

  /** Resolves to false if the topic is gone for good, and to true if it was recreated or the broker may be behind. */
  async #mayFindTopic({ code }: Failure, leftMs: number): Promise<boolean> {
    if (code === 'UNKNOWN_TOPIC_ID') this.#deletedId = this.#placement.metadata.topicId;
    try {
      await this.#placement.lookUp(leftMs);
      return true;
    } catch (error) {
      return isRetriable(error);
    }
  }
}

/** A refusal that names no record of the request would have it sent again unchanged, without end. */
function namesRecordOf(batches: RequestBatches, error: unknown): error is InvalidRecordsError {
  if (!(error instanceof InvalidRecordsError)) return false;
  const count = batches.reduce((sum, [, { recordCount }]) => sum + recordCount, 0);
  return error.invalidRecords.some(({ index }) => isWholeNumber(index) && index < count);
}

/** Nothing of the request was stored, so each batch goes again without its listed records. */
function refuseListed(batches: RequestBatches, { code, invalidRecords }: InvalidRecordsError): void {
  let start = 0;
  for (const [accumulator, { recordCount }] of batches) {
    const own = invalidRecords.filter(({ index }) => index >= start && index < start + recordCount);
    accumulator.refuse(new Map(own.map(({ index, detail }) => [index - start, { code, message: detail }])));
    start += recordCount;
  }
}

function takeBatches(accumulators: readonly PartitionAccumulator[], maxRequestBytes: number): RequestBatches {
  const batches: [PartitionAccumulator, PendingBatch][] = [];
  let roomBytes = maxRequestBytes;
  for (const accumulator of accumulators.slice(0, MAX_BATCHES_PER_REQUEST)) {
    roomBytes -= BATCH_FRAMING_BYTES + accumulator.first.builder.sizeBytes;
    if (roomBytes < 0 && batches.length > 0) break;
    batches.push([accumulator, accumulator.take()]);
  }
  return batches;
}
