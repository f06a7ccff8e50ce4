import { expect, test } from 'vitest';
import { deleteRecordsAtLeader } from '../../packages/broker/src/core/partition/requests/delete-records.ts';
import { createPartitions } from '../simulation/partition.ts';
import {
  attemptsIn,
  partitionsOf,
  receiptsOf,
  simulateQueue,
  statePartitionsOf,
  watch,
} from '../simulation/queue.ts';

const named = (name: string, count: number) => Array.from({ length: count }, (_, index) => `${name}${index}`);

/** Only the leader gets the records `lost`, while both replicas get the queue's state. The leader is then given up. */
async function withCutUnderState(
  handle: (world: Awaited<ReturnType<typeof simulateQueue>>) => Promise<unknown>,
) {
  const topic = { replicationFactor: 2, assignments: [[4, 5]] };
  const world = await simulateQueue({ lockMs: 600_000 }, { brokers: 5, topic });
  const { cluster, orders, state, time } = world;
  await orders.write('kept');
  await world.drain();
  await time.runUntil(() => orders.isHealthy);
  cluster.disk(5).failWrites('EIO', orders.folder);
  await orders.write(named('lost', 3));
  await time.runUntil(() => orders.isr.length === 1);
  await handle(world);
  expect(state.isr).toEqual([4, 5]);

  cluster.cutPower(4);
  cluster.disk(5).heal();
  await time.runUntil(() => orders.state.leader === null && state.state.leader === 5);
  // The replica reopens its log after a while.
  await time.runFor(30_000);
  await cluster.call((broker) => broker.electLeader('orders', 0, { type: 'unclean' }));
  await time.runUntil(() => orders.replicaOn(5).leadership);
  expect(orders.logOn(5).endOffset).toBe(1);
  return world;
}

test.each([2, 3, 5])(
  'after an unclean election, %i new records are delivered at offsets that the queue had accepted',
  async (count) => {
    const { orders, drain } = await withCutUnderState(async (world) =>
      expect(await world.drain()).toHaveLength(3),
    );
    await orders.write(named('new', count));
    expect(attemptsIn(await drain())).toEqual(named('new', count).map((value) => `${value}#1`));
  },
);

test('the lock or the delay of a record that an unclean election cut does not pass to the next at its offset', async () => {
  let receipts: string[];
  const { orders, settle, drain } = await withCutUnderState(async (world) => {
    receipts = receiptsOf(await world.receive());
    await world.settle({ release: [{ receipt: receipts[0], delayMs: 600_000 }] });
  });
  await orders.write(named('new', 3));
  expect(await settle({ accept: receipts })).toEqual(['LOCK_LOST', 'LOCK_LOST', 'LOCK_LOST']);
  expect(attemptsIn(await drain())).toEqual(['new0#1', 'new1#1', 'new2#1']);
});

test('a queue that is deleted and made again starts afresh, and refuses the old receipts', async () => {
  const { cluster, orders, state, time, receive, beginReceive, settle, describe } = await simulateQueue({
    maxAttempts: 7,
  });
  await orders.write(['a', 'b']);
  const old = receiptsOf(await receive());
  await settle({ accept: [old[0]] });
  const waiting = watch(beginReceive({ via: 2, waitMs: 20_000 }));
  await time.runFor(100);
  await cluster.call(({ queues }) => queues.delete('work'));
  await time.runUntil(() => waiting.ended && cluster.brokerIds.every((id) => !state.hasFolderOn(id)), 5000);
  expect(waiting.error).toMatchObject({ code: 'GROUP_ID_NOT_FOUND' });

  expect(attemptsIn(await receive())).toEqual(['a#1', 'b#1']);
  expect(await settle({ accept: old })).toHaveLength(2);
  expect(await describe()).toMatchObject({ maxAttempts: 5, locked: 2 });
});

test('a topic that is deleted and made again is read from its start, and its old receipts settle nothing', async () => {
  const { cluster, orders, time, receive, beginReceive, settle, describe } = await simulateQueue();
  await orders.write(['a', 'b']);
  const old = receiptsOf(await receive());
  await settle({ accept: [old[0]] });
  await cluster.call((broker) => broker.deleteTopic('orders'));
  const waiting = beginReceive({ via: 2, waitMs: 20_000 });
  await time.runFor(1000);

  const [again] = await createPartitions(cluster, { name: 'orders' });
  await again.write(['c', 'd']);
  expect(attemptsIn(await time.settle(waiting))).toEqual(['c#1', 'd#1']);
  expect(await settle({ accept: old })).toHaveLength(2);
  expect(await describe()).toMatchObject({ locked: 2 });
});

test.each([
  ['at the same leader', false],
  ['through a failover', true],
])('DeleteRecords takes unsettled records out of a queue, and frees their key %s', async (_, failsOver) => {
  const { cluster, orders, time, add, receive, settle, drain, failOver, describe } = await simulateQueue({
    orderByKey: true,
    lockMs: 5000,
  });
  const deliverAtMs = time.wallMs() + 5000;
  await add([
    { value: 'locked', key: 'a' },
    { value: 'released', key: 'b' },
    { value: 'delayed', key: 'c', deliverAtMs },
    { value: 'in line', key: 'a' },
    ...[...'abc'].map((key) => ({ value: `kept ${key}`, key })),
  ]);
  const [, { receipt }] = await receive();
  await settle({ release: [{ receipt, delayMs: 5000 }] });
  await cluster.call(() => deleteRecordsAtLeader(orders.replicaOn(1), 4, { waitMs: () => 5000 }), 1);
  if (failsOver) await failOver();

  expect(attemptsIn(await drain({ waitMs: 20_000 })).sort()).toEqual(['kept a#1', 'kept b#1', 'kept c#1']);
  expect(await describe()).toMatchObject({
    waiting: 0,
    delayed: 0,
    locked: 0,
    partitions: [{ startOffset: 7 }],
  });
});

test('a receive that is waiting gets the records of a partition that is added, whose state is replicated', async () => {
  const { cluster, time, add, beginReceive, settle, drain } = await simulateQueue();
  const waiting = beginReceive({ via: 3, waitMs: 30_000 });
  await time.runFor(100);
  await cluster.call((broker) => broker.alterTopic('orders', { partitions: 2 }));
  await add([{ value: 'a', partition: 1 }]);
  const records = await time.settle(waiting, 5000);
  expect(records).toMatchObject([{ value: 'a', partition: 1, attempt: 1 }]);

  const added = [partitionsOf(cluster, 'orders')[1], statePartitionsOf(cluster, 'work', 'orders')[1]];
  await time.runUntil(() => added.every(({ isHealthy }) => isHealthy));
  cluster.kill(added[0].state.leader);
  expect(await settle({ accept: receiptsOf(records) })).toEqual([]);
  expect(await drain({ waitMs: 60_000 })).toEqual([]);
});
