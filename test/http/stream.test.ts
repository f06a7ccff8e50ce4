import { once } from 'node:events';
import { get } from 'node:http';
import { createInterface } from 'node:readline';
import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { api } from '../support/api.ts';
import { eventually } from '../support/commands.ts';
import { expectProblem, send } from '../support/http.ts';

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster({ brokers: 3, config: { 'log.retention.check.interval.ms': 100 } });
});
afterAll(() => cluster?.stop());

const upTo = (length) => Array.from({ length }, (_, n) => n);
const create = (name, partitions = 1, more = {}) =>
  api(cluster.url, '/topics', { name, partitions, ...more });
const write = (topic, records) => api(cluster.url, `/topics/${topic}/records`, { records });
const spread = (length, partitions) => upTo(length).map((n) => ({ value: n, partition: n % partitions }));
const valuesOf = (events) => events.map(({ data }) => data.value);
const sortedValues = (events) => valuesOf(events).sort((a, b) => a - b);

/** Takes events apart as an EventSource does, and keeps them. */
async function listen(topic, query = '', lastEventId = undefined, broker = 2, accept = '*/*') {
  const headers = { accept, ...(lastEventId !== undefined && { 'last-event-id': lastEventId }) };
  const [response] = await once(
    get(`${cluster.urlOf(broker)}/v1/topics/${topic}/stream?${query}`, { headers }),
    'response',
  );
  onTestFinished(() => void response.destroy());
  expect([response.statusCode, response.headers['content-type']]).toEqual([200, 'text/event-stream']);
  const stream = {
    response,
    events: [],
    lastEventId,
    take: (count) =>
      eventually(() => {
        expect(stream.events.length).toBeGreaterThanOrEqual(count);
        return [...stream.events];
      }),
    ended: () => eventually(() => expect(response.complete && response.readableEnded).toBe(true)),
  };
  let fields = {};
  createInterface({ input: response })
    .on('error', () => {})
    .on('line', (line) => {
      const [, name, value] = /^(\w*): (.*)$/s.exec(line) ?? [];
      if (line !== '') return void Object.assign(fields, { [name]: value });
      stream.lastEventId = fields.id ?? stream.lastEventId;
      if (fields.data)
        stream.events.push({
          type: fields.event ?? 'message',
          id: stream.lastEventId,
          data: JSON.parse(fields.data),
        });
      fields = {};
    });
  return stream;
}

test('a stream has every partition in order, and resumes after any event through any broker', async () => {
  await create('orders', 3);
  await write('orders', spread(12, 3));
  const events = await (await listen('orders')).take(12);
  for (const partition of upTo(3))
    expect(events.map(({ data }) => data).filter((record) => record.partition === partition)).toEqual(
      (await api(cluster.url, `/topics/orders/partitions/${partition}/records`)).records,
    );

  const resumed = await Promise.all(
    events.map(({ id }, index) => listen('orders', 'from=latest', id, 1 + (index % 3))),
  );
  await write('orders', [{ value: 12 }]);
  for (const [index, stream] of resumed.entries())
    expect(sortedValues([...events.slice(0, index + 1), ...(await stream.take(12 - index))])).toEqual(
      upTo(13),
    );
});

test('a stream starts at a time, or at the latest offset, which holds across a reconnection', async () => {
  const startMs = Date.now() - 60_000;
  await write(
    'timed',
    upTo(4).map((n) => ({ value: n, timestamp: startMs + n * 1000 })),
  );
  const timed = await listen('timed', `timestamp=${new Date(startMs + 1500).toISOString()}`);
  expect(valuesOf(await timed.take(2))).toEqual([2, 3]);

  const early = await listen('timed', 'from=latest');
  await eventually(() => expect(early.lastEventId).toBeDefined());
  early.response.destroy();
  await write('timed', [{ value: 4 }]);
  expect(valuesOf(await (await listen('timed', 'from=latest', early.lastEventId)).take(1))).toEqual([4]);
});

test('added partitions are read from their start, by an open stream and by one that resumes', async () => {
  await write('grown', [{ value: 0 }]);
  const stream = await listen('grown');
  const [{ id }] = await stream.take(1);
  await api(cluster.url, '/topics/grown', { partitions: 3 }, 'PATCH');
  await write('grown', spread(3, 3).slice(1));
  expect(sortedValues(await (await listen('grown', 'from=latest', id)).take(2))).toEqual([1, 2]);
  expect(sortedValues(await stream.take(3))).toEqual([0, 1, 2]);
});

test('a topic of many partitions has short ids, which resume it', async () => {
  await create('wide', 70, { replicationFactor: 1 });
  await write('wide', spread(140, 70));
  const stream = await listen('wide');
  const events = await stream.take(140);
  await eventually(() => expect(stream.lastEventId).not.toBe(events.at(-1).id));
  const { lastEventId } = stream;
  expect(lastEventId.length).toBeLessThan(120);
  await write('wide', [{ value: 140 }]);
  expect(valuesOf(await (await listen('wide', '', lastEventId)).take(1))).toEqual([140]);
});

test('an EventSource resumes a topic of many partitions after any record, with no repeat', async () => {
  await create('broad', 65, { replicationFactor: 1 });
  await write('broad', spread(65, 65));
  const events = await (await listen('broad', '', undefined, 2, 'text/event-stream')).take(65);
  const rest = await (await listen('broad', '', events[9].id)).take(55);
  expect(sortedValues([...events.slice(0, 10), ...rest])).toEqual(upTo(65));
});

test('line breaks in a record do not break its event', async () => {
  const pretty = '{\r\n"a": 1,\n\n"b":\r"\\n"}';
  const text = 'a\r\n\r\nevent: gap\ndata: 1\n\n';
  await write('lines', [
    { value: pretty, valueFormat: 'text' },
    { key: text, value: text, valueFormat: 'text', headers: { [text]: text } },
    { value: '/wo=', valueFormat: 'base64' },
  ]);
  const events = await (await listen('lines')).take(3);
  expect(valuesOf(events)).toEqual([JSON.parse(pretty), text, '/wo=']);
  expect(events[1].data).toMatchObject({ key: text, headers: [{ key: text, value: text }] });
  expect(valuesOf(await (await listen('lines', 'valueFormat=text')).take(3))).toEqual([pretty, text, '/wo=']);
});

test('a reader that does not read is held back, and then told what retention took from it', async () => {
  await create('flood', 1, { replicationFactor: 1, config: { 'segment.bytes': 2 ** 20 } });
  const stream = await listen('flood');
  stream.response.pause();
  // Far more than the sockets between them can hold.
  const records = Array(8).fill({ value: 'x'.repeat(500_000) });
  for (const _ of upTo(8)) await write('flood', records);
  await write('flood', [{ value: 'last' }]);
  await api(cluster.url, '/topics/flood', { config: { 'retention.bytes': 2 ** 21 } }, 'PATCH');
  await eventually(async () =>
    expect((await api(cluster.url, '/topics/flood')).partitions[0].startOffset).toBeGreaterThan(55),
  );

  stream.response.resume();
  await eventually(() => expect(stream.events.at(-1)?.data.offset).toBe(64));
  expect(stream.events.map(({ type }) => type)).toContain('gap');
  let next = 0;
  for (const { type, data } of stream.events) {
    expect(type === 'gap' ? data.fromOffset : data.offset).toBe(next);
    next = type === 'gap' ? data.toOffset : next + 1;
  }
});

test('a stream ends with its topic, and its ids do not resume a new one of that name', async () => {
  await write('brief', [{ value: 1 }]);
  const stream = await listen('brief');
  await stream.take(1);
  await api(cluster.url, '/topics/brief', undefined, 'DELETE');
  await stream.ended();
  expect(stream.events.at(-1)).toMatchObject({
    type: 'problem',
    data: { code: 'UNKNOWN_TOPIC_OR_PARTITION' },
  });

  await create('brief');
  for (const [id, detail] of [
    [stream.lastEventId, 'deleted'],
    ['17', 'not one that a stream gave'],
  ]) {
    const response = await fetch(`${cluster.url}/v1/topics/brief/stream`, {
      headers: { 'last-event-id': id },
    });
    expect(await response.json()).toMatchObject({
      code: 'INVALID_CURSOR',
      detail: expect.stringContaining(detail),
    });
  }
});

test.each([
  ['nowhere/stream', 'UNKNOWN_TOPIC_OR_PARTITION', 'nowhere'],
  ['orders/stream?from=3', 'INVALID_REQUEST', 'earliest or latest'],
  ['orders/stream?from=latest&timestamp=1', 'INVALID_REQUEST', 'not both'],
  ['orders/stream?timestamp=noon', 'INVALID_REQUEST', 'ISO 8601'],
])('%s is refused before any event', async (path, code, detail) => {
  expectProblem(await send('GET', `${cluster.url}/v1/topics/${path}`), code, detail);
});

test('a broker that is told to stop ends its streams cleanly', async () => {
  await write('last', [{ value: 1 }]);
  const stream = await listen('last', '', undefined, 3);
  await stream.take(1);
  await cluster.kill(3, 'SIGTERM');
  await stream.ended();
  expect(stream.events.filter(({ type }) => type === 'problem')).toEqual([]);
});

test('a broker that is starting waits until it knows the topic, since a 404 would end an EventSource', async () => {
  await cluster.kill(3);
  await create('newer');
  const restarted = cluster.restart(3);
  const response = await eventually(() => fetch(`${cluster.urlOf(3)}/v1/topics/newer/stream`));
  expect(response.status).toBe(200);
  await response.body.cancel();
  await restarted;
});
