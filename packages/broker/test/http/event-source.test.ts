import { ERRORS, HighwaterError } from '@highwater/protocol';
import { expect, test } from 'vitest';
import { open, problemOf, startFront } from './support/front.ts';

const EVENT_SOURCE = { accept: 'text/event-stream' };
const RETRIABLE = Object.keys(ERRORS).filter((code) => ERRORS[code].retriable);

/** A front that refuses a stream of the topic `CODE` with that code. */
async function startRefusing(settings = {}) {
  const front = await startFront(settings);
  front.api.consumers = {
    findTopic(code) {
      throw new HighwaterError(code, 'Not now.');
    },
  };
  const stream = (topic, headers = {}) => fetch(`${front.url}/v1/topics/${topic}/stream`, { headers });
  return { ...front, stream };
}

test('an EventSource gets each retriable refusal as a stream that ends and keeps its id', async () => {
  const { stream } = await startRefusing();
  for (const code of RETRIABLE) {
    const response = await stream(code, { ...EVENT_SOURCE, 'last-event-id': 'id.1.C' });
    expect([response.status, response.headers.get('content-type')]).toEqual([200, 'text/event-stream']);
    const [, data] = /^retry: 1000\nid: id\.1\.C\nevent: problem\ndata: (.*)\n\n$/.exec(
      await response.text(),
    );
    expect(JSON.parse(data)).toMatchObject({ code, status: ERRORS[code].httpStatus, retriable: true });
  }
});

test('other callers, other routes and lasting errors get their status', async () => {
  const { stream, api, url } = await startRefusing();
  for (const accept of ['*/*', 'text/event-stream, application/problem+json']) {
    const response = await stream('LEADER_NOT_AVAILABLE', { accept });
    expect([(await problemOf(response)).status, response.headers.get('retry-after')]).toEqual([503, '1']);
  }
  expect((await problemOf(stream('UNKNOWN_TOPIC_OR_PARTITION', EVENT_SOURCE))).status).toBe(404);
  api.notReady = 'Starting.';
  expect((await problemOf(fetch(`${url}/health/ready`, { headers: EVENT_SOURCE }))).status).toBe(503);
});

test("a busy broker's refusal can be read by a page of an allowed origin", async () => {
  const origin = 'https://app.example.com';
  const { stream } = await startRefusing({ 'http.max.waiting.reads': '0', 'http.cors.origins': origin });
  const response = await stream('t', { ...EVENT_SOURCE, origin });
  expect([response.status, response.headers.get('access-control-allow-origin')]).toEqual([200, origin]);
  expect(await response.text()).toMatch(/^retry: 1000\nevent: problem\n.*THROTTLING_QUOTA_EXCEEDED/);
});

test('a stopping broker tells an EventSource to come back', async () => {
  const { front, port } = await startRefusing();
  const client = await open(port, 'GET /health/live HTTP/1.1\r\n\r\n');
  await client.sees(/live/);
  client.received = '';
  client.socket.write('GET /v1/topics/t/stream HTTP/1.1\r\naccept: text/event-stream\r\n\r\n');
  const closed = front.close();
  await client.sees(/^HTTP\/1.1 200 .*connection: close.*event: problem.*BROKER_NOT_AVAILABLE/is);
  client.socket.end();
  await closed;
});
