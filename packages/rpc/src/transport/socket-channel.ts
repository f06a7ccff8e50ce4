import type { Duplex } from 'node:stream';
import { messageOf } from '@highwater/protocol';
import { ChannelMessageReader, encodeChannelMessage } from './channel-message.ts';
import { type Channel, type ChannelListener, TransportError } from './contract.ts';
import { ReusedBuffer } from './reused-buffer.ts';

const NO_PAYLOAD: readonly Buffer[] = [];

/** Either end of a channel, on a connection that has been upgraded or is about to be. */
export class SocketChannel implements Channel<object> {
  readonly #listener: ChannelListener<object>;
  readonly #reader = new ChannelMessageReader((message, payload) => {
    if (!this.#isClosed) this.#listener.onMessage(message, payload);
  });
  readonly #reused = new ReusedBuffer();
  /** The messages that were sent before the upgrade. */
  readonly #queued: Buffer[] = [];
  #socket: Duplex | undefined;
  #isClosed = false;

  constructor(listener: ChannelListener<object>) {
    this.#listener = listener;
  }

  get isAttached(): boolean {
    return this.#socket !== undefined;
  }

  attach(socket: Duplex): void {
    this.#socket = socket;
    const drop = (cause?: Error): void => {
      const reason = cause ? messageOf(cause) : 'the connection was closed';
      this.close(new TransportError('dropped', `A channel between services ended: ${reason}.`, { cause }));
    };
    socket.on('error', drop).on('end', drop);
    socket.on('close', () => drop());
    if (this.#isClosed) socket.destroy();
    else for (const bytes of this.#queued.splice(0)) socket.write(bytes);
  }

  send(message: object, payload = NO_PAYLOAD): void {
    const socket = this.#socket;
    if (this.#isClosed) return;
    // The reused buffer is free only if no write is pending, since a socket holds it until the kernel has it all.
    const reused = socket?.writableLength === 0 ? this.#reused : undefined;
    const bytes = encodeChannelMessage(message, payload, reused);
    if (socket) socket.write(bytes);
    else this.#queued.push(bytes);
  }

  /** Returns the buffer into which the socket may read its next bytes. */
  space(): Buffer {
    return this.#reader.space();
  }

  /** Consumes a chunk, or the given number of bytes that were read into `space()`. */
  receive(input: Buffer | number): void {
    if (this.#isClosed) return;
    try {
      if (typeof input === 'number') this.#reader.advance(input);
      else this.#reader.push(input);
    } catch (error) {
      this.close(error);
    }
  }

  close(cause: unknown = new TransportError('aborted', 'The channel was closed at this end.')): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#socket?.destroy();
    this.#listener.onClose(cause);
  }
}
