import { cpSync, renameSync, rmSync } from 'node:fs';
import { startCluster } from '@highwater/testing';
import { expect, test } from 'vitest';
import { api, isFullyReplicated } from '../support/api.ts';
import { eventually, launch } from '../support/commands.ts';
import { toolsFor } from '../support/tools.ts';
import { readValues, writeValues } from '../support/values.ts';

const BROKERS = [1, 2, 3];
const numbers = (length: number) => Array.from({ length }, (_, index) => index);
const start = () => startCluster({ topics: [{ name: 'orders' }] });
const describe = async (url: string) => (await api(url, '/topics/orders')).partitions[0];
const readPage = (url: string) => fetch(`${url}/v1/topics/orders/partitions/0/records?offset=0&waitMs=0`);

test('a topic is offline while every volume is unmounted, and whole after a rolling restart', async () => {
  await using cluster = await start();
  const { url } = cluster;
  await writeValues(url, 'orders', numbers(1000));
  for (const id of BROKERS) await cluster.kill(id, 'SIGTERM');
  for (const id of BROKERS) renameSync(cluster.logDirOf(id), `${cluster.logDirOf(id)}.volume`);
  await Promise.all(BROKERS.map((id) => cluster.restart(id)));

  await eventually(async () =>
    expect((await describe(url)).offline.reason).toMatch(/empty or other directory/),
  );
  const refusal = await readPage(url);
  expect([refusal.status, (await refusal.json()).detail]).toEqual([
    503,
    expect.stringContaining('log directory'),
  ]);
  const plan = await toolsFor(() => cluster.bootstrap).output(
    'leader-election --election-type unclean --all-topic-partitions',
  );
  expect(plan).toMatch(/orders-0 has no leader.*from offset 0 on would be lost.*Nothing was changed/s);

  for (const id of BROKERS) {
    await cluster.kill(id, 'SIGTERM');
    rmSync(cluster.logDirOf(id), { recursive: true });
    renameSync(`${cluster.logDirOf(id)}.volume`, cluster.logDirOf(id));
    await cluster.restart(id);
  }
  await eventually(async () => expect(await isFullyReplicated(url, 'orders')).toBe(true));
  expect(await readValues(url, 'orders')).toEqual(numbers(1000));
});

test('a broker that is restored from a backup, and started first, serves nothing old', async () => {
  await using cluster = await start();
  const { url } = cluster;
  const directory = cluster.logDirOf(1);
  await writeValues(url, 'orders', [0]);
  await cluster.kill(1, 'SIGTERM');
  cpSync(directory, `${directory}.backup`, { recursive: true });
  await cluster.restart(1);
  await eventually(async () => expect(await isFullyReplicated(url, 'orders')).toBe(true));
  await writeValues(url, 'orders', [1]);

  for (const id of [3, 2, 1]) await cluster.kill(id, 'SIGTERM');
  rmSync(directory, { recursive: true });
  renameSync(`${directory}.backup`, directory);
  await cluster.restart(1);
  expect(cluster.logOf(1).join('\n')).toContain('the log directory is an old copy');
  expect((await readPage(url)).status).toBe(503);

  await Promise.all([2, 3].map((id) => cluster.restart(id)));
  await eventually(async () => expect(await isFullyReplicated(url, 'orders')).toBe(true));
  expect(await readValues(url, 'orders')).toEqual([0, 1]);
});

test('after every broker was killed, neither HTTP nor kcat is shown an early end by the first one back', async () => {
  await using cluster = await start();
  const { url } = cluster;
  for (const value of numbers(4)) await writeValues(url, 'orders', [value]);
  expect(await readValues(url, 'orders')).toEqual(numbers(4));
  await Promise.all(['controller-1', ...BROKERS].map((id) => cluster.kill(id)));
  await Promise.all(['controller-1', 1].map((id) => cluster.restart(id)));
  await eventually(async () => expect(await describe(url)).toMatchObject({ leader: 1, highWatermark: null }));

  const kcat = launch('kcat', ['-b', new URL(url).host, '-C', '-t', 'orders', '-o', '0', '-e', '-q']);
  const refusal = await readPage(url);
  expect([refusal.status, await refusal.json()]).toMatchObject([
    503,
    { code: 'OFFSET_NOT_AVAILABLE', retriable: true },
  ]);
  await cluster.restart(2);
  expect(await kcat.ended).toMatchObject({ code: 0, stdout: '0\n1\n2\n3\n' });
});
