import type { FastifyReply } from 'fastify';
import type { Uploads } from '../flow/uploads.ts';
import { bodyFormat } from '../media-type.ts';
import { JsonReader } from './reader.ts';

/** Receives a JSON body, whose memory stays counted until `use` is done with what it read. */
export async function withJsonBody<T>(
  reply: FastifyReply,
  uploads: Uploads,
  maxBytes: number,
  use: (json: JsonReader) => T | Promise<T>,
): Promise<T> {
  bodyFormat(reply.request.headers, ['json']);
  const { body, transfer } = await uploads.receive(reply.raw, maxBytes);
  try {
    return await use(JsonReader.ofBody(body));
  } finally {
    transfer.release();
  }
}
