import {
  AlterConfigs,
  DescribeShareGroupOffsets,
  IncrementalAlterConfigs,
  ListConfigResources,
  ShareGroupDescribe,
} from '@highwater/protocol/kafka';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { codesOf } from '../support/kafka-admin.ts';
import { logIn } from '../support/login.ts';
import { askAs, passwordOf, startSecured } from '../support/secured.ts';
import { ACCEPT, deliveriesIn, partitionsIn, ShareMember } from '../support/share-member.ts';

let secured: Awaited<ReturnType<typeof startSecured>>;
let ordersId: string;
beforeAll(async () => {
  secured = await startSecured({ brokers: 1, singleProcess: true });
  ordersId = (await secured.asAdmin('POST /v1/topics', { name: 'orders', partitions: 1 })).id;
  await secured.asAdmin('POST /v1/topics', { name: 'secret', partitions: 1 });
});
afterAll(() => secured?.cluster.stop());

async function connect(user: string, ...rights: string[]) {
  if (user !== 'admin') await secured.addUser(user, ...rights);
  const client = await logIn(secured.cluster.url, user, passwordOf(user));
  onTestFinished(() => client.close());
  return client;
}

test('a member that may not read a topic is told so, and starts no queue on it', async () => {
  const client = await connect('curious', 'read group curious', 'describe topic orders');
  const member = new ShareMember(client, 'curious', 'm', ordersId);
  expect((await member.heartbeat(0, ['orders'])).assignment.topicPartitions).toHaveLength(1);
  expect(codesOf(partitionsIn(await member.fetch({ 0: [] })))).toEqual(['TOPIC_AUTHORIZATION_FAILED']);
  expect((await askAs('admin', secured.cluster.url, 'GET /v1/queues/curious')).status).toBe(404);
});

test('a session loses a topic with the right to read it, and gets it back', async () => {
  const { asAdmin, grant } = secured;
  await asAdmin('PUT /v1/queues/work', { topics: ['orders'] });
  const write = (value: string) => asAdmin('POST /v1/topics/orders/records', { records: [{ value }] });
  const client = await connect('worker', 'read group work', 'read topic orders');
  const member = new ShareMember(client, 'work', 'm', ordersId);
  await write('first');
  expect(deliveriesIn(await member.fetch({ 0: [] }))).toHaveLength(1);

  const waiting = member.fetch();
  await asAdmin('DELETE /v1/acls?principal=User:worker&resourceType=topic');
  await write('second');
  expect(codesOf(partitionsIn(await waiting))).toEqual(['TOPIC_AUTHORIZATION_FAILED']);
  const accept = async () => codesOf(partitionsIn(await member.acknowledge({ 0: [[0, 0, ACCEPT]] })));
  expect(await accept()).toEqual(['TOPIC_AUTHORIZATION_FAILED']);
  await grant('worker', 'read topic orders');
  expect(await accept()).toEqual(['NONE']);
  expect(deliveriesIn(await member.fetch())).toEqual([expect.stringMatching(/second"?#1/)]);
});

test('descriptions name only the topics that the caller may describe', async () => {
  const admin = await connect('admin');
  await new ShareMember(admin, 'assigned', 'm', '').heartbeat(0, ['orders', 'secret']);
  await new ShareMember(admin, 'subscribed', 'm', '').heartbeat(0, ['orders', 'secret-plan']);
  const viewer = await connect(
    'viewer',
    'describe group *',
    'describe topic orders',
    'describeConfigs cluster',
  );
  const groupIds = ['assigned', 'subscribed'];
  const answersFor = async (client: typeof admin) => [
    await client.call(ShareGroupDescribe, 1, { groupIds, includeAuthorizedOperations: false }),
    await client.call(DescribeShareGroupOffsets, 1, { groups: [{ groupId: 'assigned', topics: null }] }),
    await client.call(ListConfigResources, 1, {}),
  ];
  const namesIn = (answer: object) =>
    ['orders', 'secret'].filter((name) => JSON.stringify(answer).includes(name));
  expect((await answersFor(admin)).map(namesIn)).toEqual(Array(3).fill(['orders', 'secret']));
  expect((await answersFor(viewer)).map(namesIn)).toEqual(Array(3).fill(['orders']));
});

test.each([AlterConfigs, IncrementalAlterConfigs])(
  '$name chooses a dead-letter topic only for one who may write to it',
  async (api) => {
    const client = await connect(api.name, 'alterConfigs group letters');
    const configs = [{ name: ' Errors.DeadLetterQueue.topic.name', value: 'secret', configOperation: 0 }];
    const request = {
      resources: [{ resourceType: 32, resourceName: 'letters', configs }],
      validateOnly: false,
    };
    const choose = async () => codesOf((await client.call(api, 1, request)).responses);
    expect(await choose()).toEqual(['TOPIC_AUTHORIZATION_FAILED']);
    await secured.grant(api.name, 'write topic secret');
    expect(await choose()).toEqual(['NONE']);
  },
);
