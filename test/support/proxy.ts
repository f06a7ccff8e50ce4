import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { RECORD_BATCHES_TYPE } from '@highwater/protocol';
import { request } from 'undici';
import { onTestFinished } from 'vitest';

export interface Seen {
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** The body, if it is not text. */
  bytes?: Buffer;
}
type Fault = 'lose-request' | 'lose-reply' | { answer: object } | undefined;

/** Stands in front of a broker, notes each request, and holds, loses or answers those that `decide` picks. */
export async function startProxy(
  target: string,
  decide: (seen: Seen) => Fault | Promise<Fault> = () => undefined,
) {
  const requests: Seen[] = [];
  /** The URLs of the requests whose replies were passed on, and those replies' encodings. */
  const [answered, replyEncodings]: string[][] = [[], []];
  const forward = (
    { url, headers: { connection, ...headers }, body, bytes }: Seen,
    method = 'POST',
    signal?: AbortSignal,
  ) => request(target + url, { method, headers, body: bytes ?? (body || undefined), signal });

  /** For a test that reads or changes the reply. */
  const forwardForJson = ({ headers: { accept, ...headers }, ...seen }: Seen) =>
    forward({ ...seen, headers });

  const server = createServer(async (incoming, response) => {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    try {
      const received = await buffer(incoming);
      const isText =
        incoming.headers['content-type'] !== RECORD_BATCHES_TYPE && !incoming.headers['content-encoding'];
      const bytes = isText ? undefined : received;
      const seen = { url: incoming.url, headers: incoming.headers, body: received.toString(), bytes };
      requests.push(seen);
      const fault = await decide(seen);
      if (fault === 'lose-request') return response.destroy();
      if (typeof fault === 'object') {
        return response
          .writeHead(200, { 'content-type': 'application/json' })
          .end(JSON.stringify(fault.answer));
      }
      const { statusCode, headers, body } = await forward(seen, incoming.method, gone.signal);
      const reply = await body.bytes();
      if (fault === 'lose-reply') return response.destroy();
      const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = headers;
      response.writeHead(statusCode, { 'content-type': type, 'content-encoding': encoding }).end(reply);
      answered.push(seen.url);
      replyEncodings.push(encoding);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return {
    address: `127.0.0.1:${server.address().port}`,
    requests,
    answered,
    replyEncodings,
    forward: forwardForJson,
  };
}

/** A promise to resolve from outside. */
export function gate() {
  let open: () => void;
  const opened = new Promise<undefined>((resolve) => {
    open = () => resolve(undefined);
  });
  return { open, opened };
}
