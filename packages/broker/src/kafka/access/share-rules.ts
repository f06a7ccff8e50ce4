import type { Failure } from '@highwater/protocol';
import {
  AlterShareGroupOffsets,
  DeleteShareGroupOffsets,
  DescribeShareGroupOffsets,
  ShareAcknowledge,
  ShareFetch,
  ShareGroupDescribe,
  ShareGroupHeartbeat,
  ZERO_UUID,
} from '@highwater/protocol/kafka';
import type { Caller } from '../../access/caller.ts';
import { statusOf } from '../admin/outcomes.ts';
import { BLANK_SHARE_GROUP, wireStatus } from '../share-groups/groups.ts';
import { refuseShareRequest } from '../share-groups/replies.ts';
import { defineRule, filterItems, mapReply, type Rule, wholeRequestRule, withHandler } from './rule.ts';

const HIDDEN_TOPIC = wireStatus(
  'TOPIC_AUTHORIZATION_FAILED',
  'The group reads a topic that the caller may not describe.',
);

function whyNotMember(caller: Caller, { groupId }: { readonly groupId: string | null }): Failure | undefined {
  return caller.whyNot('read', 'group', groupId ?? '');
}

const heartbeat = wholeRequestRule(
  ShareGroupHeartbeat,
  (caller, request) => {
    const hidden = request.subscribedTopicNames?.find((name) => !caller.may('describe', 'topic', name));
    return (
      whyNotMember(caller, request) ??
      (hidden === undefined ? undefined : caller.whyNot('describe', 'topic', hidden))
    );
  },
  (status) => status,
);

/** As in Kafka, a group is refused if a hidden topic is assigned. Hidden names that are only subscribed are left out. */
const describe = defineRule(ShareGroupDescribe, (guarded) => {
  const { caller } = guarded;
  const isShown = (topic: string): boolean => caller.may('describe', 'topic', topic);
  const answering = filterItems(guarded, {
    from: 'groupIds',
    to: 'groups',
    whyNot: (group) => caller.whyNot('describe', 'group', group),
    refuse: (groupId, status) => ({ ...BLANK_SHARE_GROUP, groupId, ...status }),
  });
  return mapReply<typeof ShareGroupDescribe>(answering, ({ groups }) => ({
    groups: groups.map((group) => {
      const assigned = group.members.flatMap(({ assignment }) => assignment.topicPartitions);
      if (!assigned.every(({ topicName }) => isShown(topicName)))
        return { ...BLANK_SHARE_GROUP, groupId: group.groupId, ...HIDDEN_TOPIC };
      const members = group.members.map((member) => ({
        ...member,
        subscribedTopicNames: member.subscribedTopicNames.filter(isShown),
      }));
      return { ...group, members };
    }),
  }));
});

/** A hidden topic gets an error if the request named it. If the request asked for all topics, it is left out. */
const describeOffsets = defineRule(DescribeShareGroupOffsets, (guarded) => {
  const { caller } = guarded;
  const pass: typeof guarded.pass = (allowed) =>
    mapReply<typeof DescribeShareGroupOffsets>(guarded.pass(allowed), ({ groups }) => ({
      groups: groups.map((group, index) => ({
        ...group,
        topics: group.topics.flatMap((topic) => {
          if (caller.may('describe', 'topic', topic.topicName)) return topic;
          const denial = allowed.groups[index]?.topics && caller.whyNot('describe', 'topic', topic.topicName);
          if (!denial) return [];
          const refusal = { startOffset: -1, leaderEpoch: 0, ...statusOf(denial) };
          const partitions = topic.partitions.map(({ partitionIndex }) => ({ partitionIndex, ...refusal }));
          return { topicName: topic.topicName, topicId: ZERO_UUID, partitions };
        }),
      })),
    }));
  return filterItems(withHandler(pass, guarded), {
    from: 'groups',
    to: 'groups',
    whyNot: ({ groupId }) => caller.whyNot('describe', 'group', groupId),
    refuse: ({ groupId }, status) => ({ groupId, topics: [], ...status }),
  });
});

const alterOffsets = defineRule(AlterShareGroupOffsets, (guarded) => {
  const { request, caller } = guarded;
  const denial = whyNotMember(caller, request);
  if (denial) return { ...statusOf(denial), responses: [] };
  return filterItems(guarded, {
    from: 'topics',
    to: 'responses',
    whyNot: ({ topicName }) => caller.whyNot('read', 'topic', topicName),
    refuse: ({ topicName, partitions }, status) => ({
      topicName,
      topicId: ZERO_UUID,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, ...status })),
    }),
  });
});

const deleteOffsets = defineRule(DeleteShareGroupOffsets, (guarded) => {
  const { request, caller } = guarded;
  const denial = caller.whyNot('delete', 'group', request.groupId);
  if (denial) return { ...statusOf(denial), responses: [] };
  return filterItems(guarded, {
    from: 'topics',
    to: 'responses',
    whyNot: ({ topicName }) => caller.whyNot('read', 'topic', topicName),
    refuse: ({ topicName }, status) => ({ topicName, topicId: ZERO_UUID, ...status }),
  });
});

/** `SessionPartition` checks the right to read each topic, since a session's later requests do not name them. */
export const SHARE_RECORD_RULES: readonly Rule[] = [
  wholeRequestRule(ShareFetch, whyNotMember, refuseShareRequest),
  wholeRequestRule(ShareAcknowledge, whyNotMember, refuseShareRequest),
];

export const SHARE_GROUP_RULES: readonly Rule[] = [
  heartbeat,
  describe,
  describeOffsets,
  alterOffsets,
  deleteOffsets,
];
