import { Consumer } from '@highwater/client';
import { CODECS, RECORD_BATCHES_TYPE } from '@highwater/protocol';
import { InitProducerId, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { describe, expect, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { range, sharedCluster, takeAndStop } from '../support/client.ts';
import { expectProblem, NDJSON, send } from '../support/http.ts';
import { HttpQueue, receiptsOf, valuesOf } from '../support/http-queue.ts';
import { batchOf, produce } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { ENFORCING, framed, registerFor } from '../support/schemas.ts';

const shared = sharedCluster();

const recordOf = (...fields: object[]) => ({ type: 'record', name: 'Order', fields });
const ID = { name: 'id', type: 'long' };
const ORDER = {
  AVRO: recordOf(ID),
  PROTOBUF: 'syntax = "proto3"; message Order { int64 id = 1; }',
  JSON: { type: 'object', properties: { id: { type: 'integer' } }, additionalProperties: false },
};
/** `{"id":1}` in each format, by its specification. */
const PAYLOAD_OF_ONE = { AVRO: [2], PROTOBUF: [0, 8, 1], JSON: '{"id":1}' };

/** A new topic that enforces the schema. It is written and read through other brokers than the one that registered. */
async function enforcing(type: string, schema: object | string = ORDER[type], config = {}) {
  const { urls } = shared.cluster;
  const name = await shared.topicWith(0, 1, { ...ENFORCING, ...config });
  const path = `/v1/topics/${name}`;
  return {
    name,
    id: await registerFor(urls[0], name, type, schema),
    recordsUrl: `${urls[1]}${path}/records`,
    evolve: (next: object) => registerFor(urls[0], name, type, next),
    write: (...values: unknown[]) =>
      send('POST', `${urls[1]}${path}/records`, { records: values.map((value) => ({ value })) }),
    writeLines: (text: string) => send('POST', `${urls[1]}${path}/records`, text, NDJSON),
    read: (query = '') => send('GET', `${urls[2]}${path}/partitions/0/records?${query}`),
    values: async () => valuesOf(await readPartition(urls[2], name, 0)),
    async stored() {
      const { json } = await this.read('valueFormat=base64');
      return valuesOf(json.records).map((value) => Buffer.from(value, 'base64'));
    },
    async connect() {
      const [{ leader }] = (await shared.admin.describeTopic(name)).partitions;
      return WireClient.connect(shared.cluster.urlOf(leader));
    },
  };
}

async function postWith(url: string, headers: object, body: object) {
  const init = { method: 'POST', headers: { 'content-type': 'application/json', ...headers } };
  const response = await fetch(url, { ...init, body: JSON.stringify(body) });
  return { status: response.status, json: await response.json() };
}

describe.concurrent.each(['AVRO', 'PROTOBUF', 'JSON'])('a topic with a schema of type %s', (type) => {
  test('stores JSON in the wire format, and gives it back with every digit', async () => {
    const topic = await enforcing(type);
    expect((await topic.writeLines('{"id":1}\nnull\n{"id":9223372036854775807}')).status).toBe(200);
    const { text, json } = await topic.read();
    expect(valuesOf(json.records).slice(0, 2)).toEqual([{ id: 1 }, null]);
    expect(text).toContain('"value":{"id":9223372036854775807}');
    const { json: first } = await topic.read('valueFormat=base64&maxRecords=1');
    expect(first.records[0].value).toBe(framed(topic.id, PAYLOAD_OF_ONE[type]).toString('base64'));
    expect((await send('POST', topic.recordsUrl, { records: first.records })).status).toBe(200);
    expect((await topic.values()).at(-1)).toEqual({ id: 1 });
  });

  test('refuses a write whole, and names each bad record and its field', async () => {
    const topic = await enforcing(type);
    const reply = await topic.write({ id: 1 }, { id: 'one' }, { id: 2 }, { id: 3, amount: 5 });
    expectProblem(reply, 'INVALID_RECORD', /^In records\[1\]: value\.id /);
    expect(reply.json.invalidRecords).toEqual([
      { index: 1, detail: expect.stringContaining('value.id') },
      { index: 3, detail: expect.stringContaining('value.amount') },
    ]);
    expect(await topic.values()).toEqual([]);
  });

  test("checks a Kafka client's records in full, under every codec", async () => {
    const topic = await enforcing(type);
    const other = await enforcing('AVRO', '"boolean"');
    using client = await topic.connect();
    const good = framed(topic.id, PAYLOAD_OF_ONE[type]);
    const refusals = [
      [Buffer.from('{"id":1}'), /wire format/],
      [framed(other.id, [1]), /not a current version/],
      [Buffer.concat([good.subarray(0, -1), Buffer.of(0x80)]), /^value/],
    ] as const;
    for (const codec of CODECS) {
      expect(await produce(client, topic.name, batchOf([good], { codec }))).toMatchObject({ errorCode: 0 });
      for (const [bad, message] of refusals)
        expect(await produce(client, topic.name, batchOf([good, bad], { codec }))).toMatchObject({
          errorCode: KAFKA_ERRORS.INVALID_RECORD,
          recordErrors: [{ batchIndex: 1, batchIndexErrorMessage: expect.stringMatching(message) }],
        });
    }
    expect(await topic.values()).toEqual(CODECS.map(() => ({ id: 1 })));
  });
});

describe.concurrent('a topic with a schema', () => {
  test('gives JSON to streams, groups, queues and readers of dead letters', async () => {
    const { url, urls, bootstrap } = shared.cluster;
    const topic = await enforcing('AVRO');
    await topic.write({ id: 7 });

    const events = (await fetch(`${url}/v1/topics/${topic.name}/stream`)).body.pipeThrough(
      new TextDecoderStream(),
    );
    let streamed = '';
    for await (const text of events) {
      streamed += text;
      if (/"offset":0.*\n/.test(streamed)) break;
    }
    expect(streamed).toContain('"value":{"id":7}');

    await using consumer = new Consumer({ bootstrap, group: topic.name });
    consumer.subscribe(topic.name);
    expect(await takeAndStop(consumer, 1)).toEqual([{ id: 7 }]);

    const queue = new HttpQueue(urls, `for-${topic.name}`, topic.name);
    const jobs = await queue.take(1);
    expect(valuesOf(jobs)).toEqual([{ id: 7 }]);
    await queue.settle({ reject: receiptsOf(jobs) });
    expect(valuesOf(await queue.deadLetters(1))).toEqual([{ id: 7 }]);
  });

  test('keeps its dead letters readable as JSON through another queue, and once it and the queues are deleted', async () => {
    const { urls } = shared.cluster;
    const topic = await enforcing('AVRO');
    await topic.write({ id: 7 });
    const first = new HttpQueue(urls, `first-${topic.name}`, topic.name);
    const second = new HttpQueue(urls, `second-${topic.name}`, `${first.name}.dead-letters`);
    for (const queue of [first, second]) {
      await queue.settle({ reject: receiptsOf(await queue.take(1)) });
      await queue.deadLetters(1);
    }
    for (const { name } of [first, second]) await api(urls[0], `/queues/${name}`, undefined, 'DELETE');
    await api(urls[0], `/topics/${topic.name}`, undefined, 'DELETE');
    for (const { name } of [first, second])
      expect(valuesOf(await readPartition(urls[0], `${name}.dead-letters`, 0))).toEqual([{ id: 7 }]);
  });

  test.each([
    ['AVRO', (type: string) => recordOf({ name: 'code', type })],
    ['PROTOBUF', (type: string) => `syntax = "proto3"; message Order { ${type} code = 1; }`],
  ])('refuses a version of type %s in which the same JSON would be other bytes', async (type, schemaOf) => {
    const topic = await enforcing(type, schemaOf('string'));
    await expect(topic.evolve(schemaOf('bytes'))).rejects.toThrow(/409.*code.*would mean other bytes/);
    const plain = await shared.topicWith(0);
    for (const fieldType of ['string', 'bytes'])
      await registerFor(shared.cluster.url, plain, type, schemaOf(fieldType));
  });

  test.each(['AVRO', 'JSON', 'PROTOBUF'])(
    'takes a schema of type %s that starts with a byte order mark',
    async (type) => {
      const topic = await enforcing(type);
      const text = type === 'PROTOBUF' ? ORDER[type] : JSON.stringify(ORDER[type]);
      expect(await topic.evolve(`\ufeff${text}\r\n`)).toBe(topic.id);
      if (type !== 'AVRO')
        await expect(registerFor(shared.cluster.url, topic.name, undefined, text)).rejects.toThrow(
          new RegExp(`read as Avro.*schemaType.*${type}`),
        );
    },
  );

  test('pages through values that grow as JSON, and past markers, with none lost or repeated', async () => {
    const name = 'n'.repeat(2000);
    const topic = await enforcing('AVRO', recordOf(ID, { name, type: 'int', default: 0 }));
    for (const part of range(3)) {
      const records = range(40).map((at) => ({ topic: topic.name, value: { id: 40 * part + at } }));
      await api(shared.cluster.url, '/transactions', { records });
    }
    const ids = [];
    for (let offset = 0; offset < 123; ) {
      const { json, text } = await topic.read(`offset=${offset}&maxBytes=30000&waitMs=10000`);
      expect(text.length).toBeLessThan(35_000);
      ids.push(...valuesOf(json.records).map(({ id }) => id));
      offset = json.nextOffset;
    }
    expect(ids).toEqual(range(120));
  });

  test('takes a new field at once through any broker, and a dropped one until its version is deleted', async () => {
    const topic = await enforcing('AVRO', recordOf(ID, { name: 'fax', type: 'string' }));
    await topic.write({ id: 1, fax: 'a' });
    const id = await topic.evolve(recordOf(ID, { name: 'note', type: 'string', default: '' }));
    expect((await topic.write({ id: 2, note: 'b' }, { id: 3, fax: 'c' }, { id: 4 })).status).toBe(200);
    expect((await topic.stored()).map((value) => value.readInt32BE(1))).toEqual([topic.id, id, topic.id, id]);

    await send('DELETE', `${shared.cluster.url}/subjects/${topic.name}-value/versions/1`);
    expectProblem(await topic.write({ id: 5, fax: 'd' }), 'INVALID_RECORD', 'value.fax');
    expect(await topic.values()).toEqual([
      { id: 1, fax: 'a' },
      { id: 2, note: 'b' },
      { id: 3, fax: 'c' },
      { id: 4, note: '' },
    ]);
  });

  test('reads older records as they are, and goes on decoding once the checks are off', async () => {
    const { url } = shared.cluster;
    const other = await enforcing('AVRO', recordOf({ name: 'secret', type: 'long' }));
    const name = await shared.topicWith(1);
    const write = (record) => send('POST', `${url}/v1/topics/${name}/records`, { records: [record] });
    const alter = (value) =>
      api(url, `/topics/${name}`, { config: { 'value.schema.validation': value } }, 'PATCH');
    const foreign = framed(other.id, [2]);
    await write({ value: foreign.toString('base64'), valueFormat: 'base64' });
    await alter(true);
    const refusal = await write({ value: { id: 1 } });
    expectProblem(refusal, 'INVALID_RECORD', `"${name}-value" has no schema`);
    expect(refusal.json.invalidRecords).toBeUndefined();
    await registerFor(url, name, 'AVRO', ORDER.AVRO);
    await write({ value: { id: 1 } });
    await alter(false);
    await write({ value: 'anything' });
    expect(valuesOf(await readPartition(url, name, 0))).toEqual([
      0,
      foreign.toString(),
      { id: 1 },
      'anything',
    ]);
  });

  test('aborts a transaction for one bad value, by its place in the request', async () => {
    const topic = await enforcing('PROTOBUF');
    const plain = await shared.topicWith(0);
    const transact = (value) =>
      send('POST', `${shared.cluster.url}/v1/transactions`, {
        records: [plain, topic.name].map((name) => ({ topic: name, value })),
      });
    const reply = await transact({ id: true });
    expectProblem(reply, 'INVALID_RECORD', /^In records\[1\]: value\.id /);
    expect(reply.json).toMatchObject({ outcome: 'aborted', invalidRecords: [{ index: 1 }] });
    await transact({ id: 1 });
    expect(await topic.values()).toEqual([{ id: 1 }]);
    expect(valuesOf(await readPartition(shared.cluster.url, plain, 0))).toEqual([{ id: 1 }]);
  });

  test('stores a keyed write once, though its repeat meets another schema or carries a trace', async () => {
    const topic = await enforcing('AVRO', ORDER.AVRO, { 'max.message.bytes': '1000' });
    const body = { records: range(100).map((id) => ({ value: { id } })) };
    const post = (more = {}) => postWith(topic.recordsUrl, { 'idempotency-key': 'once', ...more }, body);
    const first = await post();
    expect(first.status).toBe(200);
    await topic.evolve(recordOf(ID, { name: 'note', type: 'string', default: 'x'.repeat(200) }));
    expect(await post({ traceparent: `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01` })).toEqual(first);
    await send('DELETE', `${shared.cluster.url}/subjects/${topic.name}-value`);
    expect(await post()).toEqual(first);
    expect(await topic.values()).toEqual(valuesOf(body.records));
  });

  test("answers a Kafka producer's retry of a stored batch, though its version was deleted since", async () => {
    const topic = await enforcing('AVRO');
    using client = await topic.connect();
    const init = await client.call(InitProducerId, 4, { transactionalId: null, transactionTimeoutMs: -1 });
    const batchAt = (baseSequence) =>
      batchOf([framed(topic.id, [2])], { producer: { ...init, baseSequence } });
    await produce(client, topic.name, batchAt(0));
    await send('DELETE', `${shared.cluster.url}/subjects/${topic.name}-value`);
    expect(await produce(client, topic.name, batchAt(0))).toMatchObject({ errorCode: 0, baseOffset: 0 });
    expect((await produce(client, topic.name, batchAt(1))).errorCode).toBe(KAFKA_ERRORS.INVALID_RECORD);
  });

  test('refuses a write that the defaults would make huge', async () => {
    const filler = { name: 'filler', type: 'string', default: 'x'.repeat(100_000) };
    const topic = await enforcing('AVRO', recordOf(filler));
    expectProblem(await topic.writeLines('{}\n'.repeat(50_000)), 'MESSAGE_TOO_LARGE', 'defaults');
    expect((await topic.writeLines('{}\n'.repeat(3))).status).toBe(200);
  });

  test('refuses JSON far over max.message.bytes without checking it', async () => {
    const topic = await enforcing('JSON', ORDER.JSON, { 'max.message.bytes': '1000' });
    expectProblem(
      await topic.write({ id: 1 }, 'x'.repeat(300_000)),
      'MESSAGE_TOO_LARGE',
      /records\[1\].*1000/,
    );
  });

  test('takes the later version of a file that two imports bring, in whichever order', async () => {
    const { url } = shared.cluster;
    const topic = await enforcing('PROTOBUF');
    const register = async (name: string, body: string, ...imports: [string, number][]) => {
      const references = imports.map(([file, version]) => ({
        name: file,
        subject: `${topic.name}-${file}`,
        version,
      }));
      const schema = `syntax = "proto3"; ${imports.map(([file]) => `import "${file}";`).join(' ')} ${body}`;
      const reply = await send('POST', `${url}/subjects/${topic.name}-${name}/versions`, {
        schemaType: 'PROTOBUF',
        schema,
        references,
      });
      expect(reply.status, reply.text).toBe(200);
    };
    await register('c', 'message C { int32 old = 1; }');
    await register('c', 'message C { int32 old = 1; int32 added = 2; }');
    await register('a', 'message A { C c = 1; }', ['c', 1]);
    await register('b', 'message B { C c = 1; }', ['c', 2]);
    await register('value', 'message Order { int64 id = 1; A a = 2; B b = 3; }', ['a', 1], ['b', 1]);
    await topic.write({ b: { c: { added: 5 } } });
    expect(await topic.values()).toMatchObject([{ b: { c: { added: 5 } } }]);
  });

  test('names a bad record far into a large write', async () => {
    const topic = await enforcing('JSON');
    const lines = range(60_000).map((id) => (id === 59_000 ? '{"id":0.5}' : `{"id":${id}}`));
    const reply = await topic.writeLines(lines.join('\n'));
    expectProblem(reply, 'INVALID_RECORD', /line 59001: value\.id /);
    expect(reply.json.invalidRecords).toMatchObject([{ index: 59_000 }]);
  });
});

test('a value that takes a schema for ever is cut short, and the broker serves others meanwhile', async () => {
  // Only a backtracking engine can match a lookahead, and this one takes 2^60 steps.
  const backtracking = { type: 'string', pattern: '^(?=(a+)+$)' };
  const [slow, quick, plain] = [
    await enforcing('JSON', backtracking),
    await enforcing('JSON'),
    await shared.topicWith(0),
  ];
  let isCutShort = false;
  const stuck = slow.writeLines(`"a"\n"${'a'.repeat(60)}b"`).finally(() => {
    isCutShort = true;
  });
  let servedCount = 0;
  for (; servedCount < 20 && !isCutShort; servedCount++)
    await api(shared.cluster.urls[1], `/topics/${plain}/records`, { records: [{ value: 1 }] });
  expect(servedCount).toBe(20);
  expect((await quick.write({ id: 1 })).status).toBe(200);
  expect(isCutShort).toBe(false);
  expectProblem(await stuck, 'INVALID_RECORD', /line 2: value takes more than 2 s to check/);
  expect((await slow.write('aa')).status).toBe(200);
});

describe.concurrent("an HTTP write's trace context", () => {
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
  const own = `00-${'c'.repeat(32)}-${'d'.repeat(16)}-00`;

  async function headersAfter(request: object, isTransaction = false) {
    const { url } = shared.cluster;
    const topic = await shared.topicWith(0);
    const records = [{}, { kind: 'order' }, { traceparent: own }].map((headers) => ({
      topic,
      value: 1,
      headers,
    }));
    const path = isTransaction ? 'transactions' : `topics/${topic}/records`;
    expect((await postWith(`${url}/v1/${path}`, request, { records })).status).toBe(200);
    const stored = await readPartition(url, topic, 0);
    return stored.map(({ headers }) => Object.fromEntries(headers.map(({ key, value }) => [key, value])));
  }

  test.each([false, true])('goes into each record that has none (transaction: %s)', async (isTransaction) => {
    const context = { traceparent, tracestate: 'shop=1' };
    expect(await headersAfter(context, isTransaction)).toEqual([
      context,
      { kind: 'order', ...context },
      { traceparent: own },
    ]);
  });

  test.each([
    { traceparent, 'trace-records': 'false' },
    { traceparent: traceparent.toUpperCase() },
    { traceparent: `${traceparent}-more` },
    { traceparent: traceparent.replaceAll('a', '0') },
  ])('is left out with %j', async (request) => {
    expect(await headersAfter(request)).toEqual([{}, { kind: 'order' }, { traceparent: own }]);
  });

  test("is left out of a client's own batches, which gather many traces", async () => {
    const topic = await shared.topicWith(0);
    const batch = batchOf(['1']);
    const head = Buffer.from(JSON.stringify({ partitions: [{ partition: 0, sizeBytes: batch.length }] }));
    const body = Buffer.concat([Buffer.of(0, 0, 0, head.length), head, batch]);
    const headers = { traceparent, 'content-type': RECORD_BATCHES_TYPE };
    await fetch(`${shared.cluster.url}/v1/topics/${topic}/records`, { method: 'POST', headers, body });
    expect(await readPartition(shared.cluster.url, topic, 0)).toMatchObject([{ value: 1, headers: [] }]);
  });
});
