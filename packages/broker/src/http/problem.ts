import { type IncomingMessage, STATUS_CODES } from 'node:http';
import {
  ERRORS,
  type ErrorCode,
  type Failure,
  HighwaterError,
  type InvalidRecord,
  PROBLEM_MEDIA_TYPE,
  type Problem,
} from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';
import type { FastifyReply } from 'fastify';
import { InvalidRecordError } from '../core/invalid-record-error.ts';
import { hasBody } from './media-type.ts';

/** How long the rest of a refused body is read and dropped. */
const LINGER_MS = 5000;

/** An error whose reply has more members than the usual ones, or overrides them. */
export class ExtendedProblem extends HighwaterError {
  readonly members: object;

  constructor(code: ErrorCode, message: string, members: object) {
    super(code, message);
    this.members = members;
  }
}

/** The member of a write's problem that lists the records at fault, if the error has any. */
export function listInvalidRecords(error: unknown): { invalidRecords?: InvalidRecord[] } {
  if (!(error instanceof InvalidRecordError) || error.faults.length === 0) return {};
  return { invalidRecords: error.faults.map(({ index, message }) => ({ index, detail: message })) };
}

/** The body of an error reply, as `application/problem+json` (RFC 9457). */
export function toProblem(failure: Failure): Problem {
  const { httpStatus, retriable } = ERRORS[failure.code];
  return {
    title: STATUS_CODES[httpStatus] as string,
    status: httpStatus,
    code: failure.code,
    retriable,
    detail: failure.message,
    ...(failure instanceof ExtendedProblem ? failure.members : undefined),
  };
}

/** A whole HTTP reply as text, for a socket on which Node has no request to answer. */
export function rawProblemReply(failure: Failure): string {
  const problem = toProblem(failure);
  const body = JSON.stringify(problem);
  return `HTTP/1.1 ${problem.status} ${problem.title}\r\nconnection: close\r\ncontent-type: ${PROBLEM_MEDIA_TYPE}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
}

/** An error as one of the APIs renders it. */
export interface ErrorReply {
  readonly status: number;
  readonly type: string;
  readonly body: object;
}

export function sendProblem(reply: FastifyReply, failure: Failure, clock: Clock): void {
  const problem = toProblem(failure);
  const rendered = { status: problem.status, type: PROBLEM_MEDIA_TYPE, body: problem };
  sendError(reply, { code: failure.code, retriable: problem.retriable }, rendered, clock);
}

export function sendError(
  reply: FastifyReply,
  { code, retriable }: Pick<HighwaterError, 'code' | 'retriable'>,
  { status, type, body: json }: ErrorReply,
  clock: Clock,
): void {
  const { raw: response } = reply.hijack();
  const request = response.req;
  if (response.destroyed) return;
  const body = JSON.stringify(json);
  reply.header('content-type', type).header('content-length', Buffer.byteLength(body));
  if (retriable) reply.header('retry-after', 1);
  if (code === 'SASL_AUTHENTICATION_FAILED')
    reply.header('www-authenticate', 'Basic realm="Highwater", charset="UTF-8"');
  response.writeHead(status, reply.getHeaders() as Record<string, string>);
  request.resume();
  if (!isUploading(request)) {
    response.end(body);
    return;
  }

  // Ending the reply may close the socket, and a socket closed with bytes unread is reset, which can
  // erase the message before the client sees it. So the reply is sent whole now, and ended after the upload.
  response.write(body);
  const timer = clock.after(LINGER_MS, () => request.socket.destroy());
  request.once('end', () => response.end());
  response.once('close', () => timer.cancel());
}

function isUploading({ complete, headers }: IncomingMessage): boolean {
  return !complete && hasBody(headers);
}
