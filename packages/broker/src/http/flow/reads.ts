import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import type { Clock } from '@highwater/protocol';
import type { BrokerConfig } from '@highwater/service';
import type { BrokerApi, ReadRequest } from '../../core/api.ts';
import { MAX_IMMEDIATE_READS, MAX_UNSENT_REPLY_BYTES } from '../limits.ts';
import { type PageRequest, renderPage } from '../records/render-page.ts';
import { type Hold, STEP_BYTES } from './lane.ts';
import { Lanes } from './lanes.ts';
import { busy, clientLeft } from './refusals.ts';

type Read = ReadRequest & PageRequest;

export interface ReadReply {
  readonly sizeBytes: number;
  readonly body: Buffer | Readable;
}

/** A page that found no room, and was dropped. */
interface Deferred {
  readonly sizeBytes: number;
  readonly offset: number;
  readonly nextOffset: number;
}

/** Serves reads, bounding how many are in progress and how many bytes their clients have yet to take. */
export class Reads {
  readonly #api: BrokerApi;
  readonly #lanes: Lanes;
  readonly #maxWaiting: number;
  readonly #waiting = new Set<AbortController>();
  readonly #immediate = new Set<AbortController>();

  constructor(api: BrokerApi, config: BrokerConfig, clock: Clock) {
    this.#api = api;
    this.#maxWaiting = config['http.max.waiting.reads'];
    this.#lanes = new Lanes({
      clock,
      capacityBytes: MAX_UNSENT_REPLY_BYTES,
      maxWaiting: this.#maxWaiting + MAX_IMMEDIATE_READS,
      timeoutMs: config['request.timeout.ms'],
      busyCause: 'other clients have yet to take their replies',
    });
  }

  async serve(read: Read, response: ServerResponse): Promise<ReadReply> {
    const waits = read.waitMs > 0;
    const inProgress = waits ? this.#waiting : this.#immediate;
    if (inProgress.size >= (waits ? this.#maxWaiting : MAX_IMMEDIATE_READS))
      throw busy(
        `${inProgress.size} reads are ${waits ? 'waiting (http.max.waiting.reads)' : 'in progress'}`,
      );

    // Even a read with no waitMs may wait, for a leader.
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    inProgress.add(controller);
    response.once('close', abort);
    try {
      const first = await this.#readIfRoom(read, controller.signal, response);
      return 'body' in first ? first : await this.#readAgain(read, first, controller.signal, response);
    } finally {
      response.off('close', abort);
      inProgress.delete(controller);
    }
  }

  /** Waiting reads are answered with what there is. */
  close(): void {
    this.#lanes.close();
    for (const controller of [...this.#waiting, ...this.#immediate]) controller.abort();
  }

  /** Memory is not reserved first, or reads that wait would keep it from those that have records. */
  async #readIfRoom(
    read: Read,
    signal: AbortSignal,
    response: ServerResponse,
  ): Promise<ReadReply | Deferred> {
    const result = await this.#api.read(read, signal);
    const { json, nextOffset } = renderPage(read, result);
    const hold = this.#lanes.for(json.length).tryTake(json.length);
    return hold
      ? deliver(json, hold, response)
      : { sizeBytes: json.length, offset: result.offset, nextOffset };
  }

  async #readAgain(
    read: Read,
    page: Deferred,
    signal: AbortSignal,
    response: ServerResponse,
  ): Promise<ReadReply> {
    const hold = await this.#lanes.for(page.sizeBytes).take(page.sizeBytes, response);
    try {
      const same = { ...read, position: page.offset, untilOffset: page.nextOffset, waitMs: 0 };
      return deliver(renderPage(same, await this.#api.read(same, signal)).json, hold, response);
    } catch (error) {
      hold.release();
      throw error;
    }
  }
}

/** Keeps the hold until the client has taken the reply, left or stalled. */
function deliver(json: Buffer, hold: Hold, response: ServerResponse): ReadReply {
  if (response.destroyed) {
    hold.release();
    throw clientLeft();
  }
  response.once('close', () => hold.release());
  hold.watch(() => {
    hold.release();
    response.req.socket.destroy();
  });
  const body = json.length <= STEP_BYTES ? json : Readable.from(steps(json, hold), { highWaterMark: 1 });
  return { sizeBytes: json.length, body };
}

/** One large write would show no progress until it was done. */
function* steps(json: Buffer, hold: Hold): Generator<Buffer> {
  for (let at = 0; at < json.length; at += STEP_BYTES) {
    yield json.subarray(at, at + STEP_BYTES);
    hold.moved(STEP_BYTES);
  }
}
