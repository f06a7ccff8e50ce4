import {
  type AssignedPartition,
  HighwaterError,
  type OffsetWithTopicId,
  type PartitionOffset,
  type RefusedOffset,
  type TopicPartition,
  TransactionError,
} from '@highwater/protocol/portable';
import { platform } from '#platform';
import { misuse } from '../checks.ts';
import type { Connection } from '../connection.ts';
import { knownCode } from '../refusals.ts';
import { hasCode, retryFor, retryWithin } from '../retry.ts';
import { AckCommitter } from './ack-committer.ts';
import { HandledOffsets } from './handled-offsets.ts';
import { MarkerSkips } from './marker-skips.ts';
import type { Membership, PollReply } from './membership.ts';
import { OutageTimer } from './outage-timer.ts';
import { PendingSeeks, type Seek } from './pending-seeks.ts';
import { ReadAhead } from './read-ahead.ts';
import type { ConsumerSettings } from './settings.ts';
import { type FetchRequest, keyOf, locate, type PositionWithTopicId, type Source } from './source.ts';
import type { Subscription } from './subscription.ts';
import type { GroupCommit, PartitionPosition } from './types.ts';
import type { WireRecord } from './wire-record.ts';

/**
 * While the consumer reads ahead, a commit is a separate request that waits for the disks, so commits are spaced out.
 */
const COMMIT_INTERVAL_MS = 100;
/** How long `close` tries to commit. The time covers a coordinator's failover. */
const CLOSING_COMMIT_LIMIT_MS = 10_000;

/**
 * Reads as a member of a group, and never lets the committed offsets pass the handled records. Its counterpart in
 * Kafka's Java client is `ConsumerCoordinator`.
 */
export class GroupSource implements Source {
  assignment: TopicPartition[] = [];
  readonly #connection: Connection;
  readonly #settings: ConsumerSettings;
  readonly #membership: Membership;
  readonly #subscription: Subscription;
  readonly #skips = new MarkerSkips();
  readonly #handled = new HandledOffsets();
  readonly #seeks = new PendingSeeks();
  /**
   * Whether a partition was lost with handled records that were not committed. Its next owner will handle them again.
   */
  #hasLostWork = false;
  /**
   * Counts the polls with records and the plain commits since the last transaction began. A transaction may commit the
   * bare cursor only if that covers a single poll.
   */
  #pollsAndCommits = 0;
  #isTransacting = false;
  /** This is set if a stream's acks say which records are handled. */
  #acks: AckCommitter | undefined;
  #hasPolled = false;
  #readAhead: ReadAhead | undefined;
  #nextCommitMs = 0;
  /**
   * These two maps give a topic's id by its name: as it is assigned now, and as it was when records last came from it.
   */
  #assignedIds = new Map<string, string>();
  readonly #fetchedIds = new Map<string, string | undefined>();
  readonly #reports: (() => void)[] = [];
  readonly #outage = new OutageTimer();

  constructor(
    connection: Connection,
    settings: ConsumerSettings,
    membership: Membership,
    subscription: Subscription,
  ) {
    this.#connection = connection;
    this.#settings = settings;
    this.#membership = membership;
    this.#subscription = subscription;
  }

  get mustFetch(): boolean {
    return this.#membership.mustPoll;
  }

  expectAcks(): void {
    this.#acks = new AckCommitter(this.#settings.membership.maxPollIntervalMs, {
      commit: (signal) => this.#commitMeanwhile(signal),
      keepAlive: async (signal) =>
        this.#membership.hasJoined &&
        this.#membership.readAhead({ ...this.#topicFields, paused: this.assignment }, signal),
    });
  }

  async fetch(request: FetchRequest, signal: AbortSignal): Promise<WireRecord[]> {
    await this.#subscription.refresh(signal);
    try {
      const early = await this.#takeReadAhead(request, signal);
      const [reply, seeks] = early ? [early, []] : await this.#poll(request, signal);
      const records = this.#accept(reply, seeks);
      if (request.readsAhead && this.#suggestsBacklog(reply)) this.#startReadAhead(request);
      return records;
    } catch (error) {
      if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) this.#subscription.expire();
      if (!this.#callsForRejoin(error)) throw error;
      this.#membership.forget();
      this.#setAssignment([]);
      const message = `The consumer joins its group again, so records that it had not committed will repeat. ${error.message}`;
      this.#reports.push(() =>
        this.#settings.warn(new HighwaterError(error.code, message, { cause: error })),
      );
      return [];
    }
  }

  report(): void {
    while (this.#reports.length > 0) this.#reports.shift()?.();
  }

  giveBack({ topic, topicId, partition, offset }: OffsetWithTopicId): void {
    this.#addSeek({ topic, topicId, partition, offset, isRewind: true });
  }

  seek(position: PartitionPosition): void {
    if (!this.#subscription.covers(position.topic))
      throw misuse(`The consumer does not read ${keyOf(position)}.`);
    const topicId = typeof position.offset === 'number' ? this.#assignedIds.get(position.topic) : undefined;
    this.#addSeek({ ...position, topicId, isRewind: false });
  }

  handled(record: OffsetWithTopicId): void {
    this.#handled.add(record);
    this.#acks?.noteAck();
  }

  commit(offsets?: readonly PartitionOffset[]): Promise<RefusedOffset[]> {
    const chosen =
      offsets?.map((offset) => ({ ...offset, topicId: this.#fetchedIds.get(offset.topic) })) ??
      this.#handled.all;
    this.#pollsAndCommits++;
    return retryFor(this.#connection.timeoutMs, (leftMs) => this.#commit(chosen, leftMs));
  }

  async commitThrough<Result>(send: (commit: GroupCommit) => Promise<Result>): Promise<Result> {
    const { position } = this.#membership;
    const offsets = this.#handled.all;
    const isOnePoll = this.#pollsAndCommits <= 1 && !this.#seeks.isCursorUnsafe;
    this.#pollsAndCommits = 0;
    try {
      if (this.#isTransacting) {
        const message = "The consumer's last transaction has no outcome yet. Await each before the next.";
        throw new TransactionError({ code: 'STALE_CURSOR', message }, 'aborted');
      }
      if (!position || this.#hasLostWork) {
        const message =
          'The consumer has lost partitions, or has not polled, since it handled these records.';
        throw new TransactionError({ code: 'STALE_CURSOR', message }, 'aborted');
      }
      this.#isTransacting = true;
      try {
        // The bare cursor is already past the transaction markers that follow the last record. Explicit offsets are
        // not.
        const result = await send(
          isOnePoll ? position : { ...position, offsets: this.#skips.advance(offsets) },
        );
        this.#handled.noteStored(offsets);
        return result;
      } finally {
        this.#isTransacting = false;
      }
    } catch (error) {
      // Joining again also fences a transaction whose outcome is unknown.
      this.#membership.restart();
      this.#setAssignment([]);
      this.#hasLostWork = false;
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#acks?.stop();
    this.#readAhead?.drop();
    try {
      const handled = this.#settings.autoCommit ? this.#handled.all : [];
      const limitMs = Math.min(CLOSING_COMMIT_LIMIT_MS, this.#connection.timeoutMs);
      await retryWithin(limitMs, (signal) => this.#commit(handled, limitMs, signal));
    } catch (cause) {
      if (!(cause instanceof HighwaterError)) throw cause;
      const message = `The consumer closed without committing its last records, so they may repeat. ${cause.message}`;
      throw new HighwaterError(cause.code, message, { cause });
    } finally {
      await this.#membership.leave();
    }
  }

  #callsForRejoin(error: unknown): error is HighwaterError {
    if (hasCode(error, 'FENCED_INSTANCE_ID')) this.#setAssignment([]);
    if (!hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION', 'OFFSET_OUT_OF_RANGE'))
      return this.#membership.isExpiry(error);
    // If a rewind points into a log that has gone, the consumer joins again and starts from the committed offsets.
    if (this.#seeks.all.every(({ isRewind }) => isRewind)) return this.#seeks.isCursorUnsafe;
    if (this.#membership.hasJoined && error.code === 'UNKNOWN_TOPIC_OR_PARTITION') {
      throw misuse(`The consumer cannot seek. ${error.message}`);
    }
    return false;
  }

  #addSeek(seek: Seek): void {
    this.#seeks.add(seek);
    this.#readAhead?.drop();
  }

  async #commit(
    offsets: readonly PartitionOffset[],
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<RefusedOffset[]> {
    if (offsets.length === 0) return [];
    const refused = await this.#membership.commit(this.#skips.advance(offsets), timeoutMs, signal);
    this.#handled.noteStored(offsets);
    return this.#handled.withoutRepeats(refused, offsets);
  }

  /** A consumer that has caught up waits in an ordinary poll, and has nothing to read ahead. */
  #suggestsBacklog({ records }: PollReply): boolean {
    const { maxRecords, maxBytes } = this.#settings.limits;
    return records.length >= maxRecords || textLengthOf(records) >= maxBytes / 2;
  }

  #startReadAhead({ paused, maxRecords }: FetchRequest): void {
    if (this.#seeks.all.length > 0) return;
    const isCommitDue = this.#settings.autoCommit && performance.now() >= this.#nextCommitMs;
    if (isCommitDue) this.#nextCommitMs = performance.now() + COMMIT_INTERVAL_MS;
    const handled = isCommitDue ? this.#handled.all : [];
    const fields = { ...this.#topicFields, maxRecords, paused: [...paused.values()] };
    this.#readAhead = new ReadAhead(this.#membership, fields, (signal) =>
      this.#commit(handled, this.#connection.timeoutMs, signal),
    );
  }

  async #takeReadAhead({ readsAhead }: FetchRequest, signal: AbortSignal): Promise<PollReply | undefined> {
    const readAhead = this.#readAhead;
    if (!readsAhead) readAhead?.drop();
    // A read-ahead does not wait for `minBytes` as a poll does, so a reply with less is dropped.
    const isEnough = (reply: PollReply): boolean =>
      this.#suggestsBacklog(reply) || textLengthOf(reply.records) >= this.#settings.limits.minBytes;
    const reply = await readAhead?.take(isEnough, signal);
    this.#readAhead = undefined;
    return reply;
  }

  /** Resolves to the reply, and to the seeks that it followed. */
  async #poll({ paused, maxRecords }: FetchRequest, signal: AbortSignal): Promise<[PollReply, Seek[]]> {
    const handled = this.#handled.all;
    const seeks = this.#seeks.all;
    // Committing the cursor with the poll saves a request.
    const commitsCursor = this.#settings.autoCommit && !this.#acks && !this.#seeks.isCursorUnsafe;
    if (this.#settings.autoCommit && !commitsCursor) {
      await this.#commit(handled, this.#connection.timeoutMs, signal);
    }
    for (const seek of seeks) if (!isLocated(seek)) await this.#locate(seek, signal);
    const fields = {
      ...this.#topicFields,
      maxRecords,
      autoCommit: commitsCursor,
      // A seek that could not be located is sent too, so that the broker refuses a partition that its topic lacks.
      seek: seeks.map(({ isRewind, ...seek }) => (isLocated(seek) ? seek : { ...seek, offset: 0 })),
      paused: [...paused.values()],
    };
    // A poll that waits for records says only at its end that it has committed. A separate commit tells the consumer
    // sooner, so that `close` has nothing left to commit if the brokers go down meanwhile.
    const timer = platform.setBackgroundTimeout(() => void this.#commitMeanwhile(signal), COMMIT_INTERVAL_MS);
    const reply = await this.#membership.poll(fields, signal).finally(() => clearTimeout(timer));
    this.#hasPolled = true;
    if (commitsCursor) this.#handled.notePolled(handled, reply.commitPending === true);
    return [reply, seeks.filter(isLocated)];
  }

  get #topicFields(): object {
    const { topics } = this.#subscription;
    return { topics, from: this.#subscription.startFrom(this.#settings.from, this.#hasPolled) };
  }

  /** Commits between polls. A failure is ignored, because the next poll meets the same failure and reports it. */
  async #commitMeanwhile(signal: AbortSignal): Promise<void> {
    if (this.#settings.autoCommit)
      await this.#commit(this.#handled.all, this.#connection.timeoutMs, signal).catch(() => {});
  }

  /** Turns the seek's position into an offset. A seek in a missing topic waits, and does not hold up the others. */
  async #locate(seek: Seek, signal: AbortSignal): Promise<void> {
    try {
      Object.assign(seek, await locate(this.#connection, seek, this.#settings.isolation, signal));
    } catch (error) {
      if (!hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) throw error;
    }
  }

  /** Applies a poll's reply, and returns the records to hand over. `sent` has the seeks that the poll carried. */
  #accept(
    { records, assignment, skippedTo = [], gaps = [], unavailable = [] }: PollReply,
    sent: readonly Seek[],
  ): WireRecord[] {
    if (records.length > 0) this.#pollsAndCommits++;
    const owned = this.#setAssignment(assignment);
    let topic: string | undefined;
    let topicId: string | undefined;
    for (const record of records) {
      if (record.topic !== topic) {
        ({ topic } = record);
        topicId = this.#assignedIds.get(topic);
        this.#fetchedIds.set(topic, topicId);
      }
      record.topicId = topicId;
    }
    if (this.#outage.callsForAnotherBroker(unavailable.some(({ partition }) => partition >= 0)))
      this.#connection.tryAnotherBroker();
    for (const gap of gaps) {
      this.#handled.rewind(gap);
      this.#skips.forget(gap);
      this.#reports.push(() => this.#settings.onGap(gap));
    }
    this.#skips.note(records, skippedTo);
    for (const { code, detail } of unavailable)
      this.#reports.push(() => this.#settings.warn(new HighwaterError(knownCode(code), detail)));
    return this.#seeks.accept(records, sent, owned);
  }

  #setAssignment(assignment: readonly AssignedPartition[]): Set<string> {
    const owned = new Set(assignment.map(keyOf));
    this.assignment = assignment.map(({ topic, partition }) => ({ topic, partition }));
    this.#assignedIds = new Map(assignment.map(({ topic, topicId }) => [topic, topicId]));
    const wasRecreated = ({ topic, topicId }: PositionWithTopicId): boolean =>
      topicId !== undefined && topicId !== (this.#assignedIds.get(topic) ?? topicId);
    if (this.#handled.drop((handled) => !owned.has(keyOf(handled)) || wasRecreated(handled)))
      this.#hasLostWork = true;
    this.#seeks.prune(owned, wasRecreated);
    return owned;
  }
}

/** The length of the text is close enough to the size in bytes. */
function textLengthOf(records: readonly WireRecord[]): number {
  return records.reduce((sum, { key, value }) => sum + (key?.length ?? 0) + (value?.length ?? 0), 0);
}

function isLocated({ offset }: PositionWithTopicId): boolean {
  return typeof offset === 'number';
}
