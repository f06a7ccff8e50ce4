import { randomInt } from 'node:crypto';
import { BATCH_HEADER_BYTES, ERRORS, type ErrorCode, type Failure, toFailure } from '@highwater/protocol';
import {
  type Connection,
  knownCode,
  PartialWriteError,
  type RecordOutcome,
  type Request,
} from '../connection.ts';
import { topicPath } from '../paths.ts';
import { isRetriable } from '../retry.ts';
import { encodeBatchRequest } from './batch-request.ts';
import { type Batch, type BatchLimits, Lane, type PendingRecord } from './lane.ts';
import { Placement } from './placement.ts';
import type { ProducerSettings } from './settings.ts';

const MAX_REQUESTS_IN_FLIGHT = 5;
/** Keeps `Producer-Sequences` well within a broker's limit on headers. */
const MAX_BATCHES_PER_REQUEST = 256;
/** One record can get a whole request refused with these. */
const RECORD_FAULTS: readonly ErrorCode[] = ['MESSAGE_TOO_LARGE', 'INVALID_TIMESTAMP', 'INVALID_RECORD'];
/** With any other error that lists no records, nothing was stored. */
const OPEN_OUTCOMES: readonly ErrorCode[] = ['NETWORK_EXCEPTION', 'UNKNOWN_SERVER_ERROR'];

type Load = readonly (readonly [Lane, Batch])[];

/** Puts one topic's batches into requests, and acts on the answers. */
export class TopicWriter {
  readonly #topic: string;
  readonly #path: string;
  readonly #connection: Connection;
  readonly #settings: ProducerSettings;
  readonly #isUrgent: () => boolean;
  readonly #placement: Placement;
  readonly #producerId = randomInt(2 ** 26) * 2 ** 26 + randomInt(2 ** 26);
  readonly #lanes = new Map<number, Lane>();
  #requestsInFlight = 0;
  #isWaking = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(topic: string, connection: Connection, settings: ProducerSettings, isUrgent: () => boolean) {
    this.#topic = topic;
    this.#path = topicPath(topic);
    this.#connection = connection;
    this.#settings = settings;
    this.#isUrgent = isUrgent;
    this.#placement = new Placement(
      connection,
      this.#path,
      settings.metadataMaxAgeMs,
      (record, partition) => {
        this.#laneOf(partition).add(record);
        this.wake();
      },
    );
  }

  add(record: PendingRecord): void {
    this.#placement.add(record);
  }

  /** Waits for the end of this turn of the event loop, so that its records share a request. */
  wake(): void {
    if (this.#isWaking) return;
    this.#isWaking = true;
    setImmediate(() => {
      this.#isWaking = false;
      this.#sendDue();
    });
  }

  #laneOf(partition: number): Lane {
    let lane = this.#lanes.get(partition);
    if (!lane) {
      lane = new Lane({ topic: this.#topic, partition }, this.#producerId);
      this.#lanes.set(partition, lane);
    }
    return lane;
  }

  #sendDue(): void {
    clearTimeout(this.#timer);
    const nowMs = performance.now();
    const { batchSize, maxRequestSize } = this.#settings;
    const storedBytes = Math.min(batchSize, this.#placement.shape.maxMessageBytes - BATCH_HEADER_BYTES);
    const limits = { storedBytes, requestBytes: maxRequestSize };
    const lingerMs = this.#isUrgent() ? 0 : this.#settings.lingerMs;
    const isDue = (lane: Lane): boolean => lane.dueMs(lingerMs, limits) <= nowMs;

    let waiting = [...this.#lanes.values()].filter((lane) => !lane.inFlight);
    for (const lane of waiting) lane.expire(nowMs);
    waiting = waiting.filter((lane) => lane.oldest).sort((a, b) => deadlineOf(a) - deadlineOf(b));
    while (this.#requestsInFlight < MAX_REQUESTS_IN_FLIGHT) {
      const first = waiting.find(isDue);
      if (!first) break;
      // Retries travel apart, so that a partition with no leader holds up no other for long.
      const joins = (lane: Lane): boolean =>
        lane !== first &&
        !(first.alone || lane.alone) &&
        lane.producerId === first.producerId &&
        (first.isRetrying ? lane.isRetrying : !lane.isRetrying);
      void this.#send(loadOf([first, ...waiting.filter(joins)], limits));
      waiting = waiting.filter((lane) => !lane.inFlight);
    }

    if (waiting.length === 0) return;
    const isBusy = this.#requestsInFlight === MAX_REQUESTS_IN_FLIGHT;
    const nextMs = Math.min(
      ...waiting.map((lane) => (isBusy ? deadlineOf(lane) : lane.dueMs(lingerMs, limits))),
    );
    this.#timer = setTimeout(() => this.#sendDue(), Math.ceil(nextMs - nowMs));
  }

  async #send(load: Load): Promise<void> {
    this.#requestsInFlight++;
    const leftMs = Math.min(...load.map(([lane]) => deadlineOf(lane))) - performance.now();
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
    const entries = load.map(([{ target }, { records }]) => ({
      partition: target.partition,
      records: records.map(({ encoded }) => encoded),
    }));
    const identity = {
      'producer-id': `${load[0]?.[0].producerId}`,
      'producer-sequences': load.map(([lane]) => lane.stamp).join(','),
    };
    return {
      method: 'POST',
      path: `${this.#path}/records?acks=${acks}`,
      headers: acks === 0 ? {} : identity,
      body: encodeBatchRequest(entries),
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
        this.#onFailure(lane, batch, { code: knownCode(first.code), message });
      }
    }
  }

  async #onRefusal(load: Load, failure: Failure, leftMs: number): Promise<void> {
    const partitionCount =
      failure.code === 'UNKNOWN_TOPIC_OR_PARTITION' ? await this.#countPartitions(leftMs) : 0;
    for (const [lane, batch] of load) {
      batch.maybeStored ||= OPEN_OUTCOMES.includes(failure.code);
      if (lane.target.partition < partitionCount) lane.retry(failure);
      else if (!RECORD_FAULTS.includes(failure.code)) this.#onFailure(lane, batch, failure);
      else if (load.length > 1) lane.alone = true;
      else lane.narrow(failure);
    }
  }

  #onFailure(lane: Lane, batch: Batch, failure: Failure): void {
    if (failure.code === 'OUT_OF_ORDER_SEQUENCE_NUMBER') {
      // A new leader lacks an earlier batch, as acks=1 allows. So it lacks this one too.
      lane.startEpoch();
      lane.retry(failure);
    } else if (!ERRORS[failure.code].retriable || (this.#settings.acks === 0 && batch.maybeStored))
      lane.fail(failure);
    else lane.retry(failure);
  }

  /** Tells a deleted topic from a broker that has yet to hear of a new one. */
  async #countPartitions(leftMs: number): Promise<number> {
    try {
      return (await this.#placement.lookUp(leftMs)).partitionCount;
    } catch (error) {
      return isRetriable(error) ? Number.POSITIVE_INFINITY : 0;
    }
  }
}

function deadlineOf(lane: Lane): number {
  return (lane.oldest as PendingRecord).deadlineMs;
}

function loadOf(lanes: readonly Lane[], limits: BatchLimits): Load {
  const load: [Lane, Batch][] = [];
  let roomBytes = limits.requestBytes;
  for (const lane of lanes.slice(0, MAX_BATCHES_PER_REQUEST)) {
    const batch = lane.take(limits, roomBytes);
    if (!batch) break;
    load.push([lane, batch]);
    roomBytes -= batch.requestBytes;
  }
  return load;
}

/** Where each batch's records start in the request. */
function* startsOf(load: Load): Iterable<[Lane, number, Batch]> {
  let start = 0;
  for (const [lane, batch] of load) {
    yield [lane, start, batch];
    start += batch.records.length;
  }
}
