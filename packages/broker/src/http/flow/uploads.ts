import type { ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import type { BrokerConfig } from '@highwater/config';
import { HighwaterError } from '@highwater/protocol';
import type { BodyShares, RequestMemory } from '../../memory/request-memory.ts';
import { GrowingBuffer } from '../growing-buffer.ts';
import { MAX_WAITING_UPLOADS } from '../limits.ts';
import { isGzipped } from '../media-type.ts';
import { gunzippedBodyOf } from './gzip.ts';
import { clientLeft, stopping } from './refusals.ts';
import { SMALL_BYTES, type Transfer, type Transfers, type WaitLimits } from './transfers.ts';

const NO_BYTES = Buffer.alloc(0);

export interface Upload {
  readonly body: Buffer;
  /** The body's memory, which the route must release once nothing needs the body. */
  readonly transfer: Transfer;
}

/** Reads request bodies, within the memory that `queued.max.request.bytes` allows. */
export class Uploads {
  readonly #transfers: Transfers;
  readonly #shares: BodyShares;
  readonly #waitLimits: WaitLimits;
  readonly #maxBodyBytes: number;

  constructor(config: BrokerConfig, transfers: Transfers, memory: RequestMemory, kind: 'writes' | 'polls') {
    this.#transfers = transfers;
    this.#shares = memory[kind];
    this.#waitLimits = {
      maxWaiting: MAX_WAITING_UPLOADS,
      busyCause: `${kind} in progress fill queued.max.request.bytes`,
    };
    this.#maxBodyBytes = config['http.max.body.bytes'];
  }

  async receive(response: ServerResponse, routeMaxBytes = this.#maxBodyBytes): Promise<Upload> {
    const { headers } = response.req;
    const maxBytes = Math.min(routeMaxBytes, this.#maxBodyBytes);
    const isCompressed = isGzipped(headers);
    const sentBytes = Number(headers['content-length'] ?? 0);
    if (sentBytes > maxBytes) throw this.#tooLarge(maxBytes, false);
    const isSizeKnown = !isCompressed && headers['transfer-encoding'] === undefined;
    const mostBytes = isSizeKnown ? sentBytes : maxBytes;

    // Every body starts as a small one, so that much memory is reserved only for a client that is really sending.
    const body = new Body(response, isCompressed);
    let allowedBytes = Math.min(mostBytes, SMALL_BYTES);
    for (let first = true; ; first = false) {
      const share = allowedBytes <= SMALL_BYTES ? this.#shares.small : this.#shares.large;
      const transfer =
        this.#transfers.tryStart(share, allowedBytes) ??
        (await this.#transfers.startWhenAdmitted(share, allowedBytes, response, this.#waitLimits));
      try {
        if (first && headers.expect?.toLowerCase() === '100-continue') response.writeContinue();
        if (!first && isSizeKnown) body.expect(mostBytes);
        await body.read(allowedBytes, transfer);
      } catch (error) {
        transfer.release();
        throw error;
      }
      if (body.length <= allowedBytes) {
        transfer.shrinkTo(body.length);
        return { body: body.bytes(), transfer };
      }
      transfer.release();
      if (body.length > maxBytes) throw this.#tooLarge(maxBytes, isCompressed);
      allowedBytes = mostBytes;
    }
  }

  #tooLarge(maxBytes: number, isCompressed: boolean): HighwaterError {
    const advice =
      maxBytes === this.#maxBodyBytes
        ? ' (http.max.body.bytes). Split it into several requests'
        : ' for this request';
    return new HighwaterError(
      'MESSAGE_TOO_LARGE',
      `The ${isCompressed ? 'decompressed body' : 'body'} is over the limit of ${maxBytes} bytes${advice}.`,
    );
  }
}

/** A request body as it arrives. Reading it can pause, and go on once more memory is reserved. */
class Body {
  readonly #response: ServerResponse;
  readonly #isCompressed: boolean;
  /** The stream is made at the first read, so that a request that waits for memory has no decompressor. */
  #source: Readable | undefined;
  /** Most bodies arrive in one chunk, which then needs no copy. */
  #only: Buffer = NO_BYTES;
  #joined: GrowingBuffer | undefined;
  length = 0;

  constructor(response: ServerResponse, isCompressed: boolean) {
    this.#response = response;
    this.#isCompressed = isCompressed;
  }

  bytes(): Buffer {
    return this.#joined?.bytes() ?? this.#only;
  }

  expect(sizeBytes: number): GrowingBuffer {
    const joined = new GrowingBuffer(sizeBytes);
    joined.add(this.bytes());
    this.#joined = joined;
    return joined;
  }

  /** Resolves at the end of the body, or pauses it and resolves once it is longer than allowed. */
  read(allowedBytes: number, transfer: Transfer): Promise<void> {
    this.#source ??= this.#isCompressed ? gunzippedBodyOf(this.#response) : this.#response.req;
    const source = this.#source;
    const whyClosed = (): Error => (source.errored instanceof HighwaterError ? source.errored : clientLeft());
    if (source.readableEnded) return Promise.resolve();
    if (source.destroyed) return Promise.reject(whyClosed());
    return new Promise((resolve, reject) => {
      const finish = (error?: Error): void => {
        source.off('data', onData).off('end', finish).off('close', onClose);
        transfer.unwatch();
        if (error === undefined) resolve();
        else reject(error);
      };
      const onClose = (): void => finish(whyClosed());
      const onData = (chunk: Buffer): void => {
        this.#add(chunk);
        transfer.moved(chunk.length);
        if (this.length <= allowedBytes) return;
        source.pause();
        finish();
      };
      transfer.watch((reason) => finish(reason === 'stopping' ? stopping() : this.#stalled()));
      source.on('data', onData).on('end', finish).on('close', onClose).resume();
    });
  }

  #add(chunk: Buffer): void {
    if (this.length === 0) this.#only = chunk;
    else (this.#joined ?? this.expect(this.length + chunk.length)).add(chunk);
    this.length += chunk.length;
  }

  #stalled(): HighwaterError {
    return new HighwaterError(
      'UPLOAD_TIMED_OUT',
      `The body stalled after ${this.length} bytes, and nothing was stored. Send it without pauses, and check its Content-Length.`,
    );
  }
}
