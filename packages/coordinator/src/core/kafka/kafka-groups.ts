import { HighwaterError } from '@highwater/protocol';
import type { KafkaErrorName } from '@highwater/protocol/kafka';
import {
  checkName,
  type Joined,
  type JoinRequest,
  type MemberIdentity,
  type MemberInGeneration,
  type Parked,
  type Refused,
} from '@highwater/rpc';
import type { Ledger } from '../groups/ledger.ts';
import { CommitTurns } from './commit-turns.ts';
import { KafkaGroup } from './kafka-group.ts';
import { PendingIds } from './pending-ids.ts';

export const UNKNOWN_MEMBER: Refused = { error: 'UNKNOWN_MEMBER_ID' };

/** The groups that have Kafka members. */
export class KafkaGroups {
  readonly commitTurns = new CommitTurns();
  readonly #ledger: Ledger;
  readonly #running = new Map<string, KafkaGroup>();
  readonly #pending = new PendingIds();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    for (const stored of ledger.state.groups.values()) {
      if (stored.kafkaMembers.size > 0)
        this.#running.set(stored.name, new KafkaGroup(ledger, stored, this.#pending));
    }
  }

  occupied(name: string): KafkaGroup | undefined {
    const group = this.#running.get(name);
    return group?.memberCount ? group : undefined;
  }

  /** Undefined if the claim's generation, member id and instance id are all current. It changes nothing. */
  checkClaim(claim: MemberInGeneration): Refused | undefined {
    const group = this.occupied(claim.group);
    return group ? group.check(claim) : UNKNOWN_MEMBER;
  }

  join(request: JoinRequest): Joined | Refused | Parked {
    const ledger = this.#ledger;
    const { group: name } = request;
    checkName('group', name);
    ledger.checkSessionTimeout(request.settings.sessionTimeoutMs);
    const stored = request.isNew ? ledger.ensureGroup(name) : ledger.state.groups.get(name);
    if (!stored) {
      this.#pending.delete(name, request.memberId);
      return UNKNOWN_MEMBER;
    }
    if (stored.members.size > 0) {
      throw new HighwaterError(
        'INCONSISTENT_GROUP_PROTOCOL',
        `Group ${JSON.stringify(name)} has HTTP members. Kafka clients can join once all of those have left or expired.`,
      );
    }
    const group = this.occupied(name) ?? new KafkaGroup(ledger, stored, this.#pending);
    this.#running.set(name, group);
    return group.join(request);
  }

  leave(name: string, members: readonly MemberIdentity[]): KafkaErrorName[] {
    checkName('group', name);
    return (
      this.occupied(name)?.leave(members) ??
      members.map(({ memberId }) => (this.#pending.delete(name, memberId) ? 'NONE' : UNKNOWN_MEMBER.error))
    );
  }

  expire(nowMs: number): void {
    this.#pending.expire(nowMs);
    for (const [name, group] of this.#running) {
      if (this.#ledger.isAppendFull) return;
      if (group.memberCount > 0) group.expire();
      else this.#running.delete(name);
    }
  }

  renewSessions(): void {
    for (const group of this.#running.values()) group.renewSessions();
  }

  close(): void {
    for (const group of this.#running.values()) group.close();
  }
}
