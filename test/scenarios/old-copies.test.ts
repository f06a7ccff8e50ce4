import { expect, test } from 'vitest';
import { deleteRecordsAtLeader } from '../../packages/broker/src/core/partition/requests/delete-records.ts';
import { SimulatedCluster } from '../simulation/cluster.ts';
import { simulatePartition } from '../simulation/partition.ts';

const BROKERS = [1, 2, 3];

/** The brokers' copies have `early` and lack `late`. */
async function backUpAndWriteOn(ids: number[], how: 'stopped' | 'running', options = {}) {
  const { cluster, orders, time } = await simulatePartition(options);
  await orders.write('early');
  await time.runFor(6000);
  if (how === 'stopped') for (const id of ids) await cluster.stop(id);
  const copies = new Map(ids.map((id) => [id, cluster.copyDisk(id)]));
  if (how === 'stopped') await cluster.start(...ids);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.write('late')).toBe(1);
  return { cluster, orders, time, copies };
}

test.each(['stopped', 'running'] as const)(
  'a copy made of a %s broker is found out before it leads, and catches up',
  async (how) => {
    const { cluster, orders, time, copies } = await backUpAndWriteOn([1], how);
    await time.runFor(2000);
    cluster.kill('controller-1', ...BROKERS);
    cluster.replaceDisk(1, copies.get(1));
    await cluster.start('controller-1', 1);
    await time.runFor(10_000);
    expect(cluster.logged(/the log directory is an old copy/)).toHaveLength(1);
    await expect(orders.read()).rejects.toMatchObject({ code: 'LEADER_NOT_AVAILABLE' });

    await cluster.start(2, 3);
    await time.runUntil(() => orders.isHealthy);
    for (const id of BROKERS) expect(await orders.valuesOn(id)).toEqual(['early', 'late']);
  },
);

test('copies on every broker leave the partition offline until one directory is back', async () => {
  const { cluster, orders, time, copies } = await backUpAndWriteOn(BROKERS, 'stopped');
  await time.runFor(2000);
  cluster.kill(...BROKERS);
  const own = BROKERS.map((id) => cluster.replaceDisk(id, copies.get(id)));
  await cluster.start(...BROKERS);
  await time.runFor(10_000);
  expect(await orders.write('would take offset 1')).toMatchObject({
    outcome: 'rejected',
    message: expect.stringContaining('an old copy'),
  });

  for (const id of BROKERS) {
    cluster.kill(id);
    cluster.replaceDisk(id, own[id - 1]);
    await cluster.start(id);
  }
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(['early', 'late']);
});

test('a backup of a stopped cluster is old before the first record after it is acknowledged', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('early');
  for (const id of BROKERS) await cluster.stop(id);
  const copies = BROKERS.map((id) => cluster.copyDisk(id));
  await cluster.start(...BROKERS);
  await orders.write('late');
  cluster.kill('controller-1', ...BROKERS);
  for (const id of BROKERS) cluster.replaceDisk(id, copies[id - 1]);
  await cluster.start('controller-1', ...BROKERS);
  await time.runFor(5000);
  expect(await orders.write('would take offset 1')).toMatchObject({ outcome: 'rejected' });
});

test('a clean stop outdates a copy made a moment before, even of the only replica', async () => {
  const { cluster, orders, time, copies } = await backUpAndWriteOn([1], 'running', { brokers: 1 });
  await cluster.stop(1);
  cluster.replaceDisk(1, copies.get(1));
  await cluster.start(1);
  await time.runFor(2000);
  await expect(orders.read()).rejects.toThrow('an old copy');
  expect(await cluster.call((broker) => broker.electLeader('orders', 0, { type: 'unclean' }))).toMatchObject({
    loss: { fromOffset: 1 },
  });
  expect(await orders.read()).toEqual(['early']);
});

test("another broker's journal exposes a copy after the store was wiped", async () => {
  const { cluster, orders, time, copies } = await backUpAndWriteOn([1], 'stopped');
  await time.runFor(2000);
  cluster.kill(2);
  await orders.write('on 1 and 3');
  cluster.kill('controller-1', 1, 3);
  cluster.replaceDisk(1, copies.get(1));
  cluster.store.flush();
  await cluster.start('controller-1', 1);
  await time.runFor(5000);
  await cluster.start(2);
  await time.runFor(10_000);
  expect(cluster.logged(/the log directory is an old copy/)).toHaveLength(1);
  expect(await orders.write('would take offset 2')).toMatchObject({ outcome: 'rejected' });

  await cluster.start(3);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(['early', 'late', 'on 1 and 3']);
});

test('a copy acknowledges nothing while the store that would expose it is being restored', async () => {
  const { cluster, orders, time, copies } = await backUpAndWriteOn([3], 'running');
  await time.runFor(2000);
  const release = cluster.network.impose('hold', ({ route }) => route === 'report-image');
  cluster.kill('controller-1', 3);
  cluster.store.flush();
  await cluster.start('controller-1');
  cluster.replaceDisk(3, copies.get(3));
  void cluster.launch(3);
  let answer: unknown;
  orders.send('held', { via: 1 }).then((result) => (answer = result));
  await time.runFor(2000);
  expect([answer, orders.logOn(3).endOffset]).toEqual([undefined, 1]);
  release();
  await time.runUntil(() => answer === 2);
});

test('two copies that start first on an empty store wait for the third broker, which exposes them', async () => {
  const { cluster, orders, time, copies } = await backUpAndWriteOn([1, 2], 'stopped');
  cluster.kill('controller-1', ...BROKERS);
  for (const [id, copy] of copies) cluster.replaceDisk(id, copy);
  cluster.store.flush();
  await cluster.start('controller-1', 1, 2);
  const write = orders.send('would take offset 1', { via: 1 });
  await time.runFor(2000);
  await cluster.start(3);
  expect(await time.settle(write)).toMatchObject({ outcome: 'rejected' });
  await time.runFor(2000);
  expect(cluster.logged(/is an old copy/)).toHaveLength(2);
  await cluster.call((broker) => broker.electLeader('orders', 0, { type: 'unclean' }), 3);
  expect(await orders.read()).toEqual(['early', 'late']);
});

test.each([
  ['knows to be committed', 1000],
  ['has only just acknowledged', 0],
])(
  'a copy from the last moment before a crash gives way to a follower with a record that it %s',
  async (_, ms) => {
    const { cluster, orders, time } = await simulatePartition();
    await orders.write('early');
    await time.runFor(6000);
    cluster.kill('controller-1');
    await orders.write('fills the epoch that nobody stores');
    await time.runFor(1000);
    const copy = cluster.copyDisk(1);
    await orders.write('late');
    await time.runFor(ms && ms + 5000);
    cluster.kill(...BROKERS);
    cluster.replaceDisk(1, copy);
    await cluster.start('controller-1', 1);
    await time.runUntil(() => orders.replicaOn(1)?.leadership);

    await cluster.start(2, 3);
    await time.runUntil(() => orders.isHealthy);
    expect((await orders.read()).at(-1)).toBe('late');
    expect(orders.state.unclean_epoch).toBeUndefined();
  },
);

test('crashes and restarts never make a directory pass for a copy', async () => {
  const { cluster, orders, time } = await simulatePartition();
  for (let round = 0; round < 12; round++) {
    await orders.write(`${round}`);
    await time.runFor(130 * round);
    const id = BROKERS[round % 3];
    if (round % 2) cluster.cutPower(id);
    else await cluster.stop(id);
    await cluster.start(id);
    await time.runUntil(() => orders.isHealthy);
  }
  expect(cluster.logged(/old copy/)).toEqual([]);
});

test("a directory from a copy of the cluster is refused, and the copy's deletions stay there", async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('kept');
  const copy = new SimulatedCluster({ seed: 2 });
  const transfer = (from, to, id) => {
    to.replaceDisk(id);
    for (const path of from.disk(id).listFiles()) to.disk(id).replaceFile(path, from.disk(id).readFile(path));
  };
  for (const id of BROKERS) transfer(cluster, copy, id);
  await copy.start(...copy.serviceIds);
  await copy.call((broker) => broker.deleteTopic('orders'));
  await orders.write('written since');

  await cluster.stop(1);
  const own = cluster.disk(1);
  transfer(copy, cluster, 1);
  await expect(cluster.start(1)).rejects.toThrow(/comes from a copy of the cluster/);
  await time.runFor(5000);
  cluster.kill(1);
  cluster.replaceDisk(1, own);
  await cluster.start(1);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(['kept', 'written since']);
});

test('a leader that refilled from inside a gap of compaction is not taken for an old copy', async () => {
  const { cluster, orders, time } = await simulatePartition({
    config: { 'log.cleaner.backoff.ms': '1000' },
    topic: {
      config: {
        'cleanup.policy': 'compact,delete',
        'segment.ms': '8000',
        'min.cleanable.dirty.ratio': '0.01',
      },
    },
  });
  for (let count = 0; count < 5; count++) await orders.write('early', { key: 'k' });
  await time.settle(deleteRecordsAtLeader(orders.replicaOn(1), 2, { waitMs: () => 5000 }));
  await time.runFor(1000);
  await cluster.stop(3);
  for (let count = 0; count < 20; count++) {
    await orders.write('late', { key: 'k' });
    await time.runFor(600);
  }
  await time.runFor(20_000);
  cluster.brokerIds.push(4, 5);
  await cluster.start(4, 5);
  const partitions = [{ topic: 'orders', partition: 0, replicas: [4, 5, 3] }];
  await cluster.call(({ moves }) => moves.alter({ kind: 'reassign', partitions }));
  await time.runUntil(() => !orders.state.replicas.includes(1));
  expect(orders.logOn(4).epochOf(4)).toBe(-1);

  await cluster.start(3);
  await time.runUntil(() => orders.isHealthy);
  expect(cluster.logged(/lacks|aside/)).toEqual([]);
});

test('an idle cluster writes no epochs', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('a');
  await time.runFor(10_000);
  const { revision } = cluster.broker(1).metadata;
  await time.runFor(20_000);
  expect(cluster.broker(1).metadata.revision).toBe(revision);
});
