import { BATCH_FIELD, CODECS, compressRecords, sealBatch, withRecords } from '@highwater/protocol';
import {
  ApiVersions,
  encodeRequest,
  Fetch,
  InitProducerId,
  KAFKA_ERRORS,
  ListOffsets,
  Metadata,
  OffsetForLeaderEpoch,
  Produce,
} from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import fc from 'fast-check';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { damages, requestFrames } from '../../packages/protocol/test/support/kafka-messages.ts';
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

const MIB = 1 << 20;
const seed = 7;

let cluster: Awaited<ReturnType<typeof startCluster>>;
let bystander: WireClient;
beforeAll(async () => {
  cluster = await startCluster({
    brokers: 1,
    topics: ['fuzzed', 'large', 'sound', 'bombed'],
    config: {
      'auto.create.topics.enable': false,
      'queued.max.request.bytes': 2 * MIB,
      'queued.max.response.bytes': 2 * MIB,
      'socket.request.max.bytes': 8 * MIB,
      'request.timeout.ms': 600_000,
    },
  });
  bystander = await connect();
});
afterAll(() => cluster?.stop());

afterEach(async () => {
  expect((await produce(bystander, 'sound', batchOf(['still here']))).errorCode).toBe(0);
  expect(cluster.logOf(1).filter((line) => /Kafka \w+ failed/.test(line))).toEqual([]);
});

const connect = () => WireClient.connect(cluster.bootstrap);
const prefixOf = (sizeBytes) => Buffer.from(sizeBytes.toString(16).padStart(8, '0'), 'hex');
const framed = (frame) => Buffer.concat([prefixOf(frame.length), frame]);
const header = { apiVersion: 11, correlationId: 1, clientId: '' };
const largeBatch = batchOf(['x'.repeat(MIB - 100)]);

test('a length above the limit closes the connection at once, and the log says why', async () => {
  const client = await connect();
  client.socket.write(prefixOf(8 * MIB + 1));
  await client.closed;
  await expect.poll(() => cluster.logOf(1).join(), { timeout: 30_000 }).toMatch(/the limit is 8388608/);
});

test.each([
  ['an empty frame', prefixOf(0)],
  ['an unknown API', framed(Buffer.from('03e7000000000001ffff', 'hex'))],
  ['Produce version 2', framed(Buffer.from('0000000200000001ffff00010000000000000000', 'hex'))],
  ['a huge count', framed(Buffer.from('0003000100000001ffff7fffffff', 'hex'))],
])('%s closes the connection, after the earlier requests are answered', async (_, bytes) => {
  const client = await connect();
  client.socket.cork();
  const earlier = produce(client, 'sound', batchOf(['earlier']));
  client.socket.write(bytes);
  client.socket.uncork();
  expect((await earlier).errorCode).toBe(0);
  await client.closed;
});

test('random and damaged requests cost at most their own connection', async () => {
  const apis = [ApiVersions, Metadata, Produce, Fetch, ListOffsets, OffsetForLeaderEpoch, InitProducerId];
  const requests = requestFrames(apis, fc.constantFrom('fuzzed', 'fuzzed', '', '__coordinator'));
  let answeredCount = 0;
  const property = fc.asyncProperty(requests, fc.option(damages, { freq: 2 }), async ({ frame }, damage) => {
    const client = await connect();
    client.socket.once('data', () => answeredCount++);
    // From the version on, so that it stays a request that changes no topic.
    client.socket.end(framed(damage ? damage(frame, 2) : frame));
    await client.closed;
  });
  await fc.assert(property, { seed, numRuns: 800 });
  expect(answeredCount).toBeGreaterThan(300);
});

test('whichever damaged batches are accepted can be read over HTTP', async () => {
  let storedCount = 0;
  const property = fc.asyncProperty(fc.constantFrom(...CODECS), damages, async (codec, damage) => {
    const batch = damage(
      batchOf(['first', 'second'], { codec, timesMs: [1e12, 1e12] }),
      BATCH_FIELD.attributes,
    );
    batch.writeInt32BE(batch.length - 12, BATCH_FIELD.length);
    sealBatch(batch);
    const { errorCode } = await produce(bystander, 'fuzzed', batch, { acks: 1 });
    expect(errorCode).not.toBe(KAFKA_ERRORS.UNKNOWN_SERVER_ERROR);
    if (errorCode === 0) storedCount++;
  });
  await fc.assert(property, { seed, numRuns: 500 });
  await produce(bystander, 'fuzzed', batchOf(['last']));
  const { offset } = await offsetAt(bystander, 'fuzzed', -1);
  const { json } = await send(
    'GET',
    `${cluster.url}/v1/topics/fuzzed/partitions/0/records?offset=0&maxRecords=2000`,
  );
  expect([storedCount > 20, json.records.length]).toEqual([true, offset]);
});

test('a request full of decompression bombs is refused, and others are served between its batches', async () => {
  const zeros = Buffer.alloc(8 * MIB);
  const bombOf = (codec) => {
    const empty = withRecords(batchOf(['a']), Buffer.alloc(0), 1, codec);
    const bomb = Buffer.concat([empty, ...Array(100).fill(compressRecords(codec, zeros))]);
    bomb.writeInt32BE(bomb.length - 12, BATCH_FIELD.length);
    sealBatch(bomb);
    return bomb;
  };
  const bombs = [bombOf('gzip'), ...Array(7).fill(bombOf('zstd'))];
  const partitionData = [batchOf(['before']), ...bombs, batchOf(['after'])].map((records) => ({
    index: 0,
    records,
  }));
  const watching = fetchFrom(bystander, 'bombed', [0], { maxWaitMs: 600_000 });
  using bomber = await connect();
  const reply = await bomber.call(Produce, 11, {
    acks: 1,
    timeoutMs: 0,
    topicData: [{ name: 'bombed', partitionData }],
  });
  expect(reply.responses[0].partitionResponses.map(({ errorCode }) => errorCode)).toEqual([
    0,
    ...bombs.map(() => KAFKA_ERRORS.MESSAGE_TOO_LARGE),
    0,
  ]);
  expect(valuesOf((await watching)[0].records)).toEqual(['before']);
});

test('writers who together send far more than the memory for requests all get through', async () => {
  const clients = await Promise.all(Array.from({ length: 6 }, connect));
  const partitionData = Array(3).fill({ index: 0, records: largeBatch });
  const request = { acks: -1, timeoutMs: 600_000, topicData: [{ name: 'large', partitionData }] };
  await Promise.all(clients.flatMap((client) => [1, 2].map(() => client.call(Produce, 11, request))));
  expect((await offsetAt(bystander, 'large', -1)).offset).toBe(36);
  for (const client of clients) client.close();
});

test('a sender who stalls with all that memory is cut off, and one who only declares a size is not', async () => {
  using boaster = await connect();
  const request = Buffer.concat(encodeRequest(Produce, header, produceRequest('sound', largeBatch)));
  boaster.socket.write(request.subarray(0, 100));
  const staller = await connect();
  staller.socket.write(Buffer.concat([prefixOf(8 * MIB), Buffer.alloc(7 * MIB)]));
  expect((await produce(bystander, 'large', largeBatch)).errorCode).toBe(0);
  await staller.closed;
  boaster.socket.write(request.subarray(100));
  await boaster.nextFrame();
});

test('a reader who stalls with all the memory for replies is cut off, and others read on', async () => {
  const staller = await connect();
  staller.socket.pause();
  const everything = { partitionMaxBytes: 16 * MIB, maxWaitMs: 600_000 };
  for (let count = 0; count < 20; count++) staller.send(Fetch, 12, fetchRequest('large', [0], everything));
  await expect.poll(() => cluster.logOf(1).join(), { timeout: 30_000 }).toMatch(/does not read its replies/);
  expect(valuesOf((await fetchFrom(bystander, 'large', [0], everything))[0].records)).toHaveLength(16);
  staller.socket.resume();
  await staller.closed;
});
