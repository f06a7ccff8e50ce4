import { BATCH_FIELD, CODECS, sealBatch } from '@highwater/protocol';
import {
  ApiVersions,
  Fetch,
  InitProducerId,
  KAFKA_ERRORS,
  Metadata,
  OffsetForLeaderEpoch,
  Produce,
} from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import { CompressionTypes, Kafka, logLevel, Partitioners } from 'kafkajs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { send } from '../support/http.ts';
import {
  batchOf,
  fetchFrom,
  fetchRequest,
  offsetAt,
  produce,
  produceRequest,
  valuesOf,
} from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';

const LONG_WAIT = { maxWaitMs: 600_000 };

let cluster: Awaited<ReturnType<typeof startCluster>>;
let client: WireClient;
let other: WireClient;
beforeAll(async () => {
  cluster = await startCluster({ brokers: 1, config: { 'request.timeout.ms': 600_000 } });
  client = await WireClient.connect(cluster.bootstrap);
  other = await WireClient.connect(cluster.bootstrap);
});
afterAll(() => cluster?.stop());

const create = async (name, more = {}) =>
  expect((await send('POST', `${cluster.url}/v1/topics`, { name, ...more })).status).toBe(201);
const readOverHttp = async (topic, query = '') =>
  (await send('GET', `${cluster.url}/v1/topics/${topic}/partitions/0/records?${query}`)).json.records;
const writeOverHttp = (topic, records) =>
  send('POST', `${cluster.url}/v1/topics/${topic}/records`, { records });

test("replies that wait for a slow client keep their records while another's fetches reuse buffers", async () => {
  await create('reused');
  const letters = [...'abcdefgh'];
  for (const letter of letters) await produce(client, 'reused', batchOf([letter.repeat(900_000)]));
  const letterAt = async (reader: WireClient, offset: number) => {
    const [{ records }] = await fetchFrom(reader, 'reused', [offset]);
    return valuesOf(records)[0] === letters[offset].repeat(900_000) ? letters[offset] : 'damaged';
  };
  using slow = await WireClient.connect(cluster.bootstrap);
  slow.socket.pause();
  const late = Promise.all([...letters, ...letters].map((_, at) => letterAt(slow, at % letters.length)));
  for (let at = 23; at >= 0; at--) expect(await letterAt(other, at % 8)).toBe(letters[at % 8]);
  slow.socket.resume();
  expect(await late).toEqual([...letters, ...letters]);
});

test('a batch in any codec is fetched as the same bytes, read over HTTP and searched by time', async () => {
  await create('codecs');
  for (const [index, codec] of CODECS.entries()) {
    const offset = 2 * index;
    const timesMs = [Date.now() + 10 * offset, Date.now() + 10 * offset + 5];
    const batch = batchOf([`"${codec}"`, '2'], { codec, timesMs });
    expect(await produce(client, 'codecs', batch)).toMatchObject({
      errorCode: 0,
      baseOffset: offset,
      logAppendTimeMs: -1,
    });
    const [{ records }] = await fetchFrom(client, 'codecs', [offset + 1]);
    expect(records.subarray(BATCH_FIELD.magic)).toEqual(batch.subarray(BATCH_FIELD.magic));
    expect(await readOverHttp('codecs', `offset=${offset}`)).toMatchObject([{ value: codec }, { value: 2 }]);
    for (const timestamp of [timesMs[0] + 1, -3])
      expect(await offsetAt(client, 'codecs', timestamp)).toMatchObject({
        offset: offset + 1,
        timestamp: timesMs[1],
      });
  }
  const offsets = await Promise.all([-1, -2, -4, 2 ** 50].map((time) => offsetAt(client, 'codecs', time)));
  expect(offsets).toMatchObject([10, 0, 0, -1].map((offset) => ({ errorCode: 0, offset, timestamp: -1 })));
  expect((await offsetAt(client, 'codecs', -3, 6)).errorCode).toBe(KAFKA_ERRORS.UNSUPPORTED_VERSION);
});

test('pipelined requests are appended and answered in order, also behind a waiting fetch', async () => {
  await create('pipelined');
  await create('gate');
  const values = Array.from({ length: 500 }, (_, index) => String(index));
  const waiting = fetchFrom(client, 'gate', [0], LONG_WAIT);
  const writes = values.map((value, index) =>
    produce(client, 'pipelined', batchOf([value], { codec: CODECS[index % 5] }), {
      acks: index % 3 ? -1 : 1,
    }),
  );
  const reading = fetchFrom(client, 'pipelined', [0]);
  expect((await offsetAt(other, 'pipelined', -1)).offset).toBe(0);

  await produce(other, 'gate', batchOf(['open']));
  expect(valuesOf((await waiting)[0].records)).toEqual(['open']);
  expect((await Promise.all(writes)).map(({ baseOffset }) => String(baseOffset))).toEqual(values);
  expect(valuesOf((await reading)[0].records)).toEqual(values);
});

test('acks=0 gets no reply, is stored even if the client leaves at once, and a refusal closes the connection', async () => {
  await create('unacked');
  const hasty = await WireClient.connect(cluster.bootstrap);
  hasty.send(Produce, 11, produceRequest('unacked', batchOf(['a']), 0));
  await hasty.call(ApiVersions, 0, {});
  for (let count = 0; count < 999; count++)
    hasty.send(Produce, 11, produceRequest('unacked', batchOf(['b']), 0));
  hasty.socket.end();
  await expect
    .poll(async () => (await offsetAt(client, 'unacked', -1)).offset, { timeout: 20_000 })
    .toBe(1000);

  const astray = await WireClient.connect(cluster.bootstrap);
  astray.send(Produce, 11, produceRequest('missing', batchOf(['a']), 0));
  await astray.closed;
});

test('each refused batch gets the code that Kafka gives, and stores nothing', async () => {
  await create('strict', { config: { 'max.message.bytes': '1000' } });
  await create('compacted', { config: { 'cleanup.policy': 'compact' } });
  const good = batchOf(['a']);
  const transactional = Buffer.from(good).fill(16, BATCH_FIELD.attributes + 1, BATCH_FIELD.attributes + 2);
  sealBatch(transactional);
  const refusals = {
    CORRUPT_MESSAGE: produce(client, 'strict', Buffer.from(good).fill(1, good.length - 1)),
    MESSAGE_TOO_LARGE: produce(client, 'strict', batchOf(['x'.repeat(1000)])),
    INVALID_TIMESTAMP: produce(client, 'strict', batchOf(['a'], { timesMs: [Date.now() + 7_200_000] })),
    INVALID_RECORD: produce(client, 'strict', null),
    INVALID_REQUIRED_ACKS: produce(client, 'strict', good, { acks: 2 }),
    UNSUPPORTED_COMPRESSION_TYPE: produce(client, 'strict', batchOf(['a'], { codec: 'zstd' }), {
      version: 6,
    }),
    UNKNOWN_TOPIC_OR_PARTITION: produce(client, '__coordinator', good),
    TRANSACTIONAL_ID_AUTHORIZATION_FAILED: produce(client, 'strict', transactional),
  };
  for (const [code, reply] of Object.entries(refusals))
    expect(await reply, code).toMatchObject({ errorCode: KAFKA_ERRORS[code], baseOffset: -1 });
  expect(await produce(client, 'compacted', good)).toMatchObject({
    errorCode: KAFKA_ERRORS.INVALID_RECORD,
    recordErrors: [{ batchIndex: 0 }],
  });
  expect((await produce(client, 'strict', good)).baseOffset).toBe(0);
});

test("an idempotent producer's retry is stored once, and a gap or an old epoch is refused", async () => {
  await create('once');
  const { producerId } = await client.call(InitProducerId, 5, {
    transactionalId: null,
    transactionTimeoutMs: 1,
  });
  const write = (baseSequence, producerEpoch = 1) =>
    produce(client, 'once', batchOf(['a', 'b'], { producer: { producerId, producerEpoch, baseSequence } }));
  expect(await Promise.all([write(0), write(2), write(0), write(5), write(4, 0), write(4)])).toMatchObject([
    { baseOffset: 0 },
    { baseOffset: 2 },
    { baseOffset: 0 },
    { errorCode: KAFKA_ERRORS.OUT_OF_ORDER_SEQUENCE_NUMBER },
    { errorCode: KAFKA_ERRORS.INVALID_PRODUCER_EPOCH },
    { baseOffset: 4 },
  ]);
});

test("with LogAppendTime, records from both fronts get the broker's time", async () => {
  await create('stamped', { config: { 'message.timestamp.type': 'LogAppendTime' } });
  const beforeMs = Date.now();
  const { logAppendTimeMs } = await produce(
    client,
    'stamped',
    batchOf(['1', '2'], { codec: 'lz4', timesMs: [5, 2 ** 50] }),
  );
  await writeOverHttp('stamped', [{ value: 3, timestamp: 7 }]);
  const times = (await readOverHttp('stamped', 'offset=0')).map(({ timestamp }) => timestamp);
  expect(times.slice(0, 2)).toEqual([logAppendTimeMs, logAppendTimeMs]);
  expect(times.map((time) => time >= beforeMs && time <= Date.now())).toEqual([true, true, true]);
});

test('a fetch keeps to its limits, except for the very first batch', async () => {
  await create('sized', { partitions: 3 });
  const batch = batchOf(['x'.repeat(900)]);
  for (const partition of [1, 1, 2]) await produce(client, 'sized', batch, { partition });
  const countsFor = async (limits) =>
    (await fetchFrom(client, 'sized', [0, 0, 0], limits)).map(({ records }) => valuesOf(records).length);
  expect(await countsFor({})).toEqual([0, 2, 1]);
  expect(await countsFor({ maxBytes: 0 })).toEqual([0, 1, 0]);
  expect(await countsFor({ partitionMaxBytes: 1 })).toEqual([0, 1, 0]);
  expect(await countsFor({ partitionMaxBytes: batch.length })).toEqual([0, 1, 1]);
  expect(await countsFor({ maxBytes: 3 * batch.length - 1 })).toEqual([0, 2, 0]);
});

test('a fetch waits until its partitions have minBytes between them, and then returns all of it', async () => {
  await create('slow', { partitions: 2 });
  const batch = batchOf(['a']);
  await produce(other, 'slow', batch);
  const waiting = fetchFrom(client, 'slow', [0, 0], { ...LONG_WAIT, minBytes: 3 * batch.length });
  for (const partition of [0, 1]) await produce(other, 'slow', batch, { partition });
  expect((await waiting).map(({ records }) => valuesOf(records))).toEqual([['a', 'a'], ['a']]);
  expect(await fetchFrom(client, 'slow', [2], { maxWaitMs: 20, isolationLevel: 1 })).toMatchObject([
    {
      errorCode: 0,
      highWatermark: 2,
      lastStableOffset: 2,
      abortedTransactions: [],
      records: Buffer.alloc(0),
    },
  ]);
});

test("any partition's error ends a fetch's wait, as does the topic's deletion", async () => {
  await create('errors', { partitions: 2 });
  const codesFor = async (offsets, more = {}) =>
    (await fetchFrom(client, 'errors', offsets, { ...LONG_WAIT, ...more })).map(({ errorCode }) => errorCode);
  expect(await codesFor([0, 1])).toEqual([0, KAFKA_ERRORS.OFFSET_OUT_OF_RANGE]);
  expect(await codesFor([0, 0, 0])).toEqual([0, 0, KAFKA_ERRORS.UNKNOWN_TOPIC_OR_PARTITION]);
  expect(await codesFor([0], { currentLeaderEpoch: 2 ** 30 })).toEqual([KAFKA_ERRORS.UNKNOWN_LEADER_EPOCH]);
  const inSession = await client.call(
    Fetch,
    12,
    fetchRequest('errors', [0], { sessionId: 7, sessionEpoch: 1 }),
  );
  expect(inSession.errorCode).toBe(KAFKA_ERRORS.FETCH_SESSION_ID_NOT_FOUND);

  const [{ topicId }] = (await client.call(Metadata, 12, { topics: [{ name: 'errors' }] })).topics;
  const request = fetchRequest('', [0], LONG_WAIT);
  const fetchById = async () =>
    (await client.call(Fetch, 17, { ...request, topics: [{ ...request.topics[0], topicId }] })).responses[0];
  const waiting = fetchById();
  await send('DELETE', `${cluster.url}/v1/topics/errors`);
  expect(await waiting).toMatchObject({
    topicId,
    partitions: [{ errorCode: KAFKA_ERRORS.NOT_LEADER_OR_FOLLOWER }],
  });
  expect((await fetchById()).partitions[0].errorCode).toBe(KAFKA_ERRORS.UNKNOWN_TOPIC_ID);
});

test('kafkajs writes what HTTP reads, with the same partition for each key', async () => {
  await create('mixed', { partitions: 5 });
  const kafka = new Kafka({ brokers: cluster.bootstrap.split(','), logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  for (const key of ['a', 'é', 'foobar', '21']) {
    const messages = [{ key, value: '{"n":1}', headers: { h: 'v' } }];
    const [{ partition, baseOffset }] = await producer.send({
      topic: 'mixed',
      messages,
      compression: CompressionTypes.GZIP,
    });
    const url = `${cluster.url}/v1/topics/mixed/partitions/${partition}/records?offset=${baseOffset}`;
    expect((await send('GET', url)).json.records).toMatchObject([
      { key, value: { n: 1 }, headers: [{ key: 'h', value: 'v' }] },
    ]);
    expect((await writeOverHttp('mixed', [{ key, value: 2 }])).json.offsets[0].partition).toBe(partition);
  }
});

test('kafkajs reads what HTTP wrote', async () => {
  await writeOverHttp('posted', [{ key: 'k', value: { n: 1 }, headers: { h: 'v' } }, { value: null }]);
  const kafka = new Kafka({ brokers: cluster.bootstrap.split(','), logLevel: logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId: 'readers', maxWaitTimeInMs: 100 });
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topic: 'posted', fromBeginning: true });
  const seen = [];
  await consumer.run({ eachMessage: async ({ message }) => void seen.push(message) });
  await expect
    .poll(() => seen, { timeout: 30_000 })
    .toMatchObject([
      { offset: '0', key: Buffer.from('k'), value: Buffer.from('{"n":1}'), headers: { h: Buffer.from('v') } },
      { offset: '1', key: null, value: null },
    ]);
});

test("a stop answers a waiting fetch, and a restart keeps producers' batches and the ends of epochs", async () => {
  await create('epochs');
  const batch = batchOf(['a', 'b'], { producer: { producerId: 7, producerEpoch: 0, baseSequence: 0 } });
  await produce(client, 'epochs', batch);
  const first = (await offsetAt(client, 'epochs', -1)).leaderEpoch;
  const waiting = fetchFrom(client, 'epochs', [2], LONG_WAIT);
  await other.call(ApiVersions, 0, {});
  await cluster.restart(1);
  expect((await waiting)[0].records).toHaveLength(0);

  using again = await WireClient.connect(cluster.bootstrap);
  await expect
    .poll(() => produce(again, 'epochs', batch), { timeout: 20_000 })
    .toMatchObject({ baseOffset: 0 });
  await produce(again, 'epochs', batchOf(['c']));
  const current = (await offsetAt(again, 'epochs', -1)).leaderEpoch;
  const partitions = [first, current, current + 1].map((leaderEpoch) => ({ partition: 0, leaderEpoch }));
  const { topics } = await again.call(OffsetForLeaderEpoch, 4, { topics: [{ topic: 'epochs', partitions }] });
  expect(topics[0].partitions).toMatchObject([
    { leaderEpoch: first, endOffset: 2 },
    { leaderEpoch: current, endOffset: 3 },
    { leaderEpoch: -1, endOffset: -1 },
  ]);
  expect(await fetchFrom(again, 'epochs', [0], { currentLeaderEpoch: first })).toMatchObject([
    { errorCode: KAFKA_ERRORS.FENCED_LEADER_EPOCH },
  ]);
});
