import { type PartitionKey, partitionKey } from '@highwater/rpc';
import { type Clock, getOrInsert, type Logger, Notifier } from '@highwater/runtime';
import type { SharePartitionApi } from '../../core/kafka-api.ts';
import { refusalOf, type Status } from '../admin/outcomes.ts';
import { wireStatus } from './groups.ts';
import { SessionPartition } from './session-partition.ts';

export const OPEN_EPOCH = 0;
export const CLOSE_EPOCH = -1;
const MAX_EPOCH = 2 ** 31 - 1;

export const MAX_SESSIONS = 10_000;
/** A fetch looks at every partition of its session. A broker has no more replicas than this. */
export const MAX_SESSION_PARTITIONS = 50_000;
export const MAX_TOTAL_PARTITIONS = 500_000;

/** Stands for a connection, which has one signal for as long as it lasts. */
type ConnectionId = AbortSignal;

export interface SessionRef {
  readonly group: string;
  readonly member: string;
}

/** What a ShareFetch changes in its session. */
export interface SessionChange {
  readonly added: readonly { readonly topicId: string; readonly partition: number }[];
  readonly forgotten: readonly PartitionKey[];
}

/** The partitions that one member fetches from this broker (KIP-932). */
export class ShareSession implements SessionRef {
  readonly group: string;
  readonly member: string;
  readonly connection: ConnectionId;
  readonly partitions = new Map<PartitionKey, SessionPartition>();
  /** The share partitions that the session no longer fetches from, but where the member may still hold locks. */
  readonly forgotten = new Set<SharePartitionApi>();
  /** Wakes the session's waiting fetch. */
  readonly changed: Notifier;
  nextEpoch = 1;
  /** Counts the fetches, each of which starts at another partition. */
  fetchCount = 0;
  requestsInProgress = 0;
  isClosed = false;

  constructor({ group, member }: SessionRef, connection: ConnectionId, clock: Clock) {
    this.group = group;
    this.member = member;
    this.connection = connection;
    this.changed = new Notifier(clock);
  }

  /** A member can acknowledge records of a partition that is not in its session. */
  partitionOf(topicId: string, partition: number): SessionPartition {
    return (
      this.partitions.get(partitionKey(topicId, partition)) ??
      new SessionPartition(this.group, topicId, partition, this.changed)
    );
  }

  /** The share partitions in which the member may hold locks. */
  shares(): Set<SharePartitionApi> {
    const open = Array.from(this.partitions.values(), ({ share }) => share ?? []).flat();
    return new Set([...open, ...this.forgotten].filter(({ ended }) => !ended));
  }
}

/**
 * The broker's share sessions, like Kafka's `ShareSessionCache`. A session ends when its member closes it or its
 * connection closes, and the member's locks are then released.
 */
export class ShareSessions {
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #sessions = new Map<string, ShareSession>();
  readonly #byConnection = new WeakMap<ConnectionId, Set<ShareSession>>();
  #partitionCount = 0;

  constructor(clock: Clock, logger: Logger) {
    this.#clock = clock;
    this.#logger = logger;
  }

  /** Replaces any session that the member has. The member keeps its locks. */
  open(ref: SessionRef, change: SessionChange, connection: ConnectionId): ShareSession | Status {
    const before = this.#sessions.get(keyOf(ref));
    if (!before && this.#sessions.size >= MAX_SESSIONS) return limitReached(`${MAX_SESSIONS} share sessions`);
    const refusal = this.#whyNoRoom(before, change.added.length);
    if (refusal) return refusal;
    const session = new ShareSession(ref, connection, this.#clock);
    if (before) {
      for (const share of before.shares()) session.forgotten.add(share);
      this.#remove(before);
    }
    this.#sessions.set(keyOf(ref), session);
    getOrInsert(this.#byConnection, connection, () => new Set()).add(session);
    this.#apply(session, change);
    return session;
  }

  /** Finds the session for a later request, and counts its epoch. */
  resume(ref: SessionRef, epoch: number, change?: SessionChange): ShareSession | Status {
    const session = this.#sessions.get(keyOf(ref));
    if (!session || session.isClosed)
      return wireStatus('SHARE_SESSION_NOT_FOUND', 'The member has no share session on this broker.');
    if (epoch === CLOSE_EPOCH) return session;
    if (epoch !== session.nextEpoch) {
      const message = `The share session's next epoch is ${session.nextEpoch}, not ${epoch}.`;
      return wireStatus('INVALID_SHARE_SESSION_EPOCH', message);
    }
    if (change) {
      const added = change.added.filter(
        ({ topicId, partition }) => !session.partitions.has(partitionKey(topicId, partition)),
      );
      const refusal = this.#whyNoRoom(session, session.partitions.size + added.length);
      if (refusal) return refusal;
      this.#apply(session, { ...change, added });
    }
    session.nextEpoch = epoch === MAX_EPOCH ? 1 : epoch + 1;
    return session;
  }

  /** Runs a request of the session. A session that closes meanwhile releases its locks only afterwards. */
  async serve<Reply>(session: ShareSession, epoch: number, work: () => Promise<Reply>): Promise<Reply> {
    session.requestsInProgress++;
    if (epoch === CLOSE_EPOCH) close(session);
    try {
      return await work();
    } finally {
      session.requestsInProgress--;
      if (session.isClosed) await this.#releaseIfIdle(session);
    }
  }

  onDisconnect(connection: ConnectionId): void {
    for (const session of this.#byConnection.get(connection) ?? []) {
      close(session);
      this.#releaseIfIdle(session).catch((error: unknown) =>
        this.#logger.error({ err: error }, "A share session's records could not be released"),
      );
    }
  }

  async #releaseIfIdle(session: ShareSession): Promise<void> {
    if (session.requestsInProgress > 0 || this.#sessions.get(keyOf(session)) !== session) return;
    this.#remove(session);
    // A lock that cannot be released now expires instead.
    await Promise.all(
      Array.from(session.shares(), (share) => share.releaseAll(session.member).catch(refusalOf)),
    );
  }

  #whyNoRoom(session: ShareSession | undefined, newCount: number): Status | undefined {
    if (newCount > MAX_SESSION_PARTITIONS)
      return limitReached(`${MAX_SESSION_PARTITIONS} partitions in one share session`);
    if (this.#partitionCount - (session?.partitions.size ?? 0) + newCount <= MAX_TOTAL_PARTITIONS)
      return undefined;
    return limitReached(`${MAX_TOTAL_PARTITIONS} partitions in all share sessions`);
  }

  #apply(session: ShareSession, { added, forgotten }: SessionChange): void {
    const { partitions } = session;
    this.#partitionCount -= partitions.size;
    for (const { topicId, partition } of added)
      partitions.set(partitionKey(topicId, partition), session.partitionOf(topicId, partition));
    for (const key of forgotten) {
      const share = partitions.get(key)?.share;
      if (share) session.forgotten.add(share);
      partitions.delete(key);
    }
    this.#partitionCount += partitions.size;
    for (const share of session.forgotten) if (share.ended) session.forgotten.delete(share);
  }

  #remove(session: ShareSession): void {
    close(session);
    this.#sessions.delete(keyOf(session));
    this.#byConnection.get(session.connection)?.delete(session);
    this.#partitionCount -= session.partitions.size;
  }
}

function close(session: ShareSession): void {
  session.isClosed = true;
  session.changed.notify();
}

/** Either name can hold any character, so the length keeps the two apart. */
function keyOf({ group, member }: SessionRef): string {
  return `${member.length}/${member}${group}`;
}

function limitReached(limit: string): Status {
  return wireStatus('SHARE_SESSION_LIMIT_REACHED', `A broker holds at most ${limit}.`);
}
