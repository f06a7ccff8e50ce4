import { expect, test } from 'vitest';
import { fill, simulateMoves } from '../simulation/moves.ts';

const ON_THREE = [
  [1, 2, 3],
  [2, 3, 1],
  [3, 1, 2],
  [1, 3, 2],
];

const brokersOf = (cluster, via) => cluster.broker(via).describeCluster('PLAINTEXT').brokers;
const idsOf = (cluster, via) => brokersOf(cluster, via).map(({ id }) => id);

test('a balance gives a new broker its share of replicas and leaders, as its dry run said', async () => {
  const { cluster, partitions, settled } = await simulateMoves(ON_THREE);
  const planned = await cluster.call(({ moves }) => moves.balance({ dryRun: true }));
  expect(await cluster.call(({ moves }) => moves.balance())).toEqual(planned);
  await settled();
  expect(partitions.map(({ state }) => state.leader).sort()).toEqual([1, 2, 3, 4]);
  expect(
    partitions
      .flatMap(({ isr }) => isr)
      .sort()
      .join(''),
  ).toBe('111222333444');
  expect(await cluster.call(({ moves }) => moves.balance())).toEqual([]);
});

test("a drained broker gives up everything, the coordinator's partition too, and gets nothing new", async () => {
  const { cluster, coordinator, time, move, settled } = await simulateMoves(ON_THREE, { coordinators: 1 });
  await cluster.call(({ consumers }) =>
    consumers.resetOffsets({ group: 'billing', topic: 'orders', to: 'earliest' }),
  );
  const broker = coordinator.state.replicas.find((id) => id < 4);
  await cluster.call(({ moves }) => moves.drain(broker));
  await settled();
  await time.runUntil(() => cluster.directories.get(broker).partitions().length === 0);
  expect(coordinator.isr).toEqual([1, 2, 3, 4].filter((id) => id !== broker));
  expect((await cluster.call(({ consumers }) => consumers.describeGroup('billing'))).offsets).toHaveLength(4);
  expect(brokersOf(cluster, 4).filter(({ draining }) => draining)).toMatchObject([{ id: broker }]);

  await cluster.call((api) => api.createTopic({ name: 'later', partitions: 8 }));
  await cluster.call((api) => api.alterTopic('orders', { partitions: 8 }));
  await cluster.call(({ moves }) => moves.balance());
  await expect(move([[broker]])).rejects.toThrow(/is drained, and takes no new replicas/);
  await expect(
    cluster.call((api) => api.createTopic({ name: 'wide', replicationFactor: 4 })),
  ).rejects.toThrow(/not drained, which is 3/);
  expect(await cluster.call(({ moves }) => moves.describeDrain(broker))).toEqual({
    draining: true,
    replicaCount: 0,
  });
});

test('a drain with nowhere to put a replica changes nothing, and works once the topic has fewer', async () => {
  const { cluster, coordinator, settled } = await simulateMoves(ON_THREE, { brokers: 3 });
  const drain = () => cluster.call(({ moves }) => moves.drain(3));
  await expect(drain()).rejects.toThrow(/Add a broker, or lower the topic's replication factor from 3/);
  expect(await cluster.call(({ moves }) => moves.describeDrain(3))).toEqual({
    draining: false,
    replicaCount: 5,
  });

  await cluster.call(({ moves }) => moves.setReplicationFactor('orders', 2));
  await drain();
  await settled();
  expect(coordinator.isr).toEqual([1, 2]);
  await cluster.call(({ moves }) => moves.undoDrain(3));
  await cluster.time.runUntil(() => coordinator.isr.length === 3 && coordinator.state.min_isr === 2);
});

test('undoing a drain cancels its moves', async () => {
  const { cluster, orders, settled } = await simulateMoves([[1, 2, 3]]);
  await fill(orders, 5);
  await cluster.call(({ moves }) => moves.drain(1, { throttleBytesPerSecond: 100 }));
  expect(await cluster.call(({ moves }) => moves.undoDrain(1))).toMatchObject([{ to: [1, 2, 3] }]);
  await settled(2000);
  expect(orders.state).toMatchObject({ replicas: [1, 2, 3], leader: 1 });
  expect(brokersOf(cluster, 2).filter(({ draining }) => draining)).toEqual([]);
});

test('a broker that died for ever is drained and removed, and stays removed when the store goes back', async () => {
  const { cluster, orders, time, settled } = await simulateMoves(ON_THREE);
  await orders.write('kept');
  const forgetful = cluster.store.save();
  cluster.kill(1);
  const remove = () => cluster.call(({ moves }) => moves.removeBroker(1));
  await expect(remove()).rejects.toThrow(/still has a replica of .* Drain it first/);
  await cluster.call(({ moves }) => moves.drain(1));
  await settled();
  await remove();
  expect(idsOf(cluster, 2)).toEqual([2, 3, 4]);

  cluster.store.restore(forgetful);
  await time.runUntil(() => orders.state.generation === 1);
  await settled();
  expect([...(await cluster.readStore()).image.brokers.keys()].sort()).toEqual([2, 3, 4]);
  expect(await orders.read()).toEqual(['kept']);

  await expect(cluster.start(1)).rejects.toThrow(/Broker 1 was removed from the cluster/);
  cluster.kill(1);
  await time.runFor(5000);
  expect(idsOf(cluster, 2)).toEqual([2, 3, 4]);
  cluster.replaceDisk(1);
  await cluster.start(1);
  expect(brokersOf(cluster, 1)[0]).toEqual(expect.not.objectContaining({ draining: true }));
  expect(idsOf(cluster, 1)).toEqual([1, 2, 3, 4]);
});

test('a broker that is running is not removed', async () => {
  const { cluster, settled } = await simulateMoves([[1]]);
  await cluster.call(({ moves }) => moves.drain(4));
  await settled();
  await expect(cluster.call(({ moves }) => moves.removeBroker(4))).rejects.toThrow(
    /is running. Stop it first/,
  );
});

test('a broker counts until half of the others know all that it could vouch for', async () => {
  const { cluster, time, settled, deafen } = await simulateMoves([[1]], {
    config: { 'request.timeout.ms': '3000' },
  });
  await cluster.call(({ moves }) => moves.drain(4));
  await settled();
  // Brokers 1 and 2 would be most of what is left, and could restore the store without this topic's deletion.
  const hear = deafen(1, 2);
  await cluster.call((broker) => broker.deleteTopic('orders'), 3);
  cluster.kill(4);
  await time.runFor(100);
  await expect(cluster.call(({ moves }) => moves.removeBroker(4), 3)).rejects.toThrow(
    /Fewer than half of the brokers/,
  );
  expect(idsOf(cluster, 3)).toEqual([1, 2, 3, 4]);
  hear();
  await time.runUntil(() => idsOf(cluster, 3).length === 3);
  expect([1, 2].some((id) => cluster.broker(id).metadata.image.deletions.size === 1)).toBe(true);
});

test("a newcomer to the coordinator's partition that dies gives way to another", async () => {
  const { cluster, coordinator, time, network } = await simulateMoves([[1]], { brokers: 5 });
  const inOrderOfJoining = [...cluster.broker(1).metadata.image.brokers.keys()];
  const [first, second] = inOrderOfJoining.filter((id) => !coordinator.isr.includes(id));
  const drained = coordinator.isr.find((id) => id !== 1);
  network.impose('drop', ({ from, route }) => from === `broker-${first}` && route === 'replica-fetch');
  await cluster.call(({ moves }) => moves.drain(drained));
  await time.runUntil(() => coordinator.state.move?.copying.includes(first));
  cluster.kill(first);
  await time.runUntil(() => coordinator.isHealthy);
  expect(coordinator.isr).toContain(second);
  expect(coordinator.isr).not.toContain(drained);
});
