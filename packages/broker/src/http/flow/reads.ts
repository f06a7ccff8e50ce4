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
  #immediateCount = 0;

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

  serve(read: Read, response: ServerResponse): Promise<ReadReply> {
    return read.waitMs > 0 ? this.#serveWaiting(read, response) : this.#serveImmediate(read, response);
  }

  /** Waiting reads are answered with what there is. */
  close(): void {
    this.#lanes.close();
    for (const controller of this.#waiting) controller.abort();
  }

  async #serveImmediate(read: Read, response: ServerResponse): Promise<ReadReply> {
    if (this.#immediateCount >= MAX_IMMEDIATE_READS)
      throw busy(`${MAX_IMMEDIATE_READS} reads are in progress`);
    this.#immediateCount++;
    try {
      return await this.#read(read, response);
    } finally {
      this.#immediateCount--;
    }
  }

  async #serveWaiting(read: Read, response: ServerResponse): Promise<ReadReply> {
    if (this.#waiting.size >= this.#maxWaiting)
      throw busy(`${this.#maxWaiting} reads are waiting (http.max.waiting.reads)`);
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    this.#waiting.add(controller);
    response.once('close', abort);
    try {
      return await this.#read(read, response, controller.signal);
    } finally {
      response.off('close', abort);
      this.#waiting.delete(controller);
    }
  }

  async #read(read: Read, response: ServerResponse, signal?: AbortSignal): Promise<ReadReply> {
    const first = await this.#readIfRoom(read, response, signal);
    if ('body' in first) return first;
    const hold = await this.#lanes.for(first.sizeBytes).take(first.sizeBytes, response);
    try {
      const same = { ...read, position: first.offset, untilOffset: first.nextOffset, waitMs: 0 };
      return deliver(renderPage(same, await this.#api.read(same)).json, hold, response);
    } catch (error) {
      hold.release();
      throw error;
    }
  }

  /** Memory is not reserved first, or reads that wait would keep it from those that have records. */
  async #readIfRoom(
    read: Read,
    response: ServerResponse,
    signal?: AbortSignal,
  ): Promise<ReadReply | Deferred> {
    const result = await this.#api.read(read, signal);
    const { json, nextOffset } = renderPage(read, result);
    const hold = this.#lanes.for(json.length).tryTake(json.length);
    return hold
      ? deliver(json, hold, response)
      : { sizeBytes: json.length, offset: result.offset, nextOffset };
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
