import { ElectLeaders } from '@highwater/rpc';
import { expect, test } from 'vitest';
import { simulateGroup } from '../simulation/member.ts';
import { simulatePartition } from '../simulation/partition.ts';

const elect = ({ cluster, topic, partition }, request) =>
  cluster.call((broker) => broker.electLeader(topic, partition, request).catch((error) => error));

/** Broker 2 holds one record, broker 3 two, and broker 1, which is lost, all three. */
async function withLostLeader() {
  const world = await simulatePartition({ topic: { config: { 'min.insync.replicas': '1' } } });
  const { cluster, orders, time } = world;
  await orders.write('on all');
  cluster.kill(2);
  await orders.write('on 1 and 3');
  cluster.kill(3);
  await orders.write('on 1');
  cluster.kill(1);
  await cluster.start(2, 3);
  await time.runUntil(() => orders.state.leader === null && cluster.broker(2).metadata.image.isLive(3));
  return world;
}

test('a forced election picks the longest surviving log, says what is lost, and logs it', async () => {
  const { cluster, orders, time } = await withLostLeader();
  const plan = { needed: true, leader: 3, loss: { abandoned: [1], fromOffset: 2 } };
  expect(await elect(orders, { type: 'unclean', dryRun: true })).toEqual(plan);
  expect(orders.state.leader).toBeNull();
  expect(cluster.logged(/forced/)).toEqual([]);

  expect(await elect(orders, { type: 'unclean' })).toEqual(plan);
  expect(orders.state).toMatchObject({ leader: 3, unclean_epoch: orders.state.leader_epoch });
  expect(cluster.logged(/forced/)).toMatchObject([
    { level: 'warn', fields: { topic: 'orders', ...plan.loss } },
  ]);
  expect(await orders.write('after')).toBe(2);

  await cluster.start(1);
  await time.runUntil(() => orders.isHealthy);
  for (const id of [1, 2, 3]) expect(await orders.valuesOn(id)).toEqual(['on all', 'on 1 and 3', 'after']);
  expect(await elect(orders, { type: 'unclean' })).toEqual({ needed: false, leader: 3 });
});

test('a forced election is refused if the replica that the operator agreed to has gone', async () => {
  const { cluster, orders, time } = await withLostLeader();
  cluster.kill(3);
  await time.runUntil(() => !cluster.broker(2).metadata.image.isLive(3));
  expect(await elect(orders, { type: 'unclean', leader: 3 })).toMatchObject({
    code: 'ELIGIBLE_LEADERS_NOT_AVAILABLE',
    message: expect.stringContaining('Broker 2 would lead, not broker 3.'),
  });
  expect(orders.state.leader).toBeNull();
});

test('a forced election that was meant for an earlier outage does nothing', async () => {
  const { cluster, orders } = await withLostLeader();
  const target = {
    name: 'orders',
    id: orders.state.topic_id,
    partition: 0,
    leaderEpoch: orders.state.leader_epoch - 1,
  };
  const { outcomes } = await cluster.call((broker) =>
    broker.controller.call(ElectLeaders, { type: 'unclean', targets: [target], dryRun: false }),
  );
  expect(outcomes).toMatchObject([{ code: 'ELIGIBLE_LEADERS_NOT_AVAILABLE' }]);
  expect(orders.state.leader).toBeNull();
});

test('with no replica running there is no one to elect', async () => {
  const { cluster, orders, time } = await simulatePartition({ topic: { replicationFactor: 1 } });
  cluster.kill(1);
  await time.runUntil(() => orders.state.leader === null);
  expect(await elect(orders, { type: 'unclean' })).toMatchObject({
    code: 'ELIGIBLE_LEADERS_NOT_AVAILABLE',
    message: expect.stringContaining('Start broker 1.'),
  });
});

test('a preferred election takes only a first replica that is in sync', async () => {
  const { cluster, orders, time } = await simulatePartition();
  expect(await elect(orders, { type: 'preferred' })).toEqual({ needed: false, leader: 1 });
  cluster.kill(1);
  await orders.write('while away');
  expect(await elect(orders, { type: 'preferred' })).toMatchObject({
    code: 'PREFERRED_LEADER_NOT_AVAILABLE',
  });

  await cluster.start(1);
  await time.runUntil(() => orders.isHealthy);
  expect(orders.state.leader).toBe(2);
  expect(await elect(orders, { type: 'preferred' })).toEqual({ needed: true, leader: 1 });
  expect(orders.state.unclean_epoch).toBeUndefined();
  expect(await orders.read()).toEqual(['while away']);
});

test('after a forced election of the internal partition, every coordinator forgets what was lost', async () => {
  const { cluster, time, orders, state, member, committed } = await simulateGroup({ brokers: 5 });
  const commitOneMore = async (reader, value: string) => {
    await orders.write(value);
    await reader.poll({ waitMs: 1000 });
    await reader.commit();
  };
  const groups = async () =>
    (await cluster.call(({ consumers }) => consumers.listGroups())).map(({ name }) => name);
  const reader = member('a');
  await commitOneMore(reader, 'first');
  await time.runUntil(() => state.isHealthy);
  const [survivor, ...lost] = state.state.replicas;
  cluster.kill(survivor);
  await commitOneMore(reader, 'second');
  await commitOneMore(member('b', { group: 'lost' }), 'third');
  expect([await committed(), await groups()]).toEqual([[2], ['lost', 'workers']]);

  // The standby has read all that, and sleeps until the log has grown back past it.
  await time.runFor(1000);
  const { activeCoordinator } = await cluster.readStore();
  const standby = cluster.process(cluster.coordinatorNames.find((name) => name !== activeCoordinator));
  standby.freeze();
  const lostEnd = state.logOn(state.state.leader).endOffset;
  cluster.kill(...lost);
  await cluster.start(survivor);
  await time.runUntil(() => state.state.leader === null);
  expect(await elect(state, { type: 'unclean' })).toMatchObject({
    leader: survivor,
    loss: { abandoned: lost.toSorted() },
  });
  await cluster.start(...lost);
  await time.runUntil(() => state.isHealthy && orders.isHealthy);
  expect([await committed(), await groups()]).toEqual([[1], ['workers']]);

  const successor = member('a');
  while (state.logOn(survivor).endOffset <= lostEnd) await commitOneMore(successor, 'more');
  const offsets = await committed();
  standby.thaw();
  cluster.kill(activeCoordinator);
  expect([await committed(), await groups()]).toEqual([offsets, ['workers']]);
});
