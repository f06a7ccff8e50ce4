import { Consumer, defineTopic, Producer, ValidationError } from '@highwater/client';
import { Streams, Topology } from '@highwater/streams';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { api } from '../support/api.ts';
import { range, sharedCluster, takeAndStop } from '../support/client.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { gate, startProxy } from '../support/proxy.ts';
import { readTopic } from '../support/streams.ts';

const shared = sharedCluster({ singleProcess: true });
const options = () => ({ bootstrap: shared.cluster.bootstrap });
const avro = (...fields: object[]) => ({ schemaType: 'AVRO', schema: { type: 'record', name: 'R', fields } });
const proto = (fields: string) => ({
  schemaType: 'PROTOBUF',
  schema: `syntax = "proto3"; message M { ${fields} }`,
});
const N = { name: 'n', type: 'long' };
const NOTE = { name: 'note', type: ['null', 'string'], default: null };
const NOTED = z.object({ n: z.number(), note: z.string().optional() });

async function enforced(registration: object, validator: z.ZodType) {
  const topic = defineTopic(await shared.topicWith(0), validator);
  await shared.admin.registerSchema(topic, { ...registration, enforce: true });
  return topic;
}

const storedIn = async ({ name }) => (await readTopic(shared.cluster.url, name)).map(({ value }) => value);
const outcomeOf = (sending: Promise<{ offset: number }>) =>
  sending.then(
    ({ offset }) => offset,
    ({ name }) => name,
  );
const isPreview = ({ url }) => url.endsWith('/value-previews');

test.each([
  [
    'a time as text',
    avro({ name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' } }),
    { at: z.iso.datetime() },
    { at: '1970-01-01T00:00:01.500Z' },
    'would get 1500 for value.at.',
  ],
  ['a field that is left out', avro(N, NOTE), NOTED.shape, { n: 1 }, 'would get null for value.note.'],
  [
    'a null',
    proto('optional string note = 1;'),
    { note: z.string().nullable() },
    { note: null },
    'would get no value.note.',
  ],
  [
    "a field's JSON name",
    proto('int32 unit_price = 1;'),
    { unitPrice: z.number() },
    { unitPrice: 1 },
    'would get no value.unitPrice, only the fields ["unit_price"].',
  ],
  ['digits as text', avro(N), { n: z.string() }, { n: '12' }, 'would get 12 for value.n.'],
  [
    'a day that is taken for milliseconds',
    avro({ name: 'on', type: { type: 'array', items: { type: 'int', logicalType: 'date' } } }),
    { on: z.array(z.coerce.date()) },
    { on: ['2024-01-15'] },
    'value.on[0]: It would be read as 1970-01-01T00:00:19.737Z, and not as 2024-01-15T00:00:00.000Z.',
  ],
  [
    'a missing time that is taken for 1970',
    avro({ name: 'at', type: ['null', { type: 'long', logicalType: 'timestamp-millis' }], default: null }),
    { at: z.coerce.date().optional() },
    {},
    'value.at: It would be read as 1970-01-01T00:00:00.000Z, and not as undefined.',
  ],
  [
    'a time that gives way to a fallback',
    avro({ name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' } }),
    { at: z.iso.datetime().catch('never') },
    { at: '2024-01-15T00:00:00Z' },
    'value.at: It would be read as never, and not as 2024-01-15T00:00:00Z.',
  ],
  [
    "an optional field's JSON name",
    proto('int32 unit_price = 1;'),
    { unitPrice: z.number().optional() },
    { unitPrice: 1 },
    'value.unitPrice: It would be read as undefined, and not as 1.',
  ],
  [
    "a validator's default that the schema overrides",
    proto('bool wanted = 1;'),
    { wanted: z.boolean().default(true) },
    {},
    'value.wanted: It would be read as false, and not as true.',
  ],
])(
  '%s, which readers would refuse or misread, is refused for the writer',
  async (_, schema, shape, value, message) => {
    const topic = await enforced(schema, z.object(shape));
    await using producer = new Producer(options());
    const refusal = { name: 'ValidationError', message: expect.stringContaining(message) };
    const records = [null, value].map((value) => ({ topic, value }));
    await expect(producer.transact(records)).rejects.toMatchObject({ ...refusal, index: 1 });
    for (const _ of range(2)) await expect(producer.send({ topic, value })).rejects.toMatchObject(refusal);
    expect(await storedIn(topic)).toEqual([]);
  },
);

test.each([
  ['a validator', NOTED],
  ['an async validator', NOTED.refine(async () => true)],
])('with %s, a refused value fails alone, and the rest keep their order', async (_, validator) => {
  const topic = await enforced(avro(N, NOTE), validator);
  await using producer = new Producer(options());
  const send = (n: number) => {
    if (n % 4 === 1) return producer.send({ topic: topic.name, value: { n, note: 'untyped' } });
    return producer.send({ topic, value: n % 4 === 3 ? { n } : { n, note: 'typed' } });
  };
  const all = range(2_400);
  expect(await Promise.all(all.map(send).map(outcomeOf))).toEqual(
    all.map((n) => (n % 4 === 3 ? 'ValidationError' : n - Math.floor(n / 4))),
  );
  await using consumer = new Consumer(options()).subscribe(topic);
  expect((await takeAndStop(consumer, 1_800)).map(({ n }) => n)).toEqual(all.filter((n) => n % 4 !== 3));
});

test('another form of the same value, a default and a rounded float are taken', async () => {
  const topic = await enforced(
    avro(
      N,
      NOTE,
      { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' } },
      { name: 'ratio', type: 'float' },
      { name: 'size', type: 'int', default: 3 },
    ),
    z.object({
      n: z.union([z.string(), z.number()]),
      note: z.string().nullish(),
      at: z.coerce.date(),
      ratio: z.number(),
      size: z.number().optional(),
      nonce: z.number().default(Math.random),
    }),
  );
  await using producer = new Producer(options());
  const send = (n: string) => outcomeOf(producer.send({ topic, value: { n, at: new Date(), ratio: 1 / 3 } }));
  // The second comes back as a bigint.
  expect([await send('9007199254740991'), await send('9007199254740993')]).toEqual([0, 'ValidationError']);
});

test('a shape is previewed once, and each of its values is still checked', async () => {
  const validator = z.union([
    z.object({ n: z.number().max(99), note: z.string().nullish() }),
    z.object({ n: z.number().min(100), note: z.string().optional() }),
  ]);
  const topic = await enforced(avro(N, NOTE), validator);
  const proxy = await startProxy(shared.cluster.url);
  await using producer = new Producer({ bootstrap: proxy.address });
  await Promise.all(range(50).map((n) => producer.send({ topic, value: { n } })));
  await producer.send({ topic, value: { n: 50 } });
  await producer.transact([{ topic, value: { n: 51 } }]);
  expect(proxy.requests.filter(isPreview).map(({ body }) => JSON.parse(body).values)).toEqual([['{"n":0}']]);
  await expect(producer.send({ topic, value: { n: 100 } })).rejects.toThrow(ValidationError);
});

test('sends to a topic with JSON Schema or none, and untyped writes, ask for no preview', async () => {
  const topics = [
    await enforced({}, NOTED),
    defineTopic(await shared.topicWith(0), NOTED),
    (await enforced(avro(N, NOTE), NOTED)).name,
  ];
  const proxy = await startProxy(shared.cluster.url);
  await using producer = new Producer({ bootstrap: proxy.address });
  const records = topics.map((topic) => ({ topic, value: { n: 1 } }));
  for (const record of records) await producer.send(record);
  await producer.transact(records);
  expect(proxy.requests.filter(isPreview)).toEqual([]);
});

test('a new version of the schema is noticed with the metadata', async () => {
  const topic = await enforced(avro(N), NOTED);
  await using producer = new Producer({ ...options(), metadataMaxAgeMs: 0 });
  const record = { topic, value: { n: 1 } };
  await producer.send(record);
  await shared.admin.registerSchema(topic, avro(N, NOTE));
  await expect(producer.transact([record])).rejects.toThrow(ValidationError);
  await expect(producer.send(record)).rejects.toThrow(ValidationError);
});

test('a value that the broker refuses, or a missing topic, is left to the write', async () => {
  const topic = await enforced(avro(N), z.object({ n: z.any() }));
  await using producer = new Producer(options());
  const sends = ['x', 'x'.repeat(5_000_000), 1].map((n) => producer.send({ topic, value: { n } }));
  expect(await Promise.all(sends.map((sending) => sending.catch((error) => error)))).toMatchObject([
    { name: 'DeliveryError', code: 'INVALID_RECORD' },
    { code: 'MESSAGE_TOO_LARGE' },
    { offset: 0 },
  ]);
  await producer.transact([{ topic: defineTopic('missing', NOTED), value: { n: 1 } }]);
});

test('a preview that fails is tried again, holds up no other topic, and at last fails as a write does', async () => {
  const topic = await enforced(avro(N, NOTE), NOTED);
  const record = { topic, value: { n: 1, note: 'a' } };
  let isDown = true;
  const lost = gate();
  const proxy = await startProxy(shared.cluster.url, (seen) => {
    if (!isDown || !isPreview(seen)) return undefined;
    lost.open();
    return 'lose-reply';
  });
  await using hasty = new Producer({ bootstrap: proxy.address, deliveryTimeoutMs: 500 });
  await using patient = new Producer({ bootstrap: proxy.address, onWarning() {} });
  const sending = patient.send(record);
  await lost.opened;
  await patient.send({ topic: await shared.topicWith(0), value: 1 });
  await expect(hasty.send(record)).rejects.toMatchObject({ code: 'REQUEST_TIMED_OUT', maybeStored: false });
  await expect(hasty.transact([record])).rejects.toMatchObject({ outcome: 'aborted', retriable: true });
  expect(hasty.bufferedBytes).toBe(0);
  isDown = false;
  expect((await sending).offset).toBe(0);
});

test('a stream fails the record whose result readers would refuse, and no other', async () => {
  const [input, output] = [await shared.topicWith(4), await enforced(avro(N, NOTE), NOTED)];
  const topology = new Topology('read-back');
  topology
    .stream(input)
    .map((n) => (n % 2 === 0 ? { n, note: 'even' } : { n }))
    .to(output);
  const failed = [];
  const onFailedRecord = ({ origin, cause }) => void failed.push([origin.offset, cause.name]);
  await using streams = new Streams(topology, {
    ...options(),
    stateDir: temporaryDirectory(),
    onFailedRecord,
  });
  streams.run();
  await eventually(async () => expect((await storedIn(output)).map(({ n }) => n)).toEqual([0, 2]));
  expect(failed).toEqual([1, 3].map((offset) => [offset, 'ValidationError']));
});

test('a preview gives null for a refused value, and ends early if the values grow large', async () => {
  const padding = { name: 'padding', type: 'string', default: 'x'.repeat(10_000) };
  const topic = await enforced(avro(N, padding), z.object({ n: z.number() }));
  const preview = (values: string[]) =>
    api(shared.cluster.url, `/topics/${topic.name}/value-previews`, { values });
  const { values } = await preview(['{', '{"n":"7","padding":""}', ...range(998).map(() => '{"n":1}')]);
  expect(values.slice(0, 2)).toEqual([null, '{"n":7,"padding":""}']);
  expect(values.length).toBeLessThan(200);
  expect(await storedIn(topic)).toEqual([]);
});

test('values that grow too much for one preview are all checked', async () => {
  const padding = { name: 'padding', type: 'string', default: 'x'.repeat(10_000) };
  const topic = await enforced(avro(N, NOTE, padding), NOTED);
  await using producer = new Producer(options());
  const outcomes = await Promise.all(
    range(1_000).map((n) => outcomeOf(producer.send({ topic, value: { n } }))),
  );
  expect(new Set(outcomes)).toEqual(new Set(['ValidationError']));
});
