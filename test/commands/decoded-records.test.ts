import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { send } from '../support/http.ts';
import { peakMbOf } from '../support/peak-memory.ts';
import { ENFORCING, framed, registerFor } from '../support/schemas.ts';

const PARTITIONS = [0, 1, 2, 3, 4, 5, 6, 7];
const READERS = Array.from({ length: 60 }, (_, index) => `reader-${index}`);
/** A thousand empty messages take 2 KB, and 10 MB as JSON. */
const SCHEMA = `syntax = "proto3";
  message List { repeated Item items = 1; }
  message Item { ${Array.from({ length: 20 }, (_, at) => `int32 ${'f'.repeat(490)}${at} = ${at + 1};`).join(' ')} }`;
const PAYLOAD = [0, ...Array(1000).fill([0x0a, 0]).flat()];

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster({
    brokers: 1,
    config: { 'broker.session.timeout.ms': 30_000, 'request.timeout.ms': 120_000 },
  });
  const id = await registerFor(cluster.url, 'lists', 'PROTOBUF', SCHEMA);
  await send('POST', `${cluster.url}/v1/topics`, {
    name: 'lists',
    partitions: PARTITIONS.length,
    config: ENFORCING,
  });
  const value = framed(id, PAYLOAD).toString('base64');
  const records = PARTITIONS.map((partition) => ({ partition, value, valueFormat: 'base64' }));
  expect((await send('POST', `${cluster.url}/v1/topics/lists/records`, { records })).status).toBe(200);
});
afterAll(() => cluster?.stop());

/** Resolves to the reply's records, which are none if the broker is busy. */
async function request(path: string, body?: object) {
  const fullBody = body && { topics: ['lists'], waitMs: 30_000, ...body };
  const { status, json } = await send(body ? 'POST' : 'GET', `${cluster.url}/v1/${path}`, fullBody);
  if (status === 429) return [];
  expect(status).toBe(200);
  return json.records.map(({ value, partition, attempt }) => ({
    partition,
    attempt,
    size: value.items.length,
  }));
}

const read = () => request('topics/lists/partitions/0/records');
const poll = (name: string) =>
  request(`groups/${name}/members/m/poll`, { from: 'earliest', maxBytes: 16 * 1024 * 1024 });
const receive = (name: string, maxRecords = 4) =>
  request(`queues/${name}/receive`, { maxRecords, lockMs: 300_000 });

test.runIf(process.platform === 'linux').each([
  ['reads', read],
  ['polls', poll],
  ['receives', receive],
])('60 %s of records that grow to 10 MB as JSON stay within the memory for replies', async (_what, take) => {
  await cluster.restart(1);
  const beforeMb = peakMbOf(cluster.pidOf(1));
  const records = (await Promise.all(READERS.map((name) => take(name)))).flat();
  expect(new Set(records.map(({ size }) => size))).toEqual(new Set([1000]));
  // Most of this is garbage. Keeping one value for each reader would alone take more.
  expect(peakMbOf(cluster.pidOf(1)) - beforeMb).toBeLessThan(550);
});

test('a receive gives back the records that its reply cannot hold, and their attempt does not count', async () => {
  const records = [];
  while (records.length < PARTITIONS.length) records.push(...(await receive('all', PARTITIONS.length)));
  expect(records.toSorted((a, b) => a.partition - b.partition)).toEqual(
    PARTITIONS.map((partition) => ({ partition, attempt: 1, size: 1000 })),
  );
});
