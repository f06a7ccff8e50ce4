import { type GroupState, HighwaterError } from '@highwater/protocol';
import type { KafkaErrorName } from '@highwater/protocol/kafka';
import {
  type Joined,
  type JoinRef,
  type JoinRequest,
  type MemberIdentity,
  type MemberInGeneration,
  PARK_MS,
  type Parked,
  type Refused,
  type Synced,
  type SyncRequest,
} from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { Ledger } from '../groups/ledger.ts';
import { rememberSubscription } from '../groups/subscriptions.ts';
import type { GenerationRecord, KafkaMemberRecord } from '../log/records.ts';
import type { StoredGroup } from '../log/state.ts';
import type { PendingIds } from './pending-ids.ts';
import { CONSUMER, electProtocol, metadataOf, offersSame, subscribedTopics } from './protocols.ts';
import { Roster } from './roster.ts';

const REMEMBERED_JOINS = 4;
const PARKED: Parked = { parked: true };
const UNUSED: GenerationRecord = {
  state: 'Empty',
  generation: 0,
  protocolType: '',
  protocolName: '',
  leader: '',
};

/**
 * A group under Kafka's classic protocol, in which the members' leader assigns. Every step is stored, and
 * a parked request only asks for its answer again, so a new coordinator carries on in mid-rebalance.
 */
export class KafkaGroup {
  readonly protocol = 'kafka';
  lastJoinMs: number;
  readonly #ledger: Ledger;
  readonly #stored: StoredGroup;
  readonly #pending: PendingIds;
  readonly #roster: Roster;
  readonly #changed: Notifier;
  /** Those who have yet to ask for this generation's assignment. */
  #unsynced: Set<string>;
  /** When the wait for joins, or for syncs, began. */
  #waitingSinceMs = 0;
  /** Set during the first rebalance after being empty. */
  #gatherUntilMs: number | undefined;
  #closed = false;

  constructor(ledger: Ledger, stored: StoredGroup, pending: PendingIds) {
    this.#ledger = ledger;
    this.#stored = stored;
    this.#pending = pending;
    this.#roster = new Roster(ledger, stored);
    this.#changed = new Notifier(ledger.clock);
    this.#unsynced = new Set(this.state === 'CompletingRebalance' ? stored.kafkaMembers.keys() : []);
    this.lastJoinMs = this.#nowMs;
    this.renewSessions();
  }

  get memberCount(): number {
    return this.#roster.members.size;
  }

  get state(): GroupState {
    return this.#current.state;
  }

  /** Undefined if the claim's member, instance and generation are all current. */
  check(claim: MemberInGeneration): Refused | undefined {
    const isCurrent = claim.generation === this.#current.generation;
    return this.#roster.check(claim) ?? (isCurrent ? undefined : { error: 'ILLEGAL_GENERATION' });
  }

  join(request: JoinRequest): Joined | Refused | Parked {
    const { memberId, instanceId, joinId, isNew, settings } = request;
    const { members } = this.#roster;
    const previousId = (isNew && this.#roster.idOf(instanceId)) || memberId;
    const previous = members.get(previousId);
    if (previous?.joinIds.includes(joinId)) return this.answerJoin(request);
    // Used up even if the join is refused, or the next rebalance would wait for it.
    const wasPending = this.#pending.delete(this.#stored.name, memberId) && instanceId === null;
    this.#roster.checkRoom(request, previous);
    this.#checkProtocols(request);
    if (isNew && instanceId === null && request.mustConfirmId) {
      if (!previous) this.#pending.add(this.#stored.name, memberId, this.#nowMs + settings.sessionTimeoutMs);
      return { error: 'MEMBER_ID_REQUIRED' };
    }
    const refused = isNew || wasPending ? undefined : this.#roster.check(request);
    if (refused) return refused;

    const { generation, leader } = this.#current;
    const keepsGeneration = previous !== undefined && this.#canRejoinQuietly(request, previousId, previous);
    const isReplacing = previousId !== memberId;
    if (isReplacing) this.#drop(previousId);
    this.#roster.put(memberId, {
      ...settings,
      instanceId: previous?.instanceId ?? instanceId,
      joinIds: [joinId, ...(previous?.joinIds ?? [])].slice(0, REMEMBERED_JOINS),
      generation: keepsGeneration ? generation : generation + 1,
      formerId: keepsGeneration && isReplacing ? previousId : undefined,
      assignment: previous?.assignment ?? '',
    });
    this.#roster.touch(memberId);
    this.#ledger.noteReader(this.#stored, 'kafka');
    if (isNew || !previous) this.lastJoinMs = this.#nowMs;
    if (isReplacing && leader === previousId) this.#update({ leader: memberId });
    if (this.state === 'Empty' || (!previous && this.#gatherUntilMs !== undefined))
      this.#gatherUntilMs = this.#nowMs + this.#ledger.config['group.initial.rebalance.delay.ms'];
    if (!keepsGeneration) this.#rebalance(request.protocolType);
    // Its earlier join is parked, and now has an answer.
    if (previous && previous.generation > generation) this.#changed.notify();
    return this.answerJoin(request);
  }

  answerJoin(join: JoinRef): Joined | Refused | Parked {
    const refused = this.#roster.check(join);
    if (refused) return refused;
    const member = this.#roster.members.get(join.memberId) as KafkaMemberRecord;
    if (member.joinIds[0] !== join.joinId) return { error: 'REBALANCE_IN_PROGRESS' };
    if (this.#hasJoined(member)) return PARKED;

    const { generation, protocolType, protocolName, leader } = this.#current;
    const joined = { generation, protocolType, protocolName, leader, skipAssignment: false, members: [] };
    if (leader !== join.memberId) return joined;
    // A new assignment would reach nobody, so a leader that cannot be told to skip it is told that it follows.
    if (member.formerId !== undefined && !join.canSkipAssignment)
      return { ...joined, leader: member.formerId };
    const members = [...this.#roster.members].flatMap(([memberId, other]) => {
      const metadata = metadataOf(other, protocolName);
      return metadata === undefined ? [] : [{ memberId, instanceId: other.instanceId, metadata }];
    });
    return { ...joined, skipAssignment: member.formerId !== undefined, members };
  }

  sync(request: SyncRequest): Synced | Refused | Parked {
    const refused = this.check(request);
    if (refused) return refused;
    const { state, protocolType, protocolName, leader } = this.#current;
    if (
      (request.protocolType ?? protocolType) !== protocolType ||
      (request.protocolName ?? protocolName) !== protocolName
    )
      return { error: 'INCONSISTENT_GROUP_PROTOCOL' };
    if (state === 'PreparingRebalance') return { error: 'REBALANCE_IN_PROGRESS' };
    if (state === 'CompletingRebalance' && request.memberId === leader) {
      this.#roster.assign(new Map(request.assignments));
      this.#update({ state: 'Stable' });
    }
    this.#roster.touch(request.memberId);
    this.#unsynced.delete(request.memberId);
    if (this.state !== 'Stable') return PARKED;
    const { assignment } = this.#roster.members.get(request.memberId) as KafkaMemberRecord;
    return { protocolType, protocolName, assignment };
  }

  /** Waits for a better answer than "parked", but only so long that asking again keeps the member alive. */
  async park<Answer extends object>(
    memberId: string,
    ask: () => Answer,
    signal: AbortSignal,
  ): Promise<Answer> {
    const sessionTimeoutMs = this.#roster.members.get(memberId)?.sessionTimeoutMs ?? 0;
    let answer = PARKED as Answer;
    const isOver = (): boolean => {
      if (!this.#closed) answer = ask();
      return this.#closed || answer !== PARKED;
    };
    await this.#changed.until(isOver, Math.min(PARK_MS, sessionTimeoutMs / 3), signal);
    return answer;
  }

  heartbeat(claim: MemberInGeneration): KafkaErrorName {
    const refused = this.check(claim);
    if (refused) return refused.error;
    this.#roster.touch(claim.memberId);
    return this.state === 'PreparingRebalance' ? 'REBALANCE_IN_PROGRESS' : 'NONE';
  }

  /** An administrator may name a static member by its instance id alone. */
  leave(leaving: readonly MemberIdentity[]): KafkaErrorName[] {
    const countBefore = this.memberCount;
    const errors = leaving.map(({ memberId: given, instanceId }) => {
      if (this.#pending.delete(this.#stored.name, given)) return 'NONE';
      const memberId = given || (this.#roster.idOf(instanceId) ?? '');
      const refused = this.#roster.check({ memberId, instanceId });
      if (!refused) this.#drop(memberId);
      return refused?.error ?? 'NONE';
    });
    if (this.memberCount < countBefore) this.#rebalance();
    else this.#completeJoinsIfDue();
    return errors;
  }

  expire(): void {
    const silent = this.#roster.idsWhere(
      (member, silentMs) => silentMs > member.sessionTimeoutMs && !this.#hasJoined(member),
    );
    const gone = new Set([...silent, ...(this.#unsynced.size > 0 && this.#isOverdue ? this.#unsynced : [])]);
    for (const id of gone) this.#drop(id);
    if (gone.size > 0) this.#rebalance();
    else this.#completeJoinsIfDue();
  }

  renewSessions(): void {
    for (const id of this.#roster.members.keys()) this.#roster.touch(id);
    this.#waitingSinceMs = this.#nowMs;
  }

  close(): void {
    this.#closed = true;
    this.#changed.notify();
  }

  get #current(): GenerationRecord {
    return this.#stored.record?.kafka ?? UNUSED;
  }

  get #nowMs(): number {
    return this.#ledger.clock.monotonicMs();
  }

  get #isOverdue(): boolean {
    return this.#nowMs - this.#waitingSinceMs > this.#roster.rebalanceTimeoutMs;
  }

  /** Whether it waits for the next generation. */
  #hasJoined(member: KafkaMemberRecord): boolean {
    return member.generation > this.#current.generation;
  }

  #checkProtocols({ protocolType, settings }: JoinRequest): void {
    const expectedType = this.state === 'Empty' ? protocolType : this.#current.protocolType;
    const hasCommon = electProtocol([settings, ...this.#roster.members.values()]) !== undefined;
    if (protocolType !== '' && protocolType === expectedType && hasCommon) return;
    const offered = JSON.stringify(settings.protocols.map(([name]) => name));
    throw new HighwaterError(
      'INCONSISTENT_GROUP_PROTOCOL',
      `A member needs the group's protocol type, ${JSON.stringify(expectedType)}, and a protocol that all the others have. This one has ${JSON.stringify(protocolType)} and ${offered}.`,
    );
  }

  #canRejoinQuietly(
    { memberId, settings }: JoinRequest,
    previousId: string,
    previous: KafkaMemberRecord,
  ): boolean {
    const { state, leader, protocolType, protocolName } = this.#current;
    if (state === 'PreparingRebalance') return false;
    // A leader joins a stable group again in order to assign anew, as when a topic has grown.
    if (memberId === previousId)
      return offersSame(previous, settings) && (state !== 'Stable' || memberId !== leader);

    // A restarted static member's metadata differs anyway, as it has forgotten what it owned.
    const offers = Array.from(this.#roster.members, ([id, member]) =>
      id === previousId ? settings : member,
    );
    const [before, after] = [previous, settings].map((offer) =>
      protocolType === CONSUMER ? subscribedTopics(offer, protocolName)?.join() : undefined,
    );
    return state === 'Stable' && electProtocol(offers) === protocolName && before === after;
  }

  #drop(id: string): void {
    const member = this.#roster.members.get(id) as KafkaMemberRecord;
    const wasParked = this.#hasJoined(member);
    rememberSubscription(this.#ledger, this.#stored, member);
    this.#roster.remove(id);
    this.#unsynced.delete(id);
    if (wasParked) this.#changed.notify();
  }

  #rebalance(protocolType = this.#current.protocolType): void {
    if (this.state !== 'PreparingRebalance') {
      this.#unsynced.clear();
      this.#waitingSinceMs = this.#nowMs;
      this.#update({ state: 'PreparingRebalance', protocolType });
    }
    this.#completeJoinsIfDue();
  }

  #completeJoinsIfDue(): void {
    if (this.state !== 'PreparingRebalance') return;
    const roster = this.#roster;
    const joined = roster.idsWhere((member) => this.#hasJoined(member));
    const awaitsMore =
      joined.length < this.memberCount ||
      this.#pending.hasAny(this.#stored.name) ||
      this.#nowMs < (this.#gatherUntilMs ?? 0);
    if (this.memberCount > 0 && awaitsMore && !this.#isOverdue) return;

    // A static member keeps its place for as long as its session lasts.
    for (const id of roster.idsWhere((member) => !this.#hasJoined(member) && member.instanceId === null))
      this.#drop(id);
    if (this.memberCount > 0 && joined.length === 0) return;
    for (const id of joined) roster.touch(id);
    this.#unsynced = new Set(roster.members.keys());
    this.#waitingSinceMs = this.#nowMs;
    this.#gatherUntilMs = undefined;
    const { generation, leader } = this.#current;
    this.#update({
      state: this.memberCount > 0 ? 'CompletingRebalance' : 'Empty',
      generation: generation + 1,
      protocolName: electProtocol([...roster.members.values()]) ?? '',
      leader: joined.includes(leader) ? leader : (joined[0] ?? ''),
    });
  }

  #update(change: Partial<GenerationRecord>): void {
    this.#ledger.updateGroup(this.#stored, { kafka: { ...this.#current, ...change } });
    this.#changed.notify();
  }
}
