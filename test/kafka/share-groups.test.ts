import {
  AlterShareGroupOffsets,
  DeleteGroups,
  DeleteShareGroupOffsets,
  DescribeConfigs,
  DescribeShareGroupOffsets,
  IncrementalAlterConfigs,
  ListGroups,
  OffsetCommit,
  ShareFetch,
  ShareGroupDescribe,
} from '@highwater/protocol/kafka';
import fc from 'fast-check';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { APIS, messagesOf } from '../../packages/protocol/test/support/kafka-messages.ts';
import { api } from '../support/api.ts';
import { eventually } from '../support/commands.ts';
import { codesOf, useAdminCluster } from '../support/kafka-admin.ts';
import { batchOf, produce } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';
import {
  ACCEPT,
  deliveriesIn,
  partitionsIn,
  REJECT,
  RELEASE,
  RENEW,
  RENEWING,
  ShareMember,
} from '../support/share-member.ts';

const world = useAdminCluster({ brokers: 2 });
const NO_WAIT = { maxWaitMs: 0 };
const EXACTLY = (maxRecords: number) => ({ maxRecords, shareAcquireMode: 1 });
const codeOf = (answer) => codesOf([answer])[0];

let second: WireClient;
beforeAll(async () => {
  second = await WireClient.connect(world.cluster.urlOf(2));
});

async function configure(resourceName: string, values: Record<string, string | null>) {
  const configs = Object.entries(values).map(([name, value]) => ({
    name,
    value,
    configOperation: value === null ? 1 : 0,
  }));
  const resources = [{ resourceType: 32, resourceName, configs }];
  return (await world.wire.call(IncrementalAlterConfigs, 1, { resources, validateOnly: false })).responses[0];
}

/** Creates a topic that broker 1 leads, for a share group of the same name. */
async function createJobs(name: string, partitionCount = 1) {
  const assignments = Array.from({ length: partitionCount }, (_, partitionIndex) => ({
    partitionIndex,
    brokerIds: [1, 2],
  }));
  const [{ topicId }] = await world.create([{ name, assignments }]);
  return {
    topicId,
    async write(values: string[], partition = 0) {
      expect(codeOf(await produce(world.wire, name, batchOf(values), { partition }))).toBe('NONE');
    },
    /** The member has an open session, and its partitions have loaded. */
    async join(memberId: string) {
      const member = await connect(name, memberId, topicId);
      expect(codeOf(await member.heartbeat(0, [name]))).toBe('NONE');
      await api(world.cluster.url, `/queues/${name}`);
      const named = Object.fromEntries(assignments.map(({ partitionIndex }) => [partitionIndex, []]));
      expect(codeOf(await member.fetch(named, { maxRecords: 0 }))).toBe('NONE');
      return member;
    },
  };
}

async function connect(group: string, memberId: string, topicId: string, brokerId = 1) {
  const client = await WireClient.connect(world.cluster.urlOf(brokerId));
  onTestFinished(() => client.close());
  return new ShareMember(client, group, memberId, topicId);
}

const describeGroup = async (group: string) =>
  (await world.wire.call(ShareGroupDescribe, 1, { groupIds: [group], includeAuthorizedOperations: false }))
    .groups[0];

const listShareGroups = async () => {
  const lists = await Promise.all(
    [world.wire, second].map((client) => client.call(ListGroups, 5, { typesFilter: ['share'] })),
  );
  return lists.flatMap(({ groups }) => groups.map(({ groupId, groupState }) => `${groupId} ${groupState}`));
};

test('a new group starts at the latest record, and its members never hold the same one', async () => {
  const jobs = await createJobs('shared');
  await jobs.write(['old']);
  const [ann, bob] = [await jobs.join('ann'), await jobs.join('bob')];
  await jobs.write(['a', 'b', 'c']);
  await jobs.write(['d', 'e']);
  expect(deliveriesIn(await ann.fetch({}, { maxRecords: 2 }))).toEqual(['a#1', 'b#1', 'c#1']);
  expect(deliveriesIn(await bob.fetch({}, EXACTLY(1)))).toEqual(['d#1']);
  expect(codesOf(partitionsIn(await bob.acknowledge({ 0: [[1, 1, ACCEPT]] })))).toEqual([
    'INVALID_RECORD_STATE',
  ]);

  const reply = await ann.fetch({ 0: [[1, 3, ACCEPT, RELEASE, REJECT]] });
  expect(partitionsIn(reply)).toMatchObject([{ errorCode: 0, acknowledgeErrorCode: 0 }]);
  expect(deliveriesIn(reply)).toEqual(['b#2', 'e#1']);
  await eventually(async () =>
    expect(await api(world.cluster.url, '/queues/shared')).toMatchObject({ waiting: 0, locked: 3, dead: 1 }),
  );
});

test('waiting members are served in turn', async () => {
  const jobs = await createJobs('turns');
  const members = [await jobs.join('a'), await jobs.join('b'), await jobs.join('c')];
  const served: string[] = [];
  const work = async (member: ShareMember) => {
    while (deliveriesIn(await member.fetch({}, EXACTLY(1))).length > 0) served.push(member.memberId);
  };
  for (const member of members) work(member).catch(() => {});
  for (let count = 1; count <= 9; count++) {
    await jobs.write([`${count}`]);
    await eventually(() => expect(served).toHaveLength(count));
  }
  expect(served.sort().join('')).toBe('aaabbbccc');
});

test('a backlog in one partition starves no other, and a fetch keeps to its limits', async () => {
  const jobs = await createJobs('limits', 3);
  const member = await jobs.join('m');
  for (const partition of [0, 1, 2]) await jobs.write(Array(20).fill('x'.repeat(1000)), partition);
  const seen = new Set<number>();
  for (let count = 0; count < 6; count++) {
    const reply = await member.fetch({}, EXACTLY(2));
    expect(deliveriesIn(reply)).toHaveLength(2);
    for (const { partitionIndex } of partitionsIn(reply)) seen.add(partitionIndex);
  }
  expect(seen.size).toBe(3);
  expect(deliveriesIn(await member.fetch({}, { ...EXACTLY(50), maxBytes: 1 }))).toHaveLength(1);
  const [{ records }, ...more] = partitionsIn(await member.fetch({}, { ...EXACTLY(50), maxBytes: 3500 }));
  expect([records.length > 2000, records.length <= 3500, more]).toEqual([true, true, []]);
});

test("a member's locks outlast a new session, and end with its close or its connection", async () => {
  const jobs = await createJobs('closing');
  const [first, closing, last] = [await jobs.join('m'), await jobs.join('closing'), await jobs.join('last')];
  await jobs.write(['a', 'b']);
  expect(deliveriesIn(await first.fetch())).toEqual(['a#1', 'b#1']);
  const again = await connect('closing', 'm', jobs.topicId);
  await again.fetch({}, NO_WAIT);
  first.client.close();
  expect(codesOf(partitionsIn(await again.acknowledge({ 0: [[0, 0, ACCEPT]] })))).toEqual(['NONE']);

  again.client.socket.resetAndDestroy();
  expect(deliveriesIn(await closing.fetch())).toEqual(['b#2']);
  await closing.fetch({}, { forgottenTopicsData: [{ topicId: jobs.topicId, partitions: [0] }] });
  await closing.acknowledge({}, { shareSessionEpoch: -1 });
  expect(deliveriesIn(await last.fetch({}, NO_WAIT))).toEqual(['b#3']);
  expect(codeOf(await closing.fetch())).toBe('SHARE_SESSION_NOT_FOUND');
});

test('a record that crashes its consumer is the only one to be dead-lettered', async () => {
  const jobs = await createJobs('poisoned', 2);
  await configure('poisoned', { 'share.delivery.count.limit': '2' });
  let member = await jobs.join('m');
  await jobs.write(['poison', 'a'], 0);
  await jobs.write(['b', 'c'], 1);
  const held: string[] = [];
  while (held.length < 4) held.push(...deliveriesIn(await member.fetch()));
  const crash = async () => {
    await member.acknowledge({}, { shareSessionEpoch: -1 });
    member = await jobs.join('m');
  };
  await crash();
  const replies: string[] = [];
  while (replies.length < 4) {
    const reply = await member.fetch();
    replies.push(deliveriesIn(reply).join());
    const [{ partitionIndex, acquiredRecords }] = partitionsIn(reply);
    const { firstOffset, lastOffset } = acquiredRecords[0];
    if (replies.at(-1).includes('poison')) await crash();
    else await member.acknowledge({ [partitionIndex]: [[firstOffset, lastOffset, ACCEPT]] });
  }
  expect(replies.sort()).toEqual(['a#2', 'b#2', 'c#2', 'poison#2']);
  await eventually(async () =>
    expect(await api(world.cluster.url, '/queues/poisoned')).toMatchObject({
      waiting: 0,
      locked: 0,
      dead: 1,
    }),
  );
});

test('a fetch whose client has left costs no record an attempt', async () => {
  const jobs = await createJobs('left');
  const [leaving, staying] = [await jobs.join('leaving'), await jobs.join('staying')];
  await jobs.write(['a']);
  // The broker gets the request and the end of the connection together, long before the lock is replicated.
  world.cluster.freeze(2);
  leaving.client.send(ShareFetch, 2, leaving.fetchRequest({}));
  leaving.client.socket.end();
  await world.wire.call(DescribeConfigs, 4, { resources: [] });
  await world.wire.call(DescribeConfigs, 4, { resources: [] });
  world.cluster.thaw(2);
  await leaving.client.closed;
  expect(deliveriesIn(await staying.fetch())).toEqual(['a#1']);
});

test('a lock is renewed unless the group forbids it, and expires', async () => {
  const jobs = await createJobs('renewed');
  const member = await jobs.join('m');
  await jobs.write(['a']);
  expect(await member.fetch()).toMatchObject({ acquisitionLockTimeoutMs: 30_000 });
  const renew = async () => partitionsIn(await member.fetch({ 0: [[0, 0, RENEW]] }, RENEWING))[0];
  expect(await renew()).toMatchObject({ acknowledgeErrorCode: 0, acquiredRecords: [] });
  await configure('renewed', {
    'share.renew.acknowledge.enable': 'false',
    'share.record.lock.duration.ms': '100',
  });
  expect((await renew()).acknowledgeErrorMessage).toContain('share.renew.acknowledge.enable');
  expect(deliveriesIn(await member.fetch({ 0: [[0, 0, RELEASE]] }))).toEqual(['a#2']);
  expect(deliveriesIn(await member.fetch())).toEqual(['a#3']);
});

test('acknowledgements that make no sense change nothing', async () => {
  const jobs = await createJobs('senseless');
  const member = await jobs.join('m');
  await jobs.write(['a', 'b', 'c']);
  await member.fetch();
  const codeFor = async (...ranges) => codesOf(partitionsIn(await member.acknowledge({ 0: ranges })))[0];
  expect(await codeFor([0, 2 ** 52, ACCEPT])).toBe('INVALID_REQUEST');
  expect(await codeFor([0, 1, ACCEPT], [1, 2, ACCEPT])).toBe('INVALID_REQUEST');
  expect(await codeFor([0, 2, ACCEPT, ACCEPT])).toBe('INVALID_REQUEST');
  expect(await codeFor([0, 0, ACCEPT], [1, 1, 5])).toBe('INVALID_REQUEST');
  expect(await codeFor([0, 0, RENEW])).toBe('INVALID_REQUEST');
  expect(await codeFor([0, 999_999, ACCEPT])).toBe('INVALID_RECORD_STATE');
  expect(await codeFor([0, 2, ACCEPT])).toBe('NONE');
});

test('any well-formed request is answered', async () => {
  const { topicId } = await createJobs('fuzzed');
  const apis = APIS.filter(({ name }) => name.includes('Share'));
  const strings = fc.constantFrom('fuzzed', 'fuzzed', 'm', '', '\n', '__coordinator', 'é'.repeat(600));
  const requests = fc.oneof(
    ...apis.map((kind) =>
      fc.tuple(
        fc.constant(kind),
        messagesOf(kind.request.shape, kind.maxVersion, strings),
        fc.integer({ min: -1, max: 1 }),
      ),
    ),
  );
  for (const [kind, body, epoch] of fc.sample(requests, { seed: 932, numRuns: 300 })) {
    // Random ids, epochs and modes would all be refused at the first check.
    const topics = body.topics?.map((topic) => ({ ...topic, topicId }));
    const likely = {
      topics,
      memberEpoch: epoch,
      shareSessionEpoch: epoch,
      shareAcquireMode: 0,
      maxWaitMs: 0,
    };
    await world.wire.call(kind, kind.maxVersion, { ...body, ...likely, isRenewAck: false });
  }
  expect(world.cluster.logOf(1).filter((line) => /Kafka \w+ failed/.test(line))).toEqual([]);
});

test('a broker that does not lead a partition names the one that does', async () => {
  const jobs = await createJobs('elsewhere');
  await jobs.join('m');
  const lost = await connect('elsewhere', 'lost', jobs.topicId, 2);
  await eventually(async () => {
    const reply = await lost.fetch({ 0: [] });
    expect(codesOf(partitionsIn(reply))).toEqual(['NOT_LEADER_OR_FOLLOWER']);
    expect([partitionsIn(reply)[0].currentLeader.leaderId, reply.nodeEndpoints[0].nodeId]).toEqual([1, 1]);
  });
});

test('a member is assigned a topic that is created later, and partitions that are added', async () => {
  const member = await connect('late', 'm', '');
  const { memberEpoch, ...joined } = await member.heartbeat(0, ['late']);
  expect(joined).toMatchObject({ assignment: { topicPartitions: [] }, heartbeatIntervalMs: 1000 });
  const { topicId } = await createJobs('late');
  expect(await member.heartbeat(memberEpoch)).toMatchObject({
    assignment: { topicPartitions: [{ topicId, partitions: [0] }] },
    heartbeatIntervalMs: 5000,
  });
  expect((await api(world.cluster.url, '/queues/late')).topics).toEqual(['late']);
  await world.admin.createPartitions({ topicPartitions: [{ topic: 'late', count: 2 }] });
  expect((await member.heartbeat(memberEpoch)).assignment.topicPartitions[0].partitions).toEqual([0, 1]);
});

test('settings alone make no share group, and a queue of HTTP workers is one', async () => {
  await createJobs('seen');
  expect(codeOf(await configure('unseen', { 'share.delivery.count.limit': '2' }))).toBe('NONE');
  expect((await configure('unseen', { 'share.delivery.limit': '2' })).errorMessage).toContain(
    'not a queue setting',
  );
  expect(codeOf(await configure('unseen', { 'errors.deadletterqueue.copy.record.enable': 'false' }))).toBe(
    'INVALID_CONFIG',
  );
  expect(codeOf(await configure('never', { 'share.delivery.count.limit': null }))).toBe('NONE');
  await expect(api(world.cluster.url, '/queues/never')).rejects.toThrow('404');
  expect((await api(world.cluster.url, '/queues/unseen')).maxAttempts).toBe(2);

  await api(world.cluster.url, '/queues/seen', { topics: ['seen'], maxAttempts: 7 }, 'PUT');
  const resources = [
    { resourceType: 32, resourceName: 'seen', configurationKeys: ['share.delivery.count.limit'] },
  ];
  const { results } = await world.wire.call(DescribeConfigs, 4, { resources });
  expect(results[0].configs).toMatchObject([{ value: '7', configSource: 8 }]);
  await eventually(async () =>
    expect((await listShareGroups()).filter((line) => line.includes('seen'))).toEqual(['seen Empty']),
  );
  expect(await describeGroup('seen')).toMatchObject({ errorCode: 0, groupState: 'Empty' });
  expect(codeOf(await describeGroup('unseen'))).toBe('GROUP_ID_NOT_FOUND');
});

test('an empty group can be moved back, taken off a topic and deleted', async () => {
  const jobs = await createJobs('moved');
  await jobs.write(['a', 'b', 'c']);
  const member = await jobs.join('m');
  const topics = [{ topicName: 'moved', partitions: [{ partitionIndex: 0, startOffset: 1 }] }];
  const move = () => world.wire.call(AlterShareGroupOffsets, 0, { groupId: 'moved', topics });
  const forget = () => world.wire.call(DeleteShareGroupOffsets, 0, { groupId: 'moved', topics });
  const remove = async () => (await world.wire.call(DeleteGroups, 2, { groupsNames: ['moved'] })).results[0];
  const offsets = async () =>
    (await world.wire.call(DescribeShareGroupOffsets, 1, { groups: [{ groupId: 'moved', topics: null }] }))
      .groups[0].topics;
  expect(codesOf([await move(), await forget(), await remove()])).toEqual(Array(3).fill('NON_EMPTY_GROUP'));

  await member.heartbeat(-1);
  expect(codesOf(partitionsIn(await move()))).toEqual(['NONE']);
  expect(await offsets()).toMatchObject([{ partitions: [{ startOffset: 1, lag: 2 }] }]);
  expect(deliveriesIn(await member.fetch())).toEqual(['b#1', 'c#1']);
  expect(codesOf((await forget()).responses)).toEqual(['NONE']);
  expect(await offsets()).toEqual([]);
  await eventually(async () => expect(await listShareGroups()).toContain('moved Empty'));
  expect(codeOf(await remove())).toBe('NONE');
  await expect(api(world.cluster.url, '/queues/moved')).rejects.toThrow('404');
});

test('a consumer group keeps its name, also when HTTP workers make a queue of it', async () => {
  const { topicId } = await createJobs('both');
  const partitions = [{ partitionIndex: 0, committedOffset: 0, committedMetadata: '' }];
  const commit = async () => {
    const request = { groupId: 'both', memberId: '', topics: [{ name: 'both', partitions }] };
    return codeOf((await world.wire.call(OffsetCommit, 9, request)).topics[0].partitions[0]);
  };
  await commit();
  const member = await connect('both', 'm', topicId);
  expect((await member.heartbeat(0, ['both'])).errorMessage).toContain('is a consumer group');
  await api(world.cluster.url, '/queues/both', { topics: ['both'] }, 'PUT');
  expect(await commit()).toBe('NONE');
  const { results } = await world.wire.call(DeleteGroups, 2, { groupsNames: ['both'] });
  expect(codesOf(results)).toEqual(['INVALID_REQUEST']);
});

test('records flow while the coordinator is down, and a member that it forgot joins again', async () => {
  const jobs = await createJobs('failover');
  const member = await jobs.join('m');
  await world.cluster.kill('coordinator-1', 'SIGTERM');
  await jobs.write(['a']);
  expect(deliveriesIn(await member.fetch())).toEqual(['a#1']);
  await world.cluster.restart('coordinator-1');
  expect(codeOf(await member.heartbeat(1))).toBe('UNKNOWN_MEMBER_ID');
  expect((await member.heartbeat(0, ['failover'])).assignment.topicPartitions).toHaveLength(1);
  expect(codesOf(partitionsIn(await member.acknowledge({ 0: [[0, 0, ACCEPT]] })))).toEqual(['NONE']);
  expect((await describeGroup('failover')).members).toMatchObject([{ memberId: 'm' }]);
});
