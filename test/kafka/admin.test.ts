import {
  CreatePartitions,
  DeleteRecords,
  DeleteTopics,
  DescribeCluster,
  DescribeLogDirs,
  ElectLeaders,
  KAFKA_ERRORS as ERRORS,
  ListPartitionReassignments,
  ZERO_UUID,
} from '@highwater/protocol/kafka';
import { expect, test } from 'vitest';
import { eventually, highwater } from '../support/commands.ts';
import { send } from '../support/http.ts';
import { codesOf, useAdminCluster } from '../support/kafka-admin.ts';

const world = useAdminCluster({ brokers: 3, config: { 'auto.leader.rebalance.enable': 'false' } });
const { create, describe } = world;

const replicasOf = async (name) => (await describe(name)).partitions.map(({ replicas }) => replicas);
const assigned = (...lists) => lists.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds }));
const write = (name, ...values) =>
  send('POST', `${world.cluster.url}/v1/topics/${name}/records`, {
    records: values.map((value) => ({ value })),
  });

test('kafkajs creates, grows, lists and deletes a topic', async () => {
  const { admin } = world;
  const topics = [
    { topic: 'life', numPartitions: 2, configEntries: [{ name: 'retention.ms', value: '5000' }] },
  ];
  expect([await admin.createTopics({ topics }), await admin.createTopics({ topics })]).toEqual([true, false]);
  await admin.createPartitions({ topicPartitions: [{ topic: 'life', count: 3 }] });
  await admin.createPartitions({ topicPartitions: [{ topic: 'life', count: 4, assignments: [[3, 1, 2]] }] });
  expect((await describe('life')).config).toEqual({ 'retention.ms': '5000' });
  expect((await replicasOf('life'))[3]).toEqual([3, 1, 2]);
  expect(await admin.listTopics()).toContain('life');
  await admin.deleteTopics({ topics: ['life'] });
  expect(await admin.listTopics()).not.toContain('life');
});

test('a new topic is answered with its id, the defaults that it took and its settings', async () => {
  const [created] = await create([{ name: 'defaults' }]);
  expect(created).toMatchObject({
    topicId: (await describe('defaults')).id,
    numPartitions: 1,
    replicationFactor: 3,
  });
  expect(created.configs).toContainEqual(
    expect.objectContaining({ name: 'min.insync.replicas', value: '2', configSource: 5 }),
  );
});

test('validateOnly refuses what a real request would, and changes nothing', async () => {
  await create([{ name: 'checked' }]);
  const answers = await create(
    [{ name: 'unmade', numPartitions: 4 }, { name: 'checked' }, { name: 'wide', replicationFactor: 4 }],
    { validateOnly: true },
  );
  expect(answers[0]).toMatchObject({ numPartitions: 4, topicId: ZERO_UUID });
  expect(codesOf(answers)).toEqual(['NONE', 'TOPIC_ALREADY_EXISTS', 'INVALID_REPLICATION_FACTOR']);
  await world.admin.createPartitions({
    validateOnly: true,
    topicPartitions: [{ topic: 'checked', count: 5 }],
  });
  expect(await describe('unmade')).toMatchObject({ status: 404 });
  expect(await replicasOf('checked')).toHaveLength(1);
});

test('each topic of a request is answered by itself, in order', async () => {
  const cases = [
    [{ name: 'placed', assignments: assigned([2, 3], [3, 1]).reverse() }, 'NONE'],
    [{ name: 'bad name' }, 'INVALID_TOPIC_EXCEPTION'],
    [{ name: 'twice' }, 'INVALID_REQUEST'],
    [{ name: 'a', numPartitions: 0 }, 'INVALID_PARTITIONS'],
    [{ name: 'b', numPartitions: 2 ** 31 - 1 }, 'INVALID_PARTITIONS'],
    [{ name: 'c', replicationFactor: -2 }, 'INVALID_REPLICATION_FACTOR'],
    [{ name: 'd', numPartitions: 1, assignments: assigned([1]) }, 'INVALID_REQUEST'],
    [{ name: 'e', assignments: assigned([1, 1]) }, 'INVALID_REPLICA_ASSIGNMENT'],
    [{ name: 'f', assignments: assigned([9]) }, 'INVALID_REPLICA_ASSIGNMENT'],
    [{ name: 'g', assignments: assigned([]) }, 'INVALID_REPLICA_ASSIGNMENT'],
    [{ name: 'h', assignments: assigned([1], [2, 3]) }, 'INVALID_REPLICA_ASSIGNMENT'],
    [{ name: 'i', assignments: assigned([1], [2]).slice(1) }, 'INVALID_REPLICA_ASSIGNMENT'],
    [{ name: 'j', configs: [{ name: 'retention.ms', value: null }] }, 'INVALID_CONFIG'],
    [{ name: 'k', configs: [{ name: 'x'.repeat(32_767), value: null }] }, 'INVALID_CONFIG'],
  ] as const;
  const answers = await create([...cases.map(([topic]) => topic), { name: 'twice' }]);
  expect(codesOf(answers)).toEqual(cases.map(([, code]) => code));
  expect(await replicasOf('placed')).toEqual([
    [2, 3],
    [3, 1],
  ]);
  expect(await describe('twice')).toMatchObject({ status: 404 });
});

test.each([
  [{ count: 2 }, 'INVALID_PARTITIONS'],
  [{ count: 1 }, 'INVALID_PARTITIONS'],
  [{ count: 4, assignments: [{ brokerIds: [1, 2] }] }, 'INVALID_REPLICA_ASSIGNMENT'],
  [{ count: 3, assignments: [{ brokerIds: [1] }] }, 'INVALID_REPLICA_ASSIGNMENT'],
  [{ count: 3, name: 'missing' }, 'UNKNOWN_TOPIC_OR_PARTITION'],
])('a topic of two partitions cannot grow by %j', async (growth, code) => {
  await create([{ name: 'two', numPartitions: 2, replicationFactor: 2 }]);
  const topics = [{ name: 'two', assignments: null, ...growth }];
  const { results } = await world.wire.call(CreatePartitions, 3, {
    topics,
    timeoutMs: 0,
    validateOnly: false,
  });
  expect(codesOf(results)).toEqual([code]);
});

test('a topic is deleted by its id, which never names a later topic', async () => {
  const remove = async (...topics) =>
    (await world.wire.call(DeleteTopics, 6, { topics, timeoutMs: 0 })).responses;
  const [{ topicId }] = await create([{ name: 'by-id' }]);
  expect(codesOf(await remove({ name: 'by-id', topicId }, { topicId: ZERO_UUID }))).toEqual([
    'INVALID_REQUEST',
    'INVALID_REQUEST',
  ]);
  expect(await remove({ topicId })).toMatchObject([{ name: 'by-id', errorCode: 0 }]);
  await create([{ name: 'by-id' }]);
  expect(codesOf(await remove({ topicId }))).toEqual(['UNKNOWN_TOPIC_ID']);
  expect(await replicasOf('by-id')).toHaveLength(1);
});

test('the internal topic can be neither seen nor changed', async () => {
  const { wire } = world;
  const name = '__coordinator';
  await eventually(async () => expect((await describe(name)).name).toBe(name));
  const partitions = [{ partitionIndex: 0, offset: -1 }];
  const growth = { topics: [{ name, count: 2, assignments: null }], timeoutMs: 0, validateOnly: false };
  const election = { electionType: 1, topicPartitions: [{ topic: name, partitions: [0] }] };
  expect(codesOf(await create([{ name }]))).toEqual(['INVALID_TOPIC_EXCEPTION']);
  expect(
    codesOf([
      ...(await wire.call(DeleteTopics, 5, { topicNames: [name], timeoutMs: 0 })).responses,
      ...(await wire.call(CreatePartitions, 3, growth)).results,
      ...(await wire.call(DeleteRecords, 2, { topics: [{ name, partitions }], timeoutMs: 0 })).topics[0]
        .partitions,
      ...(await wire.call(ElectLeaders, 2, election)).replicaElectionResults[0].partitionResult,
    ]),
  ).toEqual(Array(4).fill('UNKNOWN_TOPIC_OR_PARTITION'));
  const { results } = await wire.call(DescribeLogDirs, 4, { topics: null });
  expect(results[0].topics.map((topic) => topic.name)).not.toContain(name);
});

test('kafkajs deletes records, but not those of a compacted topic', async () => {
  const compact = [{ name: 'cleanup.policy', value: 'compact' }];
  await create([{ name: 'trimmed' }, { name: 'table', assignments: assigned([1]), configs: compact }]);
  await write('trimmed', 'a', 'b', 'c');
  // It looks for the leader only in the metadata that it already has.
  await world.admin.fetchTopicOffsets('trimmed');
  await world.admin.deleteTopicRecords({ topic: 'trimmed', partitions: [{ partition: 0, offset: '2' }] });
  const { json } = await send('GET', `${world.cluster.url}/v1/topics/trimmed/partitions/0/records`);
  expect(json).toMatchObject({ startOffset: 2, records: [{ value: 'c' }] });

  const topics = [
    { name: 'table', partitions: [0, 1].map((partitionIndex) => ({ partitionIndex, offset: 0 })) },
  ];
  const reply = await world.wire.call(DeleteRecords, 0, { topics, timeoutMs: 5000 });
  expect(codesOf(reply.topics[0].partitions)).toEqual(['POLICY_VIOLATION', 'UNKNOWN_TOPIC_OR_PARTITION']);
});

test('a broker tells the sizes of its own replicas, and that none is being reassigned', async () => {
  await create([{ name: 'sized', assignments: assigned([1], [2], [1]) }]);
  await write('sized', ...Array(3).fill('x'.repeat(1000)));
  const { results } = await world.wire.call(DescribeLogDirs, 4, {
    topics: [{ topic: 'sized', partitions: [0, 1] }],
  });
  expect(results).toMatchObject([{ topics: [{ name: 'sized', partitions: [{ partitionIndex: 0 }] }] }]);
  expect(results[0].topics[0].partitions[0].partitionSize).toBeGreaterThan(1000);
  expect(results[0].usableBytes).toBeGreaterThan(0);
  expect(await world.wire.call(ListPartitionReassignments, 0, {})).toMatchObject({
    errorCode: 0,
    topics: [],
  });
});

test('an operator elects leaders after an outage, with a Kafka client, over HTTP and with the tool', async () => {
  const { cluster, wire } = world;
  const leaderOf = async (name) => (await describe(name)).partitions[0].leader;
  const elect = async (electionType, topic) => {
    const reply = await wire.call(ElectLeaders, 2, {
      electionType,
      topicPartitions: [{ topic, partitions: [0] }],
    });
    return codesOf(reply.replicaElectionResults[0].partitionResult)[0];
  };
  const tool = (...args) =>
    highwater(['leader-election', '--bootstrap-server', cluster.bootstrap, ...args]).ended;
  const names = ['by-kafka', 'by-tool'];
  await create(names.map((name) => ({ name, assignments: assigned([3, 2]) })));
  await write('by-tool', 'kept');
  await cluster.kill(2);
  for (const name of names) await write(name, 'lost');
  await cluster.kill(3);
  await cluster.restart(2);
  for (const name of names) await eventually(async () => expect(await leaderOf(name)).toBeNull());

  const described = (includeFencedBrokers) =>
    wire.call(DescribeCluster, 2, { includeClusterAuthorizedOperations: false, includeFencedBrokers });
  expect(await described(false)).toMatchObject({
    controllerId: 1,
    brokers: [{ brokerId: 1 }, { brokerId: 2 }],
  });
  expect((await described(true)).brokers.map(({ isFenced }) => isFenced)).toEqual([false, false, true]);

  expect([await elect(0, 'by-kafka'), await elect(1, 'by-kafka'), await elect(1, 'by-kafka')]).toEqual([
    'PREFERRED_LEADER_NOT_AVAILABLE',
    'NONE',
    'ELECTION_NOT_NEEDED',
  ]);
  expect((await wire.call(ElectLeaders, 2, { electionType: 2, topicPartitions: [] })).errorCode).toBe(
    ERRORS.INVALID_REQUEST,
  );
  const url = `${cluster.url}/v1/topics/by-tool/partitions/0/election`;
  expect((await send('POST', url, { dryRun: true })).json.detail).toContain('"type" is missing');
  expect((await send('POST', url, { type: 'preferred' })).status).toBe(409);

  const forced = ['--election-type', 'UNCLEAN', '--topic', 'by-tool', '--partition', 0];
  expect((await tool(...forced)).stdout).toMatch(
    /stop waiting for broker 3\.\n.*Broker 2 would lead.*\n.*from offset 1 on would be lost for good.*\nNothing was changed/,
  );
  expect(await leaderOf('by-tool')).toBeNull();
  expect((await tool(...forced, '--execute')).stdout).toMatch(
    /lost for good.*\nBroker 2 now leads by-tool-0\./,
  );

  await cluster.restart(3);
  for (const name of names)
    await eventually(async () => expect((await describe(name)).partitions[0].isr).toHaveLength(2));
  expect(await elect(0, 'by-kafka')).toBe('NONE');
  expect((await tool('--election-type', 'preferred', '--all-topic-partitions')).stdout).toContain(
    'Broker 3 now leads by-tool-0.',
  );
  expect((await describe('by-tool')).partitions).toMatchObject([{ leader: 3 }]);
});
