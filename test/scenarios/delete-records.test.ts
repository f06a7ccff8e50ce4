import { expect, test } from 'vitest';
import { deleteRecordsAtLeader } from '../../packages/broker/src/core/partition/requests/delete-records.ts';
import { simulatePartition } from '../simulation/partition.ts';

async function withFiveRecords(options = {}) {
  const world = await simulatePartition(options);
  const { cluster, orders, time } = world;
  await orders.write(['a', 'b', 'c', 'd', 'e']);
  const remove = (below, { via = orders.state.leader, waitMs = 30_000 } = {}) =>
    cluster.ask(via, () => deleteRecordsAtLeader(orders.replicaOn(via), below, { waitMs: () => waitMs }));
  const outcome = (...args: Parameters<typeof remove>) =>
    time.settle(remove(...args).catch(({ code }) => code));
  return { ...world, remove, outcome };
}

const cutReplication = (network, follower: number) =>
  network.impose('drop', ({ from, to }) => from === `broker-${follower}` && to === 'broker-1');

test.each([1, 2, 3, 4, 5])(
  'deleted records stay deleted through a power cut and a failover (seed %i)',
  async (seed) => {
    const { cluster, orders, time, outcome } = await withFiveRecords({ seed });
    expect(await outcome(3)).toBe(3);

    cluster.cutPower(1, 2, 3);
    await cluster.start(2, 3);
    await time.runUntil(() => orders.state.leader > 1);
    expect(await orders.write('f')).toBe(5);
    expect(await orders.read()).toEqual(['d', 'e', 'f']);
  },
);

test('the reply waits for every in-sync replica', async () => {
  const { orders, network, outcome } = await withFiveRecords();
  const mend = cutReplication(network, 3);
  expect(await outcome(2, { waitMs: 2000 })).toBe('REQUEST_TIMED_OUT');
  expect(orders.isr).toEqual([1, 2, 3]);

  mend();
  expect(await outcome(2)).toBe(2);
  expect([1, 2, 3].map((id) => orders.logOn(id).startOffset)).toEqual([2, 2, 2]);
});

test('a replica that missed the deletion rejoins the ISR only with the new start', async () => {
  const { cluster, orders, time, outcome } = await withFiveRecords();
  cluster.kill(3);
  expect(await outcome(4)).toBe(4);

  void cluster.launch(3);
  await time.runUntil(() => orders.replicaOn(1).leadership.proposal?.add.length > 0);
  expect(orders.logOn(3).startOffset).toBe(4);
  await time.runUntil(() => orders.isHealthy);
  cluster.kill(1, 2);
  await time.runUntil(() => orders.state.leader === 3);
  expect(await orders.read({ via: 3 })).toEqual(['e']);
});

const isReplyToThree = ({ route, to }) => route === 'replica-fetch' && to === 'broker-3';

test.each([
  ['the partition changes', ({ cluster }) => cluster.kill(2)],
  ['its channel breaks', ({ network, time }) => time.after(30, network.impose('cut', isReplyToThree))],
])('a follower reports the start that it was storing when %s', async (_, interrupt) => {
  const world = await withFiveRecords({ config: { 'replica.fetch.wait.max.ms': '20' } });
  const { cluster, orders, time, network, remove } = world;
  const releaseSyncs = cluster.disk(3).holdSyncs(orders.folder);
  const removed = remove(4, { waitMs: 5000 }).catch(({ code }) => code);
  await time.runUntil(() => orders.logOn(2).startOffset === 4);
  await time.runFor(20);
  interrupt(world);
  const releaseReplies = network.impose('hold', isReplyToThree);
  await time.runFor(200);
  expect(orders.logOn(3).startOffset).toBe(0);

  // The answer to its new position comes too late to tell it anything.
  releaseSyncs();
  await time.runUntil(() => orders.logOn(3).startOffset === 4);
  releaseReplies();
  expect(await time.settle(removed)).toBe(4);
});

test('nothing is deleted while a replica outside the ISR could be elected', async () => {
  const { cluster, orders, time, outcome } = await withFiveRecords();
  cluster.kill(2, 3);
  await time.runUntil(() => orders.isr.length === 1);
  expect(await outcome(2)).toBe('NOT_ENOUGH_REPLICAS');
  expect(orders.logOn(1).startOffset).toBe(0);
});

test('a leader that is replaced while it waits does not report success', async () => {
  const { cluster, orders, time, network, remove, outcome } = await withFiveRecords();
  cutReplication(network, 2);
  const waiting = remove(2).catch(({ code }) => code);
  await time.runUntil(() => orders.logOn(1).startOffset === 2);
  await time.settle(cluster.broker(1).handOver());
  expect(await time.settle(waiting)).toBe('NOT_LEADER_OR_FOLLOWER');
  await time.runUntil(() => orders.replicaOn(2).leadership);
  expect(await outcome(2, { via: 2 })).toBe(2);
});

test('only committed records can be deleted, and an offset already passed changes nothing', async () => {
  const { orders, outcome } = await withFiveRecords();
  expect([await outcome(6), await outcome(-2), await outcome(1, { via: 2 })]).toEqual([
    'OFFSET_OUT_OF_RANGE',
    'OFFSET_OUT_OF_RANGE',
    'NOT_LEADER_OR_FOLLOWER',
  ]);
  expect([await outcome('high-watermark'), await outcome(1)]).toEqual([5, 5]);
  expect(await orders.write('f')).toBe(5);
  expect(await orders.read()).toEqual(['f']);
});

test('a replica on a new disk refills from a start that lies inside a batch', async () => {
  const { cluster, orders, time, outcome } = await withFiveRecords();
  await outcome(3);
  cluster.kill(2);
  cluster.replaceDisk(2);
  await cluster.start(2);
  await time.runUntil(() => orders.isHealthy);
  cluster.kill(1);
  await time.runUntil(() => orders.state.leader === 2);
  expect(await orders.read()).toEqual(['d', 'e']);
});
