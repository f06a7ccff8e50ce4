import type { IncomingHttpHeaders } from 'node:http';
import { Readable } from 'node:stream';
import type { Timer } from '@highwater/runtime';
import { systemClock } from '@highwater/runtime/system';
import type { Dispatcher } from 'undici';
import type { Carrier, Controller, ReplyListener } from './carrier.ts';
import { FRAME_TYPE, SECRET_HEADER } from './frame.ts';
import {
  CANCEL,
  encodeSharedMessage,
  SHARED_PATH,
  SHARED_TYPE,
  SharedMessageReader,
} from './shared-message.ts';

/** A peer that sends nothing for this long after a cancel is frozen, or the path to it has gone dead. */
const SILENCE_MS = 5000;

/**
 * The caller's end of a connection that carries any number of calls at once. Each call receives its reply through
 * the same methods as on a connection of its own.
 */
export class SharedConnection implements Dispatcher.DispatchHandler {
  /** Whether the connection still takes new calls. */
  isOpen = true;
  readonly #client: Dispatcher;
  readonly #destroy: () => void;
  readonly #calls = new Map<number, ReplyListener>();
  // The stream's errors are ignored here, because undici reports them to `onResponseError` too.
  readonly #outgoing = new Readable({ read() {} }).on('error', () => {});
  readonly #incoming = new SharedMessageReader();
  #nextId = 0;
  #isStarted = false;
  #isRefused = false;
  #silence: Timer | undefined;

  constructor(client: Dispatcher, destroy: () => void) {
    this.#client = client;
    this.#destroy = destroy;
  }

  carrier(): Carrier {
    const id = this.#nextId++;
    return {
      send: (name, frame, credential, listener) => {
        this.#calls.set(id, listener);
        for (const part of encodeSharedMessage(id, name, frame)) this.#outgoing.push(part);
        if (this.#isStarted) return;
        this.#isStarted = true;
        const headers = ['content-type', SHARED_TYPE, SECRET_HEADER, credential];
        this.#client.dispatch({ method: 'POST', path: SHARED_PATH, headers, body: this.#outgoing }, this);
      },
      release: () => {},
      discard: () => this.#cancel(id),
    };
  }

  /** undici needs this method to tell which of its two handler interfaces this class implements. */
  onRequestStart(): void {}

  onResponseStart(controller: Controller, status: number, headers: IncomingHttpHeaders): void {
    if (status === 200 && headers['content-type'] === SHARED_TYPE) return;
    // A refusal of the connection is the reply to each of its calls.
    this.#isRefused = true;
    this.isOpen = false;
    for (const call of this.#calls.values()) call.onResponseStart(controller, status, headers);
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    if (this.#isRefused) {
      for (const call of this.#calls.values()) call.onResponseData(controller, chunk);
      return;
    }
    this.#silence?.cancel();
    this.#silence = undefined;
    for (const { id, label, body } of this.#incoming.push(chunk)) {
      const call = this.#calls.get(id);
      if (!call) continue;
      this.#calls.delete(id);
      call.onResponseStart(controller, Number(label), {
        'content-type': FRAME_TYPE,
        'content-length': `${body.length}`,
      });
      call.onResponseData(controller, body);
      call.onResponseEnd();
    }
  }

  onResponseEnd(controller: Controller): void {
    if (this.#isRefused) for (const call of this.#calls.values()) call.onResponseEnd();
    this.onResponseError(controller, new Error('the connection was closed'));
  }

  onResponseError(controller: Controller, cause: Error): void {
    this.#close();
    for (const call of this.#calls.values()) call.onResponseError(controller, cause);
    this.#calls.clear();
  }

  #cancel(id: number): void {
    if (!this.#calls.delete(id)) return;
    if (!this.isOpen) {
      if (this.#calls.size === 0) this.#close();
      return;
    }
    for (const part of encodeSharedMessage(id, CANCEL)) this.#outgoing.push(part);
    this.#silence ??= systemClock.after(SILENCE_MS, () => this.#close());
  }

  /** Destroys the connection, which fails the calls in progress. */
  #close(): void {
    this.isOpen = false;
    this.#silence?.cancel();
    this.#destroy();
  }
}
