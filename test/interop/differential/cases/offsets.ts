import {
  DeleteGroups,
  DeleteTopics,
  DescribeGroups,
  ListGroups,
  OffsetCommit,
  OffsetDelete,
  OffsetFetch,
} from '@highwater/protocol/kafka';
import type { Peer } from '../peer.ts';
import type { Script } from '../script.ts';
import { commitRequest, stableGroup } from './membership.ts';

export const offsetsRequest = (groupId: string, topics = null) => ({
  groupId,
  topics,
  groups: [{ groupId, topics }],
});

/** One group that only has offsets, and one with a member that subscribes to the topic. */
async function twoGroups(peer: Peer) {
  const { name: topic } = await peer.topic('log');
  const [idle, busy] = [`${peer.prefix}-idle`, `${peer.prefix}-busy`];
  await peer.call(OffsetCommit, commitRequest(idle, topic, [{}, { partitionIndex: 1 }]));
  await stableGroup(peer, busy, [topic]);
  return { topic, idle, busy, missing: `${peer.prefix}-missing` };
}

export const OFFSETS: Script[] = [
  {
    api: OffsetCommit,
    title: 'keeps offsets with their metadata, for partitions that exist',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      async function ask(label: string, partitions: object[], rest = {}, topic = name) {
        const request = commitRequest(peer.prefix, topic, partitions, rest);
        await peer.ask(label, OffsetCommit, version, request);
        await peer.ask(`after ${label}`, OffsetFetch, 7, offsetsRequest(request.groupId));
      }
      await ask('a generation of no group', [{}], { generationIdOrMemberEpoch: 3, memberId: 'nobody' });
      await ask('metadata and epoch', [
        { committedMetadata: 'é', committedLeaderEpoch: 7 },
        { partitionIndex: 9 },
      ]);
      await ask('null metadata', [{ committedMetadata: null, committedOffset: 2 ** 40 }]);
      await ask('long metadata', [
        { committedMetadata: 'x'.repeat(4097) },
        { partitionIndex: 1, committedMetadata: 'x'.repeat(4096) },
      ]);
      await ask('negative offset', [{ partitionIndex: 1, committedOffset: -1 }]);
      await ask('no such topic', [{}], {}, `${name}-missing`);
      await ask('a member of an empty group', [{}], { generationIdOrMemberEpoch: 3, memberId: 'nobody' });
      await peer.ask('empty group id', OffsetCommit, version, commitRequest('', name, [{}]));
    },
  },
  {
    api: OffsetFetch,
    title: 'gives -1 for whatever was never committed',
    async run(peer, version) {
      const { topic, idle, missing } = await twoGroups(peer);
      await peer.call(
        OffsetCommit,
        commitRequest(idle, topic, [{ committedMetadata: 'note', committedLeaderEpoch: 7 }]),
      );
      const ask = (label, request) => peer.ask(label, OffsetFetch, version, request);
      const topics = [topic, `${topic}-missing`, 'bad name'].map((name) => ({
        name,
        partitionIndexes: [0, 9],
      }));
      await ask('some', offsetsRequest(idle, topics));
      await ask('stable', { ...offsetsRequest(idle, topics), requireStable: true });
      await ask('all', offsetsRequest(idle));
      await ask('none', offsetsRequest(idle, []));
      await ask('no such group', offsetsRequest(missing, topics));
      await ask('all of no such group', offsetsRequest(missing));
      if (version >= 8)
        await ask('two groups', { groups: [missing, idle].map((groupId) => ({ groupId, topics })) });
    },
  },
  {
    api: OffsetFetch,
    title: 'forgets the offsets of a deleted topic',
    versions: (version) => version === OffsetFetch.maxVersion,
    async run(peer, version) {
      const { topic, idle } = await twoGroups(peer);
      await peer.call(DeleteTopics, { topics: [{ name: topic }], timeoutMs: 30_000 });
      await peer.until(OffsetFetch, offsetsRequest(idle), { groups: [{ topics: [] }] });
      await peer.topic('log');
      await peer.ask(
        'made again',
        OffsetFetch,
        version,
        offsetsRequest(idle, [{ name: topic, partitionIndexes: [0] }]),
      );
    },
  },
  {
    api: OffsetDelete,
    title: 'deletes offsets that no member needs',
    async run(peer, version) {
      const { topic, idle, busy, missing } = await twoGroups(peer);
      const other = (await peer.topic('other')).name;
      const topics = [topic, other, `${topic}-missing`].map((name) => ({
        name,
        partitions: [{ partitionIndex: 0 }, { partitionIndex: 9 }],
      }));
      for (const [label, groupId] of Object.entries({ idle, busy, missing, unnamed: '' })) {
        await peer.ask(label, OffsetDelete, version, { groupId, topics });
      }
      await peer.ask('what is left', OffsetFetch, 7, offsetsRequest(idle));
    },
  },
  {
    api: DescribeGroups,
    title: 'describes an unknown group as dead',
    async run(peer, version) {
      const { idle, busy, missing } = await twoGroups(peer);
      await peer.ask('three', DescribeGroups, version, { groups: [missing, busy, idle] });
      await peer.ask('operations', DescribeGroups, version, {
        groups: [idle, missing],
        includeAuthorizedOperations: true,
      });
    },
  },
  {
    api: ListGroups,
    title: 'filters by state and type',
    async run(peer, version) {
      await twoGroups(peer);
      const filters = [
        {},
        ...['Stable', 'empty', 'Other'].map((state) => ({ statesFilter: [state] })),
        ...['Classic', 'consumer'].map((type) => ({ typesFilter: [type] })),
      ];
      for (const filter of filters) {
        const reply = await peer.ask(JSON.stringify(filter), ListGroups, version, filter);
        reply.groups = reply.groups.filter(({ groupId }) => groupId.startsWith(`${peer.prefix}-`));
      }
    },
  },
  {
    api: DeleteGroups,
    title: 'deletes only a group with no members',
    async run(peer, version) {
      const { idle, busy, missing } = await twoGroups(peer);
      await peer.ask('three', DeleteGroups, version, { groupsNames: [busy, idle, missing] });
      await peer.ask('again', DeleteGroups, version, { groupsNames: [idle, idle] });
      await peer.ask('what is left', OffsetFetch, 7, offsetsRequest(idle));
    },
  },
];
