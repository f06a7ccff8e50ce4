import {
  ConsumerSubscription,
  DescribeGroups,
  FindCoordinator,
  Heartbeat,
  JoinGroup,
  KAFKA_ERRORS,
  LeaveGroup,
  OffsetCommit,
  SyncGroup,
} from '@highwater/protocol/kafka';
import type { Peer } from '../peer.ts';
import type { Script } from '../script.ts';

/** Of the versions of `api`, the one closest to `version`, so that a script uses the APIs of one era. */
const near = (api, version: number) => Math.max(api.minVersion, Math.min(api.maxVersion, version));

export const joinRequest = (groupId: string, rest = {}, topics = ['unused']) => ({
  groupId,
  sessionTimeoutMs: 120_000,
  rebalanceTimeoutMs: 120_000,
  memberId: '',
  protocolType: 'consumer',
  protocols: [{ name: 'range', metadata: ConsumerSubscription.encode({ topics }) }],
  ...rest,
});

export const commitRequest = (groupId: string, name: string, partitions: object[], rest = {}) => ({
  groupId,
  memberId: '',
  topics: [
    {
      name,
      partitions: partitions.map((each) => ({
        partitionIndex: 0,
        committedOffset: 5,
        committedMetadata: '',
        ...each,
      })),
    },
  ],
  ...rest,
});

/** From version 5, a SyncGroup request must repeat these. */
const PROTOCOL = { protocolType: 'consumer', protocolName: 'range' };

const assignmentsFor = (...memberIds: string[]) =>
  memberIds.map((memberId, index) => ({ memberId, assignment: Buffer.from(`share ${index}`) }));

/** Makes a stable group of one, and gives the fields that name its member. */
export async function stableGroup(peer: Peer, groupId: string, topics?: string[], rest = {}) {
  const { memberId, generationId } = await peer.call(
    JoinGroup,
    joinRequest(groupId, rest, topics),
    'groupInstanceId' in rest ? 5 : 3,
  );
  peer.alias(memberId, `member of ${groupId}`);
  const member = { groupId, generationId, memberId };
  await peer.until(
    SyncGroup,
    { ...member, ...PROTOCOL, assignments: assignmentsFor(memberId) },
    { errorCode: 0 },
  );
  return member;
}

/** Takes a group of two through each state, and tries every request in each. */
async function rebalance(peer: Peer, version: number) {
  const groupId = peer.prefix;
  const { name: topic } = await peer.topic('log');
  const ask = (label, api, body) =>
    peer.ask(label, api, near(api, version), { groupId, ...PROTOCOL, ...body });
  const idFor = async (name: string) => {
    if (version < 4) return '';
    const { memberId } = await ask(`${name} has no id`, JoinGroup, joinRequest(groupId));
    return memberId;
  };
  async function probe(state: string, memberId: string, generationId: number) {
    const senders = {
      member: [memberId, generationId],
      'old generation': [memberId, generationId - 1],
      stranger: ['nobody', generationId],
    };
    for (const [who, [memberId, generationId]] of Object.entries(senders)) {
      await ask(`${state}, ${who}`, Heartbeat, { memberId, generationId });
      await ask(
        `${state}, ${who}`,
        OffsetCommit,
        commitRequest(groupId, topic, [{}], { memberId, generationIdOrMemberEpoch: generationId }),
      );
      if (who !== 'member')
        await ask(`${state}, ${who}`, SyncGroup, { memberId, generationId, assignments: [] });
    }
    await ask(`${state}, no member`, OffsetCommit, commitRequest(groupId, topic, [{}]));
    await ask(state, DescribeGroups, { groups: [groupId] });
  }
  const reaches = (groupState: string) =>
    peer.until(DescribeGroups, { groups: [groupId] }, { groups: [{ groupState }] });

  const { memberId: a } = await ask(
    'first',
    JoinGroup,
    joinRequest(groupId, { memberId: await idFor('first') }),
  );
  peer.alias(a, 'first');
  await ask('first', SyncGroup, { memberId: a, generationId: 1, assignments: assignmentsFor(a) });
  await probe('stable', a, 1);

  const joining = ask('second', JoinGroup, joinRequest(groupId, { memberId: await idFor('second') }));
  await peer.reconnect();
  await reaches('PreparingRebalance');
  await probe('awaiting joins', a, 1);
  await ask('awaiting joins, member', SyncGroup, { memberId: a, generationId: 1, assignments: [] });
  await ask('first again', JoinGroup, joinRequest(groupId, { memberId: a }));
  const { memberId: b } = await joining;
  peer.alias(b, 'second');
  await probe('awaiting sync', a, 2);
  await ask('awaiting sync, unchanged', JoinGroup, joinRequest(groupId, { memberId: b }));
  if (near(SyncGroup, version) >= 5) {
    await ask('other protocol', SyncGroup, {
      memberId: b,
      generationId: 2,
      assignments: [],
      protocolName: 'other',
    });
  }

  const syncing = ask('follower', SyncGroup, { memberId: b, generationId: 2, assignments: [] });
  await peer.reconnect();
  await ask('leader, with no share', SyncGroup, {
    memberId: a,
    generationId: 2,
    assignments: assignmentsFor(b),
  });
  await syncing;
  await ask('follower again', SyncGroup, { memberId: b, generationId: 2, assignments: [] });
  await ask('unchanged follower', JoinGroup, joinRequest(groupId, { memberId: b }));

  const rejoining = ask('unchanged leader', JoinGroup, joinRequest(groupId, { memberId: a }));
  await peer.reconnect();
  await reaches('PreparingRebalance');
  const leave = (label, memberId) => ask(label, LeaveGroup, { memberId, members: [{ memberId }] });
  await leave('stranger', 'nobody');
  await leave('second', b);
  await rejoining;
  await leave('first', a);
  await probe('empty', a, 3);
}

export const MEMBERSHIP: Script[] = [
  {
    api: FindCoordinator,
    title: 'names a broker',
    async run(peer, version) {
      const ask = (label, key, keyType = 0) =>
        peer.ask(label, FindCoordinator, version, { key, keyType, coordinatorKeys: [key, 'other'] });
      await ask('group', peer.prefix);
      await ask('empty name', '');
      await ask('unknown key type', 'any', 9);
    },
  },
  { api: JoinGroup, title: 'and the other group requests follow a rebalance', run: rebalance },
  {
    api: JoinGroup,
    title: 'refuses members that do not fit',
    async run(peer, version) {
      const { groupId } = await stableGroup(peer, peer.prefix);
      const metadata = Buffer.from('opaque');
      const refused = {
        'empty group id': { groupId: '' },
        'short session': { sessionTimeoutMs: 1 },
        'long session': { sessionTimeoutMs: 2 ** 30 },
        'unknown member': { memberId: 'nobody' },
        'unknown member and group': { memberId: 'nobody', groupId: `${groupId}-missing` },
        'other protocol type': { protocolType: 'connect' },
        'other protocol': { protocols: [{ name: 'other', metadata }] },
        'no protocols': { groupId: `${groupId}-new`, protocols: [] },
        'no protocol type': { groupId: `${groupId}-new`, protocolType: '' },
      };
      for (const [label, fields] of Object.entries(refused))
        await peer.ask(label, JoinGroup, version, joinRequest(groupId, fields));
      const custom = { protocolType: 'custom', protocols: [{ name: 'mine', metadata }] };
      await peer.ask('a protocol of its own', JoinGroup, version, joinRequest(`${groupId}-custom`, custom));

      for (const missing of [`${groupId}-missing`, '']) {
        const member = { groupId: missing, memberId: 'nobody', generationId: 1 };
        const ask = (api, rest = {}) =>
          peer.ask(missing ? 'no such group' : 'empty group id', api, near(api, version), {
            ...member,
            ...rest,
          });
        await ask(Heartbeat);
        await ask(SyncGroup, { ...PROTOCOL, assignments: [] });
        await ask(LeaveGroup, { members: [member] });
      }
    },
  },
  {
    api: JoinGroup,
    title: 'lets a static member return, and fences the one that it replaces',
    versions: (version) => version >= 5,
    async run(peer, version) {
      const groupInstanceId = 'instance';
      const { name: topic } = await peer.topic('log');
      const old = await stableGroup(peer, peer.prefix, undefined, { groupInstanceId });
      const { groupId } = old;
      const ask = (label, api, body) =>
        peer.ask(label, api, near(api, version + 2), { groupInstanceId, ...PROTOCOL, ...body });
      const { memberId } = await peer.ask(
        'returning',
        JoinGroup,
        version,
        joinRequest(groupId, { groupInstanceId }),
      );
      peer.alias(memberId, 'returned');
      await ask('returned', SyncGroup, { ...old, memberId, assignments: [] });
      await ask('returned', DescribeGroups, { groups: [groupId] });

      await ask('fenced', Heartbeat, old);
      await ask('fenced', SyncGroup, { ...old, assignments: [] });
      await ask('fenced', JoinGroup, joinRequest(groupId, old));
      await ask(
        'fenced',
        OffsetCommit,
        commitRequest(groupId, topic, [{}], { ...old, generationIdOrMemberEpoch: 1 }),
      );
      await ask('fenced', LeaveGroup, { groupId, members: [{ ...old, groupInstanceId }] });
      await ask('unknown instance', Heartbeat, { ...old, memberId, groupInstanceId: 'other' });
      await ask('by instance id', LeaveGroup, {
        groupId,
        members: [groupInstanceId, 'other'].map((groupInstanceId) => ({ memberId: '', groupInstanceId })),
      });
    },
  },
  {
    api: JoinGroup,
    title: 'keeps a waiting member past its session, and drops one that never joins again',
    versions: (version) => version === 3,
    async run(peer, version) {
      const timeouts = { sessionTimeoutMs: 1000, rebalanceTimeoutMs: 2500 };
      const absent = await stableGroup(peer, peer.prefix, undefined, {
        ...timeouts,
        sessionTimeoutMs: 120_000,
      });
      await peer.ask('waiting', JoinGroup, version, joinRequest(peer.prefix, timeouts));
      await peer.until(Heartbeat, absent, { errorCode: KAFKA_ERRORS.UNKNOWN_MEMBER_ID });
    },
  },
];
