import type { Socket } from 'node:net';
import { createServer, type Server, type TLSSocket } from 'node:tls';
import {
  type BrokerConfig,
  isFor,
  type Renewable,
  type ServerCertificate,
  serverCertificate,
  tlsFaultOf,
} from '@highwater/config';
import type { Logger } from '@highwater/runtime';

type Waiter = (secure: TLSSocket) => void;

/** Runs the server's side of TLS on connections that were accepted elsewhere. */
export class Handshakes {
  readonly #certificate: Renewable<ServerCertificate>;
  /** This server never listens. `begin` hands it each connection. */
  readonly #server: Server;
  /** Node does not say which connection a TLS socket wraps, so waiters are found by the two ends' addresses. */
  readonly #waiters = new Map<string, Waiter>();

  /** Throws `StartupError` if the certificate cannot be used. */
  constructor(config: BrokerConfig, logger: Logger, warn: (fields: object) => void) {
    this.#certificate = serverCertificate(config, logger);
    this.#server = createServer(this.#certificate.current.options);
    warnOfMissingHosts(this.#certificate.current, config, logger);
    this.#certificate.onRenewal = (renewed) => {
      this.#server.setSecureContext(renewed.options);
      warnOfMissingHosts(renewed, config, logger);
    };
    this.#server.on('secureConnection', (socket) => {
      const waiter = this.#waiters.get(endsOf(socket));
      if (!waiter) return void socket.destroy();
      socket.allowHalfOpen = true;
      socket.disableRenegotiation();
      waiter(socket);
    });
    this.#server.on('tlsClientError', (error, socket) => {
      const cause = tlsFaultOf(error);
      if (cause) warn({ client: socket.remoteAddress, cause });
      socket.destroy();
    });
  }

  begin(socket: Socket, waiter: Waiter): void {
    const ends = endsOf(socket);
    this.#waiters.set(ends, waiter);
    socket.once('close', () => {
      if (this.#waiters.get(ends) === waiter) this.#waiters.delete(ends);
    });
    // A client that gives up halfway must not count against the connection limits until the deadline.
    socket.allowHalfOpen = false;
    this.#server.emit('connection', socket);
  }

  close(): void {
    this.#certificate.stop();
  }
}

function endsOf({ remoteAddress, remotePort, localAddress, localPort }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress} ${localPort}`;
}

function warnOfMissingHosts({ leaf }: ServerCertificate, config: BrokerConfig, logger: Logger): void {
  for (const { name, host } of config['advertised.listeners']) {
    if (!config.listenerProtocols.get(name)?.endsWith('SSL') || isFor(leaf, host)) continue;
    logger.warn(
      { listener: name, host, certificate: leaf.subjectAltName ?? leaf.subject },
      'the certificate is not for the advertised host, so clients will refuse it',
    );
  }
}
