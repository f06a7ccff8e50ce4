import { type GroupState, HighwaterError } from '@highwater/protocol';
import {
  type Cursor,
  type CursorCommit,
  type CursorRequest,
  decodeCursor,
  digestOf,
  epochOfCommit,
  isOfEarlierJoin,
  type MemberSettings,
  type PollRef,
  type Refused,
  type RefusedOffset,
  type SyncMemberReply,
  type SyncMemberRequest,
  verifyCursor,
} from '@highwater/rpc';
import type { HttpMemberRecord } from '../../log/records.ts';
import type { StoredGroup } from '../../log/state.ts';
import { resumeOffset } from '../../offsets/offset-metadata-manager.ts';
import { CONSUMER } from '../classic/protocols.ts';
import type { GroupContext, HttpDescription, KafkaDescription, Subscription } from '../group.ts';
import { Group, UNKNOWN_MEMBER } from '../group.ts';
import { checkUnused, offsetsToCommit, offsetsToTransact } from './cursor-commits.ts';
import { Ownership, ownedBy } from './ownership.ts';
import { viewForKafka } from './views.ts';

/**
 * When a member was last heard from. This is not stored: under a new coordinator every member starts with a
 * full session.
 */
interface Presence {
  seenMs: number;
  polledMs: number;
  pollId: string | undefined;
}

export function unknownMember(name: string): HighwaterError {
  return new HighwaterError(
    'UNKNOWN_MEMBER_ID',
    `Member ${JSON.stringify(name)} has expired or left, so its cursor is stale. Poll with no cursor to join again.`,
  );
}

/**
 * A group of HTTP members. The coordinator assigns the partitions, and moves one only after its owner has
 * polled again, left or expired. There is no group-wide barrier, much as in Kafka's new consumer protocol
 * (KIP-848).
 */
export class HttpGroup extends Group {
  static readonly clientsInWords = 'HTTP members';
  readonly membersInWords = 'HTTP members';
  readonly protocol = 'http';
  readonly protocolType = CONSUMER;
  readonly #ownership: Ownership;
  readonly #presence = new Map<string, Presence>();
  /**
   * Each member's latest watch. A poll that finds records leaves its watch running, and the member's next
   * watch ends it.
   */
  readonly #watches = new Map<string, AbortController>();
  /** When each member's session began. A session from before the takeover counts from the takeover. */
  readonly #joinedMs: Map<string, number>;

  static hasMembersIn(stored: StoredGroup): boolean {
    return stored.httpMembers.size > 0;
  }

  constructor(context: GroupContext, stored: StoredGroup) {
    super(context, stored);
    this.#ownership = new Ownership(stored.httpMembers);
    this.#joinedMs = new Map(Array.from(stored.httpMembers.keys(), (name) => [name, this.lastJoinMs]));
    this.renewSessions();
  }

  get memberCount(): number {
    return this.stored.httpMembers.size;
  }

  get state(): GroupState {
    return [...this.stored.httpMembers.keys()].every((name) => this.#ownership.isSettled(name))
      ? 'Stable'
      : 'PreparingRebalance';
  }

  /**
   * Joins the member or commits its cursor, and updates its assignment. `onAdmitted` runs once the request
   * has passed every check.
   */
  sync(request: SyncMemberRequest, onAdmitted: () => void): SyncMemberReply {
    const { member: name, session } = request;
    const known = this.stored.httpMembers.get(name);
    if (request.resumed && !this.#isCurrent(request)) return { outcome: 'superseded' };
    if (request.cursor !== undefined) {
      const { cursor, member } = this.#authenticate(name, request.cursor);
      if (request.autoCommit) {
        const { accepted } = offsetsToCommit(this.stored, member, cursor);
        this.context.offsets.commitLazily(this.stored, accepted);
      }
    } else if (known && known.session !== session) {
      const { takeover } = request;
      if (!takeover) return { outcome: 'taken', session: known.session };
      const ageMs = this.nowMs - (this.#joinedMs.get(name) as number);
      if (takeover.session !== known.session || ageMs < takeover.waitedMs) return { outcome: 'superseded' };
    } else if (!known && this.memberCount >= this.context.config['group.max.size']) {
      throw new HighwaterError(
        'GROUP_MAX_SIZE_REACHED',
        `The group has ${this.memberCount} members (group.max.size).`,
      );
    }

    onAdmitted();
    const settings = mergeSettings(known?.settings, request.settings);
    if (known?.session !== session) {
      const secret = this.context.random.id();
      this.lastJoinMs = this.nowMs;
      this.#joinedMs.set(name, this.lastJoinMs);
      this.#put(name, {
        grants: {},
        grantCount: 0,
        ...known,
        session,
        secret,
        settings,
        host: request.host,
        usedCursor: undefined,
      });
    } else if (settings !== known.settings) this.#put(name, { ...known, settings });
    const member = request.readAhead ? this.#noteReadAhead(name) : this.#reconcile(name);
    if (!request.readAhead) this.#notePoll(request);

    const owned = ownedBy(member).map((key) => ({
      key,
      assignmentEpoch: member.grants[key] as number,
      committed: resumeOffset(this.stored, key),
      validInEpoch: epochOfCommit(this.stored.offsets.get(key)),
    }));
    return { outcome: 'synced', secret: member.secret, owned, rebalancing: !this.#ownership.isSettled(name) };
  }

  /** Resolves to whether the waiting poll should sync again. */
  async watch(poll: PollRef, waitMs: number, signal: AbortSignal): Promise<boolean> {
    if (!this.#isCurrent(poll)) return true;
    this.#notePoll(poll);
    const { sessionTimeoutMs, maxPollIntervalMs } = this.#member(poll.member).settings;
    const mustSync = (): boolean =>
      this.isClosed || !this.#isCurrent(poll) || this.#ownership.mustSync(poll.member);
    const ended = new AbortController();
    signal.addEventListener('abort', () => ended.abort());
    this.#watches.get(poll.member)?.abort();
    this.#watches.set(poll.member, ended);
    const result = await this.changed.until(
      mustSync,
      Math.min(waitMs, sessionTimeoutMs / 3, maxPollIntervalMs / 3),
      ended.signal,
    );
    if (this.#watches.get(poll.member) === ended) this.#watches.delete(poll.member);
    // The time for handling records counts from when the wait ends, however it ends.
    if (this.#isCurrent(poll)) this.#notePoll(poll);
    return result;
  }

  commit({ member: name, cursor: cursorText, offsets }: CursorCommit): RefusedOffset[] {
    const { cursor, member } = this.#authenticate(name, cursorText);
    const { accepted, refused } = offsetsToCommit(this.stored, member, cursor, offsets);
    this.context.offsets.commit(this.stored, accepted);
    return refused;
  }

  /** Throws unless the cursor may serve a transaction. The function that it returns commits, and cannot fail. */
  prepareTransaction({ member: name, cursor: cursorText, offsets: given }: CursorCommit): () => void {
    const { offsets, groupStore } = this.context;
    const { cursor, member } = this.#authenticate(name, cursorText);
    const usedCursor = { turn: cursor.sequence, digest: digestOf(cursorText) };
    checkUnused(member, usedCursor);
    const moved = offsetsToTransact(this.stored, member, cursor, given);
    offsets.checkRoom(this.stored, moved);
    return () => {
      offsets.commitUnchecked(this.stored, moved);
      groupStore.write({ key: ['member', this.stored.name, name], value: { ...member, usedCursor } });
    };
  }

  /** A Kafka client is never a member of this group. */
  validateOffsetCommit(): Refused {
    return UNKNOWN_MEMBER;
  }

  /** Returns whether the member's partitions are about to change. */
  heartbeat({ member, cursor }: CursorRequest): boolean {
    this.#authenticate(member, cursor);
    return !this.#ownership.isSettled(member);
  }

  /** A cursor of an earlier session removes nobody. */
  remove(name: string, cursorText: string | undefined): void {
    const member = this.stored.httpMembers.get(name);
    if (!member) return;
    if (cursorText !== undefined) {
      const cursor = decodeCursor(cursorText, digestOf(this.stored.name, name));
      if (cursor.session !== member.session || isOfEarlierJoin(cursor, member.secret)) return;
      verifyCursor(cursorText, member.secret);
    }
    this.#put(name, null);
  }

  expireMembers(): void {
    const { nowMs } = this;
    for (const [name, { seenMs, polledMs }] of this.#presence) {
      if (this.context.log.isFull) return;
      const { sessionTimeoutMs, maxPollIntervalMs } = this.#member(name).settings;
      if (nowMs - seenMs > sessionTimeoutMs || nowMs - polledMs > maxPollIntervalMs) this.#put(name, null);
    }
  }

  renewSessions(): void {
    const { nowMs } = this;
    for (const name of this.stored.httpMembers.keys()) {
      this.#presence.set(name, { seenMs: nowMs, polledMs: nowMs, pollId: this.#presence.get(name)?.pollId });
    }
  }

  subscriptions(): Subscription[] {
    return Array.from(this.stored.httpMembers.values(), ({ settings }) => settings.topics);
  }

  describeForKafka(): KafkaDescription {
    return {
      protocolName: this.#ownership.strategy,
      members: Array.from(this.stored.httpMembers, viewForKafka),
    };
  }

  describeForHttp(): HttpDescription {
    const members = Array.from(this.stored.httpMembers, ([name, member]) => ({
      name,
      clientId: member.settings.clientId,
      host: member.host,
      topics: member.settings.topics.map((topic) => topic.name),
      owned: ownedBy(member),
    }));
    return { strategy: this.#ownership.strategy, members };
  }

  #member(name: string): HttpMemberRecord {
    return this.stored.httpMembers.get(name) as HttpMemberRecord;
  }

  /**
   * Throws unless the cursor is genuine and of the member's current session. A good cursor keeps that session
   * alive.
   */
  #authenticate(name: string, cursorText: string): { cursor: Cursor; member: HttpMemberRecord } {
    const cursor = decodeCursor(cursorText, digestOf(this.stored.name, name));
    const member = this.stored.httpMembers.get(name);
    if (!member) throw unknownMember(name);
    if (member.session !== cursor.session) {
      throw new HighwaterError(
        'FENCED_INSTANCE_ID',
        `Someone has joined as ${JSON.stringify(name)} since this cursor was given. Give each consumer a member name of its own.`,
      );
    }
    if (isOfEarlierJoin(cursor, member.secret)) throw unknownMember(name);
    verifyCursor(cursorText, member.secret);
    (this.#presence.get(name) as Presence).seenMs = this.nowMs;
    return { cursor, member };
  }

  /** Whether the poll is the latest of the member's current session. */
  #isCurrent({ member, session, pollId }: PollRef): boolean {
    return (
      this.stored.httpMembers.get(member)?.session === session &&
      (this.#presence.get(member)?.pollId ?? pollId) === pollId
    );
  }

  #notePoll({ member, pollId }: PollRef): void {
    const { nowMs } = this;
    this.#presence.set(member, { seenMs: nowMs, polledMs: nowMs, pollId });
  }

  /**
   * A member that reads ahead keeps its partitions. During a rebalance that does not count as a poll, or it
   * could delay the rebalance for ever.
   */
  #noteReadAhead(name: string): HttpMemberRecord {
    const presence = this.#presence.get(name) as Presence;
    if (this.#ownership.isSettled(name)) presence.polledMs = this.nowMs;
    return this.#member(name);
  }

  /** Takes away the partitions that must move, and gives the member its free ones under a new assignment epoch. */
  #reconcile(name: string): HttpMemberRecord {
    const member = this.#member(name);
    if (!this.#ownership.mustSync(name)) return member;
    const newEpoch = member.grantCount + 1;
    const epochs = this.#ownership.available(name).map((key) => [key, member.grants[key] ?? newEpoch]);
    this.#put(name, { ...member, grants: Object.fromEntries(epochs), grantCount: newEpoch });
    return this.#member(name);
  }

  #put(name: string, member: HttpMemberRecord | null): void {
    const before = this.stored.httpMembers.get(name);
    this.context.groupStore.write({ key: ['member', this.stored.name, name], value: member });
    if (!member) {
      this.#presence.delete(name);
      this.#joinedMs.delete(name);
    }
    this.#ownership.update(name, before);
    this.changed.notify();
  }
}

/** Returns `known` itself if nothing changed. A broker that has not heard of a topic's growth does not undo it. */
function mergeSettings(known: MemberSettings | undefined, given: MemberSettings): MemberSettings {
  const counts = new Map(known?.topics.map(({ id, partitionCount }) => [id, partitionCount]));
  const topics = given.topics.map((topic) => ({
    ...topic,
    partitionCount: Math.max(topic.partitionCount, counts.get(topic.id) ?? 0),
  }));
  const merged = { ...given, topics };
  return known && JSON.stringify(merged) === JSON.stringify(known) ? known : merged;
}
