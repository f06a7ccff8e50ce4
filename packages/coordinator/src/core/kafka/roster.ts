import { HighwaterError } from '@highwater/protocol';
import {
  type Base64,
  type JoinRequest,
  MAX_GROUP_BYTES,
  type MemberIdentity,
  type Refused,
} from '@highwater/rpc';
import type { Ledger } from '../groups/ledger.ts';
import type { KafkaMemberRecord } from '../log/records.ts';
import { decodedBytes, joinBytes } from '../log/sizes.ts';
import type { StoredGroup } from '../log/state.ts';

/** A group's Kafka members, within its limits, and when each was last heard from. */
export class Roster {
  readonly members: ReadonlyMap<string, KafkaMemberRecord>;
  readonly #ledger: Ledger;
  readonly #group: string;
  readonly #idByInstance = new Map<string, string>();
  /** Not stored: under a new coordinator every member starts with a full session. */
  readonly #seenMs = new Map<string, number>();

  constructor(ledger: Ledger, stored: StoredGroup) {
    this.#ledger = ledger;
    this.#group = stored.name;
    this.members = stored.kafkaMembers;
    for (const [id, { instanceId }] of this.members)
      if (instanceId !== null) this.#idByInstance.set(instanceId, id);
  }

  idOf(instanceId: string | null): string | undefined {
    return instanceId === null ? undefined : this.#idByInstance.get(instanceId);
  }

  /** Undefined for a member. */
  check({ memberId, instanceId }: MemberIdentity): Refused | undefined {
    const holder = instanceId === null ? memberId : this.idOf(instanceId);
    if (holder === undefined || !this.members.has(holder)) return { error: 'UNKNOWN_MEMBER_ID' };
    return holder === memberId ? undefined : { error: 'FENCED_INSTANCE_ID' };
  }

  /** Throws unless the join fits, in place of `previous` if there is one. */
  checkRoom({ settings }: JoinRequest, previous: KafkaMemberRecord | undefined): void {
    const name = JSON.stringify(this.#group);
    if (!previous && this.members.size >= this.#ledger.config['group.max.size']) {
      const message = `Group ${name} has ${this.members.size} members (group.max.size).`;
      throw new HighwaterError('GROUP_MAX_SIZE_REACHED', message);
    }
    if (!previous) this.#ledger.checkRoomForMember();
    let groupBytes = joinBytes(settings) - (previous ? joinBytes(previous) : 0);
    this.#ledger.checkRoomForMetadata(groupBytes);
    for (const member of this.members.values()) groupBytes += joinBytes(member);
    if (groupBytes <= MAX_GROUP_BYTES) return;
    const message = `The members of group ${name} may have ${MAX_GROUP_BYTES} bytes of metadata between them.`;
    throw new HighwaterError('MESSAGE_TOO_LARGE', message);
  }

  put(id: string, member: KafkaMemberRecord): void {
    this.#ledger.write({ key: ['kafka-member', this.#group, id], value: member });
    if (member.instanceId !== null) this.#idByInstance.set(member.instanceId, id);
  }

  remove(id: string): void {
    const { instanceId } = this.members.get(id) as KafkaMemberRecord;
    if (instanceId !== null) this.#idByInstance.delete(instanceId);
    this.#seenMs.delete(id);
    this.#ledger.write({ key: ['kafka-member', this.#group, id], value: null });
  }

  /** Stores all of them or, past the limit, none. A member that is left out gets an empty one. */
  assign(assignments: ReadonlyMap<string, Base64>): void {
    const changes = [...this.members]
      .map(([id, member]) => ({ id, member, assignment: assignments.get(id) ?? '' }))
      .filter(({ member, assignment }) => assignment !== member.assignment);
    this.#ledger.checkRoomForMetadata(
      changes.reduce(
        (sum, { member, assignment }) => sum + decodedBytes(assignment) - decodedBytes(member.assignment),
        0,
      ),
    );
    for (const { id, member, assignment } of changes) this.put(id, { ...member, assignment });
  }

  touch(id: string): void {
    this.#seenMs.set(id, this.#ledger.clock.monotonicMs());
  }

  idsWhere(matches: (member: KafkaMemberRecord, silentMs: number) => boolean): string[] {
    const nowMs = this.#ledger.clock.monotonicMs();
    const ids: string[] = [];
    for (const [id, member] of this.members)
      if (matches(member, nowMs - (this.#seenMs.get(id) as number))) ids.push(id);
    return ids;
  }

  get rebalanceTimeoutMs(): number {
    let longestMs = 0;
    for (const { rebalanceTimeoutMs } of this.members.values())
      longestMs = Math.max(longestMs, rebalanceTimeoutMs);
    return longestMs;
  }
}
