import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import type { Frame } from './frame.ts';

type Controller = Dispatcher.DispatchController;

/** The part of undici's handler that a call implements. */
export interface ReplyListener {
  onRequestStart(): void;
  onResponseStart(controller: Controller, status: number, headers: IncomingHttpHeaders): void;
  onResponseData(controller: Controller, chunk: Buffer): void;
  onResponseEnd(): void;
  onResponseError(controller: Controller, cause: Error): void;
}

/** What carries one call: a connection of its own, or a place on a shared one. It ends with one of the last two methods. */
export interface Carrier {
  send(name: string, frame: Frame, credential: string, listener: ReplyListener): void;
  /** The whole reply has come. */
  release(): void;
  /** The call has ended in another way, which the peer's handler sees as an abort. */
  discard(): void;
}
