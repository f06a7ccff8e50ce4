import { expect } from 'vitest';

export const NDJSON = 'application/x-ndjson';

/** Sends text or bytes as they are, and anything else as JSON. */
export async function send(method: string, url: string, body?: unknown, type = 'application/json') {
  const isRaw = typeof body === 'string' || body instanceof Uint8Array;
  const response = await fetch(url, {
    method,
    ...(body !== undefined && {
      headers: { 'content-type': type },
      body: isRaw ? body : JSON.stringify(body),
    }),
  });
  const text = await response.text();
  return {
    status: response.status,
    headers: response.headers,
    text,
    json: text && /json/.test(response.headers.get('content-type')) ? JSON.parse(text) : text,
  };
}

export function expectProblem(
  reply: Awaited<ReturnType<typeof send>>,
  code: string,
  detail: string | RegExp,
) {
  expect(reply.json).toMatchObject({ code, status: reply.status, retriable: false });
  expect(reply.json.detail).toMatch(detail);
  expect(reply.headers.get('content-type')).toBe('application/problem+json');
}
