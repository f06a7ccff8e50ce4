import { expect, test } from 'vitest';
import { createPartitions, simulatePartition } from '../simulation/partition.ts';

const fetchesOf =
  (id: number) =>
  ({ route, from, to, isReply }) =>
    route === 'replica-fetch' && (isReply ? to : from) === `broker-${id}`;

test('the high watermark stands still while the ISR is below the minimum, so the last to leave may lead', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill(3);
  await orders.write('committed');
  cluster.kill(2);
  await time.runUntil(() => orders.isr.length === 1);
  expect(orders.state.eligible).toEqual([2]);

  await orders.write('only on the leader', { acks: 1 });
  await time.runFor(1000);
  expect(await orders.read()).toEqual(['committed']);

  cluster.kill(1);
  await cluster.start(3, 2);
  await time.runUntil(() => orders.isr.length === 2);
  expect(orders.state).toMatchObject({ leader: 2, eligible: [] });
  expect(await orders.read()).toEqual(['committed']);
});

test('a proposed replica does not count towards the minimum until the controller confirms it', async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  cluster.kill(2, 3);
  await time.runUntil(() => orders.isr.length === 1);
  const release = network.impose('hold', ({ route }) => route === 'alter-isr');
  await cluster.start(2);
  await orders.write('waiting', { acks: 1 });
  await time.runUntil(() => orders.logOn(2)?.syncedOffset === 1 && orders.replicaOn(1)?.leadership?.proposal);
  await time.runFor(500);
  expect(await orders.read()).toEqual([]);

  release();
  await time.runUntil(() => orders.replicaOn(1)?.leadership?.highWatermark === 1);
});

test('a returning leader drops its uncommitted tail', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('committed');
  const rejoin = cluster.isolate(1);
  await orders.write(['doomed', 'doomed too'], { via: 1, acks: 1 });
  await orders.write('replacement', { via: 2 });

  rejoin();
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.valuesOn(1)).toEqual(['committed', 'replacement']);
});

test('logs that diverge over several epochs converge on the last leader', async () => {
  const { cluster, orders, time } = await simulatePartition({
    brokers: 2,
    topic: { config: { 'unclean.leader.election.enable': 'true' } },
  });
  cluster.kill(2);
  for (const [id, value] of [
    [1, 'a'],
    [2, 'b'],
    [1, 'c'],
    [2, 'd'],
  ] as const) {
    if (cluster.process(id).dead) await cluster.start(id);
    await orders.write(value);
    cluster.kill(id);
  }
  await cluster.start(2);
  await time.runUntil(() => orders.state.leader === 2);
  await cluster.start(1);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.valuesOn(1)).toEqual(['b', 'd']);
});

test('a restarted follower keeps committed records that lie past its own high watermark', async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 2 });
  await orders.write('acknowledged');
  expect(orders.logOn(2)?.highWatermark).toBe(0);
  cluster.kill('controller-1', 1, 2);

  await cluster.start('controller-1', 2);
  await time.runUntil(() => orders.state.leader === 2);
  expect(await orders.read()).toEqual(['acknowledged']);
});

test('a leader waits for a replica that it proposed, until it learns the outcome', async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  cluster.kill(3);
  await time.runUntil(() => orders.isr.length === 2);
  const release = network.impose('hold', ({ route }) => route === 'alter-isr');
  await cluster.start(3);
  await time.runUntil(() => orders.replicaOn(1)?.leadership?.proposal);
  const resume = network.impose('hold', fetchesOf(3));

  let answer: unknown;
  orders.send('needs all three').then((result) => (answer = result));
  await time.runFor(2000);
  expect(orders.logOn(2)?.syncedOffset).toBe(1);
  expect(answer).toBeUndefined();

  release();
  resume();
  await time.runUntil(() => answer === 0);
});

test('a follower that stops fetching leaves the ISR after the lag time, and returns when it has caught up', async () => {
  const { cluster, orders, time, network } = await simulatePartition({
    config: { 'replica.lag.time.max.ms': '6000', 'broker.session.timeout.ms': '9000' },
  });
  const resume = network.impose('drop', fetchesOf(3));
  const startMs = time.nowMs;

  expect(await orders.write('delayed')).toBe(0);
  expect(orders.isr).toEqual([1, 2]);
  expect(time.nowMs - startMs).toBeGreaterThan(5000);
  const { partitions } = await time.settle(cluster.ask(2, (broker) => broker.describeTopic('orders')));
  expect(partitions[0]?.replicaStates[2]).toMatchObject({
    inSync: false,
    endOffset: 0,
    reason: /1 records behind/,
  });

  resume();
  await time.runUntil(() => orders.isr.length === 3);
  expect(orders.logOn(3)?.syncedOffset).toBe(1);
});

test('replica.lag.max.messages drops a follower that is too many records behind', async () => {
  const { orders, time, network } = await simulatePartition({ config: { 'replica.lag.max.messages': '2' } });
  network.impose('drop', fetchesOf(3));
  await orders.write(['a', 'b'], { acks: 1 });
  await time.runFor(2000);
  expect(orders.isr).toEqual([1, 2, 3]);

  await orders.write('c', { acks: 1 });
  await time.runUntil(() => orders.isr.length === 2, 1000);
});

test('idle partitions stay in sync, at one fetch session for each pair of brokers', async () => {
  const { cluster, time, network } = await simulatePartition();
  const partitions = await createPartitions(cluster, { name: 'idle', partitions: 30 });
  await time.runUntil(() => partitions.every((partition) => partition.isHealthy));
  await time.runFor(1000);
  let fetches = 0;
  network.impose('drop', ({ route, isReply }) => route === 'replica-fetch' && !isReply && ++fetches < 0);

  await time.runFor(30_000);
  expect(partitions.map((partition) => partition.state.version)).toEqual(
    partitions.map(() => partitions[0]?.state.version),
  );
  expect(partitions.every((partition) => partition.isHealthy)).toBe(true);
  expect(fetches).toBeLessThanOrEqual(6 * 61);
});

test('a leader that loses its epoch does not acknowledge the write that it was holding', async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  const rejoin = cluster.isolate(1);
  const held = orders.send('held', { via: 1 });
  await orders.write(['first', 'second'], { via: 2 });

  rejoin();
  network.heal();
  expect(await time.settle(held)).toBe(2);
  expect(await orders.read()).toEqual(['first', 'second', 'held']);
});

test('a new leader does not give a latest offset below one already seen', async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  await orders.write('acknowledged');
  const resume = network.impose('hold', fetchesOf(3));
  cluster.kill(1);
  await time.runUntil(() => orders.replicaOn(2)?.leadership);
  expect(orders.replicaOn(2)?.leadership?.highWatermark).toBe(0);

  const latest = orders.fetch('latest');
  await time.runFor(2000);
  resume();
  expect((await time.settle(latest)).offset).toBe(1);
});

test('a read between the high watermark and the log end waits, and one past the end is out of range', async () => {
  const { orders, time, network } = await simulatePartition();
  const resume = network.impose('hold', fetchesOf(3));
  await orders.write(['a', 'b'], { acks: 1 });

  await expect(time.settle(orders.fetch(3))).rejects.toMatchObject({ code: 'OFFSET_OUT_OF_RANGE' });
  const waiting = orders.fetch(1, { via: 2, waitMs: 5000 });
  await time.runFor(1000);
  resume();
  expect((await time.settle(waiting)).values).toEqual(['b']);
});

test('a read that waits at the latest offset carries on under a new leader', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('before');
  const waiting = orders.fetch('latest', { via: 3, waitMs: 20_000 });
  await time.runFor(100);
  cluster.kill(1);
  await orders.write('after', { via: 2 });
  expect((await time.settle(waiting)).values).toEqual(['after']);
});

test('a read waits for minBytes, and gives what there is at its deadline', async () => {
  const { orders, time } = await simulatePartition();
  const [patient, satisfied] = [100_000, 300].map((minBytes) =>
    orders.fetch(0, { via: 2, waitMs: 3000, minBytes }),
  );
  const value = 'x'.repeat(100);
  for (const _ of [1, 2]) await orders.write(value);
  expect((await time.settle(satisfied, 100)).values).toHaveLength(2);
  await orders.write(value);
  expect((await time.settle(patient)).values).toHaveLength(3);
});

test("a follower behind the leader's log start refills from empty", async () => {
  const config = { 'log.retention.check.interval.ms': '500' };
  const topic = { config: { 'segment.bytes': '1024', 'retention.bytes': '2048' } };
  const { cluster, orders, time } = await simulatePartition({ config, topic });
  await orders.write('early');
  cluster.kill(3);
  for (let count = 0; count < 20; count++) await orders.write('x'.repeat(400));
  await time.runUntil(() => (orders.logOn(1)?.startOffset ?? 0) > 10);

  await cluster.start(3);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.valuesOn(3)).not.toContain('early');
  expect(await orders.bytesOn(3, 18)).toEqual(await orders.bytesOn(1, 18));
});

test('retention does not pass the high watermark', async () => {
  const config = { 'log.retention.check.interval.ms': '100' };
  const topic = { config: { 'segment.bytes': '1024', 'retention.ms': '1000' } };
  const { orders, time, network } = await simulatePartition({ config, topic });
  const resume = network.impose('hold', fetchesOf(3));
  for (let count = 0; count < 5; count++) await orders.write('x'.repeat(600), { acks: 1, ageMs: 60_000 });
  await time.runFor(1000);
  expect(orders.logOn(1)?.startOffset).toBe(0);

  resume();
  await time.runUntil(() => orders.logOn(1)?.startOffset === 5);
});
