import { type GroupState, HighwaterError } from '@highwater/protocol';
import type { KafkaErrorName } from '@highwater/protocol/kafka';
import {
  type JoinRef,
  type JoinReply,
  type JoinRequest,
  type MemberIdentity,
  type MemberInGeneration,
  PARK_MS,
  type Parked,
  type Refused,
  type Synced,
  type SyncRequest,
} from '@highwater/rpc';
import type { ClassicMemberRecord, GenerationRecord } from '../../log/records.ts';
import type { StoredGroup } from '../../log/state.ts';
import type { GroupContext, HttpDescription, KafkaDescription, Subscription } from '../group.ts';
import { Group, namesMember, topicIdsOf } from '../group.ts';
import { ClassicMembers } from './classic-members.ts';
import { electProtocol, metadataOf, offersSame, subscribedTopics } from './protocols.ts';
import { viewForHttp, viewForKafka } from './views.ts';

const REMEMBERED_JOINS = 4;
const PARKED: Parked = { parked: true };
const NO_GENERATION: GenerationRecord = {
  state: 'Empty',
  generation: 0,
  protocolType: '',
  protocolName: '',
  leader: '',
};

/**
 * A group under Kafka's classic protocol, in which the members' leader assigns, like Kafka's class of the
 * same name. A join or sync that has no answer yet is "parked": its broker asks again. Every step is stored,
 * so a new coordinator can carry on in the middle of a rebalance.
 */
export class ClassicGroup extends Group {
  static readonly clientsInWords = 'Kafka clients';
  readonly membersInWords = 'Kafka clients as members';
  readonly protocol = 'kafka';
  readonly #members: ClassicMembers;
  /** The members that have yet to ask for this generation's assignment. */
  #unsynced: Set<string>;
  /** When the wait for joins, or for syncs, began. */
  #waitingSinceMs = 0;
  /** The end of `group.initial.rebalance.delay.ms`. It is set only during an empty group's first rebalance. */
  #initialDelayEndMs: number | undefined;

  static hasMembersIn(stored: StoredGroup): boolean {
    return stored.classicMembers.size > 0;
  }

  constructor(context: GroupContext, stored: StoredGroup) {
    super(context, stored);
    this.#members = new ClassicMembers(context, stored);
    this.#unsynced = new Set(this.state === 'CompletingRebalance' ? stored.classicMembers.keys() : []);
    this.renewSessions();
  }

  get memberCount(): number {
    return this.#members.byId.size;
  }

  get state(): GroupState {
    return this.#current.state;
  }

  get protocolType(): string {
    return this.#current.protocolType;
  }

  join(request: JoinRequest): JoinReply {
    const { memberId, instanceId, joinId, isNew, settings } = request;
    const { pendingMemberIds, groupStore, config } = this.context;
    const previousId = (isNew && this.#members.idOf(instanceId)) || memberId;
    const previous = this.#members.byId.get(previousId);
    if (previous?.joinIds.includes(joinId)) return this.answerJoin(request);
    // The pending id is used up even if the join is refused, or the next rebalance would wait for it.
    const wasPending = pendingMemberIds.delete(this.stored.name, memberId) && instanceId === null;
    this.#members.checkRoom(request, previous);
    this.#checkProtocols(request);
    if (isNew && instanceId === null && request.mustConfirmId) {
      if (!previous) pendingMemberIds.add(this.stored.name, memberId, this.nowMs + settings.sessionTimeoutMs);
      return { error: 'MEMBER_ID_REQUIRED' };
    }
    const refused = isNew || wasPending ? undefined : this.#members.check(request);
    if (refused) return refused;

    const { generation, leader } = this.#current;
    const keepsGeneration = previous !== undefined && this.#keepsGeneration(request, previousId, previous);
    const isReplacing = previousId !== memberId;
    if (isReplacing) this.#drop(previousId);
    this.#members.put(memberId, {
      ...settings,
      instanceId: previous?.instanceId ?? instanceId,
      joinIds: [joinId, ...(previous?.joinIds ?? [])].slice(0, REMEMBERED_JOINS),
      generation: keepsGeneration ? generation : generation + 1,
      formerId: keepsGeneration && isReplacing ? previousId : undefined,
      assignment: previous?.assignment ?? '',
    });
    this.#members.touch(memberId);
    groupStore.noteReader(this.stored, 'kafka');
    if (isNew || !previous) this.lastJoinMs = this.nowMs;
    if (isReplacing && leader === previousId) this.#update({ leader: memberId });
    if (this.state === 'Empty' || (!previous && this.#initialDelayEndMs !== undefined))
      this.#initialDelayEndMs = this.nowMs + config['group.initial.rebalance.delay.ms'];
    if (!keepsGeneration) this.#rebalance(request.protocolType);
    // The member's earlier join is parked, and now has an answer.
    if (previous && previous.generation > generation) this.changed.notify();
    return this.answerJoin(request);
  }

  answerJoin(join: JoinRef): JoinReply {
    const refused = this.#members.check(join);
    if (refused) return refused;
    const member = this.#members.byId.get(join.memberId) as ClassicMemberRecord;
    if (member.joinIds[0] !== join.joinId) return { error: 'REBALANCE_IN_PROGRESS' };
    if (this.#hasJoined(member)) return PARKED;

    const { generation, protocolType, protocolName, leader } = this.#current;
    const joined = { generation, protocolType, protocolName, leader, skipAssignment: false, members: [] };
    if (leader !== join.memberId) return joined;
    // A static leader rejoined with no rebalance, so a new assignment would reach nobody. If the leader is too old
    // to be told to skip assigning (KIP-814), it is told that another member leads.
    if (member.formerId !== undefined && !join.canSkipAssignment)
      return { ...joined, leader: member.formerId };
    const members = [...this.#members.byId].flatMap(([memberId, other]) => {
      const metadata = metadataOf(other, protocolName);
      return metadata === undefined ? [] : [{ memberId, instanceId: other.instanceId, metadata }];
    });
    return { ...joined, skipAssignment: member.formerId !== undefined, members };
  }

  sync(request: SyncRequest): Synced | Refused | Parked {
    const refused = this.#check(request);
    if (refused) return refused;
    const { state, protocolType, protocolName, leader } = this.#current;
    if (
      (request.protocolType ?? protocolType) !== protocolType ||
      (request.protocolName ?? protocolName) !== protocolName
    )
      return { error: 'INCONSISTENT_GROUP_PROTOCOL' };
    if (state === 'PreparingRebalance') return { error: 'REBALANCE_IN_PROGRESS' };
    if (state === 'CompletingRebalance' && request.memberId === leader) {
      this.#members.assign(new Map(request.assignments));
      this.#update({ state: 'Stable' });
    }
    this.#members.touch(request.memberId);
    this.#unsynced.delete(request.memberId);
    if (this.state !== 'Stable') return PARKED;
    const { assignment } = this.#members.byId.get(request.memberId) as ClassicMemberRecord;
    return { protocolType, protocolName, assignment };
  }

  /**
   * Waits until `ask` has an answer. The wait is short enough that the broker's next request keeps the member
   * alive.
   */
  async park<Answer extends object>(
    memberId: string,
    ask: () => Answer,
    signal: AbortSignal,
  ): Promise<Answer> {
    const sessionTimeoutMs = this.#members.byId.get(memberId)?.sessionTimeoutMs ?? 0;
    let answer = PARKED as Answer;
    const isOver = (): boolean => {
      if (!this.isClosed) answer = ask();
      return this.isClosed || answer !== PARKED;
    };
    await this.changed.until(isOver, Math.min(PARK_MS, sessionTimeoutMs / 3), signal);
    return answer;
  }

  /** A plain commit also counts as a heartbeat. */
  validateOffsetCommit(member: MemberInGeneration, isTransactional: boolean): Refused | undefined {
    if (isTransactional) return namesMember(member) ? this.#check(member) : undefined;
    const refused = this.#check(member);
    if (refused) return refused;
    if (this.state === 'CompletingRebalance') return { error: 'REBALANCE_IN_PROGRESS' };
    this.#members.touch(member.memberId);
    return undefined;
  }

  heartbeat(member: MemberInGeneration): KafkaErrorName {
    const refused = this.#check(member);
    if (refused) return refused.error;
    this.#members.touch(member.memberId);
    return this.state === 'PreparingRebalance' ? 'REBALANCE_IN_PROGRESS' : 'NONE';
  }

  /** An administrator may name a static member by its instance id alone. */
  leave(leaving: readonly MemberIdentity[]): KafkaErrorName[] {
    const countBefore = this.memberCount;
    const errors = leaving.map(({ memberId: given, instanceId }) => {
      if (this.context.pendingMemberIds.delete(this.stored.name, given)) return 'NONE';
      const memberId = given || (this.#members.idOf(instanceId) ?? '');
      const refused = this.#members.check({ memberId, instanceId });
      if (!refused) this.#drop(memberId);
      return refused?.error ?? 'NONE';
    });
    if (this.memberCount < countBefore) this.#rebalance();
    else this.#completeJoinsIfDue();
    return errors;
  }

  expireMembers(): void {
    const silent = this.#members.idsWhere(
      (member, silentMs) => silentMs > member.sessionTimeoutMs && !this.#hasJoined(member),
    );
    const gone = new Set([...silent, ...(this.#unsynced.size > 0 && this.#isOverdue ? this.#unsynced : [])]);
    for (const id of gone) this.#drop(id);
    if (gone.size > 0) this.#rebalance();
    else this.#completeJoinsIfDue();
  }

  renewSessions(): void {
    for (const id of this.#members.byId.keys()) this.#members.touch(id);
    this.#waitingSinceMs = this.nowMs;
  }

  subscriptions(): Subscription[] {
    return Array.from(this.#members.byId.values(), (member) => this.#subscriptionOf(member));
  }

  describeForHttp(): HttpDescription {
    return viewForHttp(this.context, this.stored, this.#current);
  }

  describeForKafka(): KafkaDescription {
    return viewForKafka(this.stored, this.#current);
  }

  get #current(): GenerationRecord {
    return this.stored.record?.kafka ?? NO_GENERATION;
  }

  get #isOverdue(): boolean {
    return this.nowMs - this.#waitingSinceMs > this.#members.rebalanceTimeoutMs;
  }

  /** Returns undefined if the member id, instance id and generation are all current. */
  #check(member: MemberInGeneration): Refused | undefined {
    const isCurrent = member.generation === this.#current.generation;
    return this.#members.check(member) ?? (isCurrent ? undefined : { error: 'ILLEGAL_GENERATION' });
  }

  #subscriptionOf(member: ClassicMemberRecord): Subscription {
    const names = subscribedTopics(member, this.#current);
    return names && Array.from(new Set(names), (name) => ({ name, id: this.context.topicNamed(name)?.id }));
  }

  /** Whether the member has joined the next generation, and waits for it to begin. */
  #hasJoined(member: ClassicMemberRecord): boolean {
    return member.generation > this.#current.generation;
  }

  #checkProtocols({ protocolType, settings }: JoinRequest): void {
    const expectedType = this.state === 'Empty' ? protocolType : this.#current.protocolType;
    const hasCommon = electProtocol([settings, ...this.#members.byId.values()]) !== undefined;
    if (protocolType !== '' && protocolType === expectedType && hasCommon) return;
    const offered = JSON.stringify(settings.protocols.map(([name]) => name));
    throw new HighwaterError(
      'INCONSISTENT_GROUP_PROTOCOL',
      `A member needs the group's protocol type, ${JSON.stringify(expectedType)}, and a protocol that all the others have. This one has ${JSON.stringify(protocolType)} and ${offered}.`,
    );
  }

  /** Whether a known member can join again with no rebalance. */
  #keepsGeneration(request: JoinRequest, previousId: string, previous: ClassicMemberRecord): boolean {
    const { memberId, settings } = request;
    const { state, leader, protocolName } = this.#current;
    if (state === 'PreparingRebalance') return false;
    // A leader joins a stable group again in order to assign anew, as when a topic has grown.
    if (memberId === previousId)
      return offersSame(previous, settings) && (state !== 'Stable' || memberId !== leader);

    // A restarted static member has forgotten what it owned, so only its topics are compared, not all its metadata.
    const offers = Array.from(this.#members.byId, ([id, member]) => (id === previousId ? settings : member));
    const [before, after] = [previous, settings].map((offer) =>
      subscribedTopics(offer, this.#current)?.join(),
    );
    return state === 'Stable' && electProtocol(offers) === protocolName && before === after;
  }

  #drop(id: string): void {
    const member = this.#members.byId.get(id) as ClassicMemberRecord;
    const wasParked = this.#hasJoined(member);
    const topicIds = topicIdsOf(this.stored, this.#subscriptionOf(member));
    this.context.groupStore.rememberSubscription(this.stored, topicIds);
    this.#members.remove(id);
    this.#unsynced.delete(id);
    if (wasParked) this.changed.notify();
  }

  #rebalance(protocolType = this.#current.protocolType): void {
    if (this.state !== 'PreparingRebalance') {
      this.#unsynced.clear();
      this.#waitingSinceMs = this.nowMs;
      this.#update({ state: 'PreparingRebalance', protocolType });
    }
    this.#completeJoinsIfDue();
  }

  /** Begins the next generation once every member has joined, or the rebalance timeout has passed. */
  #completeJoinsIfDue(): void {
    if (this.state !== 'PreparingRebalance') return;
    const joined = this.#members.idsWhere((member) => this.#hasJoined(member));
    const awaitsMore =
      joined.length < this.memberCount ||
      this.context.pendingMemberIds.hasAny(this.stored.name) ||
      this.nowMs < (this.#initialDelayEndMs ?? 0);
    if (this.memberCount > 0 && awaitsMore && !this.#isOverdue) return;

    // A static member keeps its place for as long as its session lasts.
    const absent = this.#members.idsWhere((member) => !this.#hasJoined(member) && member.instanceId === null);
    for (const id of absent) this.#drop(id);
    if (this.memberCount > 0 && joined.length === 0) return;
    for (const id of joined) this.#members.touch(id);
    this.#unsynced = new Set(this.#members.byId.keys());
    this.#waitingSinceMs = this.nowMs;
    this.#initialDelayEndMs = undefined;
    const { generation, leader } = this.#current;
    this.#update({
      state: this.memberCount > 0 ? 'CompletingRebalance' : 'Empty',
      generation: generation + 1,
      protocolName: electProtocol([...this.#members.byId.values()]) ?? '',
      leader: joined.includes(leader) ? leader : (joined[0] ?? ''),
    });
  }

  #update(change: Partial<GenerationRecord>): void {
    this.context.groupStore.update(this.stored, { kafka: { ...this.#current, ...change } });
    this.changed.notify();
  }
}
