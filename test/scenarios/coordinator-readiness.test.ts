import { encodeBatch, NO_HEADERS } from '@highwater/protocol';
import { expect, test } from 'vitest';
import { storeProduced } from '../../packages/broker/src/core/partition/kafka-requests/produce.ts';
import { ServiceMetrics } from '../../packages/service/src/metrics/service-metrics.ts';
import { simulateCluster } from '../simulation/cluster.ts';
import { coordinatorPartition } from '../simulation/partition.ts';

test('a coordinator is not ready while it loads a log that takes several reads', async () => {
  const cluster = await simulateCluster({ brokers: 1, coordinators: 1 });
  const { time } = cluster;
  cluster.kill('coordinator-1');
  const state = await coordinatorPartition(cluster);
  await time.runUntil(() => state.isHealthy);
  const replica = state.replicaOn(1);
  const value = Buffer.from('{"version":1,"coordinator":"earlier"}'.padEnd(600_000));
  for (let count = 0; count < 3; count++) {
    const batch = encodeBatch([
      { key: Buffer.from('["active"]'), value, headers: NO_HEADERS, timestampMs: time.wallMs() },
    ]);
    storeProduced(
      { replica, leadership: replica.leadership },
      batch,
      { awaitCommit: true, maxExpandedBytes: 0 },
      time,
    );
  }
  await time.runUntil(() => state.isHealthy);

  const metrics = new ServiceMetrics('coordinator');
  metrics.setHealth({ whyNotReady: () => undefined });
  cluster.metrics.set('coordinator-1', metrics);
  await cluster.start('coordinator-1');
  await time.runUntil(() => metrics.health.whyNotReady());
  expect(metrics.health.whyNotReady()).toBe('The coordinator is reading its log.');
  await time.runUntil(() => metrics.health.whyNotReady() === undefined);
});
