import { messageOf } from '@highwater/protocol/portable';
import { invalidConfig, misuse } from '../checks.ts';
import type { HttpReply, HttpRequest, Platform } from './platform.ts';

/** The platform for browsers and edge runtimes. Their build gets its `Buffer` from a library. */
export const platform: Platform = {
  openTransport(tls) {
    if (typeof tls !== 'boolean')
      throw invalidConfig('With fetch, the runtime decides what to trust. Use tls: true.');
    return { send, close: async () => {} };
  },
  async gzip(bytes) {
    const compressed = new Blob([bytes]).stream().pipeThrough(new CompressionStream('gzip'));
    return new Uint8Array(await new Response(compressed).arrayBuffer());
  },
  defer: (action) => void setTimeout(action),
  setBackgroundTimeout: (action, delayMs) => setTimeout(action, delayMs),
  warn: (warning) => console.warn(warning),
  // A browser opens at most six connections to a host, and so does a Cloudflare Worker. Writes need some of those.
  maxWaitingReads: 3,
  streamOf() {
    throw misuse('stream() needs Node.js. Use for await.');
  },
  isCalledByStream: () => false,
};

async function send({ origin, path, timeoutMs, signal, ...request }: HttpRequest): Promise<HttpReply> {
  signal?.throwIfAborted();
  const ended = new AbortController();
  const end = (): void => ended.abort();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const noteProgress = (): void => {
    clearTimeout(timer);
    timer = setTimeout(end, timeoutMs);
  };
  signal?.addEventListener('abort', end);
  noteProgress();
  try {
    const reply = await fetch(origin + path, { ...request, redirect: 'manual', signal: ended.signal });
    const chunks: Buffer[] = [];
    const reader = reply.body?.getReader();
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      noteProgress();
      chunks.push(chunk.value);
    }
    return {
      status: reply.status,
      contentType: reply.headers.get('content-type') ?? '',
      body: Buffer.concat(chunks),
    };
  } catch (cause) {
    // A browser does not say why a request failed.
    const message = ended.signal.aborted
      ? `silent for ${timeoutMs} ms`
      : `${messageOf(cause)}; a page's origin must also be in the brokers' http.cors.origins`;
    throw new Error(message, { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', end);
  }
}
