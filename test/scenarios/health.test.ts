import { expect, test } from 'vitest';
import { guardApi } from '../../packages/broker/src/access/guarded-api.ts';
import { clusterMetrics } from '../../packages/broker/src/core/monitoring/cluster-metrics.ts';
import { coordinatorPartition, simulatePartition } from '../simulation/partition.ts';
import { STORE } from '../simulation/world/network.ts';

const clusterOn = (cluster, id) => cluster.broker(id).describeCluster('PLAINTEXT');
const downOn = (cluster, id) => clusterOn(cluster, id).brokers.flatMap(({ id, live }) => (live ? [] : [id]));

async function ordersOn(cluster, id) {
  const [summary] = await cluster.call((broker) => broker.listTopics(), id);
  const { partitions } = await cluster.call((broker) => broker.describeTopic('orders'), id);
  return { summary, partition: partitions[0] };
}

function gaugeOn(cluster, id, name) {
  const { metadata, health } = cluster.broker(id);
  const metric = clusterMetrics(metadata, health).find((one) => one.name === `highwater_cluster_${name}`);
  return metric.values.map(({ value }) => value);
}

const WITHOUT_CONTROLLER = {
  'is killed': (cluster) => cluster.kill('controller-1'),
  'is frozen': (cluster) => cluster.process('controller-1').freeze(),
  'has no store': (cluster) => cluster.network.impose('drop', ({ to }) => to === STORE),
};

test.each(Object.keys(WITHOUT_CONTROLLER))(
  'while the controller %s, a killed leader is down and its partition offline',
  async (fault) => {
    const { cluster, time } = await simulatePartition();
    WITHOUT_CONTROLLER[fault](cluster);
    await time.runFor(8000);
    expect(downOn(cluster, 2)).toEqual([]);
    cluster.kill(1);
    await time.runFor(1500);
    expect(downOn(cluster, 2)).toEqual([1]);
    expect(await ordersOn(cluster, 2)).toMatchObject({
      summary: { offline: 1, underReplicated: 1 },
      partition: {
        leader: null,
        isr: [2, 3],
        offline: { waitingFor: [1], reason: expect.stringContaining('no controller') },
      },
    });
    expect(gaugeOn(cluster, 2, 'broker_live').sort()).toEqual([0, 1, 1]);
    expect(gaugeOn(cluster, 2, 'active')[0]).toBe(0);
    expect(gaugeOn(cluster, 2, 'offline_partitions')[0]).toBeGreaterThan(0);
  },
);

test('with no controller, a frozen follower is shown to block writes, until it goes on', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill('controller-1');
  cluster.process(3).freeze();
  await time.runFor(8000);
  expect(downOn(cluster, 1)).toEqual([3]);
  expect(await ordersOn(cluster, 1)).toMatchObject({
    summary: { offline: 0, underMinIsr: 1, underReplicated: 1 },
    partition: {
      leader: 1,
      isr: [1, 2],
      writesBlocked: expect.stringContaining('broker 3'),
      replicaStates: [{ inSync: true }, { inSync: true }, { inSync: false, reason: 'Its broker is down.' }],
    },
  });
  expect(await orders.write('a', { via: 1 })).toMatchObject({ outcome: 'unknown' });

  cluster.process(3).thaw();
  await time.runFor(2000);
  expect(downOn(cluster, 1)).toEqual([]);
  expect((await ordersOn(cluster, 1)).summary).toMatchObject({ underMinIsr: 0, underReplicated: 0 });
});

test('a broker that was itself frozen takes no other service for down', async () => {
  const { cluster, time } = await simulatePartition();
  cluster.kill('controller-1');
  await time.runFor(5000);
  cluster.process(1).freeze();
  await time.runFor(10_000);
  cluster.process(1).thaw();
  for (let step = 0; step < 40; step++) {
    await time.runFor(50);
    expect(downOn(cluster, 1)).toEqual([]);
  }
});

async function withCoordinator() {
  const { cluster, time, network } = await simulatePartition({ coordinators: 1 });
  const state = await coordinatorPartition(cluster);
  await time.runUntil(() => state.isHealthy && cluster.logged(/coordinator is active/).length > 0);
  await time.runFor(1500);
  expect(clusterOn(cluster, 1).coordinator).toEqual({ id: expect.any(String) });
  return { cluster, time, network };
}

test('with two brokers down, an idle coordinator is shown as unable to commit, until one returns', async () => {
  const { cluster, time } = await withCoordinator();
  cluster.kill(2, 3);
  await time.runFor(500);
  expect(clusterOn(cluster, 1).coordinator.fault).toMatch(/cannot commit.*Start broker 2 or 3/);
  expect(gaugeOn(cluster, 1, 'active')).toEqual([1, 0]);
  await cluster.start(2);
  await time.runUntil(() => clusterOn(cluster, 1).coordinator.fault === undefined, 5000);
});

test('a user who may not describe the cluster sees a fault, and not its cause', async () => {
  const { cluster, time } = await withCoordinator();
  cluster.kill(2, 3);
  await time.runFor(500);
  const broker = cluster.broker(1);
  const seen = guardApi(broker, broker.access, broker.access.stranger('127.0.0.1')).describeCluster(
    'PLAINTEXT',
  );
  expect(seen.coordinator.fault).toBe('The cause is shown to users who may describe the cluster.');
  expect([seen.controller.fault, seen.store.fault]).toEqual([undefined, undefined]);
});

test('a coordinator whose appends do not arrive logs that, and is shown as unable to commit', async () => {
  const { cluster, time, network } = await withCoordinator();
  network.impose('drop', ({ from, route }) => from === 'coordinator-1' && route === 'append');
  cluster.ask(1, (broker) => broker.consumers.listGroups()).catch(() => {});
  await time.runFor(5000);
  expect(clusterOn(cluster, 1).coordinator.fault).toContain('cannot commit');
  expect(cluster.logged(/the coordinator cannot commit/)).toHaveLength(1);
  network.heal();
  await time.runUntil(() => clusterOn(cluster, 1).coordinator.fault === undefined, 10_000);
});

test('while the store is away, the coordinator is active for as long as it runs', async () => {
  const { cluster, time, network } = await withCoordinator();
  network.impose('drop', ({ to }) => to === STORE);
  await time.runFor(8000);
  expect(clusterOn(cluster, 1)).toMatchObject({
    store: { reachable: false },
    controller: { fault: expect.stringContaining('metadata store') },
  });
  expect(clusterOn(cluster, 1).coordinator).toEqual({ id: expect.any(String) });
  cluster.kill('coordinator-1');
  await time.runFor(1500);
  expect(clusterOn(cluster, 1).coordinator).toBeNull();
});
