import type { Socket } from 'node:net';
import type { BrokerConfig } from '@highwater/config';
import { type Clock, type Logger, rateLimitedWarning } from '@highwater/runtime';
import type { DescriptorShares } from '../descriptors.ts';
import { REQUEST_HEAD_TIMEOUT_MS } from '../http/limits.ts';
import { rawProblemReply } from '../http/problem.ts';
import { ConnectionLimits } from './connection-limits.ts';
import type { Fronts } from './front.ts';
import { Handshakes } from './handshakes.ts';

/** A Kafka frame starts with its length, whose first byte is below any that HTTP can start with. */
const LINE_FEED = 0x0a;
const TLS_HANDSHAKE = 0x16;

const NEEDS_TLS = 'This port has TLS. Use https://, or SSL or SASL_SSL as the security.protocol.';
const HAS_NO_TLS =
  'This port has no TLS. Use http://, or PLAINTEXT or SASL_PLAINTEXT as the security.protocol.';

export interface NetworkOptions {
  readonly config: BrokerConfig;
  readonly logger: Logger;
  readonly clock: Clock;
}

/**
 * Takes each new connection through the connection limits and TLS, and hands it to the front that its first byte
 * calls for. Kafka's counterpart is the `Acceptor` of `SocketServer`.
 */
export class Acceptor {
  readonly #options: NetworkOptions;
  readonly #limits: ConnectionLimits;
  readonly #handshakes: Handshakes | undefined;
  readonly #warnOfLimit: (fields: object) => void;
  readonly #warnOfTls: (fields: object) => void;
  /** The connections that have not been handed to a front yet. */
  readonly #waiting = new Set<Socket>();

  /** Throws `StartupError` if a listener has TLS and the certificate cannot be used. */
  constructor(options: NetworkOptions, descriptors: DescriptorShares) {
    const { config, logger, clock } = options;
    this.#options = options;
    this.#limits = new ConnectionLimits(config, descriptors);
    this.#warnOfLimit = rateLimitedWarning(logger, clock, 'refused a connection');
    this.#warnOfTls = rateLimitedWarning(logger, clock, 'a client failed to agree on TLS');
    if (config.listeners.some(({ name }) => this.#hasTls(name)))
      this.#handshakes = new Handshakes(config, logger, this.#warnOfTls);
  }

  accept(socket: Socket, listener: string, fronts: Fronts): void {
    // A connection that has been reset already has no address.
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
        refuse(socket, firstByte, cause);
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

  /** One deadline covers the handshake and the first byte after it. Returns a function that cancels the deadline. */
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

function refuse(socket: Socket, firstByte: number, message: string): void {
  // A Kafka client would take any reply for a huge length, and Java's then runs out of memory.
  if (firstByte < LINE_FEED) {
    socket.destroy();
    return;
  }
  // The rest of the request is read and dropped, since closing on unread bytes could erase the reply.
  socket.end(rawProblemReply({ code: 'INVALID_REQUEST', message })).resume();
}
