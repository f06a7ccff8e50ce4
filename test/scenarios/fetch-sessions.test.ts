import { encodeBatch, HighwaterError, NO_HEADERS } from '@highwater/protocol';
import { expect, test, vi } from 'vitest';
import { createPartitions, type SimulatedPartition, simulatePartition } from '../simulation/partition.ts';

const repliesTo2 = ({ route, to, isReply }) => route === 'replica-fetch' && isReply && to === 'broker-2';

/** Appends at the leader at once, as a write that nothing slows down would. */
function append(partition: SimulatedPartition, value: string | Buffer) {
  const { leader, leader_epoch } = partition.state;
  const timestampMs = partition.cluster.time.wallMs();
  const batch = encodeBatch([{ key: null, value: Buffer.from(value), headers: NO_HEADERS, timestampMs }]);
  partition.logOn(leader).appendAsLeader(batch, leader_epoch);
  partition.replicaOn(leader).onLeaderAppend();
}

test('a follower goes on fetching during a sync, and reports the sync as soon as it ends', async () => {
  const { cluster, orders, time } = await simulatePartition();
  const release = cluster.disk(2).holdSyncs();
  for (let count = 1; count <= 8; count++) {
    append(orders, `${count}`);
    await time.runUntil(() => orders.logOn(2).endOffset === count, 20);
  }
  await time.runFor(20);
  expect(orders.replicaOn(1).leadership.highWatermark).toBe(0);

  release();
  await time.runUntil(() => orders.replicaOn(1).leadership.highWatermark === 8, 50);
});

test('a follower that cannot sync takes a bounded amount, and the rest once it can', async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 2 });
  const release = cluster.disk(2).holdSyncs();
  for (let count = 0; count < 14; count++) append(orders, Buffer.alloc(1_000_000));
  await time.runFor(200);
  expect(orders.logOn(2).endOffset).toBeGreaterThanOrEqual(8);
  expect(orders.logOn(2).endOffset).toBeLessThanOrEqual(11);

  release();
  await time.runUntil(() => orders.replicaOn(1).leadership.highWatermark === 14, 200);
});

test('a follower whose sync hangs holds up a write for little longer than a dead one does', async () => {
  const { orders, time } = await simulatePartition();
  const sync = vi.spyOn(orders.logOn(2), 'sync').mockReturnValue(new Promise(() => {}));
  const startMs = time.monotonicMs();
  expect(await orders.write('held', { via: 1 })).toBe(0);
  expect(sync).toHaveBeenCalled();
  expect(orders.isr).toEqual([1, 3]);
  expect(time.monotonicMs() - startMs).toBeLessThan(6000);
});

test('a reply that follows one that was refused leaves no gap in the log', async () => {
  const { orders, time, network } = await simulatePartition();
  vi.spyOn(orders.logOn(2), 'appendAsFollower').mockImplementationOnce(() => {
    throw new HighwaterError('CORRUPT_MESSAGE', 'Damaged on the way.');
  });
  await time.runFor(20);
  const release = network.impose('hold', repliesTo2);
  for (const value of ['a', 'b']) {
    append(orders, value);
    await time.runFor(10);
  }
  release();
  await time.runUntil(() => orders.isHealthy, 100);
  expect(await orders.valuesOn(2)).toEqual(['a', 'b']);
});

test.each(['cut', 'drop'] as const)(
  'after a %s of one reply, the follower gets its records again',
  async (fate) => {
    const { orders, time, network } = await simulatePartition();
    const lift = network.impose(fate, repliesTo2);
    append(orders, 'lost');
    await time.runFor(10);
    lift();
    append(orders, 'next');
    await time.runUntil(() => orders.isHealthy, fate === 'cut' ? 500 : 10_000);
    expect(await orders.valuesOn(2)).toEqual(['lost', 'next']);
  },
);

test('cached batches in a reply survive the appends that come while it waits for a file', async () => {
  const { cluster, orders, time } = await simulatePartition();
  const partitions = await createPartitions(cluster, { name: 'cold', partitions: 3 });
  await time.runUntil(() => partitions.every((partition) => partition.isHealthy));
  await time.runFor(1000);
  const cold = partitions.find(({ state }) => state.leader === 1);
  const log = cold.logOn(1);
  const read = log.read.bind(log);
  const slowRead = vi.spyOn(log, 'read').mockImplementationOnce(async (range) => {
    for (let count = 0; count < 20; count++) append(orders, `${count}`);
    return read(range);
  });
  const appends = [2, 3].map((id) => vi.spyOn(orders.logOn(id), 'appendAsFollower'));
  append(orders, 'cached');
  append(cold, Buffer.alloc(2000));
  await time.runUntil(() => orders.isHealthy && cold.isHealthy);
  expect(slowRead).toHaveBeenCalled();
  expect(appends.flatMap(({ mock }) => mock.results).filter(({ type }) => type === 'throw')).toEqual([]);
  expect((await orders.valuesOn(2))[0]).toBe('cached');
});
