import { hostsOf } from '@highwater/metadata';
import { offsetAfter } from '@highwater/protocol';
import {
  type Channel,
  FETCH_WINDOW,
  type FetchedPartition,
  type FetchPosition,
  type FetchProgress,
  type FetchSessionTerms,
  type PartitionKey,
  type ReplicaFetchReply,
  type ReplicaFetchRequest,
} from '@highwater/rpc';
import type { Timer } from '@highwater/runtime';
import type { ReadRange } from '@highwater/storage';
import type { BrokerContext } from '../../context.ts';
import type { CopyThrottle } from '../copy-throttle.ts';
import type { Replica } from '../replica.ts';
import { FetchReply } from './fetch-reply.ts';
import type { FollowerContact, Leadership } from './leadership.ts';
import { type Correction, correctionFor, giveWayIfBehind, isOvertaken } from './log-comparison.ts';

export interface SessionHost {
  readonly context: BrokerContext;
  readonly replicas: ReadonlyMap<PartitionKey, Replica>;
  readonly throttle: CopyThrottle;
}

type Mutable<Fields> = { -readonly [Name in keyof Fields]: Fields[Name] };
type Answer = Mutable<FetchedPartition>;

/** One partition of a session, from one of the follower's positions until its next. */
interface Cursor {
  /** With the progress that the follower has reported since. */
  readonly position: Mutable<FetchPosition>;
  /** Where the follower's log will end once it has appended all that was sent. */
  fetchOffset: number;
  /** The one that has compared the position with its log. */
  leadership: Leadership | undefined;
  correction: Correction | undefined;
  /** Nothing more is sent until the follower gives a new position. */
  isSpent: boolean;
  /** Until when the follower's own throttle wants no records. */
  readonly heldUntilMs: number;
}

/** A cursor whose partition this broker leads, in the epoch that the follower knows. */
interface Served {
  readonly cursor: Cursor;
  readonly replica: Replica;
  readonly leadership: Leadership;
}

/** What a leader knows of one follower, and the replies that it sends to it. */
export class FetchSession implements FollowerContact {
  readonly follower: number;
  readonly incarnation: string;
  readonly number: number;
  lastSeenMs = 0;
  sentReplies = 0;
  acknowledgedReplies = 0;
  readonly #host: SessionHost;
  readonly #channel: Channel<ReplicaFetchReply>;
  readonly #terms: FetchSessionTerms;
  /** Kept even for an epoch that this broker does not lead yet, so the follower need not ask again. */
  readonly #cursors = new Map<PartitionKey, Cursor>();
  /** The partitions with something to tell, longest waiting first. */
  readonly #pending = new Set<PartitionKey>();
  /** Those with records to send, which a move's throttle holds back. */
  readonly #throttled = new Set<PartitionKey>();
  /** Those with only a new high watermark. It goes with their next records, or else within `waitMs`. */
  readonly #committed = new Set<PartitionKey>();
  #isUrgent = false;
  #isReplying = false;
  #isClosed = false;
  #regularTimer: Timer | undefined;
  #throttleTimer: Timer | undefined;

  constructor(host: SessionHost, channel: Channel<ReplicaFetchReply>, terms: FetchSessionTerms) {
    this.follower = terms.follower;
    this.incarnation = terms.incarnation;
    this.number = terms.session;
    this.#host = host;
    this.#channel = channel;
    this.#terms = terms;
    this.#replyRegularly();
  }

  receive(request: ReplicaFetchRequest): void {
    this.lastSeenMs = this.#host.context.clock.monotonicMs();
    this.acknowledgedReplies = request.acknowledged;
    for (const key of request.forgotten) this.#forget(key);
    for (const position of request.positions) {
      const cursor: Cursor = {
        position,
        fetchOffset: position.endOffset,
        leadership: undefined,
        correction: undefined,
        isSpent: false,
        heldUntilMs: this.lastSeenMs + (position.copyDelayMs ?? 0),
      };
      this.#cursors.set(position.key, cursor);
      this.#admit(cursor);
    }
    for (const progress of request.progress) this.#recordProgress(progress);
    this.#replySoon();
  }

  admitWaiting(key: PartitionKey): void {
    const cursor = this.#cursors.get(key);
    if (cursor) this.#admit(cursor);
  }

  announce(key: PartitionKey, news: 'records' | 'high-watermark'): void {
    if (!this.#cursors.has(key) || this.#throttled.has(key)) return;
    if (news === 'high-watermark') this.#committed.add(key);
    else {
      this.#pending.add(key);
      this.#hurry();
    }
  }

  stopReplying(): void {
    this.#isClosed = true;
    this.#regularTimer?.cancel();
    this.#throttleTimer?.cancel();
  }

  /** The follower has begun another session. */
  end(): void {
    for (const key of this.#cursors.keys()) this.#forget(key);
    this.#channel.close();
  }

  #forget(key: PartitionKey): void {
    this.#cursors.delete(key);
    this.#host.replicas.get(key)?.leadership?.forgetFetch(this.follower);
  }

  #served(cursor: Cursor | undefined): Served | undefined {
    const replica = cursor && this.#host.replicas.get(cursor.position.key);
    const leadership = replica?.leadership;
    if (!cursor || !replica || leadership?.state.leader_epoch !== cursor.position.leaderEpoch)
      return undefined;
    return hostsOf(leadership.state).includes(this.follower) ? { cursor, replica, leadership } : undefined;
  }

  /** Compares the follower's log with the leader's (KIP-320). */
  #admit(cursor: Cursor): void {
    const served = this.#served(cursor);
    if (!served) return;
    const { replica, leadership } = served;
    const { position } = cursor;
    const correction = correctionFor(leadership, this.follower, position);
    if (correction && giveWayIfBehind(replica, leadership, this.follower, position, correction)) return;
    cursor.leadership = leadership;
    cursor.correction = correction;
    this.#throttled.delete(position.key);
    if (correction) leadership.forgetFetch(this.follower);
    else leadership.recordFetch(this, position);
    const regainsClaim = position.isIncomplete && leadership.holdsAllCommitted(position);
    this.#pending.add(position.key);
    const { startOffset, endOffset } = leadership.log;
    const isBehind =
      (cursor.fetchOffset < endOffset && !position.diskFull) || position.startOffset < startOffset;
    if (correction || regainsClaim || isBehind) this.#hurry();
  }

  #recordProgress([key, lastEpoch, endOffset, syncedOffset]: FetchProgress): void {
    const cursor = this.#cursors.get(key);
    if (!cursor) return;
    const { position } = cursor;
    position.lastEpoch = lastEpoch;
    position.endOffset = endOffset;
    position.syncedOffset = syncedOffset;
    const leadership = this.#served(cursor)?.leadership;
    if (!leadership || cursor.correction) return;
    // A log that matched the leader's still does after taking its batches.
    const isRoutine = leadership === cursor.leadership && !position.isIncomplete && !position.unverified;
    if (isRoutine) leadership.recordFetch(this, position);
    else this.#admit(cursor);
  }

  #hurry(): void {
    this.#isUrgent = true;
    this.#replySoon();
  }

  #replySoon(): void {
    const hasWindow = this.sentReplies - this.acknowledgedReplies < FETCH_WINDOW;
    if (!this.#isUrgent || !hasWindow || this.#isReplying || this.#isClosed) return;
    this.#isReplying = true;
    const { clock, fail } = this.#host.context;
    // Appends that arrive in the same turn then share the reply.
    clock.defer(() => this.#reply().catch(fail));
  }

  /** Each reply is also a sign of life, and so is the follower's acknowledgement of it. */
  readonly #replyRegularly = (): void => {
    for (const key of this.#committed) if (!this.#throttled.has(key)) this.#pending.add(key);
    this.#committed.clear();
    this.#hurry();
    this.#regularTimer = this.#host.context.clock.after(this.#terms.waitMs, this.#replyRegularly);
  };

  async #reply(): Promise<void> {
    const reply = new FetchReply(Math.ceil(this.#terms.maxBytes / FETCH_WINDOW));
    this.#isUrgent = false;
    for (const key of [...this.#throttled, ...this.#pending]) {
      if (reply.bytesLeft <= 0) {
        this.#isUrgent = true;
        break;
      }
      this.#pending.delete(key);
      this.#throttled.delete(key);
      const served = this.#served(this.#cursors.get(key));
      if (!served || served.cursor.isSpent || served.cursor.leadership !== served.leadership) continue;
      const range = this.#answerWithoutRecords(served, reply) ? undefined : this.#rangeFor(served, reply);
      if (!range) continue;
      const { log } = served.leadership;
      const views = log.peek(range);
      if (views) {
        reply.add(this.#answerWithRecords(served, views), views);
        continue;
      }
      reply.copyViews();
      const batches = await log.read(range).catch((error: unknown) => served.replica.fail(log, error));
      if (!batches || served.leadership.ended || this.#cursors.get(key) !== served.cursor) continue;
      // Retention or compaction may have overtaken the follower during the read.
      if (!this.#answerWithoutRecords(served, reply))
        reply.addRead(this.#answerWithRecords(served, [batches]), batches);
    }
    this.sentReplies++;
    this.#channel.send({ partitions: reply.partitions }, reply.payload);
    this.#isReplying = false;
    this.#awaitThrottles();
    this.#replySoon();
  }

  /** False, with nothing added to the reply, if the follower is due some records. */
  #answerWithoutRecords(served: Served, reply: FetchReply): boolean {
    const { cursor, leadership } = served;
    const { log } = leadership;
    const { position, fetchOffset } = cursor;
    if (!cursor.correction && isOvertaken(log, fetchOffset, position.tombstoneHorizon))
      cursor.correction = { restartAt: log.startOffset };
    const { correction } = cursor;
    if (correction) {
      cursor.isSpent = true;
      if ('restartAt' in correction) {
        const producers = log.producersBeforeStart();
        const restart = { offset: log.startOffset, tombstoneHorizon: log.tombstoneHorizon };
        reply.add({ ...answerTo(served), restart, sizeBytes: producers.length }, [producers]);
      } else reply.add({ ...answerTo(served), ...correction });
    } else if (position.isIncomplete && leadership.holdsAllCommitted(position)) {
      reply.add({ ...answerTo(served), caughtUp: true });
    } else if (fetchOffset === log.endOffset || position.diskFull) {
      reply.add(answerTo(served));
    } else return false;
    return true;
  }

  /** Undefined while a throttle holds the partition back. */
  #rangeFor({ cursor, replica, leadership }: Served, { bytesLeft }: FetchReply): ReadRange | undefined {
    const { throttle } = this.#host;
    const isThrottled = throttle.appliesTo(replica, this.follower);
    if (isThrottled && this.#copyDelayMs(replica.key) > 0) {
      this.#throttled.add(replica.key);
      return undefined;
    }
    const maxBytes = Math.min(
      bytesLeft,
      this.#terms.partitionMaxBytes,
      cursor.position.copyBytes ?? bytesLeft,
      isThrottled ? throttle.burstBytes(replica) : bytesLeft,
    );
    return { offset: cursor.fetchOffset, endOffset: leadership.log.endOffset, maxBytes };
  }

  #answerWithRecords(served: Served, batches: readonly Buffer[]): FetchedPartition {
    const { cursor, replica, leadership } = served;
    const { log } = leadership;
    const { throttle } = this.#host;
    const { fetchOffset } = cursor;
    let sizeBytes = 0;
    for (const part of batches) sizeBytes += part.length;
    if (throttle.appliesTo(replica, this.follower)) throttle.charge(replica, sizeBytes);
    const answer = answerTo(served);
    answer.sizeBytes = sizeBytes;
    answer.fetchOffset = fetchOffset;
    answer.ageMs = log.ageOf(fetchOffset);
    if (sizeBytes > 0) cursor.fetchOffset = offsetAfter(batches.at(-1) as Buffer);
    cursor.isSpent = cursor.position.copyBytes !== undefined;
    if (!cursor.isSpent && cursor.fetchOffset < log.endOffset) this.announce(replica.key, 'records');
    return answer;
  }

  #awaitThrottles(): void {
    if (this.#throttled.size === 0 || this.#isClosed) return;
    let delayMs = this.#terms.waitMs;
    for (const key of this.#throttled) delayMs = Math.min(delayMs, this.#copyDelayMs(key));
    this.#throttleTimer?.cancel();
    this.#throttleTimer = this.#host.context.clock.after(delayMs, () => this.#hurry());
  }

  /** Until the throttles of both brokers let more of a move's records pass. */
  #copyDelayMs(key: PartitionKey): number {
    const { replicas, throttle, context } = this.#host;
    const replica = replicas.get(key);
    const heldMs = (this.#cursors.get(key)?.heldUntilMs ?? 0) - context.clock.monotonicMs();
    return replica ? Math.ceil(Math.max(throttle.delayMs(replica), heldMs)) : 0;
  }
}

/** What every answer has. An unverified follower is told once that it has caught up. */
function answerTo({ cursor, leadership }: Served): Answer {
  const { position } = cursor;
  const { highWatermark, log } = leadership;
  const answer: Answer = {
    key: position.key,
    positionId: position.id,
    highWatermark,
    startOffset: log.startOffset,
  };
  if (position.unverified && !cursor.correction && leadership.holdsAllCommitted(position)) {
    answer.caughtUp = true;
    position.unverified = undefined;
  }
  return answer;
}
