import { mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { eventually } from '../support/commands.ts';
import { metricsUrlOf, scrape } from '../support/metrics.ts';
import { describeWithLocalRedis, startRedis, type TestRedis } from '../support/redis.ts';

const SERVICES = [1, 2, 'controller-1', 'coordinator-1'] as const;

describeWithLocalRedis('a cluster whose Redis refuses writes', () => {
  let redis: TestRedis;
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  beforeAll(async () => {
    redis = await startRedis();
    cluster = await startCluster({
      brokers: 2,
      metadataUrl: redis.url,
      config: { 'metrics.listener': '127.0.0.1:0' },
      topics: [{ name: 'orders' }],
    });
  });
  afterAll(async () => {
    await cluster?.stop();
    await redis?.stop();
  });

  const set = (...settings: string[]) => redis.command('CONFIG', 'SET', ...settings);
  const snapshotPath = async () => join((await redis.command('CONFIG', 'GET', 'dir'))[1], 'dump.rdb');
  const reachable = async () =>
    (await scrape(...SERVICES.map((id) => metricsUrlOf(cluster, id)))).values('highwater_store_reachable');

  async function expectHealthy() {
    await eventually(async () => {
      const { store, controller, coordinator, brokers } = await api(cluster.url, '/cluster');
      expect([store.reachable, store.restoring, store.fault]).toEqual([true, false, undefined]);
      expect([controller.fault, coordinator.fault]).toEqual([undefined, undefined]);
      expect(brokers).toMatchObject([{ live: true }, { live: true }]);
      expect(await reachable()).toEqual([1, 1, 1, 1]);
    }, 30_000);
  }

  const REFUSALS = [
    {
      name: 'is full',
      cause: 'out of memory',
      begin: () => set('maxmemory', '1'),
      end: () => set('maxmemory', '0'),
    },
    {
      name: 'is full and evicts the leases',
      cause: 'out of memory',
      begin: () => set('maxmemory-policy', 'volatile-lru', 'maxmemory', '1'),
      end: () => set('maxmemory-policy', 'noeviction', 'maxmemory', '0'),
    },
    {
      name: 'cannot save',
      cause: 'cannot save',
      async begin() {
        // A snapshot cannot be renamed over a folder.
        mkdirSync(await snapshotPath());
        await set('save', '3600 1');
        await redis.command('BGSAVE');
      },
      async end() {
        rmdirSync(await snapshotPath());
        await set('save', '');
      },
    },
    {
      name: 'lacks replicas',
      cause: 'min-replicas-to-write',
      begin: () => set('min-replicas-to-write', '1'),
      end: () => set('min-replicas-to-write', '0'),
    },
    {
      name: 'is a replica',
      cause: 'it is a replica',
      begin: () => redis.command('REPLICAOF', '127.0.0.1', redis.port),
      end: () => redis.command('REPLICAOF', 'NO', 'ONE'),
    },
  ];

  test.each(REFUSALS)('logs and shows the cause when it $name', async ({ cause, begin, end }) => {
    await expectHealthy();
    const logged = SERVICES.map((id) => cluster.logOf(id).length);
    const newLines = (index: number) => cluster.logOf(SERVICES[index]).slice(logged[index]).join('\n');
    await begin();
    try {
      await eventually(async () => {
        for (const index of SERVICES.keys()) expect(newLines(index)).toContain(cause);
        expect(await reachable()).toEqual([0, 0, 0, 0]);
        expect(await api(cluster.url, '/cluster')).toMatchObject({
          store: { reachable: false, fault: expect.stringContaining(cause) },
          controller: { fault: expect.stringContaining(cause) },
        });
      }, 15_000);
      const readiness = await fetch(new URL('/health/ready', metricsUrlOf(cluster, 'controller-1')));
      expect(readiness.status).toBe(503);
      await api(cluster.url, '/topics/orders/records', { records: [{ value: 1 }] });
    } finally {
      await end();
    }
  });

  test('declares no broker down for the leases that nobody could renew', async () => {
    await expectHealthy();
    const logged = cluster.logOf('controller-1').length;
    await set('maxmemory', '1');
    await eventually(
      async () => expect(await redis.command('KEYS', 'highwater:lease:*')).toEqual([]),
      15_000,
    );
    const { coordinator, brokers } = await api(cluster.url, '/cluster');
    await set('maxmemory', '0');
    expect([coordinator, brokers]).toMatchObject([
      { id: expect.any(String) },
      [{ live: true }, { live: true }],
    ]);
    await expectHealthy();
    const lines = cluster.logOf('controller-1').slice(logged);
    expect(lines.filter((line) => line.includes('broker is down'))).toEqual([]);
    expect(lines.filter((line) => line.includes('out of memory'))).toHaveLength(1);
  });
});
