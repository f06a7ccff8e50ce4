import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import type { Frame } from './frame.ts';

export type Controller = Dispatcher.DispatchController;

/** The methods of undici's dispatch handler by which a call receives its reply. */
export interface ReplyListener {
  onRequestStart(): void;
  onResponseStart(controller: Controller, status: number, headers: IncomingHttpHeaders): void;
  onResponseData(controller: Controller, chunk: Buffer): void;
  onResponseEnd(): void;
  onResponseError(controller: Controller, cause: Error): void;
}

/** Carries one call, on a connection of its own or on the shared one. Each call ends with `release` or `discard`. */
export interface Carrier {
  send(name: string, frame: Frame, credential: string, listener: ReplyListener): void;
  /** Ends a call whose whole reply has arrived. The connection can be used again. */
  release(): void;
  /** Abandons the call. The peer's handler sees its signal abort. */
  discard(): void;
}
