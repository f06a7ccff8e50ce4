import {
  ConsumerSubscription,
  DeleteGroups,
  DescribeGroups,
  FindCoordinator,
  Heartbeat,
  JoinGroup,
  KAFKA_ERRORS,
  LeaveGroup,
  ListGroups,
  OffsetCommit,
  OffsetDelete,
  OffsetFetch,
  SyncGroup,
} from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { Member, valuesOf } from '../support/members.ts';

let cluster: Awaited<ReturnType<typeof startCluster>>;
let client: WireClient;
beforeAll(async () => {
  cluster = await startCluster({
    brokers: 1,
    topics: [{ name: 'orders', partitions: 2 }, 'other', 'doomed'],
  });
  client = await WireClient.connect(cluster.bootstrap);
});
afterAll(() => cluster?.stop());

const nameOf = ({ errorCode }) => Object.keys(KAFKA_ERRORS).find((name) => KAFKA_ERRORS[name] === errorCode);
const errorsIn = ({ topics }) => topics.flatMap(({ partitions }) => partitions.map(nameOf));
const metadata = ConsumerSubscription.encode({ topics: ['orders'] });

const join = (version, groupId, more = {}) =>
  client.call(JoinGroup, version, {
    groupId,
    memberId: '',
    sessionTimeoutMs: 60_000,
    protocolType: 'consumer',
    protocols: [{ name: 'range', metadata }],
    ...more,
  });

async function commit(groupId, name, offsets, { version = 9, ...identity } = {}) {
  const partitions = offsets.map((offset, partitionIndex) => ({
    partitionIndex,
    committedMetadata: null,
    committedOffset: 1,
    ...offset,
  }));
  return errorsIn(
    await client.call(OffsetCommit, version, {
      groupId,
      memberId: '',
      topics: [{ name, partitions }],
      ...identity,
    }),
  );
}

const fetchAll = async (groupId) => (await client.call(OffsetFetch, 7, { groupId, topics: null })).topics;

test('a coordinator is named for groups and for transactions', async () => {
  expect(await client.call(FindCoordinator, 0, { key: 'g' })).toMatchObject({ errorCode: 0, nodeId: 1 });
  expect(
    (await client.call(FindCoordinator, 6, { keyType: 1, coordinatorKeys: ['t'] })).coordinators,
  ).toMatchObject([{ key: 't', errorCode: 0, nodeId: 1 }]);
});

test.each([0, 3, 4, 9])('a member joins with version %i, is described, and leaves', async (version) => {
  const groupId = `v${version}`;
  let joined = await join(version, groupId);
  expect(nameOf(joined)).toBe(version >= 4 ? 'MEMBER_ID_REQUIRED' : 'NONE');
  const { memberId } = joined;
  if (version >= 4) joined = await join(version, groupId, { memberId });
  expect(joined).toMatchObject({ generationId: 1, leader: memberId, members: [{ memberId, metadata }] });

  const identity = { groupId, memberId, generationId: 1, protocolType: 'consumer', protocolName: 'range' };
  const assignment = Buffer.from('not in the consumer format');
  expect(
    await client.call(SyncGroup, Math.min(version, 5), {
      ...identity,
      assignments: [{ memberId, assignment }],
    }),
  ).toMatchObject({ errorCode: 0, assignment });
  expect((await client.call(DescribeGroups, 5, { groups: [groupId, 'unknown'] })).groups).toMatchObject([
    {
      groupState: 'Stable',
      protocolData: 'range',
      members: [{ clientHost: '/127.0.0.1', memberAssignment: assignment }],
    },
    { errorCode: 0, groupState: 'Dead' },
  ]);
  expect((await api(cluster.url, `/groups/${groupId}`)).members).toMatchObject([
    { topics: ['orders'], assignment: [] },
  ]);
  expect(
    nameOf(await client.call(LeaveGroup, Math.min(version, 5), { ...identity, members: [{ memberId }] })),
  ).toBe('NONE');
  expect(nameOf(await client.call(Heartbeat, 4, identity))).toBe('UNKNOWN_MEMBER_ID');
});

test('a bad join gets the code of its cause', async () => {
  const protocols = Array.from({ length: 33 }, (_, index) => ({ name: `${index}`, metadata }));
  const bad = [
    { groupId: '' },
    { sessionTimeoutMs: 1 },
    { memberId: 'made-up' },
    { protocols: [] },
    { protocols },
  ];
  expect((await Promise.all(bad.map((change) => join(9, 'bad', change)))).map(nameOf)).toEqual([
    'INVALID_GROUP_ID',
    'INVALID_SESSION_TIMEOUT',
    'UNKNOWN_MEMBER_ID',
    'INCONSISTENT_GROUP_PROTOCOL',
    'INVALID_REQUEST',
  ]);
});

test('offsets keep their metadata and leader epoch, and each partition has its own outcome', async () => {
  const kept = { committedOffset: 7, committedLeaderEpoch: 3 };
  const offsets = [{ ...kept, committedMetadata: 'né' }, { committedMetadata: 'x'.repeat(4097) }, {}];
  expect(await commit('alone', 'orders', offsets)).toEqual([
    'NONE',
    'OFFSET_METADATA_TOO_LARGE',
    'UNKNOWN_TOPIC_OR_PARTITION',
  ]);
  const none = { committedOffset: -1, metadata: '', errorCode: 0 };
  const topics = ['orders', 'unknown'].map((name) => ({ name, partitionIndexes: [1, 0] }));
  const groups = ['alone', 'unknown'].map((groupId) => ({ groupId, topics }));
  expect((await client.call(OffsetFetch, 9, { groups })).groups).toMatchObject([
    {
      errorCode: 0,
      topics: [{ partitions: [none, { ...kept, metadata: 'né' }] }, { partitions: [none, none] }],
    },
    { errorCode: 0, topics: [{ partitions: [none, none] }, { partitions: [none, none] }] },
  ]);
  expect(await commit('never', 'orders', [{}], { version: 8, generationIdOrMemberEpoch: 1 })).toEqual([
    'ILLEGAL_GENERATION',
  ]);
});

test('a topic made anew has none of the old one’s offsets', async () => {
  expect(await commit('stale', 'doomed', [{}])).toEqual(['NONE']);
  await api(cluster.url, '/topics/doomed', undefined, 'DELETE');
  await api(cluster.url, '/topics', { name: 'doomed' });
  expect(await fetchAll('stale')).toEqual([]);
});

test('an HTTP member takes a negative offset for none', async () => {
  await api(cluster.url, '/topics/other/records', { records: [{ value: 'first' }] });
  expect(await commit('cleared', 'other', [{ committedOffset: -1 }])).toEqual(['NONE']);
  const replies = await new Member(cluster.urls, 'cleared', 'web', { topics: ['other'] }).pollFor(1);
  expect(replies.flatMap(valuesOf)).toEqual(['first']);
  expect(await commit('cleared', 'other', [{}])).toEqual(['UNKNOWN_MEMBER_ID']);
});

test('a group with members keeps itself and the offsets of its topics from deletion', async () => {
  const groupId = 'busy';
  for (const topic of ['orders', 'other']) await commit(groupId, topic, [{}]);
  const { memberId } = await join(0, groupId);
  const topics = ['orders', 'other', 'unknown'].map((name) => ({
    name,
    partitions: [{ partitionIndex: 0 }],
  }));
  expect(errorsIn(await client.call(OffsetDelete, 0, { groupId, topics }))).toEqual([
    'GROUP_SUBSCRIBED_TO_TOPIC',
    'NONE',
    'UNKNOWN_TOPIC_OR_PARTITION',
  ]);
  expect(await fetchAll(groupId)).toMatchObject([{ name: 'orders' }]);
  expect((await client.call(ListGroups, 5, { statesFilter: ['completingrebalance'] })).groups).toEqual([
    { groupId, protocolType: 'consumer', groupState: 'CompletingRebalance', groupType: 'classic' },
  ]);

  const remove = async () =>
    (await client.call(DeleteGroups, 2, { groupsNames: [groupId, 'unknown'] })).results.map(nameOf);
  expect(await remove()).toEqual(['NON_EMPTY_GROUP', 'GROUP_ID_NOT_FOUND']);
  await client.call(LeaveGroup, 0, { groupId, memberId });
  expect(await remove()).toEqual(['NONE', 'GROUP_ID_NOT_FOUND']);
  expect(await fetchAll(groupId)).toEqual([]);
});
