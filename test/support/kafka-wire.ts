import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import {
  type Api,
  decodeResponse,
  encodeRequest,
  FrameSplitter,
  type RequestInput,
  type ResponseOf,
} from '@highwater/protocol/kafka';

/** A Kafka client that sends exactly what it is given. Calls made without waiting are pipelined. */
export class WireClient implements Disposable {
  readonly socket: Socket;
  /** Resolves when the connection has closed, whoever closed it. */
  readonly closed: Promise<void>;
  readonly #clientId: string;
  readonly #awaited: { resolve(frame: Buffer): void; reject(error: Error): void }[] = [];
  #correlationId = 0;

  /** Takes `host:port`, a broker's URL, or a bootstrap list, of which it uses the first. */
  static async connect(address: string, clientId = 'wire-client'): Promise<WireClient> {
    const { hostname, port } = new URL(`http://${address.replace('http://', '').split(',')[0]}`);
    const socket = connect({ host: hostname, port: Number(port), noDelay: true });
    await once(socket, 'connect');
    return new WireClient(socket, clientId);
  }

  constructor(socket: Socket, clientId: string) {
    this.socket = socket;
    this.#clientId = clientId;
    const splitter = new FrameSplitter(2 ** 31 - 1);
    socket.on('error', () => {});
    socket.on('data', (chunk: Buffer) => {
      for (const frame of splitter.push(chunk)) this.#awaited.shift()?.resolve(frame);
    });
    this.closed = new Promise((resolve) => {
      socket.on('close', () => {
        for (const { reject } of this.#awaited.splice(0)) reject(new Error('The connection closed.'));
        resolve();
      });
    });
  }

  /** Rejects if the connection closes first, or if the reply is out of order. */
  async call<A extends Api>(api: A, version: number, body: RequestInput<A>): Promise<ResponseOf<A>> {
    const sent = this.send(api, version, body);
    const reply = decodeResponse(api, version, await this.nextFrame());
    if (reply.correlationId !== sent) throw new Error(`Request ${sent} got reply ${reply.correlationId}.`);
    return reply.body;
  }

  /** Awaits no reply. Returns the correlation id. */
  send<A extends Api>(api: A, apiVersion: number, body: RequestInput<A>): number {
    const header = { apiVersion, correlationId: ++this.#correlationId, clientId: this.#clientId };
    this.socket.write(Buffer.concat(encodeRequest(api, header, body)));
    return header.correlationId;
  }

  /** The next reply that no earlier call awaits, without its length prefix. */
  nextFrame(): Promise<Buffer> {
    if (this.socket.destroyed) return Promise.reject(new Error('The connection closed.'));
    return new Promise((resolve, reject) => this.#awaited.push({ resolve, reject }));
  }

  close(): void {
    this.socket.destroy();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
