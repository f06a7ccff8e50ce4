import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '@highwater/testing';
import { expect, onTestFinished, test } from 'vitest';
import { api, isFullyReplicated } from '../support/api.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { Member } from '../support/members.ts';
import { startRedis } from '../support/redis.ts';
import { readValues, writeValues } from '../support/values.ts';

const BROKERS = [1, 2, 3];
const SERVICES = [...BROKERS, 'controller-1', 'coordinator-1'] as const;

test("the manual's backup brings back records, a deleted topic, settings and offsets, and nothing later", async () => {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  const topics = [{ name: 'orders', config: { 'retention.ms': '86400000' } }];
  await using cluster = await startCluster({ metadataUrl: redis.url, topics });
  const { url } = cluster;
  await writeValues(url, 'orders', [1, 2]);
  const member = new Member(cluster.urls, 'billing', 'm', { topics: ['orders'] });
  await member.pollFor(2);
  await member.commit();

  const backup = temporaryDirectory();
  await Promise.all(BROKERS.map((id) => cluster.kill(id, 'SIGTERM')));
  for (const id of BROKERS) cpSync(cluster.logDirOf(id), join(backup, `${id}`), { recursive: true });
  await Promise.all(BROKERS.map((id) => cluster.restart(id)));

  await api(url, '/topics', { name: 'later' });
  await api(url, '/topics/orders', undefined, 'DELETE');

  await Promise.all(SERVICES.map((id) => cluster.kill(id, 'SIGTERM')));
  for (const id of BROKERS) {
    rmSync(cluster.logDirOf(id), { recursive: true });
    cpSync(join(backup, `${id}`), cluster.logDirOf(id), { recursive: true });
  }
  await redis.command('FLUSHDB');
  await Promise.all(SERVICES.map((id) => cluster.restart(id)));

  await eventually(async () => expect(await isFullyReplicated(url, 'orders')).toBe(true));
  await writeValues(url, 'orders', [3]);
  expect(await readValues(url, 'orders')).toEqual([1, 2, 3]);
  expect((await api(url, '/topics')).topics.map(({ name }) => name)).toEqual(['orders']);
  expect((await api(url, '/topics/orders/config')).config).toContainEqual({
    key: 'retention.ms',
    value: '86400000',
    source: 'topic',
  });
  expect((await api(url, '/groups/billing')).offsets).toMatchObject([{ topic: 'orders', offset: 2 }]);
});
