import {
  BufferFullError,
  Consumer,
  DeliveryError,
  deserializers,
  Producer,
  serializers,
} from '@highwater/client';
import { describe, expect, test } from 'vitest';
import { parseBatchesWrite } from '../../packages/broker/src/http/records/parse-batches.ts';
import { api, readPartition } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { gate, startProxy } from '../support/proxy.ts';

const shared = sharedCluster();
const newProducer = (options = {}) => new Producer({ bootstrap: shared.cluster.bootstrap, ...options });
const valuesIn = async (topic: string, partition = 0, url = shared.cluster.url) =>
  (await readPartition(url, topic, partition)).map(({ value }) => value);
const isWrite = ({ url }) => url.includes('/records');
const recordsOf = ({ bytes }) => parseBatchesWrite(bytes, 0).records;
const codesOf = async (sends: Promise<unknown>[]) =>
  (await Promise.allSettled(sends)).map((result) =>
    result.status === 'fulfilled' ? 'stored' : result.reason.code,
  );

describe('records', () => {
  test('a key goes to the partition that a plain HTTP write gives it', async () => {
    const topic = await shared.topicWith(0, 5);
    const records = ['ada', 'grace', 'édsger', '🙂', ''].map((key) => ({ key, value: 1 }));
    await using producer = newProducer();
    const sent = await Promise.all(records.map((record) => producer.send({ topic, ...record })));
    const { offsets } = await api(shared.cluster.url, `/topics/${topic}/records`, { records });
    expect(sent.map(({ partition }) => partition)).toEqual(offsets.map(({ partition }) => partition));
  });

  test('a partitioner chooses, and leaves the rest to round-robin', async () => {
    const topic = await shared.topicWith(0, 3);
    await using producer = newProducer({
      partitioner: ({ value }, count) => (value === 'last' ? count - 1 : undefined),
    });
    const sent = await Promise.all(
      ['last', 'last', 'a', 'b', 'c'].map((value) => producer.send({ topic, value })),
    );
    const partitions = sent.map(({ partition }) => partition);
    expect([partitions.slice(0, 2), partitions.slice(2).sort()]).toEqual([
      [2, 2],
      [0, 1, 2],
    ]);
  });

  test('bytes, headers, a time and a tombstone read back as sent, from a topic that the send creates', async () => {
    const bytes = Buffer.from([0xff, 0, 0xfe]);
    const records = [
      {
        key: bytes,
        value: bytes,
        headers: [
          { key: 'a', value: 'é' },
          { key: 'a', value: bytes },
        ],
        timestamp: 1_000,
      },
      { key: Buffer.from('k'), value: null, headers: [{ key: 'b', value: null }], timestamp: 2_000 },
      { key: null, value: Buffer.from('\uFEFF 1.0'), headers: [], timestamp: 3_000 },
    ];
    await using producer = newProducer({
      keySerializer: serializers.bytes,
      valueSerializer: serializers.bytes,
    });
    await Promise.all(records.map((record) => producer.send({ topic: 'created', ...record })));
    await using consumer = new Consumer({
      bootstrap: shared.cluster.bootstrap,
      keyDeserializer: deserializers.bytes,
      valueDeserializer: deserializers.bytes,
    }).subscribe('created');
    const { value } = await consumer.batches().next();
    expect(value).toEqual(
      records.map((record, offset) => ({ topic: 'created', partition: 0, offset, ...record })),
    );
  });

  test("a record with no time gets the broker's, and bytes are copied when they are sent", async () => {
    const topic = await shared.topicWith(0);
    await using producer = newProducer({ valueSerializer: serializers.bytes });
    const value = Buffer.from('1');
    const startMs = Date.now();
    const sends = [undefined, 5, undefined].map((timestamp) => producer.send({ topic, value, timestamp }));
    value.fill('2');
    await Promise.all(sends);
    const records = await readPartition(shared.cluster.url, topic, 0);
    expect(records.map(({ value }) => value)).toEqual([1, 1, 1]);
    expect(records.map(({ timestamp }) => (timestamp >= startMs ? 'now' : timestamp))).toEqual([
      'now',
      5,
      'now',
    ]);
  });

  test('headers may be an object, a Map or the Headers of fetch', async () => {
    const topic = await shared.topicWith(0);
    await using producer = newProducer();
    for (const headers of [{ a: 'b' }, new Map([['a', 'b']]), new Headers({ a: 'b' })])
      await producer.send({ topic, value: 0, headers });
    await using consumer = new Consumer({ bootstrap: shared.cluster.url }).subscribe(topic);
    const { value: records } = await consumer.batches().next();
    expect(records.map(({ headers }) => headers)).toEqual(Array(3).fill([{ key: 'a', value: 'b' }]));
  });

  test('a record that is refused fails alone, whoever refuses it', async () => {
    const topic = await shared.topicWith(0, 2, { 'max.message.bytes': '1000' });
    await using producer = newProducer({ maxRequestSize: 5_000 });
    const records = [
      [{ value: 0 }, 'stored'],
      [{ value: 1, timestamp: Date.now() * 2 }, 'INVALID_TIMESTAMP'],
      [{ value: 2 }, 'stored'],
      [{ value: 'x'.repeat(2_000) }, 'MESSAGE_TOO_LARGE'],
      [{ value: 'x'.repeat(6_000) }, 'MESSAGE_TOO_LARGE'],
      [{ value: Number.NaN }, 'INVALID_RECORD'],
      [{ value: undefined }, 'INVALID_RECORD'],
      [{ value: 7, key: '\ud800' }, 'INVALID_RECORD'],
      [{ value: 8, headers: { count: 1 } }, 'INVALID_RECORD'],
      [{ value: 8, headers: 'abc' }, 'INVALID_RECORD'],
      [{ value: 8, headers: [{ key: null, value: '' }] }, 'INVALID_RECORD'],
      [{ value: 9, partition: 2 }, 'UNKNOWN_TOPIC_OR_PARTITION'],
      [{ value: 10, topic: 'a/b' }, 'INVALID_TOPIC_EXCEPTION'],
      [{ value: 11, partition: 1 }, 'stored'],
      [{ value: 12 }, 'stored'],
    ];
    const sends = records.map(([record]) => producer.send({ topic, partition: 0, ...record }));
    expect(await codesOf(sends)).toEqual(records.map(([, code]) => code));
    expect([await valuesIn(topic, 0), await valuesIn(topic, 1)]).toEqual([[0, 2, 12], [11]]);
  });

  test('a partition that was added can be named at once', async () => {
    const topic = await shared.topicWith(0);
    await using producer = newProducer();
    await producer.send({ topic, value: 0 });
    await shared.admin.alterTopic(topic, { partitions: 2 });
    expect(await producer.send({ topic, value: 1, partition: 1 })).toEqual({
      topic,
      partition: 1,
      offset: 0,
    });
  });

  test.each([
    [0, [-1, -1]],
    [1, [0, 1]],
  ])('acks=%i gives the offsets %j', async (acks, offsets) => {
    const topic = await shared.topicWith(0);
    await using producer = newProducer({ acks });
    const sent = await Promise.all([7, 8].map((value) => producer.send({ topic, value })));
    expect(sent.map(({ offset }) => offset)).toEqual(offsets);
    await eventually(async () => expect(await valuesIn(topic)).toEqual([7, 8]));
  });
});

describe('batching', () => {
  test('records linger for each other, until a batch is full or the producer closes', async () => {
    const topic = await shared.topicWith(0);
    const proxy = await startProxy(shared.cluster.url);
    const producer = newProducer({
      bootstrap: proxy.address,
      lingerMs: 100_000,
      batchSize: 1_000,
      clientId: 'shop',
    });
    const send = () => producer.send({ topic, value: 'x'.repeat(400) });
    const sends = [send()];
    await shared.admin.describeTopic(topic);
    sends.push(send(), send());
    await sends[1];
    expect(await valuesIn(topic)).toHaveLength(2);
    await producer.close();
    expect(await sends[2]).toMatchObject({ offset: 2 });
    const writes = proxy.requests.filter(isWrite);
    expect(writes.map((write) => recordsOf(write).length)).toEqual([2, 1]);
    expect(writes[0].headers['user-agent']).toContain('shop');
    await expect(send()).rejects.toThrow('closed');
  });

  test('requests keep within maxRequestSize, and batches within max.message.bytes', async () => {
    const topic = await shared.topicWith(0, 4, { 'max.message.bytes': '1000' });
    const proxy = await startProxy(shared.cluster.url);
    await using producer = newProducer({ bootstrap: proxy.address, maxRequestSize: 3_000 });
    await Promise.all(range(100).map(() => producer.send({ topic, value: 'é'.repeat(100) })));
    const writes = proxy.requests.filter(isWrite);
    expect(Math.max(...writes.map(({ bytes }) => bytes.length))).toBeLessThanOrEqual(3_000);
    expect(writes.flatMap(recordsOf)).toHaveLength(100);
  });

  test('a full buffer refuses records, and ready() waits for room', async () => {
    const topic = await shared.topicWith(0);
    const { open, opened } = gate();
    const proxy = await startProxy(shared.cluster.url, (seen) => (isWrite(seen) ? opened : undefined));
    await using producer = newProducer({ bootstrap: proxy.address, bufferMemory: 10_000 });
    let count = 0;
    while (producer.bufferedBytes < 10_000) void producer.send({ topic, value: count++ });
    await expect(producer.send({ topic, value: -1 })).rejects.toBeInstanceOf(BufferFullError);

    let isReady = false;
    void producer.ready().then(() => (isReady = true));
    await eventually(() => expect(proxy.requests.some(isWrite)).toBe(true));
    expect(isReady).toBe(false);
    open();
    while (count < 300) {
      await producer.ready();
      void producer.send({ topic, value: count++ });
    }
    await producer.flush();
    expect([producer.bufferedBytes, await valuesIn(topic)]).toEqual([0, range(300)]);
  });
});

describe('failures', () => {
  /** Sends n to partition n mod 3, and checks that each is stored once, in order, and settles in order. */
  async function expectExactlyOnce(
    producer,
    topic: string,
    count: number,
    midway = async () => {},
    url?: string,
  ) {
    const settled = [[], [], []];
    const sends = [];
    for (const value of range(count)) {
      await producer.ready();
      const partition = value % 3;
      sends.push(
        producer
          .send({ topic, partition, value })
          .then(({ offset }) => settled[partition].push([offset, value])),
      );
      if (value === count / 2) sends.push(midway());
    }
    await Promise.all(sends);
    for (const partition of range(3)) {
      const values = range(count).filter((value) => value % 3 === partition);
      expect(settled[partition]).toEqual([...values.entries()]);
      expect(await valuesIn(topic, partition, url)).toEqual(values);
    }
  }

  test('lost requests and replies, retried through other brokers, neither double nor reorder', async () => {
    let writeCount = 0;
    const decide = (seen) =>
      isWrite(seen) ? ['lose-reply', undefined, 'lose-request', undefined][writeCount++ % 4] : undefined;
    const proxies = await Promise.all(shared.cluster.urls.map((url) => startProxy(url, decide)));
    await using producer = newProducer({
      bootstrap: proxies.map(({ address }) => address),
      batchSize: 1_000,
    });
    await expectExactlyOnce(producer, await shared.topicWith(0, 3), 600);
    expect(proxies.map(({ requests }) => requests.some(isWrite))).toEqual([true, true, true]);
  });

  async function startProxyThatLosesFirstWrite() {
    let writeCount = 0;
    return startProxy(shared.cluster.url, (seen) =>
      isWrite(seen) && writeCount++ === 0 ? 'lose-request' : undefined,
    );
  }

  test("a full batch still fits max.message.bytes once the broker has filled in its records' times", async () => {
    const topic = await shared.topicWith(0, 1, { 'max.message.bytes': '2000' });
    const proxy = await startProxyThatLosesFirstWrite();
    await using producer = newProducer({ bootstrap: proxy.address });
    const sends = range(400).map((value) =>
      producer.send({ topic, value, timestamp: value === 0 ? 0 : undefined }),
    );
    expect(new Set(await codesOf(sends))).toEqual(new Set(['stored']));
    expect(await valuesIn(topic)).toEqual(range(400));
  });

  test('a large batch keeps within the number of headers that a write can hold', async () => {
    const topic = await shared.topicWith(0);
    const proxy = await startProxyThatLosesFirstWrite();
    await using producer = newProducer({ bootstrap: proxy.address, batchSize: 2 ** 20 });
    const headers = range(100).map(() => ({ key: 'h', value: null }));
    const sends = range(2100).map((value) => producer.send({ topic, value, headers }));
    expect(new Set(await codesOf(sends))).toEqual(new Set(['stored']));
  });

  test('a record that was given up cannot turn up after later ones', async () => {
    const topic = await shared.topicWith(0);
    const proxy = await startProxy(shared.cluster.url, ({ body }) =>
      body.includes('late') ? 'lose-request' : undefined,
    );
    await using producer = newProducer({ bootstrap: proxy.address, deliveryTimeoutMs: 2_000 });
    const error = await producer.send({ topic, value: 'late' }).catch((error) => error);
    expect(error).toBeInstanceOf(DeliveryError);
    expect(error).toMatchObject({ code: 'REQUEST_TIMED_OUT', maybeStored: true, retriable: false });

    await producer.send({ topic, value: 'next' });
    const delayed = await proxy.forward(proxy.requests.find(isWrite));
    expect(await delayed.body.json()).toMatchObject({ code: 'INVALID_PRODUCER_EPOCH' });
    expect(await valuesIn(topic)).toEqual(['next']);
  });

  test('with no broker to reach, a record fails as not stored', async () => {
    const proxy = await startProxy(shared.cluster.url, () => 'lose-request');
    await using producer = newProducer({ bootstrap: proxy.address, deliveryTimeoutMs: 100 });
    await expect(producer.send({ topic: 'any', value: 1 })).rejects.toMatchObject({
      code: 'REQUEST_TIMED_OUT',
      maybeStored: false,
      message: expect.stringContaining(proxy.address),
    });
  });

  test('with acks=0 a lost reply is reported, since a repeat could not be recognised', async () => {
    const topic = await shared.topicWith(0);
    const proxy = await startProxy(shared.cluster.url, (seen) => (isWrite(seen) ? 'lose-reply' : undefined));
    await using producer = newProducer({ bootstrap: proxy.address, acks: 0 });
    await expect(producer.send({ topic, value: 1 })).rejects.toMatchObject({ maybeStored: true });
    expect(proxy.requests.filter(isWrite)).toHaveLength(1);
  });

  test('it goes on after the log has lost an acknowledged batch, as acks=1 allows', async () => {
    const topic = await shared.topicWith(0);
    const answer = { offsets: [{ partition: 0, offset: 1 }] };
    const proxy = await startProxy(shared.cluster.url, ({ body }) =>
      body.includes('lost') ? { answer } : undefined,
    );
    await using producer = newProducer({ bootstrap: proxy.address, acks: 1 });
    for (const value of ['first', 'lost', 'next']) await producer.send({ topic, value });
    await eventually(async () => expect(await valuesIn(topic)).toEqual(['first', 'next']));
  });

  test('when a request is stored in part, only the rest is sent again', async () => {
    const { admin, cluster } = shared;
    const topic = 'partly';
    await admin.createTopic({
      name: topic,
      partitions: 3,
      replicationFactor: 2,
      config: { 'min.insync.replicas': '2' },
    });
    await cluster.kill(3, 'SIGTERM');
    await eventually(async () =>
      expect((await admin.describeTopic(topic)).partitions.flatMap(({ isr }) => isr)).not.toContain(3),
    );
    const proxy = await startProxy(cluster.url);
    await using producer = newProducer({ bootstrap: proxy.address });
    const sends = range(3).map((partition) => producer.send({ topic, partition, value: partition }));
    const { partition: healthy } = await Promise.race(sends);
    await cluster.restart(3);
    await Promise.all(sends);
    expect(await Promise.all(range(3).map((partition) => valuesIn(topic, partition)))).toEqual([
      [0],
      [1],
      [2],
    ]);
    const sent = proxy.requests.filter(isWrite).flatMap(recordsOf);
    expect(sent.filter(({ partition }) => partition === healthy)).toHaveLength(1);
  });

  test('killing the broker in use, which leads a partition, neither doubles nor reorders', async () => {
    const { cluster } = shared;
    await using producer = newProducer({ batchSize: 2_000, bufferMemory: 100_000 });
    await expectExactlyOnce(
      producer,
      await shared.topicWith(0, 3),
      3_000,
      () => cluster.kill(1),
      cluster.urlOf(2),
    );
  });
});
