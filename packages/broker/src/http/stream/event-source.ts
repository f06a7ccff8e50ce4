import type { Failure } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { toProblem } from '../problem.ts';
import { encodeStartTime } from './event-id.ts';
import { namedEvent } from './render-events.ts';

export const STREAM_URL = '/v1/topics/:topic/stream';
export const EVENT_STREAM_TYPE = 'text/event-stream';
/** How long an `EventSource` waits before it connects again. */
const RETRY_MS = 1000;

/** Sends the head of an event stream, and the line that tells an `EventSource` when to come back. */
export function openStream(reply: FastifyReply): void {
  reply.headers({
    'content-type': EVENT_STREAM_TYPE,
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
  reply.hijack();
  reply.raw.writeHead(200, reply.getHeaders() as Record<string, string>).write(`retry: ${RETRY_MS}\n`);
}

/** A browser's `EventSource` can be recognised only by its `Accept` header, which names this one type. */
export function isFromEventSource({ method, headers, routeOptions }: FastifyRequest): boolean {
  return method === 'GET' && headers.accept === EVENT_STREAM_TYPE && routeOptions.url === STREAM_URL;
}

/**
 * An `EventSource` gives up for good on any status but 200, and connects again when a stream ends.
 * So it is given a retriable refusal as a stream with one event.
 */
export function refuseInStream(reply: FastifyReply, failure: Failure, clock: Clock): void {
  const id = idToKeep(reply.request, clock);
  openStream(reply);
  reply.raw.end((id ? `id: ${id}\n` : '') + namedEvent('problem', toProblem(failure)));
}

/** By the standard, an event that has no id in a new stream makes the client forget the id that it had. */
function idToKeep({ headers, query }: FastifyRequest, clock: Clock): string | undefined {
  const lastEventId = headers['last-event-id'] as string | undefined;
  if (lastEventId) return lastEventId;
  // The page has seen the stream open, so it expects the records that are written from now on.
  return (query as { from?: unknown }).from === 'latest' ? encodeStartTime(clock.wallMs()) : undefined;
}
