import {
  ApiVersions,
  DeleteTopics,
  decodeResponse,
  encodeRequest,
  KAFKA_ERRORS,
  Metadata,
  ZERO_UUID,
} from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { send } from '../support/http.ts';
import { batchOf, produce } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';

let cluster: Awaited<ReturnType<typeof startCluster>>;
let client: WireClient;
beforeAll(async () => {
  cluster = await startCluster({ brokers: 1, topics: [{ name: 'known', partitions: 2 }] });
  client = await WireClient.connect(cluster.bootstrap);
});
afterAll(() => cluster?.stop());

const lookUp = async (names, allowAutoTopicCreation) =>
  (await client.call(Metadata, 12, { topics: names.map((name) => ({ name })), allowAutoTopicCreation }))
    .topics;

test('one port answers HTTP and Kafka clients, with the same cluster', async () => {
  const { json } = await send('GET', `${cluster.url}/v1/cluster`);
  const { host, port } = json.brokers[0];
  expect(await client.call(Metadata, 12, { topics: [] })).toMatchObject({
    clusterId: json.clusterId,
    controllerId: 1,
    brokers: [{ nodeId: 1, host, port }],
    topics: [],
  });
});

test('an ApiVersions request that is too new is told what to retry with, on the same connection', async () => {
  const request = Buffer.concat(
    encodeRequest(ApiVersions, { apiVersion: 0, correlationId: 9, clientId: '' }, {}),
  );
  request.writeInt16BE(99, 6);
  client.socket.write(request);
  expect(decodeResponse(ApiVersions, 0, await client.nextFrame()).body).toMatchObject({
    errorCode: KAFKA_ERRORS.UNSUPPORTED_VERSION,
    apiKeys: [{ apiKey: 18, minVersion: 0, maxVersion: 4 }],
  });
  const { apiKeys } = await client.call(ApiVersions, 4, {
    clientSoftwareName: 'a',
    clientSoftwareVersion: '1',
  });
  expect(apiKeys).toContainEqual({ apiKey: Metadata.key, minVersion: 0, maxVersion: 12 });
});

test('all topics are listed for an empty list in version 0 and for null later, but not the internal one', async () => {
  const namesFor = async (version, topics) =>
    (await client.call(Metadata, version, { topics })).topics.map(({ name }) => name);
  expect([await namesFor(0, []), await namesFor(1, []), await namesFor(1, null)]).toEqual([
    ['known'],
    [],
    ['known'],
  ]);
  expect(await lookUp(['__coordinator'], false)).toMatchObject([
    { errorCode: KAFKA_ERRORS.UNKNOWN_TOPIC_OR_PARTITION, partitions: [] },
  ]);
});

test('a missing topic is created only if the request allows it, and can then be found by id', async () => {
  expect(await lookUp(['new', 'bad name', 'new'], false)).toMatchObject([
    { errorCode: KAFKA_ERRORS.UNKNOWN_TOPIC_OR_PARTITION, topicId: ZERO_UUID },
    { errorCode: KAFKA_ERRORS.INVALID_TOPIC_EXCEPTION },
  ]);
  await expect
    .poll(() => lookUp(['new'], true), { timeout: 20_000 })
    .toMatchObject([{ errorCode: 0, partitions: [{ leaderId: 1, isrNodes: [1] }] }]);

  const ids = [(await lookUp(['new'], false))[0].topicId, 'BBBBBBBBBBBBBBBBBBBBBA'];
  const { topics } = await client.call(Metadata, 12, {
    topics: ids.map((topicId) => ({ topicId, name: null })),
  });
  expect(topics).toMatchObject([{ name: 'new' }, { name: null, errorCode: KAFKA_ERRORS.UNKNOWN_TOPIC_ID }]);
});

test('a deleted topic is unknown to the request that makes it anew, and is there for a later one', async () => {
  const [{ topicId }] = await lookUp(['again'], true);
  await client.call(DeleteTopics, 5, { topicNames: ['again'], timeoutMs: 10_000 });
  expect(await lookUp(['again', 'other'], true)).toMatchObject([
    { errorCode: KAFKA_ERRORS.UNKNOWN_TOPIC_OR_PARTITION, partitions: [] },
    { name: 'other' },
  ]);
  await expect.poll(() => lookUp(['again'], false), { timeout: 20_000 }).toMatchObject([{ errorCode: 0 }]);
  expect((await lookUp(['again'], false))[0].topicId).not.toBe(topicId);
});

test('a leader that Metadata names takes a Produce, even for a partition that it has yet to open', async () => {
  const creating = send('POST', `${cluster.url}/v1/topics`, { name: 'large', partitions: 200 });
  await expect
    .poll(async () => (await lookUp(['large'], false))[0].errorCode, { timeout: 20_000, interval: 1 })
    .toBe(0);
  expect(await produce(client, 'large', batchOf(['a']), { partition: 199 })).toMatchObject({
    errorCode: 0,
    baseOffset: 0,
  });
  await creating;
});
