import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { gunzipSync, gzipSync } from 'node:zlib';
import { request } from 'undici';
import { expect, test } from 'vitest';
import { readPartition } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { NDJSON } from '../support/http.ts';

const shared = sharedCluster({ brokers: 1 });

async function post(path: string, body, headers = {}) {
  const reply = await request(`${shared.cluster.url}/v1${path}`, {
    method: 'POST',
    headers: { 'content-type': NDJSON, 'content-encoding': 'gzip', ...headers },
    body,
  });
  return { status: reply.statusCode, ...(await reply.body.json()) };
}

async function get(topic: string, encoding?: string) {
  const headers = { 'accept-encoding': encoding };
  const reply = await request(`${shared.cluster.url}/v1/topics/${topic}/partitions/0/records`, { headers });
  return { headers: reply.headers, bytes: Buffer.from(await reply.body.bytes()) };
}

const LINES = range(2_000).map(() => JSON.stringify(randomBytes(100).toString('hex')));
const zipped = gzipSync(LINES.join('\n'));

test.each([
  ['whole', () => zipped],
  [
    'in chunks',
    () =>
      Readable.from(
        range(Math.ceil(zipped.length / 999)).map((n) => zipped.subarray(n * 999, (n + 1) * 999)),
      ),
  ],
  [
    'as two files joined',
    () => Buffer.concat([LINES.slice(0, 9), LINES.slice(9)].map((part) => gzipSync(`${part.join('\n')}\n`))),
  ],
])('a gzip body that is sent %s is stored as the plain one is', async (_, body) => {
  const topic = await shared.topicWith(0);
  expect(await post(`/topics/${topic}/records`, body())).toMatchObject({ status: 200 });
  const records = await readPartition(shared.cluster.url, topic, 0);
  expect(records.map(({ value }) => JSON.stringify(value))).toEqual(LINES);
});

test('a repeat of a keyed write is recognised whether or not it is compressed', async () => {
  const path = `/topics/${await shared.topicWith(0)}/records`;
  const first = await post(path, gzipSync('1'), { 'idempotency-key': 'a' });
  expect(await post(path, '1', { 'idempotency-key': 'a', 'content-encoding': 'identity' })).toEqual(first);
  expect(first.status).toBe(200);
});

test.each([
  ['cut short', zipped.subarray(0, -9), 400, 'unexpected end'],
  ['not compressed', Buffer.from(LINES.join('\n')), 400, 'is not gzip'],
  [
    'followed by a zero and more',
    Buffer.concat([gzipSync('1\n'), Buffer.from('\0\n2\n')]),
    400,
    'other bytes follow',
  ],
  [
    'over the limit once expanded',
    Buffer.concat(range(1_000).map(() => gzipSync(Buffer.alloc(1 << 16, '\n')))),
    413,
    'decompressed body',
  ],
])('a gzip body that is %s is refused, and stores nothing', async (_, body, status, detail) => {
  const topic = await shared.topicWith(0);
  expect(await post(`/topics/${topic}/records`, body)).toMatchObject({
    status,
    detail: expect.stringContaining(detail),
  });
  expect(await readPartition(shared.cluster.url, topic, 0)).toEqual([]);
});

test.each([
  ['small records', LINES.join('\n')],
  ['a record over 1 MiB', JSON.stringify('abc'.repeat(700_000))],
])('a read of %s is compressed only for a client that accepts gzip', async (_, lines) => {
  const topic = await shared.topicWith(0, 1, { 'max.message.bytes': '4000000' });
  await post(`/topics/${topic}/records`, gzipSync(lines));
  const plain = await get(topic);
  expect((await get(topic, 'gzip;q=0')).bytes.equals(plain.bytes)).toBe(true);
  // More than are compressed at once, so each must give its turn back.
  for (const _ of range(6)) {
    const { headers, bytes } = await get(topic, 'GZIP;q=0.5');
    expect(headers).toMatchObject({ 'content-encoding': 'gzip', vary: 'accept-encoding' });
    expect(gunzipSync(bytes).equals(plain.bytes)).toBe(true);
  }
});
