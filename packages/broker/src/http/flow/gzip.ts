import type { ServerResponse } from 'node:http';
import { pipeline, Readable } from 'node:stream';
import { promisify } from 'node:util';
import { constants, createGunzip, createGzip, gzip } from 'node:zlib';
import { MIN_GZIP_BYTES, messageOf } from '@highwater/protocol';
import type { FastifyReply } from 'fastify';
import { invalidRequest } from '../wording.ts';

/** Compression runs on the threads that also write and sync the log, so it must leave most of them free. */
const MAX_COMPRESSING_REPLIES = 4;
const FASTEST = { level: constants.Z_BEST_SPEED, chunkSize: 64 * 1024 };

/**
 * Returns the request's body, decompressed only as fast as it is read. The stream's `errored` says why it ended
 * early.
 */
export function gunzippedBodyOf(response: ServerResponse): Readable {
  const request = response.req;
  const gunzip = createGunzip();
  const body = Readable.from(chunks(), { objectMode: false }).on('error', () => {});
  let receivedBytes = 0;

  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      yield* gunzip;
      // zlib stops without an error where the gzip data does, which would drop the records after it.
      if (gunzip.bytesWritten < receivedBytes) throw new Error('other bytes follow it');
    } catch (error) {
      throw invalidRequest(
        `The body is not gzip, as Content-Encoding says: ${messageOf(error)}. With curl, use --data-binary.`,
      );
    }
  }

  const abandon = (): void => {
    body.destroy();
    gunzip.destroy();
  };
  if (request.destroyed) abandon();
  response.once('close', abandon);
  gunzip.on('error', () => {}).once('close', () => request.unpipe(gunzip).resume());
  request.on('data', (chunk: Buffer) => {
    receivedBytes += chunk.length;
  });
  request.pipe(gunzip);
  return body;
}

/** Compresses a few replies at a time. Other replies go uncompressed, which every client accepts too. */
export class ReplyCompressor {
  /** Readers that share a reply share its compression. */
  readonly #results = new WeakMap<Buffer, Promise<Buffer>>();
  #busyCount = 0;

  async bytes(reply: FastifyReply, plain: Buffer): Promise<Buffer> {
    let result = this.#results.get(plain);
    if (!result) {
      if (plain.length < MIN_GZIP_BYTES || this.#busyCount === MAX_COMPRESSING_REPLIES) return plain;
      this.#busyCount++;
      result = promisify(gzip)(plain, FASTEST).finally(() => this.#busyCount--);
      this.#results.set(plain, result);
    }
    const compressed = await result;
    if (compressed.length >= plain.length) return plain;
    markCompressed(reply);
    return compressed;
  }

  stream(reply: FastifyReply, plain: Readable): Readable {
    if (this.#busyCount === MAX_COMPRESSING_REPLIES) return plain;
    this.#busyCount++;
    markCompressed(reply);
    const compressed = pipeline(plain, createGzip(FASTEST), () => this.#busyCount--);
    reply.raw.once('close', () => compressed.destroy());
    return compressed;
  }
}

function markCompressed(reply: FastifyReply): void {
  const vary = reply.getHeader('vary');
  reply
    .header('content-encoding', 'gzip')
    .header('vary', vary ? `${vary}, accept-encoding` : 'accept-encoding');
}
