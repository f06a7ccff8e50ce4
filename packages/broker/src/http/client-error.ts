import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Failure } from '@highwater/protocol';
import { MAX_REQUEST_HEAD_BYTES, REQUEST_HEAD_TIMEOUT_MS } from './limits.ts';
import { rawProblemReply } from './problem.ts';

/** Answers bytes that Node could not parse as a request. `latest` is the connection's last reply. */
export function answerClientError(
  error: NodeJS.ErrnoException,
  socket: Socket,
  latest: ServerResponse | undefined,
): void {
  const pending = latest?.writableFinished === false ? latest : undefined;
  if (socket.writable && pending?.req.complete) {
    // The client would take a refusal for the answer to its earlier request, which may yet succeed.
    pending.shouldKeepAlive = false;
    return;
  }
  if (socket.writable && !pending?.headersSent) socket.write(rawProblemReply(describe(error)));
  socket.destroy();
}

function describe(error: NodeJS.ErrnoException): Failure {
  if (error.code === 'HPE_HEADER_OVERFLOW')
    return {
      code: 'REQUEST_HEADERS_TOO_LARGE',
      message: `The URL and headers are over the limit of ${MAX_REQUEST_HEAD_BYTES} bytes.`,
    };
  if (error.code === 'ERR_HTTP_REQUEST_TIMEOUT')
    return {
      code: 'UPLOAD_TIMED_OUT',
      message: `The request's headers did not arrive within ${REQUEST_HEAD_TIMEOUT_MS} ms.`,
    };
  return { code: 'INVALID_REQUEST', message: `The request is not valid HTTP/1.1 (${error.message}).` };
}
