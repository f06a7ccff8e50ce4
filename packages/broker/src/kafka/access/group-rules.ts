import { type Failure, WILDCARD } from '@highwater/protocol';
import {
  DeleteGroups,
  DescribeGroups,
  FindCoordinator,
  Heartbeat,
  JoinGroup,
  LeaveGroup,
  ListGroups,
  OffsetCommit,
  OffsetDelete,
  OffsetFetch,
  type RequestOf,
  SyncGroup,
  wireCodeOf,
} from '@highwater/protocol/kafka';
import type { Caller } from '../../access/caller.ts';
import { statusOf } from '../admin/outcomes.ts';
import { BLANK_GROUP, type FetchedTopic, withoutOffsets } from '../groups/coordinator.ts';
import { redactMemberBytes } from './member-bytes.ts';
import {
  defineRule,
  filterItems,
  type GuardedRequest,
  mapReply,
  perItemRule,
  type Rule,
  refusePartitions,
  wholeRequestRule,
  withHandler,
} from './rule.ts';

type AskedTopics = RequestOf<typeof OffsetFetch>['topics'];

const TRANSACTION_KEY = 1;
const NO_BROKER = { nodeId: -1, host: '', port: -1 };

function whyNotMember(caller: Caller, { groupId }: { readonly groupId: string }): Failure | undefined {
  return caller.whyNot('read', 'group', groupId);
}

const findCoordinator = defineRule(FindCoordinator, (guarded) => {
  const { request, caller, context, pass } = guarded;
  const type = request.keyType === TRANSACTION_KEY ? 'transactionalId' : 'group';
  const whyNot = (key: string): Failure | undefined => caller.whyNot('describe', type, key);
  if (context.version >= 4) {
    return filterItems(guarded, {
      from: 'coordinatorKeys',
      to: 'coordinators',
      whyNot,
      refuse: (key, status) => ({ key, ...NO_BROKER, ...status }),
    });
  }
  const denial = whyNot(request.key);
  return denial ? { ...NO_BROKER, ...statusOf(denial) } : pass(request);
});

const offsetDelete = defineRule(OffsetDelete, (guarded) => {
  const { request, caller } = guarded;
  const denial = caller.whyNot('delete', 'group', request.groupId);
  if (denial) return { ...statusOf(denial), topics: [] };
  return filterItems(guarded, {
    from: 'topics',
    to: 'topics',
    whyNot: ({ name }) => caller.whyNot('read', 'topic', name),
    refuse: refusePartitions,
  });
});

/** A hidden topic gets an error if the request named it. If the request asked for all topics, it is left out. */
function visibleOffsets(
  caller: Caller,
  asked: AskedTopics,
  topics: readonly FetchedTopic[] = [],
): FetchedTopic[] {
  if (!asked) return topics.filter(({ name }) => caller.may('describe', 'topic', name));
  return topics.map((topic) => {
    const denial = caller.whyNot('describe', 'topic', topic.name);
    const indexes = topic.partitions.map(({ partitionIndex }) => partitionIndex);
    return denial ? withoutOffsets(topic.name, indexes, wireCodeOf(denial.code)) : topic;
  });
}

function fetchOneGroup({
  request,
  caller,
  context,
  pass,
}: GuardedRequest<typeof OffsetFetch>): ReturnType<typeof pass> {
  const denial = caller.whyNot('describe', 'group', request.groupId);
  if (!denial)
    return mapReply<typeof OffsetFetch>(pass(request), (reply) => ({
      ...reply,
      topics: visibleOffsets(caller, request.topics, reply.topics),
    }));
  // Version 1 has no code for the whole request.
  const named = context.version < 2 ? (request.topics ?? []) : [];
  const status = statusOf(denial);
  return {
    ...status,
    topics: named.map(({ name, partitionIndexes }) =>
      withoutOffsets(name, partitionIndexes, status.errorCode),
    ),
  };
}

const offsetFetch = defineRule(OffsetFetch, (guarded) => {
  const { caller, context } = guarded;
  if (context.version < 8) return fetchOneGroup(guarded);
  const pass: typeof guarded.pass = (allowed) =>
    mapReply<typeof OffsetFetch>(guarded.pass(allowed), (reply) => ({
      groups: reply.groups?.map((group, index) => ({
        ...group,
        topics: visibleOffsets(caller, allowed.groups[index]?.topics ?? null, group.topics),
      })),
    }));
  return filterItems(withHandler(pass, guarded), {
    from: 'groups',
    to: 'groups',
    whyNot: ({ groupId }) => caller.whyNot('describe', 'group', groupId),
    refuse: ({ groupId }, { errorCode }) => ({ groupId, errorCode, topics: [] }),
  });
});

const describeGroups = defineRule(DescribeGroups, (guarded) => {
  const { caller, context } = guarded;
  const answering = filterItems(guarded, {
    from: 'groups',
    to: 'groups',
    whyNot: (group) => caller.whyNot('describe', 'group', group),
    refuse: (groupId, status) => ({ ...BLANK_GROUP, groupId, ...status }),
  });
  const isShown = (topic: string): boolean => caller.may('describe', 'topic', topic);
  return mapReply<typeof DescribeGroups>(answering, (reply) => {
    // A member can subscribe to a topic that does not exist. Only a caller with the right on "*" may see any such name.
    if (isShown(WILDCARD) && context.broker.metadata.image.userTopics.every(({ name }) => isShown(name)))
      return reply;
    return {
      ...reply,
      groups: reply.groups.map((group) => ({
        ...group,
        members: group.members.map((member) => ({
          ...member,
          ...redactMemberBytes(member, group.protocolType, isShown),
        })),
      })),
    };
  });
});

export const GROUP_RULES: readonly Rule[] = [
  findCoordinator,
  wholeRequestRule(JoinGroup, whyNotMember, (status, { memberId }) => ({
    ...status,
    protocolName: null,
    leader: '',
    memberId,
    members: [],
  })),
  wholeRequestRule(SyncGroup, whyNotMember, (status) => ({ ...status, assignment: Buffer.alloc(0) })),
  wholeRequestRule(Heartbeat, whyNotMember, (status) => status),
  wholeRequestRule(LeaveGroup, whyNotMember, (status) => status),
  perItemRule(OffsetCommit, {
    from: 'topics',
    to: 'topics',
    whyNot: ({ name }, { caller, request }) =>
      whyNotMember(caller, request) ?? caller.whyNot('read', 'topic', name),
    refuse: refusePartitions,
  }),
  offsetFetch,
  offsetDelete,
  describeGroups,
  defineRule(ListGroups, ({ request, caller, pass }) =>
    mapReply<typeof ListGroups>(pass(request), (reply) => ({
      ...reply,
      groups: reply.groups.filter(({ groupId }) => caller.mayList(groupId)),
    })),
  ),
  perItemRule(DeleteGroups, {
    from: 'groupsNames',
    to: 'results',
    whyNot: (group, { caller }) => caller.whyNot('delete', 'group', group),
    refuse: (groupId, status) => ({ groupId, ...status }),
  }),
];
