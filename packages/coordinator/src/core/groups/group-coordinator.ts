import { HighwaterError } from '@highwater/protocol';
import { checkName, type KeyedCommit, type MemberInGeneration, type Refused } from '@highwater/rpc';
import type { CoordinatorContext } from '../context.ts';
import type { StoredGroup } from '../log/state.ts';
import { OffsetMetadataManager } from '../offsets/offset-metadata-manager.ts';
import type { TransactionStateManager } from '../transactions/transaction-state-manager.ts';
import { ClassicGroup } from './classic/classic-group.ts';
import { PendingMemberIds } from './classic/pending-member-ids.ts';
import {
  type Group,
  type GroupContext,
  type GroupType,
  namesMember,
  topicIdsOf,
  UNKNOWN_MEMBER,
} from './group.ts';
import { GroupStore } from './group-store.ts';
import { HttpGroup } from './http/http-group.ts';
import { ShareGroups } from './share/share-groups.ts';

const GROUP_TYPES: readonly GroupType[] = [HttpGroup, ClassicGroup];

/**
 * The registry of all groups, like Kafka's `GroupCoordinator`. A group with members is a `Group` of one type, and
 * keeps out clients of the others. A group with no members has no type, and exists only as a `StoredGroup`.
 */
export class GroupCoordinator {
  readonly context: GroupContext;
  /** Share groups have no record and no offsets here, so they are kept apart from the types above. */
  readonly shareGroups: ShareGroups;
  /** A group stays here until the tick after its last member has gone. */
  readonly #groups = new Map<string, Group>();

  constructor(context: CoordinatorContext, transactions: TransactionStateManager) {
    const groupStore = new GroupStore(context);
    const offsets = new OffsetMetadataManager(context, groupStore, transactions);
    this.context = { ...context, groupStore, offsets, pendingMemberIds: new PendingMemberIds() };
    this.shareGroups = new ShareGroups(context);
    for (const stored of context.state.groups.values()) {
      const type = GROUP_TYPES.find((candidate) => candidate.hasMembersIn(stored));
      if (type) this.open(type, stored);
    }
  }

  /** Returns undefined unless the group has members. */
  get(name: string): Group | undefined {
    const group = this.#groups.get(name);
    return group?.memberCount ? group : undefined;
  }

  /** Returns undefined unless the group has members of this type. */
  getOfType<Instance extends Group>(type: GroupType<Instance>, name: string): Instance | undefined {
    return this.get(name) && this.getEvenIfEmpty(type, name);
  }

  /** Like `getOfType`, but also finds a group whose last member has only just gone. */
  getEvenIfEmpty<Instance extends Group>(type: GroupType<Instance>, name: string): Instance | undefined {
    const group = this.#groups.get(name);
    return group instanceof type ? group : undefined;
  }

  /** Throws if the group has members of another type. */
  checkType(type: GroupType, name: string): void {
    const group = this.get(name);
    if (!group || this.getOfType(type, name)) return;
    throw new HighwaterError(
      'INCONSISTENT_GROUP_PROTOCOL',
      `Group ${JSON.stringify(name)} has ${group.membersInWords}. ${type.clientsInWords} can join once all of those have left or expired.`,
    );
  }

  /** Returns the group for a client of this type to join. */
  open<Instance extends Group>(type: GroupType<Instance>, stored: StoredGroup): Instance {
    this.checkType(type, stored.name);
    const group = this.getOfType(type, stored.name) ?? new type(this.context, stored);
    this.#groups.set(stored.name, group);
    return group;
  }

  /**
   * Returns why a Kafka client may not commit offsets. A group with no members takes them from any client
   * that is no member.
   */
  validateOffsetCommit(member: MemberInGeneration, isTransactional: boolean): Refused | undefined {
    const group = this.get(member.group);
    if (group) return group.validateOffsetCommit(member, isTransactional);
    if (this.shareGroups.excludesConsumers(member.group)) return { error: 'GROUP_ID_NOT_FOUND' };
    if (isTransactional) return namesMember(member) ? UNKNOWN_MEMBER : undefined;
    if (member.generation < 0) return undefined;
    return this.context.state.groups.has(member.group) ? UNKNOWN_MEMBER : { error: 'GROUP_ID_NOT_FOUND' };
  }

  /** The ids of the topics that the group's members read now. */
  topicsInUse(stored: StoredGroup): Set<string> {
    const subscriptions = this.get(stored.name)?.subscriptions();
    return new Set(subscriptions?.flatMap((subscription) => topicIdsOf(stored, subscription)));
  }

  /** Returns false if the append filled up first. The caller then calls again after that append. */
  delete(name: string): boolean {
    this.#checkEmpty(name, 'deleted');
    return this.context.offsets.deleteGroup(name);
  }

  reset(name: string, offsets: readonly KeyedCommit[], dryRun: boolean): void {
    checkName('group', name);
    this.#checkEmpty(name, 'reset');
    if (!dryRun) this.context.offsets.reset(this.context.groupStore.getOrCreate(name), offsets);
  }

  expireMembers(): void {
    const { clock, log, pendingMemberIds } = this.context;
    pendingMemberIds.expire(clock.monotonicMs());
    this.shareGroups.expireMembers();
    for (const [name, group] of this.#groups) {
      if (log.isFull) return;
      if (group.memberCount > 0) group.expireMembers();
      else this.#groups.delete(name);
    }
  }

  renewSessions(): void {
    for (const group of this.#groups.values()) group.renewSessions();
    this.shareGroups.renewSessions();
  }

  close(): void {
    for (const group of this.#groups.values()) group.close();
  }

  #checkEmpty(name: string, action: string): void {
    const count = this.get(name)?.memberCount;
    if (!count) return;
    throw new HighwaterError(
      'NON_EMPTY_GROUP',
      `Group ${JSON.stringify(name)} has ${count === 1 ? '1 member' : `${count} members`}. It can be ${action} once all have left or expired.`,
    );
  }
}
