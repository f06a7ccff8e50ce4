import { ApiVersions, KAFKA_ERRORS, Metadata } from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import { expect, test, vi } from 'vitest';
import { freePort, highwater, temporaryDirectory } from '../support/commands.ts';
import { send } from '../support/http.ts';
import { batchOf, fetchFrom, offsetAt, produce, valuesOf } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';

const eventually = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: 30_000 });

test('clients are turned away until the broker has joined, and then given the address of their own listener', async () => {
  const port = await freePort(2);
  const env = {
    ...process.env,
    HIGHWATER_METADATA_URL: 'file:metadata',
    HIGHWATER_BROKER_ID: '1',
    HIGHWATER_LISTENERS: `HOST://127.0.0.1:${port},DOCKER://127.0.0.1:${port + 1}`,
    HIGHWATER_LISTENER_SECURITY_PROTOCOL_MAP: 'HOST:PLAINTEXT,DOCKER:PLAINTEXT',
    HIGHWATER_ADVERTISED_LISTENERS: 'HOST://localhost:9092,DOCKER://broker-1:19092',
  };
  const cwd = temporaryDirectory();
  const brokersAt = async (listenerPort) => {
    using client = await WireClient.connect(`127.0.0.1:${listenerPort}`);
    return (await client.call(Metadata, 12, { topics: [] })).brokers;
  };
  highwater(['broker'], { cwd, env });
  await eventually(() => send('GET', `http://127.0.0.1:${port + 1}/health/live`)).toMatchObject({
    status: 200,
  });
  await expect(brokersAt(port)).rejects.toThrow('closed');

  highwater(['controller'], { cwd, env });
  await eventually(() => brokersAt(port)).toMatchObject([{ host: 'localhost', port: 9092 }]);
  expect(await brokersAt(port + 1)).toMatchObject([{ host: 'broker-1', port: 19092 }]);
});

test('a connection beyond max.connections is closed, as is an idle one, but not one whose fetch waits', async () => {
  const config = { 'max.connections': 2, 'connections.max.idle.ms': 1000 };
  await using cluster = await startCluster({ brokers: 1, topics: ['quiet'], config });
  const connect = () => WireClient.connect(cluster.bootstrap);
  // A connection counts until the broker has seen it close, and so does the HTTP one that made the topic.
  const admitted = () =>
    vi.waitFor(async () => {
      const client = await connect();
      await client.call(ApiVersions, 0, {});
      return client;
    }, 30_000);
  using reader = await admitted();
  const waiting = fetchFrom(reader, 'quiet', [0], { maxWaitMs: 30_000 });
  // This one waits too, so that it cannot go idle and make room before the third has tried.
  using second = await admitted();
  const alsoWaiting = fetchFrom(second, 'quiet', [0], { maxWaitMs: 30_000 });
  await expect((await connect()).call(ApiVersions, 0, {})).rejects.toThrow('closed');
  second.close();
  await expect(alsoWaiting).rejects.toThrow('closed');

  await (await admitted()).closed;
  using writer = await admitted();
  await produce(writer, 'quiet', batchOf(['1']));
  expect(valuesOf((await waiting)[0].records)).toEqual(['1']);
});

test('clients are sent to the leader, see only committed records, and carry on through a failover', async () => {
  await using cluster = await startCluster({ brokers: 2, topics: [{ name: 't', replicationFactor: 2 }] });
  using first = await WireClient.connect(cluster.urlOf(1));
  using second = await WireClient.connect(cluster.urlOf(2));
  const partitionAt = async (client) =>
    (await client.call(Metadata, 12, { topics: null })).topics[0]?.partitions[0];
  for (const client of [first, second])
    await eventually(async () => (await partitionAt(client))?.isrNodes).toHaveLength(2);
  const { leaderId, leaderEpoch } = await partitionAt(first);
  const [leader, follower] = leaderId === 1 ? [first, second] : [second, first];
  const batchAt = (baseSequence, producerId = 1) =>
    batchOf([String(baseSequence)], { producer: { producerId, producerEpoch: 0, baseSequence } });

  expect(await produce(follower, 't', batchAt(0))).toMatchObject({
    errorCode: KAFKA_ERRORS.NOT_LEADER_OR_FOLLOWER,
    currentLeader: { leaderId, leaderEpoch },
  });
  expect((await fetchFrom(follower, 't', [0]))[0].errorCode).toBe(KAFKA_ERRORS.NOT_LEADER_OR_FOLLOWER);
  expect((await produce(leader, 't', batchAt(0))).baseOffset).toBe(0);

  await cluster.kill(leaderId);
  await eventually(() => partitionAt(follower)).toMatchObject({
    leaderId: 3 - leaderId,
    offlineReplicas: [leaderId],
  });
  await eventually(() => produce(follower, 't', batchAt(0))).toMatchObject({ errorCode: 0, baseOffset: 0 });

  await send('PATCH', `${cluster.urlOf(3 - leaderId)}/v1/topics/t`, {
    config: { 'min.insync.replicas': '2' },
  });
  // Out of sequence, so that it is not stored before the new minimum applies either.
  await eventually(() => produce(follower, 't', batchAt(9))).toMatchObject({
    errorCode: KAFKA_ERRORS.NOT_ENOUGH_REPLICAS,
  });
  // The log does not know this producer, so it would take the second batch ahead of the first.
  const overtaking = [batchAt(0, 2), batchAt(1, 2)].map((batch, at) =>
    produce(follower, 't', batch, { acks: at || -1 }),
  );
  expect((await overtaking[1]).errorCode).toBe(KAFKA_ERRORS.NOT_ENOUGH_REPLICAS);
  expect((await produce(follower, 't', batchAt(1), { acks: 1 })).baseOffset).toBe(1);
  expect((await offsetAt(follower, 't', -1)).offset).toBe(1);
  expect(valuesOf((await fetchFrom(follower, 't', [0]))[0].records)).toEqual(['0']);
  expect(await fetchFrom(follower, 't', [2])).toMatchObject([{ errorCode: 0, highWatermark: 1 }]);
});
