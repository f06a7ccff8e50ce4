import { fork } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';

export interface Load {
  urls: readonly string[];
  path: string;
  /** Several bodies take turns. */
  body: string | string[];
  /** More lines of the head, each with its CRLF. */
  headers?: string;
  connections: number;
  durationMs: number;
  /** Is told how long each request took. */
  onReply?: (ms: number) => void;
}

/**
 * Posts on each connection, one request at a time, and gives the replies per second.
 * It writes and reads raw bytes, as an HTTP client would use more of the shared cores than the servers.
 */
export async function requestsPerSecond(load: Load) {
  const { urls, path, headers = '', connections, durationMs, onReply } = load;
  const requests = [load.body].flat().map((body) => {
    const head = `POST ${path} HTTP/1.1\r\nhost: localhost\r\n${headers}content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}`;
    return Buffer.from(`${head}\r\n\r\n${body}`);
  });
  const startMs = performance.now();
  let sent = 0;
  let replies = 0;

  async function drive(url: string) {
    let missingBytes = 0;
    let sentMs = 0;
    function send() {
      sentMs = performance.now();
      socket.write(requests[sent++ % requests.length]);
    }
    function onRead(length: number, chunk: Buffer) {
      if (missingBytes === 0) {
        const start = chunk.toString('latin1', 0, Math.min(length, 512));
        const declared = /^HTTP\/1.1 200.*?content-length: (\d+).*?\r\n\r\n/is.exec(start);
        if (!declared) return socket.destroy(new Error(`The server answered: ${start}`));
        missingBytes = declared[0].length + Number(declared[1]);
      }
      missingBytes -= length;
      if (missingBytes > 0) return;
      replies++;
      onReply?.(performance.now() - sentMs);
      if (performance.now() - startMs < durationMs) send();
      else socket.destroy();
    }
    const { hostname: host, port } = new URL(url);
    const socket = connect({
      host,
      port: Number(port),
      noDelay: true,
      onread: { buffer: Buffer.alloc(65_536), callback: onRead },
    });
    send();
    await once(socket, 'close');
  }

  await Promise.all(
    Array.from({ length: connections }, (_, index) => drive(urls[index % urls.length] as string)),
  );
  return replies / ((performance.now() - startMs) / 1000);
}

/** Starts one of the servers in this folder that only parse a body. */
export async function startYardstick(file: 'bare-route.js' | 'bare-http.js') {
  const child = fork(new URL(file, import.meta.url), { execArgv: [] });
  const [url] = await once(child, 'message');
  return { url: url as string, [Symbol.dispose]: () => void child.kill() };
}
