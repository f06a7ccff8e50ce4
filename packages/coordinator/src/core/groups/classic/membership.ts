import { HighwaterError } from '@highwater/protocol';
import {
  checkName,
  type JoinReply,
  type JoinRequest,
  type MemberIdentity,
  type Outcomes,
} from '@highwater/rpc';
import { checkSessionTimeout } from '../../limits.ts';
import { UNKNOWN_MEMBER } from '../group.ts';
import type { GroupCoordinator } from '../group-coordinator.ts';
import { ClassicGroup } from './classic-group.ts';

// JoinGroup and LeaveGroup start here, because they can name a group that has no members or does not exist.

export function joinGroup(groups: GroupCoordinator, request: JoinRequest): JoinReply {
  const { state, groupStore, pendingMemberIds } = groups.context;
  checkName('group', request.group);
  checkSessionTimeout(groups.context, request.settings.sessionTimeoutMs);
  if (groups.shareGroups.excludesConsumers(request.group)) {
    throw new HighwaterError(
      'INCONSISTENT_GROUP_PROTOCOL',
      `Group ${JSON.stringify(request.group)} is a share group. Give the consumer group another name.`,
    );
  }
  const stored = request.isNew ? groupStore.getOrCreate(request.group) : state.groups.get(request.group);
  if (stored) return groups.open(ClassicGroup, stored).join(request);
  pendingMemberIds.delete(request.group, request.memberId);
  return UNKNOWN_MEMBER;
}

export function leaveGroup(
  groups: GroupCoordinator,
  name: string,
  members: readonly MemberIdentity[],
): Outcomes {
  const { pendingMemberIds } = groups.context;
  checkName('group', name);
  const errors =
    groups.getOfType(ClassicGroup, name)?.leave(members) ??
    members.map(({ memberId }) => (pendingMemberIds.delete(name, memberId) ? 'NONE' : UNKNOWN_MEMBER.error));
  return { errors };
}
