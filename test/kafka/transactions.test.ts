import { BATCH_ATTRIBUTE, BatchBuilder } from '@highwater/protocol';
import {
  AddOffsetsToTxn,
  AddPartitionsToTxn,
  DescribeProducers,
  DescribeTransactions,
  EndTxn,
  InitProducerId,
  KAFKA_ERRORS,
  ListOffsets,
  ListTransactions,
  OffsetFetch,
  Produce,
  TxnOffsetCommit,
} from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { Member, valuesOf } from '../support/members.ts';

const { Kafka, logLevel, Partitioners } = kafkajs;

let cluster: Awaited<ReturnType<typeof startCluster>>;
let kafka: InstanceType<typeof Kafka>;
let client: WireClient;
beforeAll(async () => {
  const topics = ['mixed', 'fenced', 'input', 'wire'].map((name) => ({ name, partitions: 1 }));
  cluster = await startCluster({ brokers: 1, topics });
  kafka = new Kafka({ brokers: [cluster.bootstrap], logLevel: logLevel.NOTHING });
  client = await WireClient.connect(cluster.bootstrap);
});
afterAll(() => {
  client?.close();
  return cluster?.stop();
});

async function connect(peer) {
  onTestFinished(() => peer.disconnect());
  await peer.connect();
  return peer;
}

const connectProducer = (transactionalId: string) =>
  connect(
    kafka.producer({
      transactionalId,
      idempotent: true,
      maxInFlightRequests: 1,
      createPartitioner: Partitioners.DefaultPartitioner,
    }),
  );

async function begin(producer, topic: string, value: number) {
  const transaction = await producer.transaction();
  await transaction.send({ topic, messages: [{ value: `${value}` }] });
  return transaction;
}

const committedValues = async (topic: string) =>
  (await readPartition(cluster.url, topic, 0)).map(({ value }) => value);

test('every kind of reader waits for an open transaction, and leaves out an aborted one', async () => {
  const [first, second] = [await connectProducer('first'), await connectProducer('second')];
  const open = await begin(first, 'mixed', 1);
  await (await begin(second, 'mixed', 2)).abort();
  await (await begin(second, 'mixed', 3)).commit();
  await api(cluster.url, '/transactions', { records: [{ topic: 'mixed', value: 4 }] });

  const read = (query: string) => api(cluster.url, `/topics/mixed/partitions/0/records?${query}`);
  expect(await read('until=3')).toMatchObject({
    records: [],
    nextOffset: 0,
    lastStableOffset: 0,
    highWatermark: 7,
  });
  expect(await read('offset=latest')).toMatchObject({ nextOffset: 0 });
  expect(valuesOf(await read('isolation=read_uncommitted'))).toEqual([1, 2, 3, 4]);
  const [careful, eager] = ['read_committed', 'read_uncommitted'].map(
    (isolation) => new Member([cluster.url], isolation, 'm', { topics: ['mixed'], isolation }),
  );
  expect([valuesOf(await careful.poll()), valuesOf(await eager.poll())]).toEqual([[], [1, 2, 3, 4]]);
  expect((await api(cluster.url, '/groups/read_committed')).offsets).toMatchObject([
    { lag: 0, highWatermark: 7 },
  ]);
  const topics = [{ name: 'mixed', partitions: [{ partitionIndex: 0, timestamp: -1 }] }];
  for (const [isolationLevel, offset] of [7, 0].entries())
    expect(
      (await client.call(ListOffsets, 7, { replicaId: -1, isolationLevel, topics })).topics[0].partitions,
    ).toMatchObject([{ offset }]);

  const seen = [];
  const consumer = await connect(kafka.consumer({ groupId: 'js', maxWaitTimeInMs: 100 }));
  await consumer.subscribe({ topic: 'mixed', fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => seen.push(Number(message.value)) });
  const waiting = careful.poll({ waitMs: 30_000 });
  await open.commit();
  expect(valuesOf(await waiting)).toEqual([1, 3, 4]);
  await expect.poll(() => seen, { timeout: 30_000 }).toEqual([1, 3, 4]);
  expect(await read('offset=1&maxRecords=1')).toMatchObject({ records: [{ value: 3 }], nextOffset: 5 });
});

test('a new producer aborts what its predecessor left open, and fences it; offsets move only with a commit', async () => {
  const offsets = (offset: string) => ({
    consumerGroupId: 'movers',
    topics: [{ topic: 'input', partitions: [{ partition: 0, offset }] }],
  });
  const zombie = await begin(await connectProducer('mover'), 'fenced', 1);
  await zombie.sendOffsets(offsets('9'));
  const heir = await begin(await connectProducer('mover'), 'fenced', 2);
  await heir.sendOffsets(offsets('5'));
  await expect(zombie.commit()).rejects.toMatchObject({ type: 'INVALID_PRODUCER_EPOCH' });

  const fetchOffset = async (requireStable: boolean) => {
    const request = { groupId: 'movers', topics: [{ name: 'input', partitionIndexes: [0] }], requireStable };
    return (await client.call(OffsetFetch, 7, request)).topics[0].partitions[0];
  };
  expect(await fetchOffset(false)).toMatchObject({ errorCode: 0, committedOffset: -1 });
  expect(await fetchOffset(true)).toMatchObject({ errorCode: KAFKA_ERRORS.UNSTABLE_OFFSET_COMMIT });
  await heir.commit();
  expect(await fetchOffset(true)).toMatchObject({ errorCode: 0, committedOffset: 5 });
  expect(await committedValues('fenced')).toEqual([2]);
});

test('pipelined batches keep their order, tools see the transaction, and a stale generation keeps it from committing', async () => {
  const transactionalId = 'wire';
  const init = (transactionTimeoutMs: number) =>
    client.call(InitProducerId, 4, { transactionalId, transactionTimeoutMs });
  expect((await init(900_001)).errorCode).toBe(KAFKA_ERRORS.INVALID_TRANSACTION_TIMEOUT);
  const { producerId, producerEpoch } = await init(60_000);
  const producer = { transactionalId, producerId, producerEpoch };
  const end = async (committed: boolean) =>
    (await client.call(EndTxn, 3, { ...producer, committed })).errorCode;
  const add = async (partitions: number[]) =>
    (
      await client.call(AddPartitionsToTxn, 3, { ...producer, topics: [{ name: 'wire', partitions }] })
    ).topics[0].partitions.map(({ errorCode }) => errorCode);
  const produce = async (baseSequence: number) => {
    const builder = new BatchBuilder();
    builder.add({ key: null, value: Buffer.from('1'), headers: [], timestampMs: Date.now() });
    const records = builder.build({ ...producer, baseSequence }, BATCH_ATTRIBUTE.transactional);
    const topicData = [{ name: 'wire', partitionData: [{ index: 0, records }] }];
    return (await client.call(Produce, 9, { transactionalId, acks: -1, timeoutMs: 30_000, topicData }))
      .responses[0].partitionResponses[0];
  };
  expect(await end(true)).toBe(KAFKA_ERRORS.INVALID_TXN_STATE);
  expect(await add([0, 1])).toEqual([
    KAFKA_ERRORS.OPERATION_NOT_ATTEMPTED,
    KAFKA_ERRORS.UNKNOWN_TOPIC_OR_PARTITION,
  ]);
  expect((await produce(0)).errorCode).toBe(KAFKA_ERRORS.INVALID_TXN_STATE);
  expect(await add([0])).toEqual([0]);
  expect((await Promise.all([0, 1, 2].map(produce))).map(({ baseOffset }) => baseOffset)).toEqual([0, 1, 2]);

  const described = await client.call(DescribeTransactions, 0, { transactionalIds: ['wire', 'nobody'] });
  expect(described.transactionStates).toMatchObject([
    { ...producer, transactionState: 'Ongoing', topics: [{ topic: 'wire', partitions: [0] }] },
    { errorCode: KAFKA_ERRORS.TRANSACTIONAL_ID_NOT_FOUND },
  ]);
  expect(
    await client.call(ListTransactions, 1, { stateFilters: ['Ongoing', 'Odd'], producerIdFilters: [] }),
  ).toMatchObject({
    unknownStateFilters: ['Odd'],
    transactionStates: [{ transactionalId, producerId }],
  });
  const { topics } = await client.call(DescribeProducers, 0, {
    topics: [{ name: 'wire', partitionIndexes: [0] }],
  });
  expect(topics[0].partitions[0].activeProducers).toMatchObject([
    { producerId, lastSequence: 2, currentTxnStartOffset: 0 },
  ]);

  await client.call(AddOffsetsToTxn, 3, { ...producer, groupId: 'gone' });
  const partitions = [{ partitionIndex: 0, committedOffset: 1, committedMetadata: null }];
  const stale = {
    ...producer,
    groupId: 'gone',
    generationId: 3,
    memberId: 'm',
    topics: [{ name: 'input', partitions }],
  };
  expect((await client.call(TxnOffsetCommit, 3, stale)).topics[0].partitions).toMatchObject([
    { errorCode: KAFKA_ERRORS.UNKNOWN_MEMBER_ID },
  ]);
  expect([await end(true), await end(false), await end(false)]).toEqual([
    KAFKA_ERRORS.INVALID_TXN_STATE,
    0,
    0,
  ]);
  expect(await committedValues('wire')).toEqual([]);
});
