import { request } from 'undici';

interface Call {
  method?: string;
  body?: object;
  headers?: Record<string, string>;
  timeoutMs?: number;
  /** Drops the connection. */
  signal?: AbortSignal;
}

/** Throws unless it succeeds in time. A refusal's error has the reply as `problem`. */
export async function call(
  url: string,
  { body, method = body ? 'POST' : 'GET', headers, timeoutMs = 5000, signal }: Call = {},
) {
  const connection = new AbortController();
  // Node.js can collect a timeout signal that only `AbortSignal.any` refers to, which then never aborts.
  for (const source of [AbortSignal.timeout(timeoutMs), signal])
    source?.addEventListener('abort', () => connection.abort(source.reason));
  const reply = await request(url, {
    method,
    headers: { ...(body && { 'content-type': 'application/json' }), ...headers },
    body: body && JSON.stringify(body),
    signal: connection.signal,
  });
  const text = await reply.body.text();
  const json = text && JSON.parse(text);
  if (reply.statusCode < 300) return json;
  throw Object.assign(new Error(json.detail), { code: json.code, problem: json });
}
