import { Consumer, Producer } from '@highwater/client';
import { partitionForKey } from '@highwater/protocol';
import { describe, expect, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { range, sharedCluster, takeAndStop } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { gate, startProxy } from '../support/proxy.ts';

const shared = sharedCluster({ brokers: 1 });
const consumerWith = (options = {}) =>
  new Consumer({ bootstrap: shared.cluster.bootstrap, onWarning() {}, maxWaitMs: 200, ...options });

async function remake(topic: string, values: number[]) {
  await shared.admin.deleteTopic(topic);
  await shared.admin.createTopic({ name: topic, partitions: 1 });
  await shared.write(topic, values);
}

async function nextValues(loop, count: number) {
  const values = [];
  while (values.length < count) values.push((await loop.next()).value.value);
  return values;
}

describe('a topic that is made anew', () => {
  test.each([
    ['in a group', true],
    ['with no group', false],
  ])('is read from its start %s, though a pause had kept an old offset', async (_, inGroup) => {
    const topic = await shared.topicWith(10);
    await using consumer = consumerWith({ group: inGroup ? topic : undefined }).subscribe(topic);
    const loop = consumer[Symbol.asyncIterator]();
    await nextValues(loop, 5);
    consumer.pause();
    await remake(topic, range(10, 100));
    consumer.resume();
    expect(await nextValues(loop, 10)).toEqual(range(10, 100));
  });

  test('with fewer partitions is read from its start by a consumer that had reached the end', async () => {
    const topic = await shared.topicWith(6, 2);
    await using consumer = consumerWith().subscribe(topic);
    const loop = consumer[Symbol.asyncIterator]();
    await nextValues(loop, 6);
    await remake(topic, range(10, 100));
    expect(await nextValues(loop, 10)).toEqual(range(10, 100));
    await shared.write(topic, [110]);
    expect(await nextValues(loop, 1)).toEqual([110]);
    expect(consumer.assignment).toEqual([{ topic, partition: 0 }]);
  });

  test("is not given the old topic's handled offsets", async () => {
    const topic = await shared.topicWith(5);
    await using consumer = consumerWith({ group: topic, autoCommit: false }).subscribe(topic);
    const loop = consumer[Symbol.asyncIterator]();
    await nextValues(loop, 5);
    await remake(topic, range(10, 100));
    expect(await consumer.commit()).toMatchObject([{ topic, offset: 5 }]);
    expect(await nextValues(loop, 1)).toEqual([100]);
  });

  test('refuses a read that names the old id', async () => {
    const topic = await shared.topicWith(1);
    const read = (query = '') => api(shared.cluster.url, `/topics/${topic}/partitions/0/records${query}`);
    const { topicId } = await read();
    expect((await read(`?topicId=${topicId}`)).records).toHaveLength(1);
    await remake(topic, [1]);
    await expect(read(`?topicId=${topicId}`)).rejects.toThrow(/410.*UNKNOWN_TOPIC_ID/);
    await expect(read('?topicId=other')).rejects.toThrow(/404.*has the id/);
  });
});

test.each(['pause', 'seek'])('deleting a topic after a %s in it does not stop the others', async (action) => {
  const [kept, deleted] = [await shared.topicWith(0), await shared.topicWith(10)];
  await using consumer = consumerWith({ group: kept }).subscribe([kept, deleted]);
  const loop = consumer[Symbol.asyncIterator]();
  await loop.next();
  if (action === 'pause') consumer.pause([{ topic: deleted, partition: 0 }]);
  else consumer.seek({ topic: deleted, partition: 0, offset: 'earliest' });
  await shared.admin.deleteTopic(deleted);
  await shared.write(kept, [7]);
  expect(await nextValues(loop, 1)).toEqual([7]);
});

test.each(['onWarning', 'onGap'])(
  'an %s that throws ends the loop, and loses no records',
  async (callback) => {
    const topic = await shared.topicWith(3);
    const gaps = [{ topic, partition: 0, fromOffset: 0, toOffset: 0 }];
    const news =
      callback === 'onGap'
        ? { gaps }
        : { unavailable: [{ topic, partition: 0, code: 'LEADER_NOT_AVAILABLE', detail: '' }] };
    const proxy = await startProxy(shared.cluster.url, async (seen) => {
      if (proxy.requests.length === 1)
        return { answer: { ...(await (await proxy.forward(seen)).body.json()), ...news } };
    });
    const fail = () => {
      throw new Error('Stop.');
    };
    await using consumer = consumerWith({
      bootstrap: proxy.address,
      group: topic,
      [callback]: fail,
    }).subscribe(topic);
    await expect(takeAndStop(consumer, 3)).rejects.toThrow('Stop.');
    await shared.write(topic, [3]);
    expect(await takeAndStop(consumer, 1)).toEqual([0]);
  },
);

test('a consumer leaves a broker that goes on calling its partition unavailable', async () => {
  const topic = await shared.topicWith(0);
  const unavailable = [{ topic, partition: 0, code: 'LEADER_NOT_AVAILABLE', detail: '' }];
  const stale = await startProxy(shared.cluster.url, async (seen) => {
    if (!seen.url.endsWith('/poll')) return;
    const body = JSON.stringify({ ...JSON.parse(seen.body), paused: [{ topic, partition: 0 }] });
    const reply = await stale.forward({ ...seen, headers: { 'content-type': 'application/json' }, body });
    return { answer: { ...(await reply.body.json()), unavailable } };
  });
  await shared.write(topic, [1]);
  await using consumer = consumerWith({
    bootstrap: [stale.address, shared.cluster.bootstrap],
    group: topic,
  }).subscribe(topic);
  expect(await takeAndStop(consumer, 1)).toEqual([1]);
  expect(stale.requests.length).toBeGreaterThan(1);
});

test('after a cut, a consumer does not commit what it had handled past it', async () => {
  const topic = await shared.topicWith(3);
  const gaps = [{ topic, partition: 0, fromOffset: 3, toOffset: 1 }];
  let isCut = false;
  const proxy = await startProxy(shared.cluster.url, async (seen) => {
    if (isCut && seen.url.endsWith('/poll'))
      return { answer: { ...(await (await proxy.forward(seen)).body.json()), gaps } };
  });
  const options = { bootstrap: proxy.address, group: topic, autoCommit: false, maxWaitMs: 1 };
  await using consumer = consumerWith({ ...options, onGap: () => consumer.stop() }).subscribe([topic]);
  for await (const { offset } of consumer) isCut = offset === 2;
  await consumer.commit();
  expect((await shared.admin.describeGroup(topic)).offsets).toMatchObject([{ offset: 1 }]);
});

describe('a producer whose topic is made anew', () => {
  const KEYS = range(40).map((number) => `key-${number}`);

  async function contentsOf(topic: string, partitions: number) {
    const read = range(partitions).map((partition) => readPartition(shared.cluster.url, topic, partition));
    return (await Promise.all(read)).map((records) => records.map(({ key }) => key));
  }

  test.each([
    [6, 2, {}],
    [2, 5, {}],
    [3, 3, {}],
    [6, 2, { metadataMaxAgeMs: 0 }],
    [6, 2, { batchSize: 100 }],
    [2, 5, { acks: 0 }],
  ])(
    'with %i partitions and then %i puts each key where it now belongs, in order (%o)',
    async (before, after, options) => {
      const topic = await shared.topicWith(0, before);
      await using producer = new Producer({ bootstrap: shared.cluster.bootstrap, ...options });
      const sendAll = () => Promise.all(KEYS.map((key) => producer.send({ topic, key, value: 1 })));
      await sendAll();
      await shared.admin.deleteTopic(topic);
      await shared.admin.createTopic({ name: topic, partitions: after });
      const sent = await sendAll();

      const partitionOf = (key: string) => partitionForKey(Buffer.from(key), after);
      const expected = range(after).map((partition) => KEYS.filter((key) => partitionOf(key) === partition));
      await eventually(async () => expect(await contentsOf(topic, after)).toEqual(expected));
      const offsetOf = (key: string) => (options.acks === 0 ? -1 : expected[partitionOf(key)].indexOf(key));
      expect(sent).toEqual(
        KEYS.map((key) => ({ topic, partition: partitionOf(key), offset: offsetOf(key) })),
      );
      expect(producer.bufferedBytes).toBe(0);
    },
  );

  test('asks its partitioner again, and fails only the records that name a partition which is gone', async () => {
    const topic = await shared.topicWith(0, 4);
    const partitioner = (_, count) => count - 1;
    await using producer = new Producer({ bootstrap: shared.cluster.bootstrap, partitioner });
    await producer.send({ topic, value: 1 });
    await shared.admin.deleteTopic(topic);
    await shared.admin.createTopic({ name: topic, partitions: 2 });
    const sends = [3, undefined, 0].map((partition) => producer.send({ topic, partition, value: 1 }));
    expect(await Promise.allSettled(sends)).toMatchObject([
      { reason: { code: 'UNKNOWN_TOPIC_OR_PARTITION' } },
      { value: { partition: 1, offset: 0 } },
      { value: { partition: 0, offset: 0 } },
    ]);
  });
});

describe.each([
  ['in a group', true],
  ['with no group', false],
])('a pattern %s', (_, inGroup) => {
  test('reads the topics that match, and one that is made later from its start', async () => {
    const prefix = `pattern-${inGroup}`;
    await shared.write(`${prefix}.old`, [0]);
    await shared.write(`other.${prefix}.old`, [-1]);
    const assigned = gate();
    const options = { group: inGroup ? prefix : undefined, from: 'latest', onAssignment: assigned.open };
    await using consumer = consumerWith(options).subscribe(new RegExp(`^${prefix}\\.`, 'g'));
    const values = takeAndStop(consumer, 3);
    await assigned.opened;
    await shared.write(`${prefix}.old`, [1]);
    await shared.write(`${prefix}.new`, [2, 3]);
    expect((await values).sort()).toEqual([1, 2, 3]);
  });

  test('that matches nothing warns, and waits for a topic', async () => {
    const topic = `awaited-${inGroup}`;
    const warnings = [];
    const options = {
      group: inGroup ? topic : undefined,
      from: 'latest',
      onWarning: (warning) => warnings.push(warning),
    };
    await using consumer = consumerWith(options).subscribe(new RegExp(topic));
    const values = takeAndStop(consumer, 1);
    await eventually(() => expect(warnings[0]?.message).toBe(`No topic matches /${topic}/.`));
    await shared.write(topic, [7]);
    expect(await values).toEqual([7]);
  });
});
