import { Consumer, DeserializationError, deserializers, JsonDecimal, Producer } from '@highwater/client';
import { describe, expect, test } from 'vitest';
import { range, sharedCluster, takeAndStop } from '../support/client.ts';
import { gate, startProxy } from '../support/proxy.ts';

const shared = sharedCluster({ brokers: 1 });
const producerWith = (options = {}) => new Producer({ bootstrap: shared.cluster.bootstrap, ...options });
const consumerOf = (topic: string, options = {}) =>
  new Consumer({ bootstrap: shared.cluster.bootstrap, ...options }).subscribe(topic);
const nextTurn = () => new Promise(setImmediate);

async function read(topic: string, count: number, options = {}) {
  await using consumer = consumerOf(topic, options);
  return await takeAndStop(consumer, count);
}

test('numbers keep their digits from a producer to a consumer and on', async () => {
  const [first, second] = [await shared.topicWith(0), await shared.topicWith(0)];
  const value = { id: 9007199254740993n, price: new JsonDecimal('12345678901234567.89') };
  await using producer = producerWith();
  await producer.send({ topic: first, value });
  await using consumer = consumerOf(first);
  for await (const record of consumer) {
    expect(record.value).toStrictEqual(value);
    await producer.transact([{ ...record, topic: second }]);
    break;
  }
  expect(await read(second, 1, { valueDeserializer: deserializers.text })).toEqual([
    '{"id":9007199254740993,"price":12345678901234567.89}',
  ]);
});

test('a Buffer is stored as its bytes', async () => {
  const topic = await shared.topicWith(0);
  const value = Buffer.from([0, 255, 1]);
  await using producer = producerWith();
  await producer.send({ topic, value });
  await producer.transact([{ topic, value }]);
  expect(await read(topic, 2, { valueDeserializer: deserializers.bytes })).toEqual([value, value]);
});

test("a topic's settings can be numbers, bigints and booleans", async () => {
  const config = {
    'retention.ms': 1000,
    'retention.bytes': 2n ** 62n + 1n,
    'unclean.leader.election.enable': true,
  };
  expect((await shared.admin.createTopic({ name: 'typed', config })).config).toEqual({
    'retention.ms': '1000',
    'retention.bytes': '4611686018427387905',
    'unclean.leader.election.enable': 'true',
  });
});

describe('an async serializer', () => {
  test('is awaited, and its records keep the order of the calls however late each finishes', async () => {
    const topic = await shared.topicWith(0);
    const first = gate();
    async function serializeLate(value) {
      if (value === 0) await first.opened;
      if (value === 3) throw new Error('No schema.');
      return `${value}`;
    }
    const valueSerializer = (value) => (value % 3 === 0 ? serializeLate(value) : `${value}`);
    await using producer = producerWith({ valueSerializer, keySerializer: async (key) => key });
    const settled = [];
    for (const value of range(7)) {
      producer.send({ topic, value, key: value === 5 ? 'k' : null }).then(
        ({ offset }) => settled.push([value, offset]),
        (error) => expect(error.message).toContain('No schema.'),
      );
    }
    const flushed = producer.flush();
    await nextTurn();
    first.open();
    await flushed;
    const stored = [0, 1, 2, 4, 5, 6];
    expect(settled).toEqual(stored.map((value, offset) => [value, offset]));
    expect([await read(topic, 6), producer.bufferedBytes]).toEqual([stored, 0]);
  });

  test('that never finishes fails its own record only', async () => {
    const topic = await shared.topicWith(0);
    const valueSerializer = (value) => (value === 0 ? new Promise(() => {}) : `${value}`);
    await using producer = producerWith({ valueSerializer, deliveryTimeoutMs: 2_000 });
    await expect(producer.send({ topic, value: 0 })).rejects.toThrow('serializer did not finish');
    expect(await producer.send({ topic, value: 1 })).toMatchObject({ offset: 0 });
  });

  test('holds back a sender that awaits ready()', async () => {
    const topic = await shared.topicWith(0);
    const released = gate();
    await using producer = producerWith({
      valueSerializer: (value) => released.opened.then(() => `${value}`),
    });
    const sends = [];
    const sending = (async () => {
      for (const value of range(1_000))
        sends.push(await producer.ready().then(() => [producer.send({ topic, value })]));
    })();
    await nextTurn();
    expect(sends.length).toBeLessThan(300);
    released.open();
    await sending;
    await Promise.all(sends.flat());
    expect(await read(topic, 1_000)).toEqual(range(1_000));
  });

  test('is awaited in a transaction, which stores nothing if one rejects', async () => {
    const topic = await shared.topicWith(0);
    const valueSerializer = async (value) =>
      value < 0 ? Promise.reject(new Error('Negative.')) : `${value}`;
    await using producer = producerWith({ valueSerializer });
    const transact = (values) => producer.transact(values.map((value) => ({ topic, value })));
    await expect(transact([1, -1, -2])).rejects.toThrow('Negative.');
    await transact([2, 3]);
    expect(await read(topic, 2)).toEqual([2, 3]);
  });
});

describe('an async deserializer', () => {
  async function valueDeserializer(bytes) {
    await nextTurn();
    const value = deserializers.json(bytes);
    if (value === 3) throw new Error('No schema.');
    return value;
  }

  test('is awaited, and its rejection is a DeserializationError after the earlier records', async () => {
    const topic = await shared.topicWith(5);
    const consumer = consumerOf(topic, { group: topic, valueDeserializer });
    const values = [];
    const loop = async () => {
      for await (const { value } of consumer) values.push(value);
    };
    await expect(loop()).rejects.toThrow(DeserializationError);
    await consumer.close();
    expect([values, await shared.committed(topic)]).toEqual([[0, 1, 2], [3]]);
  });

  test('that never finishes does not keep stop() from ending the loop', async () => {
    const topic = await shared.topicWith(1);
    const called = gate();
    await using consumer = consumerOf(topic, { valueDeserializer: () => new Promise(() => called.open()) });
    const values = takeAndStop(consumer, 1);
    await called.opened;
    consumer.stop();
    expect(await values).toEqual([]);
  });

  test('still gives whole batches', async () => {
    const topic = await shared.topicWith(7);
    const seen = [];
    const onInvalidRecord = ({ record }) => seen.push(`invalid ${record.offset}`);
    await using consumer = consumerOf(topic, { valueDeserializer, onInvalidRecord });
    for await (const batch of consumer.batches()) if (seen.push(batch.map(({ value }) => value)) >= 3) break;
    expect(seen).toEqual([[0, 1, 2], 'invalid 3', [4, 5, 6]]);
  });

  test('keeps its record out of a commit that is made while it waits', async () => {
    const topic = await shared.topicWith(2);
    await using consumer = consumerOf(topic, {
      group: topic,
      autoCommit: false,
      async valueDeserializer(bytes) {
        await nextTurn();
        await consumer.commit();
        return deserializers.json(bytes);
      },
    });
    await takeAndStop(consumer, 2);
    expect(await shared.committed(topic)).toEqual([1]);
  });
});

test("compression: 'gzip' compresses writes, transactions and reads", async () => {
  const topic = await shared.topicWith(0);
  const proxy = await startProxy(shared.cluster.url);
  const options = { bootstrap: proxy.address, compression: 'gzip' };
  const value = 'abc'.repeat(10_000);
  await using producer = producerWith(options);
  await producer.send({ topic, value });
  await producer.transact([{ topic, value }]);
  expect(await read(topic, 2, options)).toEqual([value, value]);
  const writes = proxy.requests.filter(({ headers }) => headers['content-encoding'] === 'gzip');
  expect(writes.map(({ bytes }) => bytes.length < 1_000)).toEqual([true, true]);
  expect(proxy.replyEncodings).toContain('gzip');
});
