import {
  Consumer,
  DEAD_LETTER_HEADERS,
  DeserializationError,
  defineTopic,
  getHeader,
  Producer,
  RefusedTransactionError,
  serializers,
  TransactionError,
  Worker,
} from '@highwater/client';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { range, sharedCluster, takeAndStop } from '../support/client.ts';
import { startProxy } from '../support/proxy.ts';

const shared = sharedCluster({ singleProcess: true });
const options = () => ({ bootstrap: shared.cluster.bootstrap });
const outcomeOf = (sending: Promise<{ offset: number }>) =>
  sending.then(
    ({ offset }) => offset,
    ({ message }) => message,
  );

async function read(topic, count: number, more = {}) {
  await using consumer = new Consumer({ ...options(), ...more }).subscribe(topic);
  return await takeAndStop(consumer, count);
}

test.each([
  ['zod', z.object({ n: z.number().transform((n) => n + 1) })],
  [
    'valibot',
    toStandardJsonSchema(
      v.object({
        n: v.pipe(
          v.number(),
          v.transform((n) => n + 1),
        ),
      }),
    ),
  ],
  ['arktype', type({ n: type('number').pipe((n) => n + 1) })],
])(
  'with %s, the input is stored, the output is read, and both sides refuse a bad value',
  async (name, schema) => {
    const topic = defineTopic(name, schema);
    await shared.admin.createTopic(topic, { partitions: 1, enforceSchema: true });
    await using producer = new Producer(options());
    const sends = [{ n: 1 }, { n: 'x' }, null].map((value) => producer.send({ topic, key: 'k', value }));
    sends.push(producer.send({ topic: name, value: { n: 'x' } }));
    expect(await Promise.all(sends.map(outcomeOf))).toEqual([
      0,
      expect.stringContaining(`does not fit the topic ${name}: value.n: `),
      1,
      expect.stringContaining('value.n '),
    ]);
    expect(await read(name, 2)).toEqual([{ n: 1 }, null]);
    expect(await read(topic, 2, { group: name })).toEqual([{ n: 2 }, null]);
  },
);

test('an async validator keeps the order of records, whatever order it finishes in', async () => {
  const isAllowed = (n: number) => new Promise((resolve) => setTimeout(resolve, 10 - 2 * n, n !== 2));
  const topic = defineTopic(await shared.topicWith(0), z.number().refine(isAllowed, 'Not two'));
  await using producer = new Producer(options());
  const outcomes = await Promise.all(range(5).map((value) => outcomeOf(producer.send({ topic, value }))));
  expect(outcomes).toEqual([0, 1, expect.stringContaining('Not two'), 2, 3]);
  const records = [0, 2].map((value) => ({ topic, value }));
  await expect(producer.transact(records)).rejects.toMatchObject({ name: 'ValidationError', index: 1 });

  await using consumer = new Consumer(options()).assign([{ topic, partition: 0 }]);
  consumer.seek({ topic, partition: 0, offset: 1 });
  const values = [];
  for await (const batch of consumer.batches())
    if (values.push(...batch.map(({ value }) => value)) >= 3) break;
  expect(values).toEqual([1, 3, 4]);
});

test('a record that does not fit goes to onInvalidRecord, and a worker dead-letters it at once', async () => {
  const topic = defineTopic(await shared.topicWith(0), z.number());
  await using producer = new Producer({ ...options(), valueSerializer: serializers.text });
  await Promise.all(['"one"', '{', '3'].map((value) => producer.send({ topic: topic.name, value })));
  const errors = [];
  expect(await read(topic, 1, { onInvalidRecord: (error) => errors.push(error) })).toEqual([3]);
  expect(errors).toEqual([expect.any(DeserializationError), expect.any(DeserializationError)]);

  const settled = [];
  const worker = new Worker({
    ...options(),
    queue: 'typed',
    topics: topic,
    maxWaitMs: 50,
    handler() {},
    onFailure() {},
    onSettled: ({ offset, attempt }, outcome) =>
      settled.push(`${offset} ${attempt} ${outcome}`) === 3 && worker.close(),
  });
  await worker.run();
  expect(settled.sort()).toEqual(['0 1 rejected', '1 1 rejected', '2 1 accepted']);
  await using letters = new Consumer({ ...options(), valueDeserializer: String }).subscribe(
    'typed.dead-letters',
  );
  for await (const letter of letters) {
    expect(getHeader(letter, DEAD_LETTER_HEADERS.reason)).toContain(`does not fit the topic ${topic.name}`);
    break;
  }
});

test('a Zod object may gain an optional field, and the broker takes what the validator takes', async () => {
  const first = z.object({ items: z.array(z.object({ sku: z.string() })) });
  const topic = defineTopic('evolving', first);
  await shared.admin.createTopic(topic, { partitions: 1 });
  const { id } = await shared.admin.registerSchema(topic, { enforce: true });
  await using producer = new Producer(options());
  const value = { items: [{ sku: 'a', secret: 1 }], note: 'hi' };
  await expect(producer.send({ topic: topic.name, value })).rejects.toMatchObject({ code: 'INVALID_RECORD' });
  await producer.send({ topic, value });

  const next = defineTopic('evolving', first.extend({ note: z.string().optional() }));
  expect((await shared.admin.registerSchema(next)).id).not.toBe(id);
  await producer.send({ topic: next, value });
  expect(await read(topic.name, 2)).toEqual([
    { items: [{ sku: 'a' }] },
    { items: [{ sku: 'a' }], note: 'hi' },
  ]);
  const breaking = defineTopic('evolving', first.extend({ note: z.string() }));
  await expect(shared.admin.registerSchema(breaking)).rejects.toMatchObject({ code: 'INVALID_SCHEMA' });
});

async function integerTopic(partitions: number, config?: Record<string, string>) {
  const topic = await shared.topicWith(0, partitions, config);
  const { id } = await shared.admin.registerSchema(topic, {
    schema: '{"type":"integer"}',
    schemaType: 'JSON',
    enforce: true,
  });
  return { topic, id };
}

test('records that the broker refuses fail alone, and the rest are stored once, in order, in few requests', async () => {
  const { topic } = await integerTopic(2);
  const proxy = await startProxy(`http://${shared.cluster.bootstrap}`);
  await using producer = new Producer({ bootstrap: proxy.address });
  const isGood = (n: number) => n % 3 === 0;
  const all = range(3_600);
  const outcomes = await Promise.all(
    all.map((n) => outcomeOf(producer.send({ topic, partition: n % 2, value: isGood(n) ? n : 'x' }))),
  );
  const offsets = outcomes.map((outcome) => (typeof outcome === 'number' ? outcome : 'refused'));
  expect(offsets).toEqual(all.map((n) => (isGood(n) ? Math.floor(n / 6) : 'refused')));
  expect(proxy.requests.length).toBeLessThan(25);
  const values = await read(topic, 1_200);
  expect(values.filter((n) => n % 2 === 0)).toEqual(range(600).map((n) => 6 * n));
  expect(values.filter((n) => n % 2 === 1)).toEqual(range(600).map((n) => 6 * n + 3));
});

test('a batch that may be stored is not changed when its retry is refused', async () => {
  const { topic } = await integerTopic(1);
  let writeCount = 0;
  const proxy = await startProxy(`http://${shared.cluster.bootstrap}`, ({ url }) =>
    url.includes('/records') && writeCount++ === 0 ? 'lose-reply' : undefined,
  );
  await using producer = new Producer({ bootstrap: proxy.address });
  const errors = await Promise.all(
    [1, 'x'].map((value) => producer.send({ topic, value }).catch((error) => error)),
  );
  expect(errors).toMatchObject([{ maybeStored: true }, { maybeStored: true }]);
  expect(writeCount).toBe(2);
});

test('a batch that encoding makes too large is split', async () => {
  const { topic } = await integerTopic(1, { 'max.message.bytes': '1024' });
  await using producer = new Producer(options());
  expect(await Promise.all(range(300).map(() => outcomeOf(producer.send({ topic, value: 1 }))))).toEqual(
    range(300),
  );
});

test('a refused transaction names its records, and wireFormat gives the stored bytes', async () => {
  const { topic, id } = await integerTopic(1);
  await using producer = new Producer(options());
  const error = await producer.transact([1, 'x'].map((value) => ({ topic, value }))).catch((error) => error);
  expect(error).toBeInstanceOf(RefusedTransactionError);
  expect(error).toBeInstanceOf(TransactionError);
  expect(error).toMatchObject({ outcome: 'aborted', invalidRecords: [{ index: 1 }] });

  await producer.transact([{ topic, value: 3 }]);
  const raw = { wireFormat: true, valueDeserializer: (bytes: Uint8Array) => [...bytes] };
  const stored = [0, 0, 0, 0, id, '3'.charCodeAt(0)];
  expect(await read(topic, 1, raw)).toEqual([stored]);
  expect(await read(topic, 1, { ...raw, group: 'raw' })).toEqual([stored]);
  const values = [];
  const handler = ({ value }) => values.push(value) && void worker.close();
  const worker = new Worker({
    ...options(),
    ...raw,
    queue: 'raw-jobs',
    topics: topic,
    maxWaitMs: 50,
    handler,
  });
  await worker.run();
  expect(values).toEqual([stored]);
  expect(() => new Consumer({ ...options(), wireFormat: true })).toThrow('needs a valueDeserializer');
});

test('a schema may be text, bytes or an object, and what is missing or wrong is named', async () => {
  const register = (registration, topic = 'forms') => shared.admin.registerSchema(topic, registration);
  const avro = { type: 'array', items: 'int' };
  const first = await register({ schema: JSON.stringify(avro), schemaType: 'AVRO' });
  for (const schema of [avro, new TextEncoder().encode(`\ufeff${JSON.stringify(avro)}`)])
    expect(await register({ schema, schemaType: 'AVRO' })).toEqual(first);
  await register({ schema: Buffer.from('syntax = "proto3"; message M {}'), schemaType: 'PROTOBUF' }, 'proto');
  for (const [registration, message] of [
    [{ schema: '"int"' }, 'schemaType is missing'],
    [{ schema: '"int"', schemaType: 'avro' }, "schemaType is 'avro'"],
    [{ schemaType: 'AVRO' }, 'has no schema'],
    [{ schema: avro, schemaType: 'PROTOBUF' }, 'a .proto file'],
    [{ schema: Buffer.from([255]), schemaType: 'AVRO' }, 'not UTF-8'],
    [{ schema: Promise.resolve('{}'), schemaType: 'JSON' }, 'Await it'],
    [{ schema: z.string(), schemaType: 'JSON' }, 'defineTopic'],
    [{ schema: v.string(), schemaType: 'JSON' }, 'defineTopic'],
  ])
    await expect(register(registration)).rejects.toThrow(message);
});

test("a topic's subject is refused in the place of the topic, unless a topic has that name", async () => {
  const registration = { schema: { type: 'integer' }, schemaType: 'JSON' };
  const topic = await shared.topicWith(0);
  const register = (name: string) => shared.admin.registerSchema(name, registration);
  await expect(register(`${topic}-value`)).rejects.toThrow(`give the topic ${topic}.`);
  await register('neither-value');
  await shared.admin.createTopic(defineTopic(`${topic}-value`, z.int()), {
    partitions: 1,
    enforceSchema: true,
  });
  await shared.admin.registerSchema(`${topic}-value`, { schema: {}, schemaType: 'JSON' });
});

test('a deserializer that gets the other form of a value is told how to get its own', async () => {
  const [{ topic }, plain] = [await integerTopic(1), await shared.topicWith(0)];
  await using producer = new Producer(options());
  await producer.send({ topic, value: 1 });
  await producer.send({ topic: plain, value: Buffer.from([0, 0, 0, 0, 1, 2]) });
  const own = { valueDeserializer: () => Promise.reject(new Error('Unknown magic byte')) };
  await expect(read(topic, 1, own)).rejects.toThrow('wireFormat: true');
  await expect(read(plain, 1, own)).rejects.toThrow('byte). Use another valueDeserializer');
  await expect(read(defineTopic(topic, z.string()), 1)).rejects.not.toThrow('wireFormat');
  for (const wanted of [plain, defineTopic(plain, z.int())])
    await expect(read(wanted, 1)).rejects.toThrow('value.schema.validation');

  const messages = [];
  const onFailure = ({ message }) => messages.push(message) && void worker.close();
  const queue = { queue: 'hinted', topics: topic, maxWaitMs: 50 };
  const worker = new Worker({ ...options(), ...own, ...queue, handler() {}, onFailure });
  await worker.run();
  expect(messages[0]).toContain('wireFormat: true');
});

test("the manual's declarations over Avro and Protobuf fit both ways", async () => {
  const fields = [
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' } },
    { name: 'note', type: ['null', 'string'], default: null },
  ];
  const proto = 'syntax = "proto3"; message M { optional string note = 1; int64 unit_price = 2; }';
  const [at, note, big] = [new Date(1_500), z.string().nullish(), 2n ** 60n];
  await using producer = new Producer(options());
  for (const [schemaType, schema, shape, values, expected] of [
    [
      'AVRO',
      { type: 'record', name: 'R', fields },
      { at: z.coerce.date(), note },
      [{ at }],
      [{ at, note: null }],
    ],
    [
      'PROTOBUF',
      proto,
      { note, unit_price: z.coerce.bigint() },
      [{ note: null, unit_price: big }, { unit_price: 0n }],
      [{ unit_price: big }, { unit_price: 0n }],
    ],
  ]) {
    const topic = defineTopic(await shared.topicWith(0), z.object(shape));
    await shared.admin.registerSchema(topic, { schema, schemaType, enforce: true });
    await Promise.all(values.map((value) => producer.send({ topic, value })));
    expect(await read(topic, values.length)).toEqual(expected);
  }
});
