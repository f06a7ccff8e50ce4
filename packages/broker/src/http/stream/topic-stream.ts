import type { ServerResponse } from 'node:http';
import { DEFAULT_READ_BYTES, type Format, HighwaterError, type Isolation } from '@highwater/protocol';
import { sleep, yieldToEventLoop } from '@highwater/runtime';
import type { PartitionPosition, ReadLimits } from '../../core/consumer-api.ts';
import type { RenderedReply } from '../flow/reads.ts';
import { decodePages, decodingKeyOf } from '../records/decode-values.ts';
import type { Front } from '../route.ts';
import { quote } from '../wording.ts';
import { type StreamPosition, UNREAD } from './event-id.ts';
import { type Events, namedEvent, renderEvents } from './render-events.ts';

const KEEP_ALIVE_MS = 15_000;
/** `waitMs` is how long a partition is unavailable before the client is told. */
const LIMITS: ReadLimits = { maxRecords: 10_000, maxBytes: DEFAULT_READ_BYTES, minBytes: 1, waitMs: 2000 };
/** The least time between reads that find nothing, since those may return at once while partitions are unavailable. */
const MIN_EMPTY_READ_MS = 200;
/**
 * A read that took this long had to wait, so no partition had a backlog. Quicker reads may favour the nearest
 * leader.
 */
const CAUGHT_UP_MS = 50;

interface StreamOptions {
  readonly valueFormat?: Format | undefined;
  readonly isolation?: Isolation | undefined;
  /** An `EventSource` hands each record over at once, so it would repeat those that came after its last id. */
  readonly needsEveryId: boolean;
}

/** The events that one read makes, which are sent together. */
interface Burst extends RenderedReply, Events {
  /** The partitions that could not be read. */
  readonly unavailable: ReadonlySet<number>;
}

/** Follows all the partitions of a topic for one client, reading only when the client has taken what came before. */
export class TopicStream {
  readonly #front: Front;
  readonly #topic: string;
  readonly #options: StreamOptions;
  #position: StreamPosition;
  #unavailable: ReadonlySet<number> = new Set();
  #firstPartition = 0;
  #isCaughtUp = false;
  #sentMs: number;

  constructor(front: Front, topic: string, position: StreamPosition, options: StreamOptions) {
    this.#front = front;
    this.#topic = topic;
    this.#position = position;
    this.#options = options;
    this.#sentMs = front.clock.monotonicMs();
  }

  /** Resolves when the signal aborts, and rejects when the stream cannot go on. */
  async run(response: ServerResponse, signal: AbortSignal): Promise<void> {
    const { clock } = this.#front;
    while (!signal.aborted) {
      const startMs = clock.monotonicMs();
      const sent = await this.#sendBurst(response, signal);
      const earlyMs = startMs + MIN_EMPTY_READ_MS - clock.monotonicMs();
      // A fast client far behind would otherwise keep the event loop to itself.
      if (sent || earlyMs <= 0) await yieldToEventLoop(clock);
      else await sleep(clock, earlyMs, signal);
    }
  }

  /** Resolves to whether there was anything to send. */
  async #sendBurst(response: ServerResponse, signal: AbortSignal): Promise<boolean> {
    const { clock, reads } = this.#front;
    this.#position = withPartitions(this.#position, await this.#countPartitions());
    this.#firstPartition = (this.#firstPartition + 1) % this.#position.offsets.length;
    const quietWaitMs = Math.max(LIMITS.waitMs, this.#sentMs + KEEP_ALIVE_MS - clock.monotonicMs());
    const limits = {
      ...LIMITS,
      isolation: this.#options.isolation,
      quietWaitMs,
      isCaughtUp: this.#isCaughtUp,
    };
    const burst = await reads.push(response, () => this.#read(limits, signal));
    this.#position = burst.position;
    this.#unavailable = burst.unavailable;
    if (burst.bytes.length > 0) this.#sentMs = clock.monotonicMs();
    return burst.bytes.length > 0;
  }

  async #countPartitions(): Promise<number> {
    const { id, partitionCount } = await this.#front.api.consumers.findTopic(this.#topic);
    if (id !== this.#position.topicId)
      throw new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', `The topic ${quote(this.#topic)} was deleted.`);
    return partitionCount;
  }

  async #read(limits: ReadLimits, signal?: AbortSignal): Promise<Burst> {
    const { api, clock, expander, renderings } = this.#front;
    const startMs = clock.monotonicMs();
    const pages = await api.consumers.readMany(this.#positions(), limits, signal);
    const hasWaited = clock.monotonicMs() - startMs >= CAUGHT_UP_MS;
    this.#isCaughtUp = hasWaited && pages.pages.length > 0 && pages.unavailable.length === 0;
    // A deleted topic ends the stream here, before each of its partitions is reported.
    if (pages.unavailable.length > 0) await this.#countPartitions();
    const from = this.#position;
    const { valueFormat, needsEveryId } = this.#options;
    const options = { maxRecords: limits.maxRecords, maxBytes: limits.maxBytes, valueFormat, needsEveryId };
    const inputs = { from, options, gaps: pages.gaps, decoding: decodingKeyOf(this.#front, this.#topic) };
    const events = await renderings.render(inputs, pages.pages, async () => {
      const decoded = await decodePages(this.#front, await expander.expand(pages.pages, limits), options);
      return renderEvents(from, { ...pages, pages: decoded }, options);
    });
    let notices = '';
    for (const fault of pages.unavailable)
      if (!this.#unavailable.has(fault.partition)) notices += namedEvent('unavailable', fault);
    if (events.bytes.length === 0 && clock.monotonicMs() - this.#sentMs >= KEEP_ALIVE_MS)
      notices += ': keep-alive\n\n';
    const maxRecords = Math.max(1, events.recordCount);
    return {
      ...events,
      bytes: notices === '' ? events.bytes : Buffer.concat([events.bytes, Buffer.from(notices)]),
      unavailable: new Set(pages.unavailable.map(({ partition }) => partition)),
      redo: () => this.#read({ ...limits, maxRecords, waitMs: 0, isCaughtUp: false }),
    };
  }

  /** Each read starts with another partition, so that a busy one starves none. */
  #positions(): PartitionPosition[] {
    const { topicId, offsets } = this.#position;
    return offsets.map((_, index) => {
      const partition = (this.#firstPartition + index) % offsets.length;
      const offset = offsets[partition] as number;
      return { topic: this.#topic, topicId, partition, offset: offset === UNREAD ? 'earliest' : offset };
    });
  }
}

/** Partitions that the position does not have yet start at their earliest offset. */
export function withPartitions({ topicId, offsets }: StreamPosition, partitionCount: number): StreamPosition {
  const length = Math.max(offsets.length, partitionCount);
  return { topicId, offsets: Array.from({ length }, (_, partition) => offsets[partition] ?? UNREAD) };
}
