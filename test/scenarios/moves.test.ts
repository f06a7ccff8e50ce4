import { countUnhealthy } from '@highwater/metadata';
import { expect, test } from 'vitest';
import { fill, simulateMoves } from '../simulation/moves.ts';

const SLOW = { throttleBytesPerSecond: 2000 };

test('a partition moves to wholly other brokers while it takes writes, and the old ones delete it', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1, 2, 3]], { brokers: 6 });
  const seen = new Set();
  time.afterStep = () => {
    const { image } = cluster.broker(1).metadata;
    seen.add(
      `minimum ${orders.state.min_isr}, ${countUnhealthy(image, image.topics.get('orders')).underReplicated} short`,
    );
  };
  await fill(orders, 4);
  expect(await move([[4, 5, 6]], { throttleBytesPerSecond: 20_000 })).toEqual([
    { topic: 'orders', partition: 0, from: [1, 2, 3], to: [4, 5, 6] },
  ]);
  let count = 4;
  while (orders.state.move) {
    expect(await orders.write(`${count}`, { via: 2 })).toBe(count++);
    await time.runFor(20);
  }
  await settled();

  expect(count).toBeGreaterThan(10);
  expect(orders.state).toMatchObject({ replicas: [4, 5, 6], leader: 4 });
  expect(await orders.valuesOn(6)).toHaveLength(count);
  expect([...seen]).toEqual(['minimum 2, 0 short']);
  await time.runUntil(() => [1, 2, 3].every((id) => !orders.hasFolderOn(id)));
  expect(cluster.logs.filter(({ level }) => level !== 'info')).toEqual([]);
});

test.each([
  ['what one broker takes in', [[1], [2]], [[3], [3]]],
  ['what one broker sends', [[1], [1]], [[2], [3]]],
])('a throttle bounds %s, over all of its moves', async (_, from, to) => {
  const { partitions, time, move, settled } = await simulateMoves(from, { brokers: 3 });
  for (const partition of partitions) await fill(partition, 20);
  const startMs = time.nowMs;
  await move(to, { throttleBytesPerSecond: 10_000 });
  await settled();
  expect(time.nowMs - startMs).toBeGreaterThan(3500);
  expect(time.nowMs - startMs).toBeLessThan(4500);
});

test('a throttled move shows its progress, slows no write, and can be sped up', async () => {
  const { cluster, orders, time, move, settled, listMoves } = await simulateMoves([[1, 2, 3]]);
  await fill(orders, 10);
  await move([[1, 2, 4]], { throttleBytesPerSecond: 1 });
  const startMs = time.nowMs;
  await fill(orders, 10);
  expect(time.nowMs - startMs).toBeLessThan(200);

  const totalBytes = orders.logOn(1).sizeBytes;
  expect(await listMoves()).toMatchObject([
    {
      adding: [4],
      removing: [3],
      phase: 'copying',
      totalBytes,
      copiedBytes: totalBytes / 20,
      throttleBytesPerSecond: 1,
    },
  ]);
  expect((await cluster.call((broker) => broker.describeTopic('orders'))).partitions[0]).toMatchObject({
    replicas: [1, 2, 3, 4],
    isr: [1, 2, 3],
    move: { adding: [4], removing: [3], target: [1, 2, 4] },
  });
  await cluster.call(({ moves }) => moves.throttle(1_000_000));
  await settled(2000);
});

test("a move with no throttle takes the brokers' rates: the one that Kafka's tool set, else their setting", async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1]], {
    brokers: 3,
    config: { 'replica.move.bytes.per.second': '10000' },
  });
  await fill(orders, 21);
  await cluster.call(({ moves }) => moves.setCopyRates({ broker: 3, rates: { follower: 2000 } }));
  const secondsTo = async (broker) => {
    const startMs = time.nowMs;
    await move([[broker]]);
    await settled();
    return Math.round((time.nowMs - startMs) / 1000);
  };
  expect([await secondsTo(2), await secondsTo(3)]).toEqual([2, 10]);
});

test.each([1, 2, 3, 5, 9])(
  "a slow move holds up no faster one, and goes on as soon as its broker's rate is raised (seed %i)",
  async (seed) => {
    const { cluster, partitions, time, move, settled } = await simulateMoves([[1], [1]], {
      brokers: 2,
      seed,
    });
    for (const partition of partitions) await fill(partition, 5);
    const setRate = (follower) =>
      cluster.call(({ moves }) => moves.setCopyRates({ broker: 2, rates: { follower } }));
    await setRate(1);
    await move([[2], [2]]);
    await time.runFor(100);
    await move([[2]], { throttleBytesPerSecond: 10_000 });
    await time.runUntil(() => partitions[0].isHealthy, 1000);
    expect(partitions[1].state.move.copying).toEqual([2]);
    await setRate(null);
    await settled(1000);
  },
);

test('a broker copies eight partitions at a time, and the rest are queued', async () => {
  const { partitions, time, move, settled, listMoves } = await simulateMoves(Array(11).fill([1]), {
    brokers: 2,
  });
  for (const partition of partitions) await fill(partition, 2);
  let most = 0;
  time.afterStep = () => {
    most = Math.max(most, partitions.filter(({ state }) => state.move?.copying.length > 0).length);
  };
  await move(Array(11).fill([2]), { throttleBytesPerSecond: 5000 });
  await time.runFor(100);
  expect((await listMoves()).filter(({ phase }) => phase === 'queued')).toHaveLength(3);
  await settled();
  expect(most).toBe(8);
});

test('copies that have lost their leader hold up no other', async () => {
  const { cluster, partitions, time, move } = await simulateMoves([...Array(8).fill([4]), [1]]);
  for (const partition of partitions) await fill(partition, 2);
  await move(Array(8).fill([2]), { throttleBytesPerSecond: 1 });
  await time.runUntil(() => partitions[7].state.move.copying.length > 0);
  cluster.kill(4);
  await cluster.call(({ moves }) => moves.reassign([{ topic: 'orders', partition: 8, replicas: [2] }]));
  await time.runUntil(() => partitions[8].isHealthy, 10_000);
  expect(partitions[8].state.replicas).toEqual([2]);
});

test('a cancelled move leaves the partition as it was, and its partial copy is deleted', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1, 2, 3]]);
  await fill(orders, 10);
  await move([[4, 3]], SLOW);
  await time.runUntil(() => orders.logOn(4)?.endOffset > 0);
  await cluster.call(({ moves }) => moves.cancel());
  await settled();
  expect(orders.state).toMatchObject({ replicas: [1, 2, 3], leader: 1, leader_epoch: 0, min_isr: 2 });
  await time.runUntil(() => !orders.hasFolderOn(4));

  await move([[4, 3]]);
  await settled();
  expect(await orders.valuesOn(4)).toHaveLength(10);
});

test('a move outlasts its controller, a store that forgets it, and a restart of the broker that copies', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1, 2, 3]], { controllers: 2 });
  await fill(orders, 20);
  const before = cluster.store.save();
  await move([[4, 2, 3]], SLOW);
  cluster.kill((await cluster.readStore()).activeController);
  cluster.store.restore(before);
  await time.runUntil(() => orders.state.generation === 1 && orders.logOn(4)?.endOffset > 2);
  expect(orders.state.move).toMatchObject({ copying: [4], throttle: 2000 });
  cluster.cutPower(4);
  await cluster.start(4);
  await settled();
  expect(orders.state.replicas).toEqual([4, 2, 3]);
  expect(await orders.valuesOn(4)).toHaveLength(20);
});

test('the replica count grows and shrinks, the minimum follows at the end, and new partitions get the new count', async () => {
  const { cluster, orders, time, settled } = await simulateMoves([[1]]);
  await fill(orders, 3);
  await cluster.call(({ moves }) => moves.setReplicationFactor('orders', 3, SLOW));
  await time.runFor(100);
  expect(orders.state.min_isr).toBe(1);
  const grown = await cluster.call((broker) => broker.alterTopic('orders', { partitions: 2 }));
  expect(grown.partitions[1].replicas).toHaveLength(3);
  await settled();
  expect(orders.state).toMatchObject({ isr: { length: 3 }, min_isr: 2, leader: 1 });

  await cluster.call(({ moves }) => moves.setReplicationFactor('orders', 1));
  await settled();
  expect(orders.state).toMatchObject({ replicas: [1], min_isr: 1 });
  expect(await cluster.call((broker) => broker.listTopics())).toMatchObject([{ replicationFactor: 1 }]);
});

test('a move waits, and says why, rather than give up a sound copy for a broker that is down', async () => {
  const { cluster, partitions, time, move, settled, listMoves } = await simulateMoves([
    [1, 2, 3],
    [1, 2, 4],
  ]);
  cluster.kill(4);
  await move([
    [1, 2, 4],
    [1, 4],
  ]);
  await time.runFor(3000);
  expect(partitions.map(({ isr }) => isr)).toEqual([
    [1, 2, 3],
    [1, 2],
  ]);
  expect((await listMoves()).map(({ blocked }) => blocked)).toEqual([
    'It waits for broker 4 to start.',
    'It would be left with fewer copies in sync, so it waits for broker 4 to start.',
  ]);
  await cluster.start(4);
  await settled();
});

test('a broker that was down throughout deletes its copy when it returns', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1, 2, 4]]);
  await orders.write('a');
  cluster.kill(4);
  await move([[1, 2, 3]]);
  await time.runUntil(() => orders.isHealthy);
  await cluster.start(4);
  await time.runUntil(() => orders.hasFolderOn(4) === false);
  await settled();
});

test('a topic that is deleted while it moves leaves nothing behind', async () => {
  const { cluster, orders, time, move, settled } = await simulateMoves([[1]]);
  await fill(orders, 3);
  await move([[2]]);
  await settled();
  await move([[3]], SLOW);
  await time.runUntil(() => orders.logOn(3));
  await cluster.call((broker) => broker.deleteTopic('orders'));
  await time.runFor(500);
  for (const directory of cluster.directories.values()) {
    expect(directory.partitions().filter(({ topic }) => topic === 'orders')).toEqual([]);
    expect([...directory.journal.entries.keys()].filter((key) => key.includes(orders.key))).toEqual([]);
  }
});

test('a bad request names its fault, and starts none of its moves', async () => {
  const { cluster, move, listMoves } = await simulateMoves([[1], [2]]);
  const refusals = [
    [() => move([[2], [9]]), /Broker 9 is not registered/],
    [() => move([[2], [3, 3]]), /orders-1 names one broker twice/],
    [() => move([[2], []]), /orders-1 has no replicas/],
    [() => move([[2], [3], [3]]), /has no partition 2/],
    [
      () => cluster.call(({ moves }) => moves.setReplicationFactor('orders', 5)),
      /only 4 brokers can hold orders-0/,
    ],
    [() => cluster.call(({ moves }) => moves.setReplicationFactor('__coordinator', 1)), /is internal/],
  ];
  for (const [request, message] of refusals) await expect(request()).rejects.toThrow(message);
  expect(await move([[2], [3]], { dryRun: true })).toHaveLength(2);
  expect(await listMoves()).toEqual([]);
  expect(cluster.logged(/moves were changed/)).toEqual([]);
});
