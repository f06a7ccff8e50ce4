import type { ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import type { BrokerConfig } from '@highwater/config';
import { RECORD_BATCHES_TYPE } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';
import type { FastifyReply } from 'fastify';
import { MemoryPool, type MemoryShare } from '../../memory/pool.ts';
import { Reservation } from '../../memory/reservation.ts';
import { STEP_BYTES } from '../../memory/stalls.ts';
import {
  MAX_IMMEDIATE_READS,
  MAX_SHARED_REPLY_BYTES,
  MAX_UNSENT_REPLY_BYTES,
  USUAL_REPLY_BYTES,
} from '../limits.ts';
import { JSON_REPLY_TYPE, wantsGzip } from '../media-type.ts';
import { ReplyCompressor } from './gzip.ts';
import { busy, clientLeft } from './refusals.ts';
import { heldBytesOf, type ReplyBody, stepsOf, streamOf } from './reply-body.ts';
import { SharedReplies } from './shared-replies.ts';
import { SMALL_BYTES, type Transfer, type Transfers, type WaitLimits } from './transfers.ts';

/** A reply that has been rendered, and for which no memory is reserved yet. */
export interface RenderedReply extends ReplyBody {
  /** Reads about the same records again, without waiting. The function must not keep these records alive. */
  readonly redo: () => Promise<this>;
}

interface ReadManner {
  readonly waitMs: number;
  readonly asBatches: boolean;
}

/** Records that were taken for one client, as a receive locks them. They cannot be read a second time. */
interface Taken {
  render(): ReplyBody;
  /** Is called at most once, and only if the client cannot have had the whole reply. */
  undo(): void;
}

/** What is kept of a reply that found no memory and was dropped. */
interface Deferred<D> {
  readonly sizeBytes: number;
  readonly redo: () => Promise<D>;
}

interface Sendable<D> {
  readonly rendered: D;
  readonly transfer: Transfer;
}

/** Serves reads, bounding how many are in progress and how many bytes their clients have yet to take. */
export class Reads {
  readonly #clock: Clock;
  readonly #transfers: Transfers;
  readonly #small: MemoryShare;
  readonly #usual: MemoryShare;
  /** Outsized replies have their own share, since a few that are left unread would fill the others' memory. */
  readonly #outsized: MemoryShare;
  readonly #shared: SharedReplies;
  readonly #waitLimits: WaitLimits;
  readonly #compressor = new ReplyCompressor();
  readonly #maxWaiting: number;
  readonly #waiting = new Set<AbortController>();
  #immediateCount = 0;

  constructor(config: BrokerConfig, clock: Clock, transfers: Transfers) {
    this.#transfers = transfers;
    this.#clock = clock;
    this.#maxWaiting = config['http.max.waiting.reads'];
    this.#waitLimits = {
      maxWaiting: this.#maxWaiting + MAX_IMMEDIATE_READS,
      busyCause: 'other clients have yet to take their replies',
    };
    const pool = new MemoryPool(clock, 2 * MAX_UNSENT_REPLY_BYTES + MAX_SHARED_REPLY_BYTES);
    const fixedShare = (maxBytes: number): MemoryShare =>
      pool.addShare({ guaranteedBytes: maxBytes, maxBytes });
    this.#small = fixedShare(MAX_UNSENT_REPLY_BYTES / 8);
    this.#usual = fixedShare(MAX_UNSENT_REPLY_BYTES * (7 / 8));
    this.#outsized = fixedShare(MAX_UNSENT_REPLY_BYTES);
    this.#shared = new SharedReplies(transfers, fixedShare(MAX_SHARED_REPLY_BYTES));
  }

  /** Resolves to the body of a reply, whose memory is held until the client has taken it, left or stalled. */
  async serve(
    reply: FastifyReply,
    { waitMs, asBatches }: ReadManner,
    read: (signal?: AbortSignal) => Promise<RenderedReply>,
  ): Promise<Buffer | Readable> {
    const response = reply.raw;
    const readWithMemory = (signal?: AbortSignal): Promise<Sendable<RenderedReply>> =>
      this.#readWithMemory(() => read(signal), response);
    const sendable = await (waitMs > 0
      ? this.waiting(response, readWithMemory)
      : this.#immediate(readWithMemory));
    return this.#send(reply, sendable, asBatches);
  }

  /**
   * Like `serve`, for a reply whose records can be taken only once. A reply that finds no memory is undone and
   * refused, since it could wait only by keeping memory that is not counted, while its locks ran out.
   */
  async serveOnce(
    reply: FastifyReply,
    { waitMs, asBatches }: ReadManner,
    take: (signal?: AbortSignal) => Promise<Taken>,
  ): Promise<Buffer | Readable> {
    const response = reply.raw;
    if (response.destroyed) throw clientLeft();
    const { render, undo } = await (waitMs > 0 ? this.waiting(response, take) : this.#immediate(take));
    let sendable: Sendable<ReplyBody>;
    try {
      if (response.destroyed) throw clientLeft();
      sendable = this.#reserveOrRefuse(render());
    } catch (error) {
      undo();
      throw error;
    }
    response.once('close', () => response.writableFinished || undo());
    return this.#send(reply, sendable, asBatches);
  }

  #reserveOrRefuse(rendered: ReplyBody): Sendable<ReplyBody> {
    const sizeBytes = heldBytesOf(rendered);
    const share = this.#shareFor(sizeBytes);
    const transfer = this.#transfers.tryStart(share, sizeBytes);
    if (transfer) return { rendered, transfer };
    share.refusalCount++;
    throw busy(this.#waitLimits.busyCause);
  }

  async #send(
    reply: FastifyReply,
    { rendered, transfer }: Sendable<ReplyBody>,
    asBatches: boolean,
  ): Promise<Buffer | Readable> {
    const response = reply.raw;
    response.once('close', () => transfer.release());
    cutOffIfStalled(transfer, response);
    reply.header('content-type', asBatches ? RECORD_BATCHES_TYPE : JSON_REPLY_TYPE);
    const mayCompress = wantsGzip(response.req);
    const inSteps = (body: ReplyBody): Readable => streamOf(body, transfer, this.#clock);
    // The length of a large record's JSON is not known until it has been sent.
    if (rendered.largeRecords.length > 0)
      return mayCompress ? this.#compressor.stream(reply, inSteps(rendered)) : inSteps(rendered);
    const bytes = mayCompress ? await this.#compressor.bytes(reply, rendered.bytes) : rendered.bytes;
    reply.header('content-length', bytes.length);
    return bytes.length <= STEP_BYTES ? bytes : inSteps({ bytes, largeRecords: [] });
  }

  /** Sends the next part of an endless reply, and resolves once the socket has taken all of it. */
  async push<D extends RenderedReply>(response: ServerResponse, read: () => Promise<D>): Promise<D> {
    const { rendered, transfer } = await this.#readWithMemory(read, response);
    transfer.mayPause = true;
    cutOffIfStalled(transfer, response);
    try {
      for await (const step of stepsOf(rendered, transfer, this.#clock)) await write(response, step);
      return rendered;
    } finally {
      transfer.release();
    }
  }

  /** Runs work that makes a reply in steps. Between them, it must count what it has made in the memory for replies. */
  async withReservation<T>(work: (made: Reservation) => Promise<T>): Promise<T> {
    const made = new Reservation((sizeBytes) => this.#shareFor(sizeBytes));
    try {
      return await work(made);
    } finally {
      made.release();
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
    // The broker may have begun to stop, or the client may have left, while a poll's body was arriving.
    if (this.#transfers.isClosed || response.destroyed) abort();
    try {
      return await work(controller.signal);
    } finally {
      response.off('close', abort);
      this.#waiting.delete(controller);
    }
  }

  /** Ends the waits of all reads, which are then answered with the records that there are. */
  close(): void {
    for (const controller of this.#waiting) controller.abort();
  }

  #shareFor(sizeBytes: number): MemoryShare {
    if (sizeBytes <= SMALL_BYTES) return this.#small;
    return sizeBytes <= USUAL_REPLY_BYTES ? this.#usual : this.#outsized;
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

  /**
   * Reads first and reserves afterwards, since a waiting read would otherwise keep memory from reads that have records.
   * A reply that finds no memory is dropped, and is read again once memory of its size has been reserved.
   */
  async #readWithMemory<D extends RenderedReply>(
    read: () => Promise<D>,
    response: ServerResponse,
  ): Promise<Sendable<D>> {
    let outcome = await this.#readIfRoom(read, response);
    while ('redo' in outcome) {
      const { sizeBytes, redo } = outcome;
      const share = this.#shareFor(sizeBytes);
      const transfer = await this.#transfers.startWhenAdmitted(share, sizeBytes, response, this.#waitLimits);
      try {
        outcome = await this.#readIfRoom(redo, response, { transfer, sizeBytes });
      } finally {
        if ('redo' in outcome || outcome.transfer !== transfer) transfer.release();
      }
    }
    if (!response.destroyed) return outcome;
    outcome.transfer.release();
    throw clientLeft();
  }

  async #readIfRoom<D extends RenderedReply>(
    read: () => Promise<D>,
    response: ServerResponse,
    reserved?: { transfer: Transfer; sizeBytes: number },
  ): Promise<Sendable<D> | Deferred<D>> {
    const rendered = await read();
    const sizeBytes = heldBytesOf(rendered);
    if (reserved && sizeBytes <= reserved.sizeBytes) return { rendered, transfer: reserved.transfer };
    const mayShare = rendered.isShared && sizeBytes <= USUAL_REPLY_BYTES;
    const transfer =
      (mayShare ? this.#shared.tryStart(rendered.bytes, 'encrypted' in response.req.socket) : undefined) ??
      this.#transfers.tryStart(this.#shareFor(sizeBytes), sizeBytes);
    return transfer ? { rendered, transfer } : { sizeBytes, redo: rendered.redo };
  }
}

function cutOffIfStalled(transfer: Transfer, response: ServerResponse): void {
  transfer.watch(() => {
    transfer.release();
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
