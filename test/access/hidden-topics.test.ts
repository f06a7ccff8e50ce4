import {
  ConsumerAssignment,
  ConsumerSubscription,
  DescribeGroups,
  DescribeLogDirs,
  JoinGroup,
  ListPartitionReassignments,
  SyncGroup,
} from '@highwater/protocol/kafka';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../support/commands.ts';
import { logIn } from '../support/login.ts';
import { askAs, passwordOf, startSecured } from '../support/secured.ts';

const TOPICS = ['orders', 'secret'];
const PARTITIONS = TOPICS.map((topic) => ({ topic, partitions: [0] }));

let secured: Awaited<ReturnType<typeof startSecured>>;
const connect = (user: string) => logIn(secured.cluster.url, user, passwordOf(user));
const textFor = async (user: string, request: string) =>
  (await askAs(user, secured.cluster.url, request)).text;
const namesIn = (text: string) => TOPICS.filter((topic) => text.includes(topic));

beforeAll(async () => {
  secured = await startSecured({ brokers: 2 });
  const { asAdmin, addUser } = secured;
  for (const name of TOPICS) await asAdmin('POST /v1/topics', { name, partitions: 2, replicationFactor: 1 });
  await addUser('viewer', 'describe cluster', 'describe group *', 'describe topic orders');
  await asAdmin('POST /v1/groups/http/members/m/poll', { topics: TOPICS, waitMs: 0 });
  await asAdmin('PUT /v1/queues/jobs', { topics: TOPICS, deadLetterTopic: 'secret-letters' });

  using client = await connect('admin');
  const userData = Buffer.from('secret');
  const metadata = ConsumerSubscription.encode({ topics: TOPICS, ownedPartitions: PARTITIONS, userData });
  const assignment = ConsumerAssignment.encode({ assignedPartitions: PARTITIONS, userData });
  for (const protocolType of ['consumer', 'connect']) {
    const { memberId, generationId } = await client.call(JoinGroup, 2, {
      groupId: protocolType,
      memberId: '',
      sessionTimeoutMs: 300_000,
      protocolType,
      protocols: [{ name: 'range', metadata }],
    });
    const assignments = [{ memberId, assignment }];
    await client.call(SyncGroup, 2, { groupId: protocolType, memberId, generationId, assignments });
  }
});
afterAll(() => secured?.cluster.stop());

test.each(['/v1/groups/http', '/v1/groups/consumer', '/v1/queues', '/v1/queues/jobs', '/metrics'])(
  '%s names only the topics that the caller may describe',
  async (path) => {
    expect(namesIn(await textFor('admin', `GET ${path}`))).toEqual(TOPICS);
    expect(namesIn(await textFor('viewer', `GET ${path}`))).toEqual(['orders']);
  },
);

test("DescribeGroups takes the other topics out of members' bytes, which still decode", async () => {
  async function membersFor(user: string) {
    using client = await connect(user);
    const { groups } = await client.call(DescribeGroups, 5, { groups: ['http', 'consumer', 'connect'] });
    return groups.map(({ members }) => members[0]);
  }
  const named = (members) =>
    members.map((member) => namesIn(`${member.memberMetadata}${member.memberAssignment}`));
  expect(named(await membersFor('admin'))).toEqual([TOPICS, TOPICS, TOPICS]);
  const members = await membersFor('viewer');
  expect(named(members)).toEqual([['orders'], ['orders'], []]);
  expect(ConsumerSubscription.decode(members[1].memberMetadata).topics).toEqual(['orders']);
  expect(ConsumerAssignment.decode(members[1].memberAssignment).assignedPartitions).toEqual([PARTITIONS[0]]);
});

test("a queue's counts and refusals tell nothing of a hidden topic", async () => {
  const { asAdmin, addUser, cluster } = secured;
  for (const topic of TOPICS) await asAdmin(`POST /v1/topics/${topic}/records`, { records: [{ value: 1 }] });
  await addUser('worker', 'all group jobs', 'all topic orders');
  const ask = async (request: string, body?: object) =>
    (await askAs('worker', cluster.url, request, body)).json;
  expect(await asAdmin('GET /v1/queues/jobs')).toMatchObject({ waiting: 2 });
  const shown = { waiting: 1, topics: ['orders'], deadLetterTopic: '' };
  expect(await ask('GET /v1/queues/jobs')).toMatchObject(shown);
  expect(await ask('GET /v1/queues')).toMatchObject({ queues: [shown] });
  const { records } = await asAdmin('POST /v1/queues/jobs/receive', { topics: ['secret'] });
  for (const refusal of [
    await ask('POST /v1/queues/jobs/settle', { accept: [records[0].receipt] }),
    await ask('POST /v1/queues/jobs/redrive'),
    await ask('POST /v1/queues/jobs/reset', { to: 'latest', dryRun: true }),
    await ask('PUT /v1/queues/jobs', { deadLetterTopic: 'orders' }),
    await ask('PUT /v1/queues/jobs', { deadLetterTopic: null }),
  ]) {
    expect(refusal.code).toBe('TOPIC_AUTHORIZATION_FAILED');
    expect(namesIn(refusal.detail)).toEqual([]);
  }
});

test('a dead-letter topic cannot be chosen by writing a hidden name in capitals', async () => {
  await secured.addUser('shouter', 'all group loud', 'all topic SECRET');
  const { json } = await askAs('shouter', secured.cluster.url, 'PUT /v1/queues/loud', {
    deadLetterTopic: 'SECRET',
  });
  expect(json).toMatchObject({ status: 400, detail: expect.stringContaining('letter case') });
  expect(namesIn(json.detail)).toEqual([]);
});

test('a receive whose topic is hidden while it waits gets no records, and leaves them to others', async () => {
  const { asAdmin, addUser, cluster } = secured;
  await asAdmin('POST /v1/topics', { name: 'revoked', partitions: 1 });
  await addUser('leaver', 'read group short', 'read topic revoked');
  const [request, body] = ['POST /v1/queues/short/receive', { topics: ['revoked'], waitMs: 20_000 }];
  const waiting = askAs('leaver', cluster.url, request, body);
  await eventually(() => asAdmin('GET /v1/queues/short'));
  await asAdmin('DELETE /v1/acls?principal=User:leaver&resourceType=topic');
  await asAdmin('POST /v1/topics/revoked/records', { records: [{ value: 1 }] });
  expect((await waiting).json.code).toBe('TOPIC_AUTHORIZATION_FAILED');
  expect((await asAdmin(request, body)).records).toMatchObject([{ value: 1, attempt: 1 }]);
});

test('moves and log directories name only the topics that the caller may describe', async () => {
  const { asAdmin } = secured;
  // With a record to copy at the lowest rate, the moves outlast the test.
  const records = [0, 1, 0, 1, 0, 1].map((partition) => ({ partition, value: 'x'.repeat(100_000) }));
  for (const topic of TOPICS) {
    for (const record of records) await asAdmin(`POST /v1/topics/${topic}/records`, { records: [record] });
  }
  const partitions = TOPICS.map((topic) => ({ topic, partition: 0, replicas: [1, 2] }));
  await asAdmin('POST /v1/moves', { partitions, throttleBytesPerSecond: 1024 });
  for (const [user, shown] of [
    ['admin', TOPICS],
    ['viewer', ['orders']],
  ] as const) {
    using client = await connect(user);
    await eventually(async () => {
      const answers = [
        await textFor(user, 'GET /v1/moves'),
        JSON.stringify(await client.call(ListPartitionReassignments, 0, {})),
        JSON.stringify(await client.call(DescribeLogDirs, 4, { topics: null })),
      ];
      expect(answers.map(namesIn)).toEqual([shown, shown, shown]);
    });
  }
});

test("a record that poses as a hidden topic's dead letter is not decoded with that topic's schema", async () => {
  const { asAdmin, addUser } = secured;
  const config = { 'value.schema.validation': 'false' };
  for (const name of ['forged', 'salaries'])
    await asAdmin('POST /v1/topics', { name, partitions: 1, config });
  await addUser('forger', 'read topic forged');
  const schema = JSON.stringify({ type: 'record', name: 'Salary', fields: [{ name: 'bonus', type: 'int' }] });
  await asAdmin('POST /subjects/salaries-value/versions', { schema });
  const value = Buffer.of(0, 0, 0, 0, 1, 2).toString('base64');
  const headers = { 'highwater.dead.topic': 'salaries' };
  await asAdmin('POST /v1/topics/forged/records', { records: [{ value, valueFormat: 'base64', headers }] });

  const read = 'GET /v1/topics/forged/partitions/0/records';
  const [forAdmin, forForger] = await Promise.all(['admin', 'forger'].map((user) => textFor(user, read)));
  expect(JSON.parse(forAdmin).records).toMatchObject([{ value: { bonus: 1 } }]);
  expect(JSON.parse(forForger).records).toMatchObject([{ value: '\0\0\0\0\x01\x02' }]);
});
