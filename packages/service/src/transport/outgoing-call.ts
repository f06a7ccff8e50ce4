import { setMaxListeners } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import { ERRORS, type Failure, HighwaterError, messageOf, type Timer } from '@highwater/protocol';
import type { Dispatcher } from 'undici';
import { systemClock } from '../runtime/system.ts';
import type { Connection, Connections } from './connections.ts';
import { type CallOptions, TransportError, type TransportFault } from './contract.ts';
import { decodeFrame, FRAME_TYPE, type Frame, MAX_FRAME_BYTES, PATH_PREFIX, SECRET_HEADER } from './frame.ts';

/** Up to this size, one copy costs less than undici's writing the parts one by one. */
const JOIN_BYTES = 64 * 1024;

type Controller = Dispatcher.DispatchController;

/** One request and its reply. */
export class OutgoingCall implements Dispatcher.DispatchHandler {
  readonly reply: Promise<object>;
  readonly #connections: Connections;
  readonly #connection: Connection;
  readonly #name: string;
  readonly #signal: AbortSignal | undefined;
  readonly #timer: Timer;
  #resolve!: (reply: object) => void;
  #reject!: (error: unknown) => void;
  #sent = false;
  #ended = false;
  #status = 0;
  #sizeBytes = 0;
  #receivedBytes = 0;
  #body: Buffer | undefined;

  constructor(connections: Connections, address: string, name: string, { timeoutMs, signal }: CallOptions) {
    this.#connections = connections;
    this.#connection = connections.take(address);
    this.#name = name;
    this.#signal = signal;
    this.reply = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.#timer = systemClock.after(timeoutMs, () =>
      this.#fail('timeout', `no reply in ${Math.ceil(timeoutMs)} ms`),
    );
    if (signal) {
      // One shutdown signal serves any number of calls.
      setMaxListeners(0, signal);
      signal.addEventListener('abort', this);
    }
  }

  send({ parts, sizeBytes }: Frame, secret: string | undefined): void {
    const headers = [
      'content-type',
      FRAME_TYPE,
      'content-length',
      `${sizeBytes}`,
      SECRET_HEADER,
      secret ?? '',
    ];
    // undici documents any iterable as a body, although its types leave that out.
    const body = (
      parts.length === 1 ? parts[0] : sizeBytes > JOIN_BYTES ? parts : Buffer.concat(parts)
    ) as Buffer;
    this.#connection.client.dispatch({ method: 'POST', path: PATH_PREFIX + this.#name, headers, body }, this);
  }

  /** The signal's listener. */
  handleEvent(): void {
    this.#fail('aborted', 'it was aborted');
  }

  onRequestStart(): void {
    this.#sent = true;
  }

  onResponseStart(_controller: Controller, status: number, headers: IncomingHttpHeaders): void {
    this.#status = status;
    this.#sizeBytes = Number(headers['content-length']);
    if (headers['content-type'] !== FRAME_TYPE || !(this.#sizeBytes <= MAX_FRAME_BYTES)) {
      this.#fail('dropped', `the reply (HTTP ${status}) is not from a Highwater service's internal port`);
    }
  }

  onResponseData(_controller: Controller, chunk: Buffer): void {
    if (this.#ended) return;
    if (chunk.length === this.#sizeBytes) {
      this.#body = chunk;
      return;
    }
    this.#body ??= Buffer.allocUnsafe(this.#sizeBytes);
    this.#receivedBytes += chunk.copy(this.#body, this.#receivedBytes);
  }

  onResponseEnd(): void {
    let message: object;
    try {
      message = decodeFrame(this.#body ?? Buffer.alloc(0));
    } catch (error) {
      this.#fail('dropped', messageOf(error));
      return;
    }
    if (this.#status === 404) this.#fail('refused', 'the service there does not take such calls');
    if (!this.#end()) return;
    // The server soon closes a connection on which it has refused the secret.
    if (this.#status === 403) this.#connections.discard(this.#connection);
    else this.#connections.release(this.#connection);
    if (this.#status === 200) this.#resolve(message);
    else this.#reject(toError(message as Failure));
  }

  onResponseError(_controller: Controller, cause: NodeJS.ErrnoException): void {
    const refused = !this.#sent && cause.code === 'ECONNREFUSED';
    this.#fail(refused ? 'refused' : 'dropped', cause.message || `${cause.code}`, { cause });
  }

  #fail(fault: TransportFault, reason: string, options?: ErrorOptions): void {
    if (!this.#end()) return;
    this.#connections.discard(this.#connection);
    this.#reject(callFailed(fault, this.#name, this.#connection.address, reason, options));
  }

  /** False if the call had ended before. */
  #end(): boolean {
    if (this.#ended) return false;
    this.#ended = true;
    this.#timer.cancel();
    this.#signal?.removeEventListener('abort', this);
    return true;
  }
}

export function callFailed(
  fault: TransportFault,
  name: string,
  address: string,
  reason: string,
  options?: ErrorOptions,
): TransportError {
  return new TransportError(fault, `The call ${name} to ${address} failed: ${reason}.`, options);
}

function toError({ code, message }: Failure): HighwaterError {
  // A newer peer may know more codes.
  return new HighwaterError(Object.hasOwn(ERRORS, code) ? code : 'UNKNOWN_SERVER_ERROR', message);
}
