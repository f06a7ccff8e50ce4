import { type GroupState, HighwaterError } from '@highwater/protocol';
import {
  type Cursor,
  decodeCursor,
  digestOf,
  epochOfCommit,
  type GroupReport,
  isOfEarlierJoin,
  type KeyedCommit,
  type KeyedOffset,
  type MemberSettings,
  type PartitionKey,
  type PollRef,
  type SyncMemberReply,
  type SyncMemberRequest,
  verifyCursor,
} from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { MemberRecord } from '../log/records.ts';
import type { StoredGroup } from '../log/state.ts';
import { type Ledger, resumeOffset } from './ledger.ts';
import { Ownership, ownedBy } from './ownership.ts';
import { checkUnused, offsetsToTransact } from './transacted-offsets.ts';

/** Not stored: under a new coordinator every member starts with a full session. */
interface Presence {
  seenMs: number;
  polledMs: number;
  pollId: string | undefined;
}

type Refusal = readonly [key: PartitionKey, offset: number, reason: string];

export function unknownMember(name: string): HighwaterError {
  return new HighwaterError(
    'UNKNOWN_MEMBER_ID',
    `Member ${JSON.stringify(name)} has expired or left, so its cursor is stale. Poll with no cursor to join again.`,
  );
}

/** A group of HTTP members. The coordinator assigns, and a partition moves only when its owner has let go. */
export class HttpGroup {
  readonly protocol = 'http';
  lastJoinMs: number;
  readonly #ledger: Ledger;
  readonly #stored: StoredGroup;
  readonly #ownership: Ownership;
  readonly #presence = new Map<string, Presence>();
  readonly #changed: Notifier;
  /** A poll that found records leaves its watch behind, for the member's next one to end. */
  readonly #watches = new Map<string, AbortController>();
  /** When each session began. The others began before this coordinator took over, at the latest. */
  readonly #joinedMs = new Map<string, number>();
  readonly #startedMs: number;
  #closed = false;

  constructor(ledger: Ledger, stored: StoredGroup) {
    this.#ledger = ledger;
    this.#stored = stored;
    this.#ownership = new Ownership(stored.members);
    this.#changed = new Notifier(ledger.clock);
    this.#startedMs = ledger.clock.monotonicMs();
    this.lastJoinMs = this.#startedMs;
    this.renewSessions();
  }

  get memberCount(): number {
    return this.#stored.members.size;
  }

  get state(): GroupState {
    return [...this.#stored.members.keys()].every((name) => this.#ownership.isSettled(name))
      ? 'Stable'
      : 'PreparingRebalance';
  }

  /** `onAdmitted` runs once the request is known to be genuine, and before the reply is made. */
  sync(request: SyncMemberRequest, onAdmitted: () => void): SyncMemberReply {
    const { member: name, session } = request;
    const known = this.#stored.members.get(name);
    if (request.resumed && !this.#isCurrent(request)) return { outcome: 'superseded' };
    if (request.cursor !== undefined) {
      const { cursor } = this.#authenticate(name, request.cursor);
      if (request.autoCommit)
        this.#ledger.putOffsetsLazily(this.#stored, this.#commitsOf(name, cursor).accepted);
    } else if (known && known.session !== session) {
      const { takeover } = request;
      if (!takeover) return { outcome: 'taken', session: known.session };
      const ageMs = this.#ledger.clock.monotonicMs() - (this.#joinedMs.get(name) ?? this.#startedMs);
      if (takeover.session !== known.session || ageMs < takeover.waitedMs) return { outcome: 'superseded' };
    } else if (!known && this.memberCount >= this.#ledger.config['group.max.size']) {
      throw new HighwaterError(
        'GROUP_MAX_SIZE_REACHED',
        `The group has ${this.memberCount} members (group.max.size).`,
      );
    }

    onAdmitted();
    const settings = mergeSettings(known?.settings, request.settings);
    if (known?.session !== session) {
      const secret = this.#ledger.random.id();
      this.lastJoinMs = this.#ledger.clock.monotonicMs();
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
    const member = request.readAhead ? this.#noteReadAhead(name) : this.#regrant(name);
    if (!request.readAhead) this.#notePoll(request);

    const owned = ownedBy(member).map((key) => ({
      key,
      assignmentEpoch: member.grants[key] as number,
      committed: resumeOffset(this.#stored, key),
      validInEpoch: epochOfCommit(this.#stored.offsets.get(key)),
    }));
    return { outcome: 'synced', secret: member.secret, owned, rebalancing: !this.#ownership.isSettled(name) };
  }

  /** Resolves to whether the waiting poll should sync again. */
  async watch(poll: PollRef, waitMs: number, signal: AbortSignal): Promise<boolean> {
    if (!this.#isCurrent(poll)) return true;
    this.#notePoll(poll);
    const { sessionTimeoutMs, maxPollIntervalMs } = (this.#stored.members.get(poll.member) as MemberRecord)
      .settings;
    const mustSync = (): boolean =>
      this.#closed || !this.#isCurrent(poll) || this.#ownership.mustSync(poll.member);
    const ended = new AbortController();
    signal.addEventListener('abort', () => ended.abort());
    this.#watches.get(poll.member)?.abort();
    this.#watches.set(poll.member, ended);
    const result = await this.#changed.until(
      mustSync,
      Math.min(waitMs, sessionTimeoutMs / 3, maxPollIntervalMs / 3),
      ended.signal,
    );
    if (this.#watches.get(poll.member) === ended) this.#watches.delete(poll.member);
    // The time for handling records counts from when the wait ends, however it ends.
    if (this.#isCurrent(poll)) this.#notePoll(poll);
    return result;
  }

  commit(name: string, cursorText: string, offsets: readonly KeyedOffset[] | undefined): Refusal[] {
    const { cursor, member } = this.#authenticate(name, cursorText);
    if (!offsets) {
      const { accepted, refused } = this.#commitsOf(name, cursor);
      this.#ledger.putOffsets(this.#stored, accepted);
      return refused;
    }
    const refused: Refusal[] = [];
    const accepted: KeyedCommit[] = [];
    for (const [key, offset] of offsets) {
      const committed = resumeOffset(this.#stored, key) ?? -1;
      const position = cursor.positions.get(key);
      if (!position || position.assignmentEpoch !== member.grants[key])
        refused.push([key, offset, NOT_OWNED]);
      else if (offset < committed && position.rewoundFrom !== committed) {
        refused.push([
          key,
          offset,
          `The group has committed ${committed}, and only a reset moves an offset back.`,
        ]);
      } else if (offset !== committed || position.rewoundFrom === committed)
        accepted.push([key, { offset, validInEpoch: position.validInEpoch }]);
    }
    this.#ledger.putOffsets(this.#stored, accepted);
    return refused;
  }

  /** Throws unless the cursor may serve a transaction. The function that it returns commits, and cannot fail. */
  prepareTransaction(
    name: string,
    cursorText: string,
    given: readonly KeyedOffset[] | undefined,
  ): () => void {
    const { cursor, member } = this.#authenticate(name, cursorText);
    const usedCursor = { turn: cursor.turn, digest: digestOf(cursorText) };
    checkUnused(member, usedCursor);
    const offsets = offsetsToTransact(this.#stored, member, cursor, given);
    this.#ledger.checkRoomForOffsets(this.#stored, offsets);
    return () => {
      this.#ledger.writeOffsets(this.#stored, offsets);
      this.#ledger.write({
        key: ['member', this.#stored.name, name],
        value: { ...member, usedCursor },
      });
    };
  }

  /** Returns whether the member's partitions are about to change. */
  heartbeat(name: string, cursorText: string): boolean {
    this.#authenticate(name, cursorText);
    return !this.#ownership.isSettled(name);
  }

  /** A cursor of an earlier session removes nobody. */
  remove(name: string, cursorText: string | undefined): void {
    const member = this.#stored.members.get(name);
    if (!member) return;
    if (cursorText !== undefined) {
      const cursor = decodeCursor(cursorText, digestOf(this.#stored.name, name));
      if (cursor.session !== member.session || isOfEarlierJoin(cursor, member.secret)) return;
      verifyCursor(cursorText, member.secret);
    }
    this.#put(name, null);
  }

  expire(nowMs: number): void {
    for (const [name, { seenMs, polledMs }] of this.#presence) {
      if (this.#ledger.isAppendFull) return;
      const { sessionTimeoutMs, maxPollIntervalMs } = (this.#stored.members.get(name) as MemberRecord)
        .settings;
      if (nowMs - seenMs > sessionTimeoutMs || nowMs - polledMs > maxPollIntervalMs) this.#put(name, null);
    }
  }

  renewSessions(): void {
    const nowMs = this.#ledger.clock.monotonicMs();
    for (const name of this.#stored.members.keys()) {
      this.#presence.set(name, { seenMs: nowMs, polledMs: nowMs, pollId: this.#presence.get(name)?.pollId });
    }
  }

  close(): void {
    this.#closed = true;
    this.#changed.notify();
  }

  describe(): Pick<GroupReport, 'strategy' | 'members'> {
    const members = Array.from(this.#stored.members, ([name, member]) => ({
      name,
      clientId: member.settings.clientId,
      host: member.host,
      topics: member.settings.topics.map((topic) => topic.name),
      owned: ownedBy(member),
    }));
    return { strategy: this.#ownership.strategy, members };
  }

  #authenticate(name: string, cursorText: string): { cursor: Cursor; member: MemberRecord } {
    const cursor = decodeCursor(cursorText, digestOf(this.#stored.name, name));
    const member = this.#stored.members.get(name);
    if (!member) throw unknownMember(name);
    if (member.session !== cursor.session) {
      throw new HighwaterError(
        'FENCED_INSTANCE_ID',
        `Someone has joined as ${JSON.stringify(name)} since this cursor was given. Give each consumer a member name of its own.`,
      );
    }
    if (isOfEarlierJoin(cursor, member.secret)) throw unknownMember(name);
    verifyCursor(cursorText, member.secret);
    (this.#presence.get(name) as Presence).seenMs = this.#ledger.clock.monotonicMs();
    return { cursor, member };
  }

  #isCurrent({ member, session, pollId }: PollRef): boolean {
    return (
      this.#stored.members.get(member)?.session === session &&
      (this.#presence.get(member)?.pollId ?? pollId) === pollId
    );
  }

  #notePoll({ member, pollId }: PollRef): void {
    const nowMs = this.#ledger.clock.monotonicMs();
    this.#presence.set(member, { seenMs: nowMs, polledMs: nowMs, pollId });
  }

  /** The member still has records in hand, so it keeps its partitions. It must not put off a rebalance for ever. */
  #noteReadAhead(name: string): MemberRecord {
    const presence = this.#presence.get(name) as Presence;
    if (this.#ownership.isSettled(name)) presence.polledMs = this.#ledger.clock.monotonicMs();
    return this.#stored.members.get(name) as MemberRecord;
  }

  /** An old cursor sent again is behind the committed offsets, which is no fault. */
  #commitsOf(name: string, cursor: Cursor): { accepted: KeyedCommit[]; refused: Refusal[] } {
    const { grants } = this.#stored.members.get(name) as MemberRecord;
    const refused: Refusal[] = [];
    const accepted: KeyedCommit[] = [];
    for (const [key, { assignmentEpoch, offset, rewoundFrom, validInEpoch }] of cursor.positions) {
      const committed = resumeOffset(this.#stored, key) ?? -1;
      if (offset <= committed && rewoundFrom !== committed) continue;
      if (assignmentEpoch === grants[key]) accepted.push([key, { offset, validInEpoch }]);
      else refused.push([key, offset, NOT_OWNED]);
    }
    return { accepted, refused };
  }

  #regrant(name: string): MemberRecord {
    const member = this.#stored.members.get(name) as MemberRecord;
    if (!this.#ownership.mustSync(name)) return member;
    const grantCount = member.grantCount + 1;
    const grants = Object.fromEntries(
      this.#ownership.available(name).map((key) => [key, member.grants[key] ?? grantCount]),
    );
    const next = { ...member, grants, grantCount };
    this.#put(name, next);
    return next;
  }

  #put(name: string, member: MemberRecord | null): void {
    const before = this.#stored.members.get(name);
    this.#ledger.write({ key: ['member', this.#stored.name, name], value: member });
    if (!member) {
      this.#presence.delete(name);
      this.#joinedMs.delete(name);
    }
    this.#ownership.update(name, before);
    this.#changed.notify();
  }
}

const NOT_OWNED = 'The member does not own this partition, or has not all along since this cursor was given.';

/** The same object if nothing changed. A broker that has not heard of a topic's growth does not undo it. */
function mergeSettings(known: MemberSettings | undefined, given: MemberSettings): MemberSettings {
  const counts = new Map(known?.topics.map(({ id, partitionCount }) => [id, partitionCount]));
  const topics = given.topics.map((topic) => ({
    ...topic,
    partitionCount: Math.max(topic.partitionCount, counts.get(topic.id) ?? 0),
  }));
  const merged = { ...given, topics };
  return known && JSON.stringify(merged) === JSON.stringify(known) ? known : merged;
}
