import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import type { BrokerConfig } from '@highwater/config';
import { RECORD_BATCHES_TYPE } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';
import type { FastifyReply } from 'fastify';
import {
  MAX_IMMEDIATE_READS,
  MAX_SHARED_REPLY_BYTES,
  MAX_UNSENT_REPLY_BYTES,
  USUAL_REPLY_BYTES,
} from '../limits.ts';
import { JSON_REPLY_TYPE, wantsGzip } from '../media-type.ts';
import { ReplyCompressor } from './gzip.ts';
import { type Hold, Lane, STEP_BYTES } from './lane.ts';
import { Lanes } from './lanes.ts';
import { busy, clientLeft } from './refusals.ts';
import { heldBytesOf, type ReplyBody, stepsOf } from './reply-body.ts';
import { SharedLane } from './shared-lane.ts';

/** Rendered records that have no memory of their own yet. */
export interface Draft extends ReplyBody {
  /** Reads about the same records again, without waiting. It must keep none of them alive. */
  readonly redo: () => Promise<this>;
}

/** A draft that found no room, and was dropped. */
interface Deferred<D> {
  readonly sizeBytes: number;
  readonly redo: () => Promise<D>;
}

interface Placed<D> {
  readonly draft: D;
  readonly hold: Hold;
}

/** Serves reads, bounding how many are in progress and how many bytes their clients have yet to take. */
export class Reads {
  readonly #clock: Clock;
  readonly #lanes: Lanes;
  /** Apart, since a few clients that leave such replies unread would fill the others' memory. */
  readonly #outsized: Lane;
  readonly #shared: SharedLane;
  readonly #compressor = new ReplyCompressor();
  readonly #maxWaiting: number;
  readonly #waiting = new Set<AbortController>();
  #immediateCount = 0;
  #closed = false;

  constructor(config: BrokerConfig, clock: Clock) {
    this.#clock = clock;
    this.#maxWaiting = config['http.max.waiting.reads'];
    const options = {
      clock,
      capacityBytes: MAX_UNSENT_REPLY_BYTES,
      maxWaiting: this.#maxWaiting + MAX_IMMEDIATE_READS,
      timeoutMs: config['request.timeout.ms'],
      busyCause: 'other clients have yet to take their replies',
    };
    this.#lanes = new Lanes(options);
    this.#outsized = new Lane(options);
    this.#shared = new SharedLane({ ...options, capacityBytes: MAX_SHARED_REPLY_BYTES });
  }

  /** Resolves to the body of a reply, whose memory is held until the client has taken it, left or stalled. */
  async serve(
    reply: FastifyReply,
    { waitMs, asBatches }: { readonly waitMs: number; readonly asBatches: boolean },
    read: (signal?: AbortSignal) => Promise<Draft>,
  ): Promise<Buffer | Readable> {
    const response = reply.raw;
    const place = (signal?: AbortSignal): Promise<Placed<Draft>> => this.#place(() => read(signal), response);
    const { draft, hold } = await (waitMs > 0 ? this.waiting(response, place) : this.#immediate(place));
    response.once('close', () => hold.release());
    cutOffIfStalled(hold, response);
    reply.header('content-type', asBatches ? RECORD_BATCHES_TYPE : JSON_REPLY_TYPE);
    const mayCompress = wantsGzip(response.req);
    const inSteps = (body: ReplyBody): Readable =>
      Readable.from(stepsOf(body, hold, this.#clock), { highWaterMark: 1 });
    // The length of a large record's JSON is not known until it has been sent.
    if (draft.largeRecords.length > 0)
      return mayCompress ? this.#compressor.stream(reply, inSteps(draft)) : inSteps(draft);
    const bytes = mayCompress ? await this.#compressor.bytes(reply, draft.bytes) : draft.bytes;
    reply.header('content-length', bytes.length);
    return bytes.length <= STEP_BYTES ? bytes : inSteps({ bytes, largeRecords: [] });
  }

  /** Sends the next part of an endless reply, and resolves once the socket has taken all of it. */
  async push<D extends Draft>(response: ServerResponse, read: () => Promise<D>): Promise<D> {
    const { draft, hold } = await this.#place(read, response);
    hold.patient = true;
    cutOffIfStalled(hold, response);
    try {
      for await (const step of stepsOf(draft, hold, this.#clock)) await write(response, step);
      return draft;
    } finally {
      hold.release();
    }
  }

  /** Runs `work` as one waiting read. Its signal aborts when the client leaves or the broker stops. */
  async waiting<T>(response: ServerResponse, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.#waiting.size >= this.#maxWaiting)
      throw busy(`${this.#maxWaiting} reads are waiting (http.max.waiting.reads)`);
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    this.#waiting.add(controller);
    response.once('close', abort);
    // Either may have happened while a body was arriving.
    if (this.#closed || response.destroyed) abort();
    try {
      return await work(controller.signal);
    } finally {
      response.off('close', abort);
      this.#waiting.delete(controller);
    }
  }

  /** Waiting reads are answered with what there is. */
  close(): void {
    this.#closed = true;
    this.#lanes.close();
    this.#outsized.close();
    this.#shared.close();
    for (const controller of this.#waiting) controller.abort();
  }

  #laneFor(sizeBytes: number): Lane {
    return sizeBytes > USUAL_REPLY_BYTES ? this.#outsized : this.#lanes.for(sizeBytes);
  }

  async #immediate<T>(work: () => Promise<T>): Promise<T> {
    if (this.#immediateCount >= MAX_IMMEDIATE_READS)
      throw busy(`${MAX_IMMEDIATE_READS} reads are in progress`);
    this.#immediateCount++;
    try {
      return await work();
    } finally {
      this.#immediateCount--;
    }
  }

  /** Memory is not reserved first, or reads that wait would keep it from those that have records. */
  async #place<D extends Draft>(read: () => Promise<D>, response: ServerResponse): Promise<Placed<D>> {
    let outcome = await this.#readIfRoom(read, response);
    while ('redo' in outcome) {
      const { sizeBytes, redo } = outcome;
      const hold = await this.#laneFor(sizeBytes).take(sizeBytes, response);
      try {
        outcome = await this.#readIfRoom(redo, response, { hold, sizeBytes });
      } finally {
        if ('redo' in outcome || outcome.hold !== hold) hold.release();
      }
    }
    if (!response.destroyed) return outcome;
    outcome.hold.release();
    throw clientLeft();
  }

  async #readIfRoom<D extends Draft>(
    read: () => Promise<D>,
    response: ServerResponse,
    granted?: { hold: Hold; sizeBytes: number },
  ): Promise<Placed<D> | Deferred<D>> {
    const draft = await read();
    const sizeBytes = heldBytesOf(draft);
    if (granted && sizeBytes <= granted.sizeBytes) return { draft, hold: granted.hold };
    const mayShare = draft.isShared && sizeBytes <= USUAL_REPLY_BYTES;
    const hold =
      (mayShare ? this.#shared.tryTake(draft.bytes, 'encrypted' in response.req.socket) : undefined) ??
      this.#laneFor(sizeBytes).tryTake(sizeBytes);
    return hold ? { draft, hold } : { sizeBytes, redo: draft.redo };
  }
}

function cutOffIfStalled(hold: Hold, response: ServerResponse): void {
  hold.watch(() => {
    hold.release();
    response.req.socket.destroy();
  });
}

function write(response: ServerResponse, bytes: Buffer): Promise<void> {
  return new Promise((resolve, reject) => {
    const onClose = (): void => reject(clientLeft());
    response.once('close', onClose).write(bytes, (error) => {
      response.off('close', onClose);
      if (error) onClose();
      else resolve();
    });
  });
}
