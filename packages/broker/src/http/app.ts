import type { ServerResponse } from 'node:http';
import type { BrokerConfig } from '@highwater/config';
import { ERRORS, type Failure, HighwaterError, messageOf } from '@highwater/protocol';
import { bareFastify } from '@highwater/rpc';
import type { Clock, Logger } from '@highwater/runtime';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { AccessControl } from '../access/access-control.ts';
import type { BrokerApi } from '../core/api.ts';
import type { RequestMemory } from '../memory/request-memory.ts';
import type { ProtocolFront } from '../network/front.ts';
import { BrowserGuard } from './browser-guard.ts';
import { answerClientError } from './client-error.ts';
import { Connections } from './flow/connections.ts';
import { Reads } from './flow/reads.ts';
import { RecordMemory } from './flow/record-memory.ts';
import { stopping } from './flow/refusals.ts';
import { Transfers } from './flow/transfers.ts';
import { Uploads } from './flow/uploads.ts';
import { MAX_REQUEST_HEAD_BYTES, REQUEST_HEAD_TIMEOUT_MS } from './limits.ts';
import { unsupportedMediaType } from './media-type.ts';
import { sendError, sendProblem } from './problem.ts';
import { BatchExpander } from './records/batch-expander.ts';
import type { Decoder } from './records/decode-values.ts';
import { SharedRenderings } from './records/shared-renderings.ts';
import { registryErrorReply } from './registry/errors.ts';
import { isRegistryUrl, withoutFinalSlash } from './registry/paths.ts';
import type { Route } from './route.ts';
import { OPEN_ROUTES, ROUTES } from './routes/index.ts';
import { Sessions, type SharedFront } from './sessions.ts';
import { isFromEventSource, refuseInStream } from './stream/event-source.ts';
import { invalidRequest, oneOf, quote } from './wording.ts';

export interface HttpOptions {
  readonly api: BrokerApi;
  readonly access: AccessControl;
  readonly memory: RequestMemory;
  readonly decoder: Decoder;
  readonly config: BrokerConfig;
  readonly logger: Logger;
  readonly clock: Clock;
}

/** Builds the HTTP front: a Fastify server that has every route, and is handed its connections. */
export async function buildHttpFront(options: HttpOptions): Promise<ProtocolFront> {
  const { api, memory, config, clock } = options;
  const transfers = new Transfers(clock, config['request.timeout.ms']);
  const front: SharedFront = {
    api,
    clock,
    connections: new Connections(clock),
    uploads: new Uploads(config, transfers, memory, 'writes'),
    pollUploads: new Uploads(config, transfers, memory, 'polls'),
    recordMemory: new RecordMemory(memory.parsedRecords, clock, config['request.timeout.ms']),
    reads: new Reads(config, clock, transfers),
    expander: new BatchExpander(clock),
    decoder: options.decoder,
    renderings: new SharedRenderings(clock),
    explain: (error, request) => sessions.disclose(explain(error, request, options.logger), request),
  };
  const app = createServer(options, front);
  const sessions: Sessions = new Sessions(front, options.access, config);
  const guard = new BrowserGuard(config);
  app.addHook('onRequest', (request, reply, done) => {
    front.connections.begin(reply.raw);
    if (request.socket.destroyed) return;
    if (guard.check(request, reply, sessions.needsLogin(request.socket))) return;
    if (front.connections.isDraining) throw stopping();
    done();
  });
  for (const route of ROUTES) {
    const isOpen = OPEN_ROUTES.has(route);
    app.route({
      method: route.method,
      url: route.url,
      handler(request, reply) {
        measure(route, reply.raw, options);
        const session = isOpen ? sessions.forStrangers : sessions.frontFor(reply);
        return session instanceof Promise
          ? session.then((known) => route.handle(request, reply, known))
          : route.handle(request, reply, session);
      },
    });
  }
  await app.ready();
  // Node starts to enforce its timeouts on this event.
  app.server.emit('listening');

  return {
    accept(socket, listenerName) {
      front.connections.add(socket, listenerName);
      app.server.emit('connection', socket);
    },
    async close() {
      const drained = front.connections.drain();
      transfers.close();
      front.reads.close();
      await drained;
      transfers.sweeper.stop();
      front.expander.clear();
      await app.close();
    },
  };
}

/** Makes a Fastify server that leaves bodies for the routes to read, and sends its own refusals as problem JSON. */
function createServer({ config, clock }: HttpOptions, front: SharedFront): FastifyInstance {
  const { connections } = front;
  const refuse = (reply: FastifyReply, error: unknown, failure: Failure): void => {
    if (!isRegistryUrl(reply.request.url)) sendProblem(reply, failure, clock);
    else sendError(reply, HighwaterError.from(failure), registryErrorReply(error, failure), clock);
  };
  const onError = (error: unknown, request: FastifyRequest, reply: FastifyReply): void => {
    const failure = front.explain(error, request);
    if (ERRORS[failure.code].retriable && isFromEventSource(request)) refuseInStream(reply, failure, clock);
    else refuse(reply, error, failure);
  };
  const app = bareFastify({
    http: {
      maxHeaderSize: MAX_REQUEST_HEAD_BYTES,
      headersTimeout: REQUEST_HEAD_TIMEOUT_MS,
      connectionsCheckingInterval: REQUEST_HEAD_TIMEOUT_MS / 6,
      requireHostHeader: false,
    },
    keepAliveTimeout: config['http.keep.alive.timeout.ms'],
    routerOptions: { maxParamLength: MAX_REQUEST_HEAD_BYTES },
    rewriteUrl: ({ url = '' }) => withoutFinalSlash(url),
    // Requests that Fastify's router refuses never reach the `onRequest` hook.
    frameworkErrors(error, request, reply) {
      connections.begin(reply.raw);
      onError(error, request, reply);
    },
    clientErrorHandler: (error, socket) => answerClientError(error, socket, connections.latestOn(socket)),
  });
  app.setErrorHandler(onError);
  app.setNotFoundHandler((request, reply) => refuse(reply, undefined, noRoute(app, request, reply)));
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _body, done) => done(null));
  // Node would say "100 Continue" at once. A client should hear it only when its body is wanted.
  app.server.on('checkContinue', app.routing).on('checkExpectation', app.routing);
  return app;
}

function measure({ schema }: Route, response: ServerResponse, { api, clock }: HttpOptions): void {
  const startedMs = clock.monotonicMs();
  response.on('finish', () =>
    api.monitoring.noteRequest(
      'http',
      schema.operationId,
      clock.monotonicMs() - startedMs,
      response.statusCode >= 500,
    ),
  );
}

function explain(error: unknown, request: FastifyRequest, logger: Logger): Failure {
  if (error instanceof HighwaterError) return error;
  const { code, statusCode = 500 } = Object(error) as { code?: string; statusCode?: number };
  if (code === 'FST_ERR_CTP_INVALID_MEDIA_TYPE')
    return unsupportedMediaType(request.headers['content-type'] ?? '', ['json']);
  if (code === 'FST_ERR_BAD_URL') return invalidRequest(`The path ${quote(request.url)} has a bad % escape.`);
  if (code?.startsWith?.('FST_') && statusCode < 500) return invalidRequest(messageOf(error));
  logger.error({ err: error, method: request.method, url: request.url }, 'An HTTP request failed');
  return { code: 'UNKNOWN_SERVER_ERROR', message: 'The broker failed unexpectedly. Its log has the cause.' };
}

function noRoute(app: FastifyInstance, request: FastifyRequest, reply: FastifyReply): Failure {
  const path = request.url.replace(/\?.*/, '');
  const allowed = app.supportedMethods.filter((method) => app.findRoute({ method, url: path }) !== null);
  if (allowed.length === 0) {
    const advice = isRegistryUrl(path)
      ? 'A slash in a subject must be written as %2F.'
      : '/openapi.json lists the routes.';
    return { code: 'ROUTE_NOT_FOUND', message: `There is nothing at ${quote(path)}. ${advice}` };
  }
  reply.header('allow', allowed.join(', '));
  return {
    code: 'METHOD_NOT_ALLOWED',
    message: `${quote(path)} takes ${oneOf(allowed)}, not ${request.method}.`,
  };
}
