import {
  AlterConfigs,
  AlterShareGroupOffsets,
  DeleteGroups,
  DeleteShareGroupOffsets,
  DescribeConfigs,
  DescribeGroups,
  DescribeShareGroupOffsets,
  IncrementalAlterConfigs,
  JoinGroup,
  ListConfigResources,
  ListGroups,
  OffsetCommit,
  ShareGroupDescribe,
  ShareGroupHeartbeat,
} from '@highwater/protocol/kafka';
import { expect } from 'vitest';
import { eventually } from '../../../support/commands.ts';
import { batchOf } from '../../../support/kafka-records.ts';
import { ShareRequests } from '../../../support/share-member.ts';
import type { Peer } from '../peer.ts';
import type { Script } from '../script.ts';

const GROUP = 32;
const SET = 0;
const DELETE = 1;
const APPEND = 2;

function editOf(resourceName: string, values: Record<string, string | null>, configOperation = SET) {
  const configs = Object.entries(values).map(([name, value]) => ({ name, value, configOperation }));
  return { resources: [{ resourceType: GROUP, resourceName, configs }], validateOnly: false };
}

const settingsOf = (resourceName: string, configurationKeys: string[] | null = null) => ({
  resources: [{ resourceType: GROUP, resourceName, configurationKeys }],
});

const untilSet = (peer: Peer, group: string, name: string, value: string) =>
  peer.until(DescribeConfigs, settingsOf(group, [name]), { results: [{ configs: [{ value }] }] });

export async function configure(peer: Peer, group: string, name: string, value: string) {
  await peer.call(IncrementalAlterConfigs, editOf(group, { [name]: value }));
  await untilSet(peer, group, name, value);
}

/** Kafka assigns a topic only some heartbeats after the join. Resolves to the member's epoch by then. */
export function join(peer: Peer, member: ShareRequests, topic: string) {
  let epoch = 0;
  return eventually(async () => {
    const reply = await peer.call(ShareGroupHeartbeat, member.heartbeatRequest(epoch, [topic]));
    epoch = reply.memberEpoch;
    expect(reply.assignment?.topicPartitions).toHaveLength(1);
    return epoch;
  }, 60_000);
}

/** A topic with six records in partition 0, and a member of a new share group that starts at the first. */
export async function joined(peer: Peer) {
  const { name, topicId } = await peer.topic('jobs', { 'retention.ms': '-1' });
  const timesMs = [1000, 1000, 1000];
  await peer.write(name, [batchOf(['a', 'b', 'c'], { timesMs }), batchOf(['d', 'e', 'f'], { timesMs })]);
  const groupId = `${peer.prefix}-share`;
  await configure(peer, groupId, 'share.auto.offset.reset', 'earliest');
  const member = new ShareRequests(groupId, 'first', topicId);
  peer.alias('first', 'first');
  return { name, topicId, groupId, member, epoch: await join(peer, member, name) };
}

const commitOf = (groupId: string, name: string) => ({
  groupId,
  memberId: '',
  topics: [{ name, partitions: [{ partitionIndex: 0, committedOffset: 1, committedMetadata: '' }] }],
});

const startsOf = (groupId: string, topicName: string, offsets: Record<number, number>) => {
  const partitions = Object.entries(offsets).map(([index, startOffset]) => ({
    partitionIndex: Number(index),
    startOffset,
  }));
  return { groupId, topics: [{ topicName, partitions }] };
};

const offsetsOf = (groupId: string) => ({ groups: [{ groupId, topics: null }] });

/** Other scripts' groups are in the list too. */
async function noteGroups(peer: Peer, label: string, filters: object = {}) {
  const { groups } = await peer.call(ListGroups, filters);
  peer.note(
    `ListGroups ${label}`,
    groups.filter(({ groupId }) => groupId.startsWith(`${peer.prefix}-`)),
  );
}

export const SHARE_GROUPS: Script[] = [
  {
    api: ShareGroupHeartbeat,
    title: 'joins, stays and leaves',
    async run(peer, version) {
      const { name, member, epoch } = await joined(peer);
      const ask = (label: string, memberEpoch: number, more: object = {}) =>
        peer.ask(label, ShareGroupHeartbeat, version, { ...member.heartbeatRequest(memberEpoch), ...more });
      const subscribedTopicNames = [name];
      await ask('in full', epoch, { subscribedTopicNames });
      await ask('unchanged', epoch);
      await ask('from the future', epoch + 5);
      await ask('unknown member', epoch, { memberId: 'other' });
      await ask('unknown member leaves', -1, { memberId: 'other' });
      await ask('unknown group', epoch, { groupId: `${peer.prefix}-none` });
      await ask('no group', 0, { groupId: '', subscribedTopicNames });
      await ask('no member', 0, { memberId: '', subscribedTopicNames });
      await ask('long member', 0, { memberId: 'm'.repeat(37), subscribedTopicNames });
      await ask('empty rack', 0, { rackId: '', subscribedTopicNames });
      await ask('no topics', 0);
      await ask('empty topics', 0, { subscribedTopicNames: [] });
      await ask('bad epoch', -2);
      await ask('leaves', -1);
      await ask('after leaving', epoch);
    },
  },
  {
    api: ShareGroupDescribe,
    title: 'tells share groups from consumer groups',
    async run(peer, version) {
      const { name, groupId, member } = await joined(peer);
      const [consumers, configured] = [`${peer.prefix}-consumers`, `${peer.prefix}-configured`];
      await peer.call(OffsetCommit, commitOf(consumers, name));
      await configure(peer, configured, 'share.delivery.count.limit', '3');
      const groupIds = [groupId, consumers, configured];
      const describe = (label: string) =>
        peer.ask(label, ShareGroupDescribe, version, { groupIds, includeAuthorizedOperations: true });
      await describe('with a member');
      await peer.ask('no group', ShareGroupDescribe, version, {
        groupIds: [''],
        includeAuthorizedOperations: false,
      });
      await noteGroups(peer, 'of all types');
      await noteGroups(peer, 'of share groups', { typesFilter: ['Share'], statesFilter: ['stable'] });
      await peer.ask('a share group', DescribeGroups, 5, { groups: [groupId] });
      await peer.ask('a share group with a member', DeleteGroups, 2, { groupsNames: [groupId, configured] });
      await peer.ask('a consumer group', ShareGroupHeartbeat, 1, {
        ...member.heartbeatRequest(0, [name]),
        groupId: consumers,
      });

      await peer.call(ShareGroupHeartbeat, member.heartbeatRequest(-1));
      await describe('empty');
      await noteGroups(peer, 'with an empty share group');
      await peer.ask('a share group', OffsetCommit, 9, commitOf(groupId, name));
      await peer.ask('a share group', JoinGroup, 9, {
        groupId,
        memberId: '',
        sessionTimeoutMs: 60_000,
        protocolType: 'consumer',
        protocols: [{ name: 'range', metadata: Buffer.alloc(0) }],
      });
      await peer.ask('an empty share group', DeleteGroups, 2, { groupsNames: [groupId] });
      await describe('deleted');
      await peer.ask('deleted group', DescribeConfigs, 4, settingsOf(groupId, ['share.auto.offset.reset']));
    },
  },
  {
    api: DescribeShareGroupOffsets,
    title: 'gives start offsets and lag',
    async run(peer, version) {
      const { name, groupId, member } = await joined(peer);
      await peer.ask('before a fetch', DescribeShareGroupOffsets, version, offsetsOf(groupId));
      await peer.call(ShareGroupHeartbeat, member.heartbeatRequest(-1));
      await peer.call(AlterShareGroupOffsets, startsOf(groupId, name, { 0: 2, 1: 0 }));
      // Kafka may never answer for a partition that a topic lacks, so none is named.
      const topics = [name, 'missing'].map((topicName) => ({ topicName, partitions: [0] }));
      const none = `${peer.prefix}-none`;
      await peer.ask('all', DescribeShareGroupOffsets, version, offsetsOf(groupId));
      await peer.ask('named', DescribeShareGroupOffsets, version, { groups: [{ groupId, topics }] });
      await peer.ask('unknown group', DescribeShareGroupOffsets, version, {
        groups: [
          { groupId: none, topics },
          { groupId: `${none}-either`, topics: null },
        ],
      });
    },
  },
  {
    api: AlterShareGroupOffsets,
    title: 'moves an empty group, and creates a missing one',
    async run(peer, version) {
      const { name, groupId, member } = await joined(peer);
      const ask = (label: string, ...request: Parameters<typeof startsOf>) =>
        peer.ask(label, AlterShareGroupOffsets, version, startsOf(...request));
      await ask('with a member', groupId, name, { 0: 1 });
      await peer.call(ShareGroupHeartbeat, member.heartbeatRequest(-1));
      await ask('empty', groupId, name, { 0: 4, 1: 0, 7: 0 });
      await peer.ask('moved', DescribeShareGroupOffsets, 1, offsetsOf(groupId));
      await ask('unknown topic', groupId, 'missing', { 0: 1 });
      await ask('negative', groupId, name, { 0: -5 });
      await ask('no group', '', name, { 0: 1 });
      await ask('new group', `${peer.prefix}-new`, name, { 0: 2, 1: 0 });
      await peer.ask('created', DescribeShareGroupOffsets, 1, offsetsOf(`${peer.prefix}-new`));
      await peer.call(OffsetCommit, commitOf(`${peer.prefix}-consumers`, name));
      await ask('a consumer group', `${peer.prefix}-consumers`, name, { 0: 1 });
    },
  },
  {
    api: DeleteShareGroupOffsets,
    title: 'forgets the topics of an empty group',
    async run(peer, version) {
      const { name, groupId, member } = await joined(peer);
      const topics = [name, (await peer.topic('unread')).name, 'missing'].map((topicName) => ({ topicName }));
      const ask = (label: string, group: string) =>
        peer.ask(label, DeleteShareGroupOffsets, version, { groupId: group, topics });
      await ask('with a member', groupId);
      await peer.call(ShareGroupHeartbeat, member.heartbeatRequest(-1));
      await ask('empty', groupId);
      await ask('unknown group', `${peer.prefix}-none`);
      await ask('no group', '');
      await peer.ask('deleted', DescribeShareGroupOffsets, 1, offsetsOf(groupId));
      await noteGroups(peer, 'with no topics left');
    },
  },
  {
    api: IncrementalAlterConfigs,
    title: "changes a group's settings",
    async run(peer, version) {
      const group = `${peer.prefix}-settings`;
      const limit = 'share.delivery.count.limit';
      const ask = (label: string, ...edit: Parameters<typeof editOf>) =>
        peer.ask(`group, ${label}`, IncrementalAlterConfigs, version, editOf(...edit));
      await peer.ask('group defaults', DescribeConfigs, 4, settingsOf(group));
      await peer.ask('no group', DescribeConfigs, 4, settingsOf(''));
      await ask('set', group, {
        [limit]: '3',
        'share.auto.offset.reset': 'by_duration:PT1H',
        'share.heartbeat.interval.ms': '6000',
        'share.session.timeout.ms': '50000',
        'share.record.lock.duration.ms': '20000',
        'share.partition.max.record.locks': '500',
        'share.isolation.level': 'read_uncommitted',
        'share.renew.acknowledge.enable': 'false',
        'share.assignment.interval.ms': '0',
        'errors.deadletterqueue.topic.name': 'dlq.jobs',
        'errors.deadletterqueue.copy.record.enable': 'true',
      });
      await untilSet(peer, group, limit, '3');
      await peer.ask('group set', DescribeConfigs, 4, settingsOf(group));
      await ask('unknown key', group, { 'share.nothing': '1' });
      await ask('bad value', group, { [limit]: 'many' });
      await ask('append', group, { [limit]: '4' }, APPEND);
      await ask('no name', '', { [limit]: '4' });
      await ask('delete', group, { [limit]: null }, DELETE);
      await untilSet(peer, group, limit, '5');
      await peer.ask('group', AlterConfigs, 2, editOf(group, { [limit]: '4' }));
      await untilSet(peer, group, limit, '4');
      await peer.ask(
        'group replaced',
        DescribeConfigs,
        4,
        settingsOf(group, [limit, 'share.session.timeout.ms']),
      );
    },
  },
  {
    api: ListConfigResources,
    title: 'lists topics, brokers and the groups that have settings',
    async run(peer, version) {
      await peer.topic('listed');
      await configure(peer, `${peer.prefix}-listed-group`, 'share.delivery.count.limit', '3');
      for (const resourceTypes of [[], [GROUP], [2, 4]]) {
        const reply = await peer.call(ListConfigResources, { resourceTypes }, version);
        const listed = reply.configResources
          .filter(({ resourceName }) => resourceName === '1' || resourceName.startsWith(`${peer.prefix}-`))
          .map(({ resourceType, resourceName }) => [`${resourceType} ${resourceName}`, true]);
        peer.note(`ListConfigResources [${resourceTypes}]`, Object.fromEntries(listed));
      }
      await peer.ask('unknown type', ListConfigResources, version, { resourceTypes: [77] });
    },
  },
];
