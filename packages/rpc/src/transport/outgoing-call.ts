import { setMaxListeners } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import { ERRORS, type Failure, HighwaterError, messageOf } from '@highwater/protocol';
import type { Timer } from '@highwater/runtime';
import { systemClock } from '@highwater/runtime/system';
import type { Carrier, Controller, ReplyListener } from './carrier.ts';
import { type CallOptions, TransportError, type TransportFault } from './contract.ts';
import { decodeFrame, FRAME_TYPE, type Frame, MAX_FRAME_BYTES } from './frame.ts';

/**
 * One call, as its caller sees it. The call collects the reply, and fails at its timeout or when its signal aborts.
 */
export class OutgoingCall implements ReplyListener {
  readonly reply: Promise<object>;
  readonly #carrier: Carrier;
  readonly #address: string;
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

  constructor(carrier: Carrier, address: string, name: string, { timeoutMs, signal }: CallOptions) {
    this.#carrier = carrier;
    this.#address = address;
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
      // One shutdown signal may serve any number of calls, so Node's warning about many listeners is turned off.
      setMaxListeners(0, signal);
      signal.addEventListener('abort', this);
    }
  }

  send(frame: Frame, credential: string): void {
    this.#carrier.send(this.#name, frame, credential, this);
  }

  /** The signal calls this when it aborts. */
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
    if (this.#status === 403) this.#carrier.discard();
    else this.#carrier.release();
    if (this.#status === 200) this.#resolve(message);
    else this.#reject(toError(message as Failure));
  }

  onResponseError(_controller: Controller, cause: NodeJS.ErrnoException): void {
    const refused = !this.#sent && cause.code === 'ECONNREFUSED';
    this.#fail(refused ? 'refused' : 'dropped', cause.message || `${cause.code}`, { cause });
  }

  #fail(fault: TransportFault, reason: string, options?: ErrorOptions): void {
    if (!this.#end()) return;
    this.#carrier.discard();
    this.#reject(callFailed(fault, this.#name, this.#address, reason, options));
  }

  /** Ends the call, and returns false if it had already ended. */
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
  // A peer of a later release may send a code that this one does not know.
  return new HighwaterError(Object.hasOwn(ERRORS, code) ? code : 'UNKNOWN_SERVER_ERROR', message);
}
