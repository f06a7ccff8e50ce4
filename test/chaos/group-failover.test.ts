import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { startCluster } from '@highwater/testing';
import { expect, onTestFinished, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { describeWithRedis, startRedis } from '../support/redis.ts';

const RECORDS = Array.from({ length: 1500 }, (_, id) => ({ key: `key-${id % 13}`, value: { id } }));
const MAX_RECORDS_A_POLL = 20;

function startWorker(name: string, urls: readonly string[], handled: object[]) {
  const worker = spawn(process.execPath, [`${import.meta.dirname}/group-worker.js`, name, ...urls], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  createInterface(worker.stdout).on('line', (line) => handled.push({ ...JSON.parse(line), name }));
  onTestFinished(() => void worker.kill());
  return worker;
}

const offsetsOf = async (url: string) =>
  (await api(url, '/groups/workers')).offsets.map(({ offset }) => offset ?? 0);

test('three workers handle every record, each key in order, while a worker, a broker and the coordinator are killed', async () => {
  const dir = temporaryDirectory();
  const options = { dir, coordinators: 2, topics: [{ name: 'events', partitions: 6 }] };
  await using cluster = await startCluster(options);
  const handled = [];
  const [doomed, ...others] = ['ada', 'bob', 'cy'].map((name) => startWorker(name, cluster.urls, handled));
  await eventually(async () =>
    expect(await api(cluster.url, '/groups/workers')).toMatchObject({ memberCount: 3, state: 'Stable' }),
  );

  let committed = await offsetsOf(cluster.url);
  const watchOffsets = async () => {
    const now = await offsetsOf(cluster.url);
    for (const [partition, offset] of now.entries())
      expect(offset).toBeGreaterThanOrEqual(committed[partition]);
    committed = now;
    return now.reduce((sum, offset) => sum + offset);
  };
  let committedAtKill: number[] = [];
  const strikes = [
    async () => {
      await watchOffsets();
      committedAtKill = committed;
      doomed.kill('SIGKILL');
    },
    () => cluster.kill(2),
    async () => cluster.kill(await cluster.activeCoordinator()),
  ];
  const third = Math.ceil(RECORDS.length / 3);
  for (const [index, strike] of strikes.entries()) {
    const target = handled.length + third / 4;
    await api(cluster.url, '/topics/events/records', {
      records: RECORDS.slice(index * third, (index + 1) * third),
    });
    while (handled.length < target) await watchOffsets();
    await strike();
  }
  while ((await watchOffsets()) < RECORDS.length);

  const place = ({ partition, offset }) => `${partition}@${offset}`;
  await eventually(() => expect(new Set(handled.map(place)).size).toBe(RECORDS.length));
  const firsts = new Map();
  const repeats = [];
  for (const record of handled.toSorted((a, b) => Number(BigInt(a.atNs) - BigInt(b.atNs)))) {
    if (firsts.has(place(record))) repeats.push(firsts.get(place(record)));
    else firsts.set(place(record), record);
  }
  const byKey = (records) =>
    records.map(({ key, value }) => ({ key, value })).sort((a, b) => a.key.localeCompare(b.key));
  expect(byKey([...firsts.values()])).toEqual(byKey(RECORDS));
  expect(repeats.length).toBeLessThanOrEqual(MAX_RECORDS_A_POLL);
  expect(
    repeats.filter(({ name, partition, offset }) => name !== 'ada' || offset < committedAtKill[partition]),
  ).toEqual([]);

  for (const worker of others) worker.kill();
  for (const id of [1, 3, 'controller-1', 'coordinator-1', 'coordinator-2'] as const) await cluster.kill(id);
  await using restarted = await startCluster(options);
  expect(await offsetsOf(restarted.url)).toEqual(committed);
});

test('a write whose reply was lost is stored once, through another broker, after its leader died and the topic grew', async () => {
  await using cluster = await startCluster({ topics: [{ name: 'orders', partitions: 2 }] });
  const { leader } = (await api(cluster.url, '/topics/orders')).partitions[0];
  const survivor = cluster.urlOf((leader % 3) + 1);
  const records = RECORDS.slice(0, 40);
  const post = (url: string) =>
    fetch(`${url}/v1/topics/orders/records`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'idempotency-key': 'order 17' },
      body: JSON.stringify({ records }),
    });
  const stored = async (count: number) =>
    (
      await Promise.all(
        Array.from({ length: count }, (_, partition) => readPartition(survivor, 'orders', partition)),
      )
    ).flat();

  await expect(post(await startReplyLoser(cluster.urlOf(leader)))).rejects.toThrow();
  const first = await stored(2);
  await cluster.kill(leader);
  await api(survivor, '/topics/orders', { partitions: 5 }, 'PATCH');

  const { offsets } = await (await post(survivor)).json();
  expect(offsets).toEqual(
    first.toSorted((a, b) => a.value.id - b.value.id).map(({ partition, offset }) => ({ partition, offset })),
  );
  expect(first).toHaveLength(records.length);
  expect(await stored(5)).toEqual(first);
});

/** Passes a request on, and hangs up when the reply comes. */
async function startReplyLoser(url: string) {
  const proxy = createServer((client) => {
    const upstream = connect(Number(new URL(url).port), '127.0.0.1');
    client.pipe(upstream).once('data', () => [client, upstream].map((socket) => socket.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return `http://127.0.0.1:${proxy.address().port}`;
}

describeWithRedis('a frozen coordinator', () => {
  test('changes nothing when it wakes after losing its place', async () => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    await using cluster = await startCluster({ metadataUrl: redis.url, coordinators: 2, topics: ['events'] });
    await api(cluster.url, '/topics/events/records', { records: RECORDS.slice(0, 10) });
    const poll = (cursor?: string) =>
      api(cluster.url, '/groups/workers/members/ada/poll', { topics: ['events'], cursor, maxRecords: 2 });
    let { cursor } = await poll();

    // The first of these commits is left waiting in the frozen process.
    const zombie = await cluster.activeCoordinator();
    cluster.freeze(zombie);
    for (let count = 0; count < 3; count++) ({ cursor } = await poll(cursor));
    const before = await api(cluster.url, '/groups/workers');
    expect(before).toMatchObject({ memberCount: 1, offsets: [{ offset: 6 }] });

    cluster.thaw(zombie);
    await eventually(() => expect(cluster.logOf(zombie).join()).toContain('stepped down'));
    expect(await api(cluster.url, '/groups/workers')).toEqual(before);
    await cluster.kill(await cluster.activeCoordinator());
    expect(await api(cluster.url, '/groups/workers')).toEqual(before);
  });
});
