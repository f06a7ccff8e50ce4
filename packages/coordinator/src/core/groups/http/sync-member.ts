import { HighwaterError } from '@highwater/protocol';
import {
  checkName,
  type KeyedCommit,
  type MemberRef,
  partitionKey,
  type SyncMemberReply,
  type SyncMemberRequest,
  type TopicName,
} from '@highwater/rpc';
import { checkRoomForMember, checkSessionTimeout } from '../../limits.ts';
import type { StoredGroup } from '../../log/state.ts';
import type { GroupContext } from '../group.ts';
import type { GroupCoordinator } from '../group-coordinator.ts';
import { HttpGroup, unknownMember } from './http-group.ts';

/** Finds the group for a request that only an HTTP member may make. */
export function groupOfMember(groups: GroupCoordinator, { group: name, member }: MemberRef): HttpGroup {
  const group = groups.getEvenIfEmpty(HttpGroup, name);
  if (!group) throw unknownMember(member);
  return group;
}

/**
 * The coordinator's part of a poll. It settles where the group starts each topic, and leaves the rest to
 * `HttpGroup`.
 */
export function syncMember(groups: GroupCoordinator, request: SyncMemberRequest): SyncMemberReply {
  const { context } = groups;
  const { groupStore, offsets } = context;
  const isJoin = request.cursor === undefined;
  checkName('group', request.group);
  checkName('member', request.member);
  checkSessionTimeout(context, request.settings.sessionTimeoutMs);
  groups.checkType(HttpGroup, request.group);
  const isEmpty = !groups.get(request.group);
  if (isEmpty && request.resumed) return { outcome: 'superseded' };
  if (isEmpty && !isJoin) throw unknownMember(request.member);
  if (isJoin) checkRoomForMember(context);

  const unheard = unheardTopics(context, request);
  if (unheard.length > 0) return { outcome: 'unheard', topics: unheard };
  const needsLatest = topicsToStartAtLatest(context, request).filter(
    (id) => !request.latest.some(([topicId]) => topicId === id),
  );
  if (needsLatest.length > 0) return { outcome: 'needs-latest', topicIds: needsLatest };
  const stored = groupStore.getOrCreate(request.group);
  return groups.open(HttpGroup, stored).sync(request, () => {
    offsets.startHttpMember(stored, startOffsets(request, stored), isJoin);
    const topicIds = request.settings.topics.map(({ id }) => id);
    groupStore.markStarted(stored, topicIds);
    groupStore.noteUse(stored, topicIds);
    groupStore.noteReader(stored, 'http');
  });
}

/**
 * The topics that the member asks for by name, and that the coordinator knows under an id which the broker
 * did not send. Either side's metadata may be behind, and the broker can tell which.
 */
function unheardTopics({ state, topicNamed }: GroupContext, request: SyncMemberRequest): TopicName[] {
  const { group, member, settings, heardOf } = request;
  const names = new Set([...settings.topics.map(({ name }) => name), ...settings.awaited]);
  const heard = new Set([...settings.topics.map(({ id }) => id), ...heardOf]);
  const stored = state.groups.get(group)?.httpMembers.get(member)?.settings.topics ?? [];
  return [...stored, ...[...names].flatMap((name) => topicNamed(name) ?? [])]
    .filter(({ name, id }) => names.has(name) && !heard.has(id))
    .map(({ name, id }) => ({ name, id }));
}

/**
 * The ids of the topics that are new to the group and start at their end. If `from` is `none`, such a topic
 * is an error.
 */
function topicsToStartAtLatest(
  { state }: GroupContext,
  { group, from, settings }: SyncMemberRequest,
): string[] {
  if (from === 'earliest') return [];
  const stored = state.groups.get(group);
  const unstarted = settings.topics.filter(({ id }) => !stored?.record?.started.includes(id));
  if (unstarted.length === 0) return [];
  // A topic made under a name that some member already asks for starts at its beginning, like a new partition.
  const asked = new Set(
    [...(stored?.httpMembers.values() ?? [])].flatMap(({ settings: { topics, awaited } }) => [
      ...topics.map(({ name }) => name),
      ...awaited,
    ]),
  );
  const fresh = unstarted.filter(({ name }) => !asked.has(name));
  if (from === 'none' && fresh[0]) {
    throw new HighwaterError(
      'NO_OFFSET_FOR_PARTITION',
      `The group has no offsets for topic "${fresh[0].name}", and from is "none".`,
    );
  }
  return fresh.map(({ id }) => id);
}

/**
 * The first commits of a group that reads from `latest`. A topic that was made after the group asked for it
 * starts at offset 0. That is committed too, or the group could expire and then skip the topic's records.
 */
function startOffsets({ from, latest, settings }: SyncMemberRequest, { record }: StoredGroup): KeyedCommit[] {
  if (from !== 'latest') return [];
  const ends = new Map(latest);
  return settings.topics
    .filter(({ id }) => !record?.started.includes(id))
    .flatMap(({ id, partitionCount }) =>
      (ends.get(id) ?? Array.from({ length: partitionCount }, () => ({ offset: 0 }))).map(
        (commit, partition) => [partitionKey(id, partition), commit] as const,
      ),
    );
}
