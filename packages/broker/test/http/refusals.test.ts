import { describe, expect, test } from 'vitest';
import { eventually, line, open, problemOf, startFront, writeHead } from './support/front.ts';

describe('problems', () => {
  test.each([
    ['GET', '/v1/nothing', 'ROUTE_NOT_FOUND', '/openapi.json'],
    ['PUT', '/v1/topics', 'METHOD_NOT_ALLOWED', 'takes GET, HEAD or POST, not PUT'],
    ['GET', '/v1/topics/%zz', 'INVALID_REQUEST', 'bad % escape'],
    ['GET', '/v1/cluster?__proto__=1', 'INVALID_REQUEST', 'Unknown query parameter "__proto__"'],
    ['POST', '/v1/topics/t/records?acks=1&acks=0', 'INVALID_REQUEST', 'more than once'],
    ['POST', '/v1/topics/t/records', 'UNSUPPORTED_MEDIA_TYPE', 'no Content-Type'],
    ['GET', `/${'a'.repeat(20_000)}`, 'REQUEST_HEADERS_TOO_LARGE', '16384 bytes'],
  ])('answer requests that reach no handler (%#)', async (method, path, code, detail) => {
    const { url } = await startFront();
    const problem = await problemOf(fetch(url + path, { method }));
    expect(problem).toMatchObject({ code, retriable: false, detail: expect.stringContaining(detail) });
  });

  test.each(['text/plain', 'application/x-www-form-urlencoded', 'multipart/form-data; boundary=a', 'json'])(
    'tell a body of type %s which header to add',
    async (type) => {
      const { post } = await startFront();
      const { status, detail } = await problemOf(post('{"records":[{"value":1}]}', type));
      expect([status, detail]).toEqual([415, expect.stringContaining("-H 'Content-Type: application/json'")]);
    },
  );

  test('answer bytes that are not HTTP', async () => {
    const { port } = await startFront();
    await (await open(port, 'hello\r\n\r\n')).sees(/^HTTP\/1.1 400 .*problem\+json.*not valid HTTP/s);
  });

  test('do not replace the answer to a write that stray bytes follow', async () => {
    const { port } = await startFront();
    const client = await open(port, `${writeHead(10)}${line(10)}stray\r\n\r\n`);
    await eventually(() => client.ended).toBe(true);
    expect(client.received).toMatch(/^HTTP\/1.1 200 .*"offset":0}]}$/s);
  });

  test('log an unexpected failure, and keep its text from the client', async () => {
    const { api, post, errors } = await startFront();
    const err = new Error('/secret/path');
    api.write = () => Promise.reject(err);
    const { status, detail } = await problemOf(post('1'));
    expect([status, detail.includes('secret')]).toEqual([500, false]);
    expect(errors).toMatchObject([{ err }]);
  });

  test('mark each record of a failed write, and invite a retry only if none can be stored', async () => {
    const { api, post } = await startFront();
    const rejected = { code: 'NOT_ENOUGH_REPLICAS', message: 'Too few.', outcome: 'rejected' };
    const unknown = { code: 'REQUEST_TIMED_OUT', message: 'Too slow.', outcome: 'unknown' };
    api.write = async () => ({
      partitions: [0, 1, 2],
      offsets: [7, -1, -1],
      failures: [undefined, rejected, unknown],
    });
    expect(await problemOf(post('1\n2\n3'))).toMatchObject({
      status: 503,
      retriable: false,
      records: [
        { outcome: 'stored', partition: 0, offset: 7 },
        { outcome: 'rejected', partition: 1, code: 'NOT_ENOUGH_REPLICAS' },
        { outcome: 'unknown', partition: 2, code: 'REQUEST_TIMED_OUT' },
      ],
    });
    api.write = async () => ({ partitions: [1], offsets: [-1], failures: [rejected] });
    expect(await problemOf(post('1'))).toMatchObject({
      retriable: true,
      detail: 'Too few. Nothing was stored.',
    });
  });
});

describe('browsers', () => {
  test.each([
    ['localhost:1', 200],
    ['127.0.0.2', 200],
    ['[::1]:9092', 200],
    ['Broker.Example.:9092', 200],
    ['proxy.example', 200],
    ['other.example:9092', 403],
    ['localhost.other.example', 403],
    ['127.0.0.1.other.example', 403],
  ])('that name the host %s get %i', async (host, status) => {
    const { port } = await startFront({
      'advertised.listeners': 'PLAINTEXT://broker.example:9092',
      'http.allowed.hosts': 'proxy.example',
    });
    await (await open(port, `GET /v1/cluster HTTP/1.1\r\nhost: ${host}\r\n\r\n`)).sees(`HTTP/1.1 ${status}`);
  });

  test('on another origin can neither write nor read', async () => {
    const { api, url } = await startFront();
    const send = (origin, method) =>
      fetch(`${url}/v1/topics/t/records`, {
        method,
        headers: { origin, 'content-type': 'application/x-ndjson' },
        body: method === 'POST' ? '1' : undefined,
      });
    for (const origin of ['https://app.example', 'http://127.0.0.1:1', 'null'])
      for (const method of ['OPTIONS', 'POST', 'GET']) {
        const { status, headers } = await send(origin, method);
        expect([status, headers.get('access-control-allow-origin')]).toEqual([403, null]);
      }
    expect(api.writes).toEqual([]);
    expect((await send(url, 'POST')).status).toBe(200);
  });

  test('on a configured origin pass the preflight, and can read replies and problems', async () => {
    const origin = 'https://app.example';
    const { url } = await startFront({ 'http.cors.origins': origin });
    const preflight = await fetch(`${url}/v1/topics`, {
      method: 'OPTIONS',
      headers: {
        origin,
        'access-control-request-method': 'POST',
        'access-control-request-headers': 'content-type',
      },
    });
    expect([preflight.status, preflight.headers.get('access-control-allow-headers')]).toEqual([
      204,
      'content-type',
    ]);
    for (const path of ['/v1/cluster', '/v1/nothing']) {
      const { headers } = await fetch(url + path, { headers: { origin } });
      expect([headers.get('access-control-allow-origin'), headers.get('vary')]).toEqual([origin, 'origin']);
    }
    expect((await fetch(`${url}/v1/cluster`, { headers: { origin: 'https://other.example' } })).status).toBe(
      403,
    );
  });
});
