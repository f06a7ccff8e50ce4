import { KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { expect, test } from 'vitest';
import { RefusedBatches } from '../../packages/broker/src/core/partition/kafka-requests/refused-batches.ts';
import { produce } from '../../packages/broker/src/kafka/handlers/produce.ts';
import { simulatePartition } from '../simulation/partition.ts';
import { STORE } from '../simulation/world/network.ts';
import { batchOf, produceRequest } from '../support/kafka-records.ts';

const PRODUCER_ID = 7;

/** Resolves to the offset, or to the code of the failure. */
async function writeNumbered(cluster, baseSequence: number, via: number, acks: 'all' | 1 = 'all') {
  const record = {
    key: null,
    value: Buffer.from('x'),
    headers: [],
    timestampMs: cluster.time.wallMs(),
    partition: 0,
  };
  const partitions = new Map([[0, { producerEpoch: 0, baseSequence }]]);
  const identity = { kind: 'sequence', producerId: PRODUCER_ID, partitions };
  const { offsets, failures } = await cluster.call(
    (broker) => broker.write('orders', [record], acks, identity),
    via,
  );
  return failures?.[0].code ?? offsets[0];
}

/** Resolves to Kafka's error code. */
function produceNumbered(cluster, baseSequence: number, via: number) {
  const producer = { producerId: PRODUCER_ID, producerEpoch: 0, baseSequence };
  const request = produceRequest('orders', batchOf(['x'], { producer, timesMs: [cluster.time.wallMs()] }));
  return cluster.call(async (broker) => {
    const clock = cluster.process(via);
    const context = {
      broker,
      clock,
      topics: { byName: (name) => broker.metadata.image.topics.get(name) },
      refusedBatches: new RefusedBatches(clock),
      config: { 'request.timeout.ms': 1000 },
      signal: new AbortController().signal,
      version: 9,
      login: { caller: { may: () => true } },
    };
    const answer = await produce.handle({ ...request, transactionalId: null }, context);
    return (await (answer.body ?? answer)).responses[0].partitionResponses[0].errorCode;
  }, via);
}

/** The old leader has only the producer's first batch, and the new one has three. */
async function replaceLeader() {
  const { cluster, orders, time } = await simulatePartition();
  const stale = orders.state.leader;
  await writeNumbered(cluster, 0, stale);
  cluster.isolate(stale);
  await time.runUntil(() => orders.state.leader !== stale);
  const { leader } = orders.state;
  for (const sequence of [1, 2]) expect(await writeNumbered(cluster, sequence, leader)).toBe(sequence);
  return { cluster, orders, time, stale, leader };
}

test('only a leader that still leads tells an HTTP producer that a batch is out of order', async () => {
  const { cluster, stale, leader } = await replaceLeader();
  expect(await writeNumbered(cluster, 2, stale)).toBe('NOT_LEADER_OR_FOLLOWER');
  expect(await writeNumbered(cluster, 2, leader)).toBe(2);
  expect(await writeNumbered(cluster, 9, leader)).toBe('OUT_OF_ORDER_SEQUENCE_NUMBER');
});

test('only a leader that still leads tells a Kafka producer that a batch is out of order', async () => {
  const { cluster, stale, leader } = await replaceLeader();
  expect(await produceNumbered(cluster, 2, stale)).toBe(KAFKA_ERRORS.NOT_LEADER_OR_FOLLOWER);
  expect(await produceNumbered(cluster, 9, leader)).toBe(KAFKA_ERRORS.OUT_OF_ORDER_SEQUENCE_NUMBER);
});

test('with too few replicas in sync, an acks=1 producer still hears of a gap, and so can go on', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await writeNumbered(cluster, 0, 1);
  cluster.kill(2, 3);
  await time.runUntil(() => orders.replicaOn(1).leadership?.cannotCommit);
  expect(await writeNumbered(cluster, 5, 1, 1)).toBe('OUT_OF_ORDER_SEQUENCE_NUMBER');
});

test('a replaced leader shows no reader the end that it knows', async () => {
  const { cluster, orders, time, stale } = await replaceLeader();
  await time.runUntil(() => orders.replicaOn(stale).leadership.mayBeReplaced);
  for (const offset of [0, 1])
    await expect(time.settle(orders.fetch(offset, { via: stale }))).rejects.toMatchObject({
      retriable: true,
    });
  const position = { topic: 'orders', topicId: orders.state.topic_id, partition: 0, offset: 1 };
  const limits = { maxRecords: 1, maxBytes: 1000, minBytes: 1, waitMs: 0 };
  const { unavailable } = await cluster.call(
    ({ consumers }) => consumers.readMany([position], limits),
    stale,
  );
  expect(unavailable).toMatchObject([{ partition: 0, code: 'LEADER_NOT_AVAILABLE' }]);
});

test('a reader that waits for more than a replaced leader has does not spin', async () => {
  const { cluster, orders, time, stale } = await replaceLeader();
  await time.runUntil(() => orders.replicaOn(stale).leadership.mayBeReplaced);
  const position = { topic: 'orders', topicId: orders.state.topic_id, partition: 0, offset: 0 };
  const limits = { maxRecords: 10, maxBytes: 1000, minBytes: 1000, waitMs: 500 };
  const { unavailable } = await cluster.call(
    ({ consumers }) => consumers.readMany([position], limits),
    stale,
  );
  expect(unavailable).toMatchObject([{ partition: 0 }]);
});

test('a raised minimum is enforced by the time that the change is answered', async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  const release = network.impose('hold', ({ from, to }) => from === STORE && to === 'broker-1');
  const enforced = cluster
    .ask(2, (broker) => broker.alterTopic('orders', { config: { 'min.insync.replicas': '3' } }))
    .then(() => orders.replicaOn(1).leadership.state.min_isr);
  await time.runFor(500);
  release();
  expect(await time.settle(enforced)).toBe(3);
});

test('a starting broker looks for a topic only once it has joined', async () => {
  const { cluster, time, network } = await simulatePartition();
  cluster.kill(3);
  await cluster.call(
    ({ admin }) => admin.createWith({ name: 'fresh', replicationFactor: 1, assignments: [[1]] }),
    1,
  );
  void cluster.launch(3);
  await time.runUntil(() => cluster.broker(3));
  const release = network.impose('hold', ({ from, to }) => from === STORE && to === 'broker-3');
  const found = cluster.broker(3).consumers.findTopic('fresh');
  await time.runFor(100);
  release();
  expect(await time.settle(found)).toMatchObject({ partitionCount: 1 });
});
