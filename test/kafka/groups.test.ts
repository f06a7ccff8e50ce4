import { FindCoordinator } from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import kafkajs from 'kafkajs';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { expectProblem } from '../support/http.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { Member, valuesOf } from '../support/members.ts';

const { AssignerProtocol, Kafka, logLevel, Partitioners } = kafkajs;
const SOON = { timeout: 40_000 };
const PARTITIONS = [0, 1, 2];

let cluster: Awaited<ReturnType<typeof startCluster>>;
let kafka: InstanceType<typeof Kafka>;
const connected = [];

beforeAll(async () => {
  const topics = ['shared', 'moved', 'failing'].map((name) => ({ name, partitions: PARTITIONS.length }));
  cluster = await startCluster({ coordinators: 2, topics });
  const retry = { initialRetryTime: 50, maxRetryTime: 500, retries: 30 };
  kafka = new Kafka({
    brokers: cluster.bootstrap.split(','),
    clientId: 'js',
    logLevel: logLevel.NOTHING,
    retry,
  });
});
afterEach(() => Promise.all(connected.splice(0).map((client) => client.disconnect())));
afterAll(() => cluster?.stop());

async function connect(client) {
  connected.push(client);
  await client.connect();
  return client;
}

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);
const sorted = (...lists: number[][]) => lists.flat().sort((a, b) => a - b);
const describe = (group: string) => api(cluster.url, `/groups/${group}`);
const write = (topic: string, values: number[]) =>
  api(cluster.url, `/topics/${topic}/records`, {
    records: values.map((value) => ({ value, partition: value % 3 })),
  });

async function consume(groupId: string, topic: string) {
  const consumer = await connect(kafka.consumer({ groupId, heartbeatInterval: 100, maxWaitTimeInMs: 100 }));
  const member = { consumer, values: [], partitions: [], joins: 0 };
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
    member.partitions = payload.memberAssignment[topic] ?? [];
    member.joins++;
  });
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void member.values.push(Number(message.value)) });
  return member;
}

const awaitCommitted = (group: string, total: number) =>
  expect
    .poll(async () => (await describe(group)).offsets.reduce((sum, { offset }) => sum + offset, 0), SOON)
    .toBe(total);

test('a group shares partitions as members come and go, and resumes where it committed', async () => {
  const ada = await consume('workers', 'shared');
  await write('shared', range(0, 30));
  await awaitCommitted('workers', 30);
  const bob = await consume('workers', 'shared');
  await expect.poll(() => sorted(ada.partitions, bob.partitions), SOON).toEqual(PARTITIONS);
  await write('shared', range(30, 60));
  await awaitCommitted('workers', 60);
  expect(sorted(bob.values)).toEqual(range(30, 60).filter((value) => bob.partitions.includes(value % 3)));

  const group = await describe('workers');
  expect(group).toMatchObject({ state: 'Stable', protocol: 'kafka', strategy: 'RoundRobinAssigner' });
  expect(group.members).toMatchObject(
    [ada, bob].map(({ partitions }) => ({
      clientId: 'js',
      topics: ['shared'],
      assignment: sorted(partitions).map((partition) => ({ topic: 'shared', partition })),
    })),
  );

  await ada.consumer.disconnect();
  await expect.poll(() => sorted(bob.partitions), SOON).toEqual(PARTITIONS);
  await bob.consumer.disconnect();
  await write('shared', range(60, 90));
  expect((await describe('workers')).offsets).toMatchObject(
    PARTITIONS.map(() => ({ lag: 10, member: null })),
  );
  const cy = await consume('workers', 'shared');
  await awaitCommitted('workers', 90);
  expect(sorted(ada.values, bob.values, cy.values)).toEqual(range(0, 90));
});

test('a group moves from HTTP members to Kafka consumers and back, one kind at a time, with its offsets', async () => {
  const admin = await connect(kafka.admin());
  const http = new Member(cluster.urls, 'movers', 'web', { topics: ['moved'] });
  await write('moved', range(0, 9));
  await http.pollFor(9);
  const [seen] = (await admin.describeGroups(['movers'])).groups;
  expect(seen).toMatchObject({ state: 'Stable', protocolType: 'consumer', members: [{ memberId: 'web' }] });
  expect(AssignerProtocol.MemberAssignment.decode(seen.members[0].memberAssignment).assignment).toEqual({
    moved: PARTITIONS,
  });
  expect((await admin.listGroups()).groups.filter(({ groupId }) => groupId === 'movers')).toHaveLength(1);

  const early = await connect(kafka.consumer({ groupId: 'movers' }));
  const crashed = new Promise((resolve) =>
    early.on(early.events.CRASH, ({ payload }) => resolve(payload.error)),
  );
  await early.subscribe({ topic: 'moved' });
  await early.run({ eachMessage: async () => {} });
  expect(await crashed).toMatchObject({ type: 'INCONSISTENT_GROUP_PROTOCOL' });

  await http.leave();
  await write('moved', range(9, 18));
  const ada = await consume('movers', 'moved');
  await awaitCommitted('movers', 18);
  expect(sorted(ada.values)).toEqual(range(9, 18));
  expectProblem(await http.tryPoll(), 'INCONSISTENT_GROUP_PROTOCOL', 'has Kafka clients as members');

  await ada.consumer.disconnect();
  await write('moved', range(18, 27));
  expect(sorted(...(await http.pollFor(9)).map(valuesOf))).toEqual(range(18, 27));
});

test('a group loses and repeats nothing through kill -9 of the coordinator, and then of a leader', async () => {
  const members = await Promise.all([consume('survivors', 'failing'), consume('survivors', 'failing')]);
  await expect.poll(() => sorted(...members.map(({ partitions }) => partitions)), SOON).toEqual(PARTITIONS);
  const producer = await connect(
    kafka.producer({
      idempotent: true,
      maxInFlightRequests: 1,
      createPartitioner: Partitioners.DefaultPartitioner,
    }),
  );
  const produce = async (values: number[]) => {
    for (const value of values)
      await producer.send({ topic: 'failing', messages: [{ value: `${value}`, partition: value % 3 }] });
  };
  const joins = members.map((member) => member.joins);
  await produce(range(0, 30));
  await Promise.all([cluster.kill(await cluster.activeCoordinator()), produce(range(30, 60))]);
  await awaitCommitted('survivors', 60);
  expect(members.map((member) => member.joins)).toEqual(joins);

  // Not the group's broker, whose death fails a commit, after which any consumer reads those records again.
  using wire = await WireClient.connect(cluster.bootstrap);
  const { nodeId } = await wire.call(FindCoordinator, 0, { key: 'survivors' });
  const { partitions } = await api(cluster.url, '/topics/failing');
  const { leader } = partitions.find(({ leader }) => leader !== 1 && leader !== nodeId);
  await Promise.all([cluster.kill(leader), produce(range(60, 120))]);
  await awaitCommitted('survivors', 120);
  expect(sorted(...members.map(({ values }) => values))).toEqual(range(0, 120));
});
