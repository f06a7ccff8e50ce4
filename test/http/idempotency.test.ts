import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { NDJSON } from '../support/http.ts';

const MAX_KEYS = 20;

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster({
    brokers: 3,
    config: { 'num.partitions': 3, 'idempotency.max.keys': MAX_KEYS },
  });
});
afterAll(() => cluster?.stop());

const BODY = JSON.stringify({
  records: [{ value: 1 }, { value: 2 }, { value: 3, key: 'k' }, { value: 4, partition: 2 }],
});

async function write(topic, headers, body, { broker = 1, query = '' } = {}) {
  const response = await fetch(`${cluster.urlOf(broker)}/v1/topics/${topic}/records?${query}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body,
  });
  return { status: response.status, ...(await response.json()) };
}

async function storedCount(topic) {
  const { partitions } = await api(cluster.url, `/topics/${topic}`);
  return partitions.reduce((sum, { endOffset }) => sum + endOffset, 0);
}

test('a repeat through any broker stores nothing and gets the first offsets, after the topic grew too', async () => {
  const key = { 'idempotency-key': 'k'.repeat(255) };
  const first = await write('repeated', key, BODY);
  expect(first.status).toBe(200);
  await write('repeated', {}, BODY);
  await api(cluster.url, '/topics/repeated', { partitions: 5 }, 'PATCH');
  for (const broker of [1, 2, 3]) expect(await write('repeated', key, BODY, { broker })).toEqual(first);
  expect(await storedCount('repeated')).toBe(8);
});

test('repeats that arrive together store one copy', async () => {
  await api(cluster.url, '/topics', { name: 'raced' });
  const replies = await Promise.all(
    [1, 2, 3, 1, 2, 3].map((broker) => write('raced', { 'idempotency-key': 'a' }, BODY, { broker })),
  );
  expect(replies).toEqual(Array(6).fill({ ...replies[0], status: 200 }));
  expect(await storedCount('raced')).toBe(4);
});

test('a key with another body, format or key field gets 422, and is free in another topic', async () => {
  const key = { 'idempotency-key': 'reused' };
  const lines = { ...key, 'content-type': NDJSON };
  await write('reused', key, BODY);
  await write('keyed', lines, '{"a":1,"b":2}', { query: 'keyField=a' });
  for (const reply of [
    await write('reused', key, BODY.replace('4', '5'), { broker: 2 }),
    await write('reused', lines, BODY),
    await write('keyed', lines, '{"a":1,"b":2}', { query: 'keyField=b' }),
  ])
    expect(reply).toMatchObject({ status: 422, code: 'IDEMPOTENCY_KEY_REUSED', retriable: false });

  const respelt = { ...key, 'content-type': 'Application/JSON; charset=utf-8' };
  expect((await write('reused', respelt, BODY, { query: 'acks=-1' })).status).toBe(200);
  expect([await storedCount('reused'), await storedCount('keyed')]).toEqual([4, 1]);
});

test('a key is the same with the quotes and escapes of a structured field', async () => {
  const first = await write('quoted', { 'idempotency-key': 'a"b\\c' }, BODY);
  expect(await write('quoted', { 'idempotency-key': '"a\\"b\\\\c"' }, BODY)).toEqual({
    ...first,
    status: 200,
  });
  expect(await storedCount('quoted')).toBe(4);
});

test('a write that is refused as bad input does not use up its key', async () => {
  const key = { 'idempotency-key': 'mended' };
  for (const record of [{}, { value: 1, partition: 9 }, { value: 'x'.repeat(2 ** 21) }])
    expect((await write('mended', key, JSON.stringify({ records: [record] }))).status).toBeOneOf([
      400, 404, 413,
    ]);
  expect((await write('mended', key, BODY)).status).toBe(200);
});

test("a producer's sequences are stored once each, and in order", async () => {
  const target = await api(cluster.url, '/topics/sequenced/producers', undefined, 'POST');
  const { id } = await api(cluster.url, '/topics/sequenced');
  const { config } = await api(cluster.url, '/topics/sequenced/config');
  const maxMessageBytes = Number(config.find(({ key }) => key === 'max.message.bytes').value);
  expect(target).toEqual({ topicId: id, partitionCount: 3, maxMessageBytes, convertsValues: false });

  const body = JSON.stringify({ records: [0, 1, 0].map((partition) => ({ value: 1, partition })) });
  const send = (sequences, broker = 1) =>
    write(
      'sequenced',
      { 'producer-id': `${Number.MAX_SAFE_INTEGER}`, 'producer-sequences': sequences },
      body,
      { broker },
    );
  const first = await send('0:0:0,1:0:0');
  expect(first.offsets.map(({ offset }) => offset)).toEqual([0, 0, 1]);
  expect(await send('0:0:5,1:0:5')).toMatchObject({ code: 'OUT_OF_ORDER_SEQUENCE_NUMBER', retriable: false });
  expect((await send('0:0:2, 1:0:1', 2)).offsets.map(({ offset }) => offset)).toEqual([2, 1, 3]);
  expect(await send('0:0:0,1:0:0', 3)).toEqual(first);
  expect(await storedCount('sequenced')).toBe(6);
});

// This uses up the cluster's room for keys, so it comes last.
test('past the capacity, a new key gets 429 and Retry-After, and the first is still recognised', async () => {
  const first = await write('full', { 'idempotency-key': 'first' }, BODY);
  await Promise.all(
    Array.from({ length: MAX_KEYS }, (_, key) => write('full', { 'idempotency-key': `${key}` }, BODY)),
  );
  const count = await storedCount('full');
  for (const [path, record] of [
    ['topics/full/records', {}],
    ['transactions', { topic: 'full' }],
  ] as const) {
    const response = await fetch(`${cluster.url}/v1/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'idempotency-key': 'new' },
      body: JSON.stringify({ records: [{ ...record, value: 1 }] }),
    });
    expect([response.status, response.headers.get('retry-after')]).toEqual([429, '1']);
    expect(await response.json()).toMatchObject({
      retriable: true,
      detail: expect.stringContaining('idempotency.max.keys'),
    });
  }
  expect(await write('full', { 'idempotency-key': 'first' }, BODY)).toEqual({ ...first, status: 200 });
  expect(await storedCount('full')).toBe(count);
});
