import { expect, test } from 'vitest';
import { SimulatedKafkaMember } from '../simulation/kafka-member.ts';
import { simulateGroup } from '../simulation/member.ts';

/** Three records in partition 0, two in partition 1, and none in partition 2. */
async function withRecords(topic = {}) {
  const world = await simulateGroup({ partitions: 3, topic });
  const { cluster, time, partitions, describe } = world;
  for (const partition of [0, 0, 0, 1, 1]) await partitions[partition].write('a');
  const lags = async () =>
    (await describe()).offsets.map(({ lag, unknownLagCause }) => lag ?? unknownLagCause);
  async function joinOverKafka() {
    const client = new SimulatedKafkaMember(cluster, 'kcat', { topics: ['orders'] });
    await time.settle(client.join().then(() => client.sync()));
    return client;
  }
  return { ...world, lags, joinOverKafka };
}

test('an HTTP member that crashed on its first batch leaves every record as lag', async () => {
  const { member, time, describe, lags } = await withRecords();
  await member('m', { sessionTimeoutMs: 1000 }).poll();
  await time.runFor(2000);
  expect((await describe()).memberCount).toBe(0);
  expect(await lags()).toEqual([3, 2, 0]);
});

test("a stopped group's lag covers the partitions that were added since", async () => {
  const { cluster, member, lags } = await withRecords();
  const reader = member('m');
  await reader.poll();
  await reader.leave();
  await cluster.call((broker) => broker.alterTopic('orders', { partitions: 4 }));
  await cluster.time.runFor(1000);
  expect(await lags()).toEqual([0, 0, 0, 0]);
});

test("a Kafka member's lag is unknown where it has records and no commit, also after it has gone", async () => {
  const { cluster, time, orders, lags, joinOverKafka } = await withRecords();
  const client = await joinOverKafka();
  expect(await lags()).toEqual(['no-commit', 'no-commit', 0]);
  await time.settle(client.leave());
  cluster.kill((await cluster.readStore()).activeCoordinator);
  expect(await lags()).toEqual(['no-commit', 'no-commit', 0]);

  await time.settle((await joinOverKafka()).commit(orders.key, 1));
  expect(await lags()).toEqual([2, 'no-commit', 0]);
});

test('where a partition with no commit starts follows the kind of the last member', async () => {
  const { cluster, time, member, lags, joinOverKafka } = await withRecords();
  await time.settle((await joinOverKafka()).leave());
  const reader = member('m');
  await reader.poll();
  await cluster.call(({ consumers }) => consumers.leave(reader.ref, undefined, false));
  expect(await lags()).toEqual([3, 2, 0]);
  await joinOverKafka();
  expect(await lags()).toEqual(['no-commit', 'no-commit', 0]);
});

test('a commit past the end, and a partition with no leader, give no number', async () => {
  const { cluster, time, partitions, lags, joinOverKafka } = await withRecords({ replicationFactor: 1 });
  const client = await joinOverKafka();
  const victim = partitions.find(({ state }) => state.leader === 3);
  for (const { key } of partitions) await time.settle(client.commit(key, 99));
  expect(await lags()).toEqual(['past-end', 'past-end', 'past-end']);
  cluster.kill(3);
  await time.runFor(1000);
  expect(await lags()).toEqual(partitions.map((each) => (each === victim ? 'no-leader' : 'past-end')));
});
