import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { Server as HttpsServer } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import {
  type Endpoint,
  formatAddress,
  type Renewable,
  type ServerCertificate,
  tlsFaultOf,
} from '@highwater/config';
import { type Failure, HighwaterError, messageOf, StartupError, toFailure } from '@highwater/protocol';
import { type Logger, rateLimitedWarning } from '@highwater/runtime';
import { systemClock } from '@highwater/runtime/system';
import type { FastifyError, FastifyInstance, FastifyReply } from 'fastify';
import { bareFastify } from './bare-fastify.ts';
import type { CallContext, ChannelAcceptor, Handler } from './contract.ts';
import type { Credential } from './credential.ts';
import {
  decodeFrame,
  encodeFrame,
  FRAME_TYPE,
  MAX_FRAME_BYTES,
  PATH_PREFIX,
  SECRET_HEADER,
} from './frame.ts';
import { serveChannel } from './serve-channel.ts';
import { type Answer, serveShared } from './serve-shared.ts';
import { SHARED_PATH, SHARED_TYPE } from './shared-message.ts';

const REFUSED_IDLE_MS = 5000;
const HANDSHAKE_TIMEOUT_MS = 30_000;

// Idle connections are the caller's to close. TCP keep-alive finds the callers that have vanished.
const APP_OPTIONS = { bodyLimit: MAX_FRAME_BYTES, keepAliveTimeout: 0 };
const SOCKET_OPTIONS = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

const LISTEN_CAUSES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'the port is in use. Stop what uses it, or set another port (0 picks a free one)',
  EADDRNOTAVAIL: 'this machine does not have that address',
  EACCES: 'this user may not open that port',
};

const NO_SUCH_ROUTE: Failure = { code: 'INVALID_REQUEST', message: 'This service has no such route.' };

/** The receiving half of `HttpTransport`. */
export class InternalServer {
  readonly #app: FastifyInstance;
  readonly #logger: Logger;
  readonly #certificate: Renewable<ServerCertificate> | undefined;
  readonly #handlers = new Map<string, Handler<never, object>>();
  readonly #acceptors = new Map<string, ChannelAcceptor<object, object>>();
  /** The open sockets. Node's `closeAllConnections` would miss those that are in a TLS handshake. */
  readonly #sockets = new Set<Socket>();

  /** If `certificate` is given, the server speaks only TLS. */
  constructor(credential: Credential, logger: Logger, certificate?: Renewable<ServerCertificate>) {
    this.#logger = logger;
    this.#certificate = certificate;
    this.#app = certificate
      ? secureApp(certificate, logger)
      : bareFastify({ ...APP_OPTIONS, http: SOCKET_OPTIONS });
    this.#app.server.on('connection', (socket: Socket) => {
      this.#sockets.add(socket);
      socket.once('close', () => this.#sockets.delete(socket));
    });
    this.#app.server.on('upgrade', (request, socket) =>
      serveChannel(request, socket, { credential, logger, acceptors: this.#acceptors }),
    );
    this.#app.removeAllContentTypeParsers();
    this.#app.addContentTypeParser(FRAME_TYPE, { parseAs: 'buffer' }, (_request, body, done) =>
      done(null, body),
    );
    this.#app.addContentTypeParser(SHARED_TYPE, (_request, _body, done) => done(null));
    this.#app.addHook('onRequest', (request, reply, done) => {
      const message = credential.whyRefused(String(request.headers[SECRET_HEADER] ?? ''));
      if (message === undefined) return done();
      // Closing at once would reset a caller that is still sending, before it could read the reason.
      request.socket.setTimeout(REFUSED_IDLE_MS);
      sendFailure(reply, 403, { code: 'CLUSTER_AUTHORIZATION_FAILED', message });
    });
    this.#app.post(SHARED_PATH, (request, reply) => {
      const presented = String(request.headers[SECRET_HEADER]);
      serveShared(request.raw, reply.hijack().raw, {
        isTrusted: () => credential.whyRefused(presented) === undefined,
        answer: (name, body, context) => this.#answer(name, body, context),
      });
    });
    this.#app.setNotFoundHandler((_request, reply) => sendFailure(reply, 404, NO_SUCH_ROUTE));
    this.#app.setErrorHandler((error: FastifyError, _request, reply) => {
      const code = error.statusCode === 413 ? 'MESSAGE_TOO_LARGE' : 'INVALID_REQUEST';
      reply.raw.shouldKeepAlive = false;
      sendFailure(reply, error.statusCode ?? 400, { code, message: error.message });
    });
  }

  handle(name: string, handler: Handler<never, object>): void {
    this.#handlers.set(name, handler);
    this.#app.post(PATH_PREFIX + name, (request, reply) => {
      const body = (request.body ?? Buffer.alloc(0)) as Buffer;
      void this.#answer(name, body, new IncomingCall(reply.raw)).then((answer) => send(reply, answer));
    });
  }

  accept(name: string, acceptor: ChannelAcceptor<object, object>): void {
    this.#acceptors.set(PATH_PREFIX + name, acceptor);
  }

  /** Starts listening, and resolves to the port. */
  async listen(endpoint: Endpoint): Promise<number> {
    await this.#app.ready();
    // Fastify's own `listen` has no way to say "every interface, with IPv6 if there is any".
    const server = this.#app.server.listen({ ...endpoint, backlog: 4096 });
    try {
      await once(server, 'listening');
    } catch (cause) {
      const reason = LISTEN_CAUSES[`${(cause as NodeJS.ErrnoException).code}`] ?? messageOf(cause);
      throw new StartupError(`Cannot listen on ${formatAddress(endpoint)} (internal.listener): ${reason}.`, {
        cause,
      });
    }
    return (server.address() as AddressInfo).port;
  }

  close(): Promise<void> {
    this.#certificate?.stop();
    return new Promise((resolve) => {
      this.#app.server.close(() => resolve());
      for (const socket of this.#sockets) socket.destroy();
    });
  }

  async #answer(name: string, body: Buffer, context: CallContext): Promise<Answer> {
    const handler = this.#handlers.get(name);
    if (!handler) return { status: 404, frame: encodeFrame(NO_SUCH_ROUTE) };
    try {
      return { status: 200, frame: encodeFrame(await handler(decodeFrame(body) as never, context)) };
    } catch (error) {
      if (!(error instanceof HighwaterError))
        this.#logger.error({ err: error, route: name }, 'An internal call failed');
      return { status: 500, frame: encodeFrame(toFailure(error)) };
    }
  }
}

function secureApp(certificate: Renewable<ServerCertificate>, logger: Logger): FastifyInstance {
  const https = { ...SOCKET_OPTIONS, ...certificate.current.options, handshakeTimeout: HANDSHAKE_TIMEOUT_MS };
  const app = bareFastify({ ...APP_OPTIONS, https });
  const warn = rateLimitedWarning(
    logger,
    systemClock,
    'a caller of internal.listener failed to agree on TLS',
  );
  const server = app.server as HttpsServer;
  certificate.onRenewal = ({ options }) => server.setSecureContext(options);
  server.prependListener('tlsClientError', (error: Error, socket: Socket) => {
    const cause = tlsFaultOf(error);
    if (cause) warn({ cause });
    socket.destroy();
  });
  return app;
}

/** The context of a call that has a connection of its own. */
class IncomingCall implements CallContext {
  readonly #response: ServerResponse;
  #signal: AbortSignal | undefined;

  constructor(response: ServerResponse) {
    this.#response = response;
  }

  get signal(): AbortSignal {
    if (this.#signal) return this.#signal;
    const controller = new AbortController();
    const abortIfUnanswered = (): void => {
      if (!this.#response.writableEnded) controller.abort();
    };
    if (this.#response.destroyed) abortIfUnanswered();
    else this.#response.once('close', abortIfUnanswered);
    this.#signal = controller.signal;
    return this.#signal;
  }
}

/** Writes the parts with one system call. This bypasses Fastify, which would need them joined in one buffer. */
function send(reply: FastifyReply, { status, frame }: Answer): void {
  const response = reply.hijack().raw;
  response.sendDate = false;
  response.writeHead(status, ['content-type', FRAME_TYPE, 'content-length', `${frame.sizeBytes}`]);
  response.cork();
  for (const part of frame.parts) response.write(part);
  response.end();
}

function sendFailure(reply: FastifyReply, status: number, failure: Failure): void {
  send(reply, { status, frame: encodeFrame(failure) });
}
