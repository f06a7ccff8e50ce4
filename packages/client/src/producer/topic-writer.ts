import { ERRORS, type ErrorCode, type Failure, toFailure } from '@highwater/protocol/portable';
import { platform } from '#platform';
import {
  type Connection,
  knownCode,
  PartialWriteError,
  type RecordOutcome,
  type Request,
} from '../connection.ts';
import { topicPath } from '../paths.ts';
import { randomProducerId } from '../random.ts';
import { isRetriable } from '../retry.ts';
import { BATCH_FRAMING_BYTES, encodeBatchRequest } from './batch-request.ts';
import type { Delivery } from './delivery.ts';
import { Lane } from './lane.ts';
import type { PendingBatch } from './pending-batch.ts';
import { Placement, type UnplacedRecord, type WaitingRecord } from './placement.ts';
import { recall } from './recall.ts';
import type { RecordBuffer } from './record-buffer.ts';
import type { ProducerSettings } from './settings.ts';
import type { SentRecord } from './types.ts';

const MAX_REQUESTS_IN_FLIGHT = 5;
/** Keeps `Producer-Sequences` well within a broker's limit on headers. */
const MAX_BATCHES_PER_REQUEST = 256;
/** One record can get a whole request refused with these. */
const RECORD_FAULTS: readonly ErrorCode[] = ['MESSAGE_TOO_LARGE', 'INVALID_TIMESTAMP', 'INVALID_RECORD'];
const TOPIC_FAULTS: readonly ErrorCode[] = ['UNKNOWN_TOPIC_OR_PARTITION', 'UNKNOWN_TOPIC_ID'];
/** With any other error that lists no records, nothing was stored. */
const OPEN_OUTCOMES: readonly ErrorCode[] = ['NETWORK_EXCEPTION', 'UNKNOWN_SERVER_ERROR'];

type Load = readonly (readonly [Lane, PendingBatch])[];

/** Puts one topic's batches into requests, and acts on the answers. */
export class TopicWriter {
  readonly #topic: string;
  readonly #path: string;
  readonly #connection: Connection;
  readonly #settings: ProducerSettings;
  readonly #buffer: RecordBuffer;
  readonly #placement: Placement;
  #producerId = randomProducerId();
  readonly #lanes = new Map<number, Lane>();
  #requestsInFlight = 0;
  #isWaking = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** Set while nothing is sent, because the topic was made anew. */
  #onIdle: (() => void) | undefined;
  /** The last id that a broker called deleted. */
  #deletedId: string | undefined;

  constructor(topic: string, connection: Connection, settings: ProducerSettings, buffer: RecordBuffer) {
    this.#topic = topic;
    this.#path = topicPath(topic);
    this.#connection = connection;
    this.#settings = settings;
    this.#buffer = buffer;
    this.#placement = new Placement(connection, this.#path, settings, {
      place: (waiting, partition) => this.#place(waiting, partition),
      fail({ record, reject }, error) {
        buffer.free(record.heldBytes, 1);
        reject(error);
      },
      recall: (onRecalled) => this.#recall(onRecalled),
    });
  }

  /** Throws if the record can have no partition. */
  send(record: UnplacedRecord): Promise<SentRecord> {
    const partition = this.#placement.placeNow(record);
    this.#buffer.take(record.heldBytes);
    if (partition !== undefined) return this.#add(record, partition).follow(record.heldBytes);
    return this.#buffer.track((resolve, reject) => this.#placement.placeLater({ record, resolve, reject }));
  }

  /** The same for a record that has a promise already. */
  forward(waiting: WaitingRecord): void {
    const partition = this.#placement.placeNow(waiting.record);
    this.#buffer.take(waiting.record.heldBytes);
    if (partition === undefined) this.#placement.placeLater(waiting);
    else this.#place(waiting, partition);
  }

  /** Waits for the end of this turn of the event loop, so that its records share a request. */
  wake(): void {
    if (this.#isWaking) return;
    this.#isWaking = true;
    platform.defer(() => {
      this.#isWaking = false;
      this.#sendDue();
    });
  }

  #place({ record, resolve, reject }: WaitingRecord, partition: number): void {
    this.#add(record, partition).forward(record.heldBytes, resolve, reject);
  }

  #add(record: UnplacedRecord, partition: number): Delivery {
    this.wake();
    return this.#laneOf(partition).add(record, this.#maxBatchBytes);
  }

  async #recall(onRecalled: (records: WaitingRecord[]) => void): Promise<void> {
    await new Promise<void>((onIdle) => {
      this.#onIdle = onIdle;
      this.wake();
    });
    const records = recall(this.#lanes.values(), this.#deletedId === this.#placement.shape.topicId);
    this.#onIdle = undefined;
    this.#lanes.clear();
    // New lanes number their batches from 0, and a stale broker can send the producer back to a topic that it left.
    this.#producerId = randomProducerId();
    onRecalled(records);
  }

  get #maxBatchBytes(): number {
    const { batchSize, maxRequestSize } = this.#settings;
    return Math.min(batchSize, this.#placement.shape.maxMessageBytes, maxRequestSize - BATCH_FRAMING_BYTES);
  }

  #laneOf(partition: number): Lane {
    let lane = this.#lanes.get(partition);
    if (!lane) {
      lane = new Lane({ topic: this.#topic, partition }, this.#producerId, this.#settings, this.#buffer);
      this.#lanes.set(partition, lane);
    }
    return lane;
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
    const isDue = (lane: Lane): boolean => lane.dueMs(lingerMs, maxBatchBytes) <= nowMs;

    let waiting = [...this.#lanes.values()].filter((lane) => !lane.inFlight);
    for (const lane of waiting) lane.expire(nowMs);
    waiting = waiting.filter((lane) => !lane.isEmpty).sort((a, b) => a.deadlineMs - b.deadlineMs);
    while (this.#requestsInFlight < MAX_REQUESTS_IN_FLIGHT) {
      const first = waiting.find(isDue);
      if (!first) break;
      // Retries travel apart, so that a partition with no leader holds up no other for long.
      const joins = (lane: Lane): boolean =>
        lane !== first &&
        !(first.alone || lane.alone) &&
        lane.producerId === first.producerId &&
        (first.isRetrying ? lane.isRetrying : !lane.isRetrying);
      void this.#send(loadOf([first, ...waiting.filter(joins)], this.#settings.maxRequestSize));
      waiting = waiting.filter((lane) => !lane.inFlight);
    }

    if (waiting.length === 0) return;
    const isBusy = this.#requestsInFlight === MAX_REQUESTS_IN_FLIGHT;
    const nextMs = Math.min(
      ...waiting.map((lane) => (isBusy ? lane.deadlineMs : lane.dueMs(lingerMs, maxBatchBytes))),
    );
    this.#timer = setTimeout(() => this.#sendDue(), Math.ceil(nextMs - nowMs));
  }

  async #send(load: Load): Promise<void> {
    this.#requestsInFlight++;
    const leftMs = Math.min(...load.map(([lane]) => lane.deadlineMs)) - performance.now();
    try {
      const { offsets } = await this.#connection.send<{ offsets: { offset: number }[] }>(
        this.#requestFor(load, leftMs),
      );
      // A numbered batch is stored whole, so the reply has one run of offsets for each.
      for (const [index, [lane]] of load.entries()) lane.stored(offsets[index]?.offset as number);
    } catch (error) {
      if (error instanceof PartialWriteError) this.#onPartialWrite(load, error);
      else await this.#onRefusal(load, toFailure(error), leftMs);
    }
    for (const [lane] of load) lane.inFlight = false;
    this.#requestsInFlight--;
    // Records that are waiting leave before the settled promises run, so the broker works while their callers do.
    this.#sendDue();
  }

  #requestFor(load: Load, leftMs: number): Request {
    const { acks } = this.#settings;
    const batches = load.map(([{ target }, { builder }]) => ({ partition: target.partition, builder }));
    const identity = {
      'producer-id': `${load[0]?.[0].producerId}`,
      'producer-sequences': load.map(([lane]) => lane.stamp).join(','),
    };
    return {
      method: 'POST',
      path: `${this.#path}/records?acks=${acks}&topicId=${encodeURIComponent(this.#placement.shape.topicId)}`,
      headers: acks === 0 ? {} : identity,
      body: encodeBatchRequest(batches),
      field: 'offsets',
      timeoutMs: Math.min(leftMs, this.#connection.timeoutMs),
    };
  }

  #onPartialWrite(load: Load, { records, message }: PartialWriteError): void {
    for (const [lane, start, batch] of startsOf(load)) {
      // A partition's records are one batch, so they share an outcome.
      const first = records[start] as RecordOutcome;
      if (first.outcome === 'stored') lane.stored(first.offset);
      else {
        batch.maybeStored ||= first.outcome === 'unknown';
        const failure = { code: knownCode(first.code), message };
        // The topic went during the write. The next attempt is refused whole, and finds out what took its place.
        if (TOPIC_FAULTS.includes(failure.code)) lane.retry(failure);
        else this.#onFailure(lane, batch, failure);
      }
    }
  }

  async #onRefusal(load: Load, failure: Failure, leftMs: number): Promise<void> {
    const mayFindTopic = TOPIC_FAULTS.includes(failure.code) && (await this.#mayFindTopic(failure, leftMs));
    for (const [lane, batch] of load) {
      batch.maybeStored ||= OPEN_OUTCOMES.includes(failure.code);
      if (mayFindTopic) lane.retry(failure);
      else if (failure.code === 'UNKNOWN_TOPIC_ID')
        lane.fail({ ...failure, code: 'UNKNOWN_TOPIC_OR_PARTITION' });
      else if (!RECORD_FAULTS.includes(failure.code)) this.#onFailure(lane, batch, failure);
      else if (load.length > 1) lane.alone = true;
      else lane.narrow(failure);
    }
  }

  #onFailure(lane: Lane, batch: PendingBatch, failure: Failure): void {
    if (failure.code === 'OUT_OF_ORDER_SEQUENCE_NUMBER') {
      // A new leader lacks an earlier batch, as acks=1 allows. So it lacks this one too.
      lane.startEpoch();
      lane.retry(failure);
    } else if (!ERRORS[failure.code].retriable || (this.#settings.acks === 0 && batch.maybeStored))
      lane.fail(failure);
    else lane.retry(failure);
  }

  /** False if the topic is gone for good. It may also have been made anew, or the broker may be behind. */
  async #mayFindTopic({ code }: Failure, leftMs: number): Promise<boolean> {
    if (code === 'UNKNOWN_TOPIC_ID') this.#deletedId = this.#placement.shape.topicId;
    try {
      await this.#placement.lookUp(leftMs);
      return true;
    } catch (error) {
      return isRetriable(error);
    }
  }
}

function loadOf(lanes: readonly Lane[], maxRequestBytes: number): Load {
  const load: [Lane, PendingBatch][] = [];
  let roomBytes = maxRequestBytes;
  for (const lane of lanes.slice(0, MAX_BATCHES_PER_REQUEST)) {
    roomBytes -= BATCH_FRAMING_BYTES + lane.first.builder.sizeBytes;
    if (roomBytes < 0 && load.length > 0) break;
    load.push([lane, lane.take()]);
  }
  return load;
}

/** Where each batch's records start in the request. */
function* startsOf(load: Load): Iterable<[Lane, number, PendingBatch]> {
  let start = 0;
  for (const [lane, batch] of load) {
    yield [lane, start, batch];
    start += batch.recordCount;
  }
}
