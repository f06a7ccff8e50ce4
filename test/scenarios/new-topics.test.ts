import { expect, test } from 'vitest';
import { simulateCluster } from '../simulation/cluster.ts';
import { createPartitions, SimulatedPartition } from '../simulation/partition.ts';

const unopenedOn = (cluster, id) =>
  [...cluster.broker(id).replicas.all()].filter(({ storage }) => !storage.log).length;

test('a small new topic takes writes while a large one is still being opened', async () => {
  const cluster = await simulateCluster({ brokers: 1 });
  void cluster.ask(1, (broker) => broker.createTopic({ name: 'large', partitions: 600 }));
  await cluster.time.runUntil(() => unopenedOn(cluster, 1) > 500);
  const [small] = await createPartitions(cluster, { name: 'small' });
  expect(await small.write('a')).toBe(0);
  expect(unopenedOn(cluster, 1)).toBeGreaterThan(300);
});

test('a topic made anew waits only for its own folder of the deleted one, and sets nothing aside', async () => {
  const cluster = await simulateCluster({ brokers: 1 });
  const [old] = await createPartitions(cluster, { name: 'orders', partitions: 600 });
  await old.write('old');
  await cluster.call((broker) => broker.deleteTopic('orders'));
  const [fresh] = await createPartitions(cluster, { name: 'orders' });
  expect(await fresh.write('new')).toBe(0);
  const folders = () =>
    cluster.directories
      .get(1)
      .partitions()
      .filter(({ topic }) => topic === 'orders');
  expect(folders().length).toBeGreaterThan(100);
  await cluster.time.runUntil(() => folders().length === 1);
  expect([await fresh.read(), cluster.logged(/moved to/)]).toEqual([['new'], []]);
});

async function clusterWithout(down: number[], options) {
  const cluster = await simulateCluster(options);
  await createPartitions(cluster, { name: 'grown' });
  for (const id of down) await cluster.stop(id);
  return cluster;
}

test.each([1, 2, 3])(
  'with 2 of 5 brokers down, every partition of a new topic of %i replicas takes writes',
  async (replicationFactor) => {
    const cluster = await clusterWithout([4, 5], { brokers: 5 });
    const partitions = await createPartitions(cluster, { name: 'orders', partitions: 10, replicationFactor });
    const offsets = await cluster.time.settle(
      Promise.all(partitions.map((partition) => partition.send('a'))),
    );
    expect(offsets).toEqual(Array(10).fill(0));
  },
);

test('with 2 of 5 brokers down, every added partition takes writes', async () => {
  const cluster = await clusterWithout([4, 5], { brokers: 5 });
  const topic = await cluster.call((broker) => broker.alterTopic('grown', { partitions: 10 }));
  for (let partition = 1; partition < 10; partition++)
    expect(await new SimulatedPartition(cluster, topic, partition).write('a')).toBe(0);
});

test.each([
  ['its minimum is more than are running', { config: { 'min.insync.replicas': '3' } }],
  ['its assignment names too few that are running', { replicationFactor: 1, assignments: [[3]] }],
])('a topic is refused, with the broker to start, if %s', async (_, topic) => {
  const cluster = await clusterWithout([3], {});
  const create = () => cluster.call(({ admin }) => admin.createWith({ name: 'orders', ...topic }));
  await expect(create()).rejects.toMatchObject({
    code: 'NOT_ENOUGH_REPLICAS',
    message: expect.stringMatching(/^Partition orders-0 .*min\.insync\.replicas.* Start broker 3\.$/),
  });
  expect(cluster.broker(1).metadata.image.topics.has('orders')).toBe(false);
  await cluster.start(3);
  await create();
});

const record = { key: null, value: Buffer.from('a'), headers: [], timestampMs: 0 };
const writeToNewTopic = (cluster) =>
  cluster.ask(1, (broker) =>
    broker.write('orders', [{ ...record, timestampMs: cluster.time.wallMs() }], 'all'),
  );

test('the first write to a new topic succeeds after the brokers have stalled for 7 seconds', async () => {
  const cluster = await simulateCluster();
  for (const id of [1, 2, 3]) cluster.process(id).freeze();
  await cluster.time.runFor(7000);
  cluster.process(1).thaw();
  const written = writeToNewTopic(cluster);
  await cluster.time.runFor(500);
  for (const id of [2, 3]) cluster.process(id).thaw();
  expect(await cluster.time.settle(written)).toMatchObject({ offsets: [0] });
});

test('a change that needs brokers which stay down is refused with an error that can be retried', async () => {
  const cluster = await clusterWithout([2, 3], {});
  const changes = [
    () => writeToNewTopic(cluster),
    () => cluster.ask(1, (broker) => broker.alterTopic('grown', { partitions: 2 })),
    () => cluster.ask(1, (broker) => broker.moves.balance({})),
    () => cluster.ask(1, (broker) => broker.access.admin.deleteAcls([{}])),
  ];
  for (const change of changes)
    await expect(cluster.time.settle(change(), 5000)).rejects.toMatchObject({
      retriable: true,
      message: expect.stringMatching(/only while at least half of the brokers are up. Start broker 2 or 3.$/),
    });
});

test('a write to the last partition of a large new topic has its leader and followers open that one first', async () => {
  const cluster = await simulateCluster();
  void cluster.ask(1, (broker) => broker.createTopic({ name: 'large', partitions: 600 }));
  await cluster.time.runUntil(() => unopenedOn(cluster, 1) > 500);
  const topic = cluster.broker(1).metadata.image.topics.get('large');
  expect(await new SimulatedPartition(cluster, topic, 599).write('a')).toBe(0);
  for (const id of cluster.brokerIds) expect(unopenedOn(cluster, id)).toBeGreaterThan(200);
});
