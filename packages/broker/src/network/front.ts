import type { Socket } from 'node:net';

/** One protocol that clients speak to a broker. A front has no port of its own: the listeners hand it connections. */
export interface ProtocolFront {
  accept(socket: Socket, listenerName: string): void;
  /** Resolves once every request in progress has been answered and every connection is closed. */
  close(): Promise<void>;
}

export interface Fronts {
  readonly http: ProtocolFront;
  /** Without a Kafka front, every connection is taken for HTTP. */
  readonly kafka?: ProtocolFront;
}
