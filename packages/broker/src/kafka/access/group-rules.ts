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
  type ResponseInput,
  SyncGroup,
} from '@highwater/protocol/kafka';
import type { Caller } from '../../access/caller.ts';
import { type Status, statusOf } from '../admin/outcomes.ts';
import { redactMemberBytes } from './member-bytes.ts';
import { type Asking, amend, defineRule, itemwise, passingTo, type Rule, sift, wholly } from './rule.ts';

type AskedTopics = RequestOf<typeof OffsetFetch>['topics'];
type FetchedTopic = NonNullable<ResponseInput<typeof OffsetFetch>['topics']>[number];

const TRANSACTION_KEY = 1;
const NO_BROKER = { nodeId: -1, host: '', port: -1 };

function whyNotMember(caller: Caller, { groupId }: { readonly groupId: string }): Failure | undefined {
  return caller.whyNot('read', 'group', groupId);
}

export function refusePartitions(
  { name, partitions }: { readonly name: string; readonly partitions: readonly { partitionIndex: number }[] },
  { errorCode }: Status,
): { name: string; partitions: { partitionIndex: number; errorCode: number }[] } {
  return { name, partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })) };
}

const findCoordinator = defineRule(FindCoordinator, (asking) => {
  const { request, caller, context, pass } = asking;
  const type = request.keyType === TRANSACTION_KEY ? 'transactionalId' : 'group';
  const whyNot = (key: string): Failure | undefined => caller.whyNot('describe', type, key);
  if (context.version >= 4) {
    return sift(asking, {
      from: 'coordinatorKeys',
      to: 'coordinators',
      whyNot,
      refuse: (key, status) => ({ key, ...NO_BROKER, ...status }),
    });
  }
  const denial = whyNot(request.key);
  return denial ? { ...NO_BROKER, ...statusOf(denial) } : pass(request);
});

const offsetDelete = defineRule(OffsetDelete, (asking) => {
  const { request, caller } = asking;
  const denial = caller.whyNot('delete', 'group', request.groupId);
  if (denial) return { ...statusOf(denial), topics: [] };
  return sift(asking, {
    from: 'topics',
    to: 'topics',
    whyNot: ({ name }) => caller.whyNot('read', 'topic', name),
    refuse: refusePartitions,
  });
});

function withoutOffsets(name: string, indexes: readonly number[], { errorCode }: Status): FetchedTopic {
  return {
    name,
    partitions: indexes.map((partitionIndex) => ({
      partitionIndex,
      committedOffset: -1,
      metadata: '',
      errorCode,
    })),
  };
}

/** A topic that was named is refused, and one that was not is left out. */
function visibleOffsets(
  caller: Caller,
  asked: AskedTopics,
  topics: readonly FetchedTopic[] = [],
): FetchedTopic[] {
  if (!asked) return topics.filter(({ name }) => caller.may('describe', 'topic', name));
  return topics.map((topic) => {
    const denial = caller.whyNot('describe', 'topic', topic.name);
    const indexes = topic.partitions.map(({ partitionIndex }) => partitionIndex);
    return denial ? withoutOffsets(topic.name, indexes, statusOf(denial)) : topic;
  });
}

function fetchOneGroup({
  request,
  caller,
  context,
  pass,
}: Asking<typeof OffsetFetch>): ReturnType<typeof pass> {
  const denial = caller.whyNot('describe', 'group', request.groupId);
  if (!denial)
    return amend<typeof OffsetFetch>(pass(request), (reply) => ({
      ...reply,
      topics: visibleOffsets(caller, request.topics, reply.topics),
    }));
  // Version 1 has no code for the whole request.
  const named = context.version < 2 ? (request.topics ?? []) : [];
  const status = statusOf(denial);
  return {
    ...status,
    topics: named.map(({ name, partitionIndexes }) => withoutOffsets(name, partitionIndexes, status)),
  };
}

const offsetFetch = defineRule(OffsetFetch, (asking) => {
  const { caller, context } = asking;
  if (context.version < 8) return fetchOneGroup(asking);
  const pass: typeof asking.pass = (allowed) =>
    amend<typeof OffsetFetch>(asking.pass(allowed), (reply) => ({
      groups: reply.groups?.map((group, index) => ({
        ...group,
        topics: visibleOffsets(caller, allowed.groups[index]?.topics ?? null, group.topics),
      })),
    }));
  return sift(passingTo(pass, asking), {
    from: 'groups',
    to: 'groups',
    whyNot: ({ groupId }) => caller.whyNot('describe', 'group', groupId),
    refuse: ({ groupId }, { errorCode }) => ({ groupId, errorCode, topics: [] }),
  });
});

const describeGroups = defineRule(DescribeGroups, (asking) => {
  const { caller, context } = asking;
  const answering = sift(asking, {
    from: 'groups',
    to: 'groups',
    whyNot: (group) => caller.whyNot('describe', 'group', group),
    refuse: (groupId, status) => ({
      groupId,
      ...status,
      groupState: '',
      protocolType: '',
      protocolData: '',
      members: [],
    }),
  });
  const isShown = (topic: string): boolean => caller.may('describe', 'topic', topic);
  return amend<typeof DescribeGroups>(answering, (reply) => {
    // The wildcard stands for topics that a member asks for and that do not exist.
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
  wholly(JoinGroup, whyNotMember, (status, { memberId }) => ({
    ...status,
    protocolName: null,
    leader: '',
    memberId,
    members: [],
  })),
  wholly(SyncGroup, whyNotMember, (status) => ({ ...status, assignment: Buffer.alloc(0) })),
  wholly(Heartbeat, whyNotMember, (status) => status),
  wholly(LeaveGroup, whyNotMember, (status) => status),
  itemwise(OffsetCommit, {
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
    amend<typeof ListGroups>(pass(request), (reply) => ({
      ...reply,
      groups: reply.groups.filter(({ groupId }) => caller.mayList(groupId)),
    })),
  ),
  itemwise(DeleteGroups, {
    from: 'groupsNames',
    to: 'results',
    whyNot: (group, { caller }) => caller.whyNot('delete', 'group', group),
    refuse: (groupId, status) => ({ groupId, ...status }),
  }),
];
