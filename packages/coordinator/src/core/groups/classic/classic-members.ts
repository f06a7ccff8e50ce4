import { HighwaterError } from '@highwater/protocol';
import {
  type Base64,
  type JoinRequest,
  MAX_GROUP_BYTES,
  type MemberIdentity,
  type Refused,
} from '@highwater/rpc';
import { checkRoomForMember, checkRoomForMetadata } from '../../limits.ts';
import type { ClassicMemberRecord } from '../../log/records.ts';
import { decodedBytes, joinBytes } from '../../log/sizes.ts';
import type { StoredGroup } from '../../log/state.ts';
import { type GroupContext, UNKNOWN_MEMBER } from '../group.ts';

/** Stores a classic group's members within its limits, and tracks when each was last heard from. */
export class ClassicMembers {
  readonly byId: ReadonlyMap<string, ClassicMemberRecord>;
  readonly #context: GroupContext;
  readonly #group: string;
  readonly #idByInstance = new Map<string, string>();
  /** These times are not stored: under a new coordinator every member starts with a full session. */
  readonly #seenMs = new Map<string, number>();

  constructor(context: GroupContext, stored: StoredGroup) {
    this.#context = context;
    this.#group = stored.name;
    this.byId = stored.classicMembers;
    for (const [id, { instanceId }] of this.byId)
      if (instanceId !== null) this.#idByInstance.set(instanceId, id);
  }

  /** The member id of a static member (KIP-345). */
  idOf(instanceId: string | null): string | undefined {
    return instanceId === null ? undefined : this.#idByInstance.get(instanceId);
  }

  /** Returns why the ids are not those of a current member, or undefined if they are. */
  check({ memberId, instanceId }: MemberIdentity): Refused | undefined {
    const holder = instanceId === null ? memberId : this.idOf(instanceId);
    if (holder === undefined || !this.byId.has(holder)) return UNKNOWN_MEMBER;
    return holder === memberId ? undefined : { error: 'FENCED_INSTANCE_ID' };
  }

  /** Throws unless the join fits, in place of `previous` if there is one. */
  checkRoom({ settings }: JoinRequest, previous: ClassicMemberRecord | undefined): void {
    const name = JSON.stringify(this.#group);
    if (!previous && this.byId.size >= this.#context.config['group.max.size']) {
      const message = `Group ${name} has ${this.byId.size} members (group.max.size).`;
      throw new HighwaterError('GROUP_MAX_SIZE_REACHED', message);
    }
    if (!previous) checkRoomForMember(this.#context);
    let groupBytes = joinBytes(settings) - (previous ? joinBytes(previous) : 0);
    checkRoomForMetadata(this.#context, groupBytes);
    for (const member of this.byId.values()) groupBytes += joinBytes(member);
    if (groupBytes <= MAX_GROUP_BYTES) return;
    const message = `The members of group ${name} may have ${MAX_GROUP_BYTES} bytes of metadata between them.`;
    throw new HighwaterError('MESSAGE_TOO_LARGE', message);
  }

  put(id: string, member: ClassicMemberRecord): void {
    this.#context.groupStore.write({ key: ['kafka-member', this.#group, id], value: member });
    if (member.instanceId !== null) this.#idByInstance.set(member.instanceId, id);
  }

  remove(id: string): void {
    const { instanceId } = this.byId.get(id) as ClassicMemberRecord;
    if (instanceId !== null) this.#idByInstance.delete(instanceId);
    this.#seenMs.delete(id);
    this.#context.groupStore.write({ key: ['kafka-member', this.#group, id], value: null });
  }

  /** Stores all the assignments or, past the limit, none. A member that is left out gets an empty assignment. */
  assign(assignments: ReadonlyMap<string, Base64>): void {
    const changes = [...this.byId]
      .map(([id, member]) => ({ id, member, assignment: assignments.get(id) ?? '' }))
      .filter(({ member, assignment }) => assignment !== member.assignment);
    let addedBytes = 0;
    for (const { member, assignment } of changes)
      addedBytes += decodedBytes(assignment) - decodedBytes(member.assignment);
    checkRoomForMetadata(this.#context, addedBytes);
    for (const { id, member, assignment } of changes) this.put(id, { ...member, assignment });
  }

  /** Restarts the member's session timeout. */
  touch(id: string): void {
    this.#seenMs.set(id, this.#context.clock.monotonicMs());
  }

  idsWhere(matches: (member: ClassicMemberRecord, silentMs: number) => boolean): string[] {
    const nowMs = this.#context.clock.monotonicMs();
    const ids: string[] = [];
    for (const [id, member] of this.byId)
      if (matches(member, nowMs - (this.#seenMs.get(id) as number))) ids.push(id);
    return ids;
  }

  get rebalanceTimeoutMs(): number {
    let longestMs = 0;
    for (const { rebalanceTimeoutMs } of this.byId.values())
      longestMs = Math.max(longestMs, rebalanceTimeoutMs);
    return longestMs;
  }
}
