import type { IncomingMessage, ServerResponse } from 'node:http';
import type { CallContext } from './contract.ts';
import type { Frame } from './frame.ts';
import { CANCEL, encodeSharedMessage, SHARED_TYPE, SharedMessageReader } from './shared-message.ts';

export interface Answer {
  readonly status: number;
  readonly frame: Frame;
}

interface SharedServer {
  /** Is checked for each chunk of calls, since the cluster's secret can be replaced while a connection is open. */
  isTrusted(): boolean;
  /** Runs a call's handler. The promise never rejects: an error becomes an answer. */
  answer(name: string, body: Buffer, context: CallContext): Promise<Answer>;
}

/** Answers the calls of a shared connection, each as soon as its handler does. */
export function serveShared(request: IncomingMessage, response: ServerResponse, server: SharedServer): void {
  const reader = new SharedMessageReader();
  // Node makes a controller's signal on first use, so calls that do not look at it pay nothing for it.
  const calls = new Map<number, AbortController>();

  function send(id: number, label: string, frame?: Frame): void {
    for (const part of encodeSharedMessage(id, label, frame)) response.write(part);
  }

  async function run(id: number, name: string, body: Buffer): Promise<void> {
    const call = new AbortController();
    calls.set(id, call);
    const { status, frame } = await server.answer(name, body, call);
    if (calls.delete(id)) send(id, `${status}`, frame);
  }

  function cancel(id: number): void {
    calls.get(id)?.abort();
    calls.delete(id);
  }

  response.writeHead(200, ['content-type', SHARED_TYPE]).flushHeaders();
  response.once('close', () => {
    for (const id of calls.keys()) cancel(id);
  });
  request.on('data', (chunk: Buffer) => {
    if (!server.isTrusted()) return void response.destroy();
    try {
      for (const { id, label, body } of reader.push(chunk)) {
        if (label !== CANCEL) void run(id, label, body);
        else {
          cancel(id);
          send(id, CANCEL);
        }
      }
    } catch {
      // After invalid bytes the start of the next message cannot be found, so the connection must close.
      response.destroy();
    }
  });
}
