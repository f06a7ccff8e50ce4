import { expect, test } from 'vitest';
import { simulateGroup } from '../simulation/member.ts';

const code = (name: string) => expect.objectContaining({ code: name });

test.each([
  [
    'range',
    [
      [0, 1, 2, 3],
      [4, 5, 6, 7],
      [8, 9, 10],
    ],
  ],
  [
    'roundrobin',
    [
      [0, 3, 6, 9],
      [1, 4, 7, 10],
      [2, 5, 8],
    ],
  ],
] as const)('%s assigns 11 partitions to 3 members as Kafka does', async (strategy, expected) => {
  const { member, describe } = await simulateGroup({ partitions: 11 });
  const members = ['C1', 'C2', 'C3'].map((name) => member(name, { strategy }));
  for (const each of [...members, ...members]) await each.poll();

  for (const [index, each] of members.entries())
    expect((await each.poll()).partitions).toEqual(expected[index]);
  expect((await describe()).state).toBe('Stable');
});

test('a partition moves only once its owner has polled again, and those that stay are not paused', async () => {
  const { member, partitions, time } = await simulateGroup({ partitions: 2 });
  const [ada, bob] = [member('ada'), member('bob')];
  for (const partition of partitions) await partition.write(`first in ${partition.partition}`);
  expect((await ada.poll()).values).toHaveLength(2);

  expect(await bob.poll()).toMatchObject({ partitions: [], rebalancing: true });
  const waiting = bob.send({ waitMs: 30_000 });
  for (const partition of partitions) await partition.write(`second in ${partition.partition}`);
  expect(await ada.poll()).toMatchObject({ partitions: [0], values: ['second in 0'] });
  expect(await time.settle(waiting, 100)).toMatchObject({ partitions: [1], values: ['second in 1'] });
});

test('a waiting poll gives partitions up without being answered', async () => {
  const { member, partitions, time } = await simulateGroup({ partitions: 2 });
  const waiting = member('ada').send({ waitMs: 30_000 });
  await time.runFor(1000);
  const joining = member('bob').send({ waitMs: 30_000 });
  await time.runFor(100);
  for (const partition of partitions) await partition.write(`in ${partition.partition}`);
  expect((await time.settle(waiting, 100)).values).toEqual(['in 0']);
  expect((await time.settle(joining, 100)).values).toEqual(['in 1']);
});

test('a member that goes silent expires, and what it had not committed repeats', async () => {
  const { member, orders, time } = await simulateGroup();
  const ada = member('ada', { sessionTimeoutMs: 3000, maxRecords: 2 });
  await orders.write(['a', 'b', 'c', 'd', 'e']);
  await ada.poll();
  expect((await ada.poll()).values).toEqual(['c', 'd']);

  const sinceMs = time.nowMs;
  expect((await member('bob').poll({ waitMs: 30_000 })).values).toEqual(['c', 'd', 'e']);
  expect(time.nowMs - sinceMs).toBeGreaterThan(2900);
  await expect(ada.poll()).rejects.toEqual(code('UNKNOWN_MEMBER_ID'));
});

test('heartbeats keep a member until its poll interval is over', async () => {
  const { cluster, member, describe, time } = await simulateGroup();
  const ada = member('ada', { sessionTimeoutMs: 2000, maxPollIntervalMs: 6500 });
  await ada.poll();
  for (let count = 0; count < 6; count++) {
    await time.runFor(1000);
    await cluster.call(({ consumers }) => consumers.heartbeat(ada.ref, ada.cursor));
  }
  expect((await describe()).memberCount).toBe(1);
  await time.runFor(1000);
  expect((await describe()).memberCount).toBe(0);
});

test('a lost reply repeats records, and an old cursor never moves an offset back', async () => {
  const { member, orders, committed } = await simulateGroup();
  const ada = member('ada', { maxRecords: 1 });
  await orders.write(['a', 'b', 'c']);
  await ada.poll();
  const { cursor } = ada;
  await ada.poll();
  await ada.poll();
  expect(await committed()).toEqual([2]);

  expect((await ada.poll({ cursor })).values).toEqual(['b']);
  expect((await ada.commit([{ topic: 'orders', partition: 0, offset: 1 }])).refused).toHaveLength(1);
  await expect(ada.commit([{ topic: 'orders', partition: 0, offset: 4 }])).rejects.toEqual(
    code('OFFSET_OUT_OF_RANGE'),
  );
  expect(await committed()).toEqual([2]);
});

test('a poll with no cursor fences whoever had the name', async () => {
  const { member, orders, committed } = await simulateGroup();
  await orders.write(['a', 'b']);
  const [old, replacement] = [member('ada'), member('ada')];
  await old.poll();
  expect((await replacement.poll()).values).toEqual(['a', 'b']);
  await expect(old.commit()).rejects.toEqual(code('FENCED_INSTANCE_ID'));
  expect(await committed()).toEqual([null]);
});

test('a start at latest is committed before the first reply, and later partitions start at their beginning', async () => {
  const { cluster, member, orders, committed, time } = await simulateGroup();
  await orders.write('old');
  await member('ada', { from: 'latest' }).poll();
  expect(await committed()).toEqual([1]);

  await orders.write('new');
  const ada = member('ada', { from: 'latest' });
  expect((await ada.poll()).values).toEqual(['new']);
  const waiting = ada.send({ waitMs: 30_000 });
  await cluster.call((broker) => broker.alterTopic('orders', { partitions: 2 }));
  const record = { key: null, value: Buffer.from('grown'), headers: [], timestampMs: 0, partition: 1 };
  await cluster.call((broker) => broker.write('orders', [record], 'all'));
  expect(await time.settle(waiting, 200)).toMatchObject({ partitions: [0, 1], values: ['grown'] });
});

test('a topic made anew under the same name is read from its beginning', async () => {
  const { cluster, member, orders, committed } = await simulateGroup();
  const ada = member('ada');
  await orders.write(['a', 'b']);
  await ada.poll();
  await cluster.call((broker) => broker.deleteTopic('orders'));
  expect((await ada.poll()).unavailable).toEqual([code('UNKNOWN_TOPIC_OR_PARTITION')]);

  await orders.write(['x', 'y', 'z']);
  expect((await ada.poll({ waitMs: 1000 })).values).toEqual(['x', 'y', 'z']);
  await ada.commit();
  expect(await committed()).toEqual([3]);
});

test('when retention overtakes a group, the reply says which offsets are gone', async () => {
  const config = { 'segment.bytes': '100', 'retention.ms': '10000' };
  const { member, orders, time } = await simulateGroup({
    topic: { config },
    config: { 'log.retention.check.interval.ms': '1000' },
  });
  const ada = member('ada', { maxRecords: 1 });
  for (const value of ['a', 'b', 'c']) await orders.write(value);
  await time.runFor(5000);
  await orders.write('d');
  await ada.poll();
  await time.runUntil(() => orders.logOn(orders.state.leader).startOffset === 3);
  expect(await ada.poll()).toMatchObject({
    values: ['d'],
    gaps: [{ partition: 0, fromOffset: 1, toOffset: 3 }],
  });
});

test('a partition with no leader is reported, and does not stop the others', async () => {
  const { cluster, member, partitions, state, time } = await simulateGroup({
    partitions: 3,
    topic: { replicationFactor: 1 },
  });
  for (const partition of partitions) await partition.write(`in ${partition.partition}`);
  cluster.kill(partitions[1].state.leader);
  await time.runUntil(() => partitions[1].state.leader === null && state.isr.length === 2);
  expect(await member('ada').poll()).toMatchObject({
    values: ['in 0', 'in 2'],
    unavailable: [{ partition: 1, code: 'LEADER_NOT_AVAILABLE' }],
  });
});

test('a replaced leader that lacks a member’s offset does not send it back', async () => {
  const { cluster, member, orders, network, committed, time } = await simulateGroup();
  const stale = orders.state.leader;
  const via = (stale % 3) + 1;
  const ada = member('ada', { via });
  await orders.write('a');
  network.impose(
    'drop',
    ({ from, to, route }) => [from, to].includes(`broker-${stale}`) && !route.endsWith('member'),
  );
  await time.runUntil(() => orders.state.leader !== stale);
  await orders.write(['b', 'c'], { via });
  await ada.poll({ waitMs: 1000 });

  expect(await ada.poll({ via: stale })).toMatchObject({ values: [], gaps: [] });
  await ada.poll();
  cluster.kill(stale);
  expect(await committed()).toEqual([3]);
});

test('a reset waits for the members to go, and ends their cursors', async () => {
  const { cluster, member, orders } = await simulateGroup();
  const reset = (to) =>
    cluster.call(({ consumers }) =>
      consumers.resetOffsets({ group: 'workers', topic: 'orders', to, dryRun: false }),
    );
  const ada = member('ada');
  await orders.write(['a', 'b', 'c']);
  await ada.poll();
  await expect(reset('earliest')).rejects.toEqual(code('NON_EMPTY_GROUP'));

  await ada.leave();
  expect(await reset({ shiftBy: -2 })).toMatchObject([{ offset: 1 }]);
  await expect(ada.poll()).rejects.toEqual(code('UNKNOWN_MEMBER_ID'));
  expect((await member('ada').poll()).values).toEqual(['b', 'c']);
});
