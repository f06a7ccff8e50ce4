import { setTimeout } from 'node:timers/promises';
import { Consumer, Producer } from '@highwater/client';
import { expect, test } from 'vitest';
import { range, sharedCluster, takeAndStop } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { startProxy } from '../support/proxy.ts';

const shared = sharedCluster();
const COUNT = 600;
const total = async (group: string) =>
  (await shared.committed(group)).reduce((sum, offset) => sum + offset, 0);
const sorted = (values: number[]) => values.toSorted((a, b) => a - b);
const isAhead = ({ body }) => body.includes('"readAhead":true');

/** A member whose polls are so small that it reads ahead many times. */
async function setUp(options = {}, decide = undefined) {
  const topic = await shared.topicWith(COUNT, 2);
  const proxy = await startProxy(shared.cluster.url, decide);
  const consumer = new Consumer({
    bootstrap: proxy.address,
    group: topic,
    maxPollRecords: 5,
    maxBytes: 60,
    readAhead: true,
    onWarning() {},
    ...options,
  }).subscribe(topic);
  const aheadCount = () => proxy.requests.filter(isAhead).length;
  return { topic, consumer, aheadCount, [Symbol.asyncDispose]: () => consumer.close() };
}

test('commits follow the handled records and never pass them, and batches keep to maxPollRecords', async () => {
  await using world = await setUp();
  const { topic, consumer, aheadCount } = world;
  const values = [];
  let handledAtPause: number | undefined;
  let committed: number | undefined;
  for await (const records of consumer.batches()) {
    expect(records.length).toBeLessThanOrEqual(5);
    if (handledAtPause === undefined && aheadCount() > 1) {
      handledAtPause = values.length;
      // A commit is due after this long.
      await setTimeout(110);
      expect(await total(topic)).toBeLessThanOrEqual(values.length);
    }
    // A poll has at most 60 records here, and the commit goes with the next.
    if (values.length > handledAtPause + 120) committed ??= await total(topic);
    if (values.push(...records.map(({ value }) => value)) >= COUNT - 50) consumer.stop();
  }
  await consumer.close();
  expect([committed >= handledAtPause, new Set(values).size, await total(topic)]).toEqual([
    true,
    values.length,
    values.length,
  ]);
});

test('without autoCommit, reading ahead commits nothing', async () => {
  await using world = await setUp({ autoCommit: false });
  expect(sorted(await takeAndStop(world.consumer, COUNT))).toEqual(range(COUNT));
  expect([world.aheadCount() > 0, await total(world.topic)]).toEqual([true, 0]);
});

test('lost requests and replies repeat no record and skip none', async () => {
  let count = 0;
  await using world = await setUp(
    {},
    () => [undefined, 'lose-reply', undefined, undefined, undefined, 'lose-request', undefined][count++ % 7],
  );
  expect(sorted(await takeAndStop(world.consumer, COUNT))).toEqual(range(COUNT));
  expect(world.aheadCount()).toBeGreaterThan(0);
});

test('a seek and a pause apply to records that were read ahead', async () => {
  await using world = await setUp();
  const { topic, consumer, aheadCount } = world;
  const offsets = [[], []];
  let before: number[] | undefined;
  for await (const { partition, offset } of consumer) {
    offsets[partition].push(offset);
    if (!before && aheadCount() > 1) {
      before = offsets[0].splice(0);
      consumer.seek({ topic, partition: 0, offset: 3 });
      consumer.pause([{ topic, partition: 1 }]);
      offsets[1].push('paused');
    }
    if (before && offsets[0].length === COUNT / 2 - 3 && partition === 0) {
      expect(offsets[1].pop()).toBe('paused');
      consumer.resume();
    }
    if (before && offsets[1].at(-1) === COUNT / 2 - 1) consumer.stop();
  }
  expect(offsets).toEqual([range(COUNT / 2 - 3, 3), range(COUNT / 2)]);
});

test('a rebalance while a member reads ahead repeats nothing', async () => {
  await using world = await setUp();
  const { topic, consumer, aheadCount } = world;
  await using newcomer = new Consumer({ bootstrap: shared.cluster.bootstrap, group: topic }).subscribe(topic);
  const values = [];
  const note = (value: number) => {
    if (values.push(value) < COUNT) return;
    consumer.stop();
    newcomer.stop();
  };
  let joined: Promise<void> | undefined;
  for await (const { value } of consumer) {
    note(value);
    if (joined || aheadCount() < 2) continue;
    joined = (async () => {
      for await (const { value } of newcomer) note(value);
    })();
    await eventually(async () => expect((await shared.admin.describeGroup(topic)).memberCount).toBe(2));
  }
  await joined;
  expect([sorted(values), newcomer.assignment.length]).toEqual([range(COUNT), 1]);
});

test('a transaction commits only what was handled, though more was read ahead', async () => {
  await using world = await setUp({ autoCommit: false });
  const { topic, consumer, aheadCount } = world;
  const out = await shared.topicWith(0);
  await using producer = new Producer({ bootstrap: shared.cluster.bootstrap });
  const values = [];
  let hasCommitted = false;
  for await (const { value } of consumer) {
    if (values.push(value) === COUNT) consumer.stop();
    if (hasCommitted || aheadCount() < 2) continue;
    await producer.transact([{ topic: out, value: 1 }], { consumer });
    hasCommitted = true;
    expect(await total(topic)).toBe(values.length);
  }
  expect([hasCommitted, sorted(values)]).toEqual([true, range(COUNT)]);
});

test('with no group, partitions share the records that are read ahead', async () => {
  const topic = await shared.topicWith(400, 8);
  const proxy = await startProxy(shared.cluster.url);
  await using consumer = new Consumer({
    bootstrap: proxy.address,
    maxPollRecords: 2,
    maxBytes: 20,
    readAhead: true,
  }).subscribe(topic);
  expect(sorted(await takeAndStop(consumer, 400))).toEqual(range(400));
  const sizes = proxy.requests.map(({ url }) => Number(/maxRecords=(\d+)/.exec(url)?.[1] ?? 0));
  expect(Math.max(...sizes)).toBeGreaterThan(2);
  // By the middle all eight have a backlog.
  expect(sizes[Math.floor(sizes.length * 0.6)]).toBeLessThanOrEqual(20_000 / 8);
});

test("close() commits again what a poll's commit may have lost", async () => {
  const topic = await shared.topicWith(3);
  const proxy = await startProxy(shared.cluster.url, async (seen) => {
    if (!seen.url.endsWith('/poll')) return;
    const body = JSON.stringify({ ...JSON.parse(seen.body), autoCommit: false });
    const reply = await proxy.forward({ ...seen, headers: { 'content-type': 'application/json' }, body });
    return { answer: { ...(await reply.body.json()), commitPending: true } };
  });
  const consumer = new Consumer({ bootstrap: proxy.address, group: topic, maxPollRecords: 2 }).subscribe(
    topic,
  );
  for await (const { value } of consumer) if (value === 2) break;
  await consumer.close();
  expect(await total(topic)).toBe(2);
});
