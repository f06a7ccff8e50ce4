import { Readable, Transform, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Consumer, Producer } from '@highwater/client';
import { describe, expect, test } from 'vitest';
import { range, sharedCluster, takeAndStop } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { gate, startProxy } from '../support/proxy.ts';

const shared = sharedCluster({ brokers: 1 });
const member = (topic: string, options = {}) =>
  new Consumer({ bootstrap: shared.cluster.bootstrap, group: topic, ...options }).subscribe(topic);
const sink = (handle) =>
  new Writable({
    objectMode: true,
    write: (item, _, done) =>
      Promise.resolve(item)
        .then(handle)
        .then(() => done(), done),
  });

describe('a stream that reads ahead', () => {
  async function* values(records) {
    for await (const { value } of records) yield value;
  }
  const failing = () => sink(() => Promise.reject(new Error('The handler failed.')));

  test.each([
    ['Readable.from', (consumer) => pipeline(Readable.from(consumer), failing())],
    ['Readable.from over batches', (consumer) => pipeline(Readable.from(consumer.batches()), failing())],
    ['Readable.from over a generator', (consumer) => pipeline(Readable.from(values(consumer)), failing())],
    ['pipeline', (consumer) => pipeline(consumer, failing())],
    ['pipeline through a generator', (consumer) => pipeline(consumer, values, failing())],
    ['ReadableStream.from', (consumer) => ReadableStream.from(consumer).pipeTo(Writable.toWeb(failing()))],
  ])('is refused as %s, which would commit unhandled records', async (_, drain) => {
    await using consumer = member(await shared.topicWith(50));
    await expect(drain(consumer)).rejects.toThrow('Use consumer.stream()');
  });

  test('may take from a consumer that commits only the offsets that it is given', async () => {
    const topic = await shared.topicWith(50);
    await using consumer = member(topic, { autoCommit: false });
    const [record] = await Readable.from(consumer).take(1).toArray();
    await expect(consumer.commit()).rejects.toThrow('Give commit() the offsets');
    await consumer.commit([{ ...record, offset: record.offset + 1 }]);
    expect(await shared.committed(topic)).toEqual([1]);
  });

  test("is not mistaken for a loop that runs in a pipeline or in a stream's handler", async () => {
    await using first = member(await shared.topicWith(2));
    await using second = member(await shared.topicWith(2));
    expect(await pipeline(first, (records) => takeAndStop(records, 2))).toEqual([0, 1]);
    const taken = new Promise((resolve) =>
      Readable.from([1]).on('data', () => resolve(takeAndStop(second, 2))),
    );
    expect(await taken).toEqual([0, 1]);
  });
});

describe('stream()', () => {
  test('commits just what was acknowledged, however far the buffers have read', async () => {
    const topic = await shared.topicWith(100);
    const consumer = member(topic, { maxPollRecords: 3 });
    const [filled, passedOn] = [gate(), []];
    const passing = new Transform({
      objectMode: true,
      transform(record, _, done) {
        if (passedOn.push(record) === 20) filled.open();
        done(null, record);
      },
    });
    async function handle(record) {
      if (record.value < 5) return consumer.ack(record);
      await filled.opened;
      throw new Error('The handler failed.');
    }
    await expect(pipeline(consumer.stream(), passing, sink(handle))).rejects.toThrow('The handler failed.');
    await consumer.close();
    expect(await shared.committed(topic)).toEqual([5]);
  });

  test('commits an ack that comes while the poll waits, and ends at stop()', async () => {
    const topic = await shared.topicWith(3);
    await using consumer = member(topic, { maxWaitMs: 60_000 });
    const records = [];
    const done = pipeline(
      consumer.stream(),
      sink((record) => records.push(record)),
    );
    await eventually(() => expect(records).toHaveLength(3));
    for (const record of records) {
      consumer.ack(record);
      await eventually(async () => expect(await shared.committed(topic)).toEqual([record.offset + 1]));
    }
    consumer.stop();
    await done;
  });

  test('commits, and keeps its place in the group, while a slow writer holds it back', async () => {
    const topic = await shared.topicWith(40);
    const warnings = [];
    await using consumer = member(topic, {
      maxPollIntervalMs: 3_000,
      onWarning: (warning) => warnings.push(warning),
    });
    const values = [];
    async function handle(record) {
      // The writer's buffer of 16 records outlasts the interval, and no single record does.
      if (values.length < 16) await sleep(300);
      consumer.ack(record);
      if (values.push(record.value) === 8)
        await eventually(async () => expect(await shared.committed(topic)).toEqual([8]));
      if (record.value === 39) consumer.stop();
    }
    await pipeline(consumer.stream(), sink(handle));
    expect([values, warnings]).toEqual([range(40), []]);
  });

  test('ignores the ack of a record that a seek went back over', async () => {
    const topic = await shared.topicWith(3);
    const consumer = member(topic);
    const records = [];
    const stream = consumer.stream().on('data', (record) => records.push(record));
    await eventually(() => expect(records).toHaveLength(3));
    consumer.seek({ topic, partition: 0, offset: 0 });
    await eventually(() => expect(records).toHaveLength(6));
    consumer.ack(records[3]);
    consumer.ack(records[2]);
    expect(() => consumer.ack({ ...records[4] })).toThrow('the very record');
    stream.destroy();
    await consumer.close();
    expect(await shared.committed(topic)).toEqual([1]);
  });
});

test.each([
  ['close()', {}, (consumer) => consumer.close()],
  ['commit()', { autoCommit: false }, (consumer) => consumer.commit()],
  [
    'commit(offsets)',
    { autoCommit: false },
    (consumer, topic) => consumer.commit([{ topic, partition: 0, offset: 1 }]),
  ],
])('%s after a transactional record leaves no lag', async (_, options, commit) => {
  const topic = await shared.topicWith(0);
  await using producer = new Producer({ bootstrap: shared.cluster.bootstrap });
  await producer.transact([{ topic, value: 1 }]);
  await using consumer = member(topic, options);
  await takeAndStop(consumer, 1);
  await commit(consumer, topic);
  expect((await shared.admin.describeGroup(topic)).offsets).toMatchObject([{ offset: 2, lag: 0 }]);
});

test("a commit within a transaction's records does not pass the rest of them", async () => {
  const topic = await shared.topicWith(0);
  await using producer = new Producer({ bootstrap: shared.cluster.bootstrap });
  await producer.transact(range(2).map((value) => ({ topic, value })));
  const consumer = member(topic);
  await takeAndStop(consumer, 1);
  await consumer.close();
  expect(await shared.committed(topic)).toEqual([1]);
});

describe('with the brokers gone', () => {
  test.each([
    ['refuse', () => 'lose-request'],
    ['never answer', () => new Promise(() => {})],
  ])('close() has nothing to wait for if all is committed, when they %s', async (_, fault) => {
    const topic = await shared.topicWith(3);
    let isDown = false;
    const proxy = await startProxy(shared.cluster.url, () => (isDown ? fault() : undefined));
    const options = {
      bootstrap: proxy.address,
      maxWaitMs: 60_000,
      sessionTimeoutMs: 120_000,
      onWarning() {},
    };
    const consumer = member(topic, options);
    const loop = takeAndStop(consumer, 4);
    await eventually(() => expect(proxy.answered.some((url) => url.endsWith('/commit'))).toBe(true));
    expect(await shared.committed(topic)).toEqual([3]);
    isDown = true;
    const seenCount = proxy.requests.length;
    await consumer.close();
    expect(await loop).toEqual([0, 1, 2]);
    expect(proxy.requests.slice(seenCount).filter(({ url }) => url.endsWith('/commit'))).toEqual([]);
  });

  test('close() says that records may repeat if some are not committed', async () => {
    const topic = await shared.topicWith(3);
    const proxy = await startProxy(shared.cluster.url, ({ url }) =>
      url.endsWith('/poll') ? undefined : 'lose-request',
    );
    const consumer = member(topic, { bootstrap: proxy.address, timeoutMs: 2_000, onWarning() {} });
    await takeAndStop(consumer, 2);
    await expect(consumer.close()).rejects.toThrow('they may repeat');
  });

  test.each([
    ['send', (producer, topic) => producer.send({ topic, value: 1 })],
    ['transact', (producer, topic) => producer.transact([{ topic, value: 1 }])],
  ])('a producer warns with the address while %s waits, and goes on when it answers', async (_, write) => {
    const topic = await shared.topicWith(0);
    const warnings = [];
    const proxy = await startProxy(shared.cluster.url, () =>
      warnings.length > 0 ? undefined : 'lose-request',
    );
    await using producer = new Producer({
      bootstrap: proxy.address,
      onWarning: ({ message }) => warnings.push(message),
    });
    await write(producer, topic);
    expect(warnings).toEqual([expect.stringMatching(`${proxy.address}.*keeps trying`)]);
  });
});
