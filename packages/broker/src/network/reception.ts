import type { Socket } from 'node:net';
import { rateLimitedWarning } from '@highwater/runtime';
import type { DescriptorShares } from '../descriptors.ts';
import type { HttpApp, HttpOptions } from '../http/app.ts';
import { REQUEST_HEAD_TIMEOUT_MS } from '../http/limits.ts';
import { toProblem } from '../http/problem.ts';
import { PROBLEM_MEDIA_TYPE } from '../http/schemas.ts';
import { ConnectionLimits } from './connection-limits.ts';
import { Handshakes } from './handshakes.ts';

/** A Kafka frame starts with its length, whose first byte is below any that HTTP can start with. */
const LINE_FEED = 0x0a;
const TLS_HANDSHAKE = 0x16;

const NEEDS_TLS = 'This port has TLS. Use https://, or SSL or SASL_SSL as the security.protocol.';
const HAS_NO_TLS =
  'This port has no TLS. Use http://, or PLAINTEXT or SASL_PLAINTEXT as the security.protocol.';

export interface Fronts {
  readonly http: HttpApp;
  readonly kafka: HttpApp | undefined;
}

/** Takes each new connection through the limits and TLS, and hands it to a front by its first byte. */
export class Reception {
  readonly #options: HttpOptions;
  readonly #limits: ConnectionLimits;
  readonly #handshakes: Handshakes | undefined;
  readonly #warnOfLimit: (fields: object) => void;
  readonly #warnOfTls: (fields: object) => void;
  /** Those that no front has yet. */
  readonly #waiting = new Set<Socket>();

  /** Throws `StartupError`. */
  constructor(options: HttpOptions, descriptors: DescriptorShares) {
    const { config, logger, clock } = options;
    this.#options = options;
    this.#limits = new ConnectionLimits(config, descriptors);
    this.#warnOfLimit = rateLimitedWarning(logger, clock, 'refused a connection');
    this.#warnOfTls = rateLimitedWarning(logger, clock, 'a client failed to agree on TLS');
    if (config.listeners.some(({ name }) => this.#hasTls(name)))
      this.#handshakes = new Handshakes(config, logger, this.#warnOfTls);
  }

  accept(socket: Socket, listener: string, fronts: Fronts): void {
    // One that has been reset already has no address.
    const client = socket.remoteAddress?.replace(/^::ffff:/, '');
    const refusal = client && this.#limits.admit(socket, client);
    if (refusal) this.#warnOfLimit({ listener, client, cause: refusal });
    if (refusal || !client) {
      socket.destroy();
      return;
    }
    const stopWaiting = this.#startWaiting(socket);
    const handOver = (stream: Socket, firstByte: number): void => {
      stopWaiting();
      (fronts.kafka && firstByte < LINE_FEED ? fronts.kafka : fronts.http).accept(stream, listener);
      stream.resume();
    };
    peek(socket, (firstByte) => {
      const hasTls = this.#hasTls(listener);
      if (hasTls !== (firstByte === TLS_HANDSHAKE)) {
        const cause = hasTls ? NEEDS_TLS : HAS_NO_TLS;
        this.#warnOfTls({ listener, client, cause });
        turnAway(socket, firstByte, cause);
      } else if (!hasTls) handOver(socket, firstByte);
      else this.#handshakes?.begin(socket, (secure) => peek(secure, (byte) => handOver(secure, byte)));
    });
  }

  close(): void {
    this.#handshakes?.close();
    for (const socket of this.#waiting) socket.destroy();
  }

  #hasTls(listener: string): boolean {
    return this.#options.config.listenerProtocols.get(listener)?.endsWith('SSL') === true;
  }

  /** One deadline covers the handshake and the first byte after it. Returns what lifts it. */
  #startWaiting(socket: Socket): () => void {
    const timer = this.#options.clock.after(REQUEST_HEAD_TIMEOUT_MS, () => socket.destroy());
    const stop = (): void => {
      timer.cancel();
      this.#waiting.delete(socket);
      socket.off('close', stop);
    };
    this.#waiting.add(socket);
    socket.on('close', stop);
    return stop;
  }
}

/** Leaves the socket paused, with all its bytes still to be read. */
function peek(socket: Socket, onFirstByte: (byte: number) => void): void {
  const drop = (): void => void socket.destroy();
  socket.on('error', drop).on('end', drop);
  socket.once('data', (chunk: Buffer) => {
    socket.off('end', drop).pause().unshift(chunk);
    onFirstByte(chunk[0] as number);
  });
}

function turnAway(socket: Socket, firstByte: number, message: string): void {
  // A Kafka client would take any reply for a huge length, and Java's then runs out of memory.
  if (firstByte < LINE_FEED) {
    socket.destroy();
    return;
  }
  const body = JSON.stringify(toProblem({ code: 'INVALID_REQUEST', message }));
  const head = [
    'HTTP/1.1 400 Bad Request',
    'connection: close',
    `content-type: ${PROBLEM_MEDIA_TYPE}`,
    `content-length: ${body.length}`,
  ];
  // The rest is read and dropped, since closing on unread bytes could erase the reply.
  socket.end([...head, '', body].join('\r\n')).resume();
}
