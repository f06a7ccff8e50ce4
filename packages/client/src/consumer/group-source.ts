import {
  type AssignedPartition,
  HighwaterError,
  type PartitionOffset,
  type PinnedOffset,
  type RefusedOffset,
  type TopicPartition,
  TransactionError,
} from '@highwater/protocol';
import { misuse } from '../checks.ts';
import { type Connection, knownCode } from '../connection.ts';
import { hasCode, retryFor } from '../retry.ts';
import { HandledOffsets } from './handled-offsets.ts';
import type { Membership, PollReply } from './membership.ts';
import { ReadAhead } from './read-ahead.ts';
import type { ConsumerSettings } from './settings.ts';
import { type FetchRequest, keyOf, locate, type PinnedPosition, type Source } from './source.ts';
import type { GroupCommit, PartitionPosition } from './types.ts';
import type { WireRecord } from './wire-record.ts';

/** How long one broker may go on calling partitions unavailable. It doubles, since they may well be. */
const FIRST_PATIENCE_MS = 1_000;
const MAX_PATIENCE_MS = 30_000;
/** While it reads ahead, a commit is a request of its own that waits for the disks, so not every poll has one. */
const COMMIT_INTERVAL_MS = 100;

interface Seek extends PinnedPosition {
  /** It undoes a fetch, so it is void once the partition has gone. One that the caller asked for waits. */
  readonly isRewind: boolean;
}

/** Reads as a member of a group, and keeps what is committed from passing what is handled. */
export class GroupSource implements Source {
  assignment: TopicPartition[] = [];
  readonly #connection: Connection;
  readonly #settings: ConsumerSettings;
  readonly #membership: Membership;
  readonly #topics: readonly string[];
  readonly #handled = new HandledOffsets();
  readonly #seeks = new Map<string, Seek>();
  /** Where the cursor may be past records that were not handled, so that it must not be committed. */
  readonly #moved = new Set<string>();
  /** A partition went with handled records that were not committed, which its next owner will handle again. */
  #hasLostWork = false;
  /** Polls with records and plain commits since the last transaction began. A cursor alone covers just one poll. */
  #stepCount = 0;
  #isTransacting = false;
  #readAhead: ReadAhead | undefined;
  #nextCommitMs = 0;
  /** By name: the ids of the assigned topics, and of those that records last came from. */
  #assignedIds = new Map<string, string>();
  readonly #fetchedIds = new Map<string, string | undefined>();
  readonly #reports: (() => void)[] = [];
  #outage: { readonly sinceMs: number; readonly patienceMs: number } | undefined;

  constructor(
    connection: Connection,
    settings: ConsumerSettings,
    membership: Membership,
    topics: readonly string[],
  ) {
    this.#connection = connection;
    this.#settings = settings;
    this.#membership = membership;
    this.#topics = topics;
  }

  get mustFetch(): boolean {
    return this.#membership.mustPoll;
  }

  async fetch(request: FetchRequest, signal: AbortSignal): Promise<WireRecord[]> {
    try {
      const early = await this.#takeReadAhead(request, signal);
      const [reply, seeks] = early ? [early, []] : await this.#poll(request, signal);
      const records = this.#accept(reply, seeks);
      if (request.readsAhead && this.#suggestsBacklog(reply)) this.#startReadAhead(request);
      return records;
    } catch (error) {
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

  giveBack({ topic, topicId, partition, offset }: PinnedOffset): void {
    this.#move({ topic, topicId, partition, offset, isRewind: true });
  }

  seek(position: PartitionPosition): void {
    if (!this.#topics.includes(position.topic))
      throw misuse(`The consumer does not read ${keyOf(position)}.`);
    const topicId = typeof position.offset === 'number' ? this.#assignedIds.get(position.topic) : undefined;
    this.#move({ ...position, topicId, isRewind: false });
  }

  handled(record: PinnedOffset): void {
    this.#handled.add(record);
  }

  commit(offsets?: readonly PartitionOffset[]): Promise<RefusedOffset[]> {
    const chosen =
      offsets?.map((offset) => ({ ...offset, topicId: this.#fetchedIds.get(offset.topic) })) ??
      this.#handled.all;
    this.#stepCount++;
    return retryFor(this.#connection.timeoutMs, (leftMs) => this.#commit(chosen, leftMs));
  }

  async commitThrough<Result>(send: (commit: GroupCommit) => Promise<Result>): Promise<Result> {
    const { position } = this.#membership;
    const offsets = this.#handled.all;
    const isOnePoll = this.#stepCount <= 1 && this.#moved.size === 0;
    this.#stepCount = 0;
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
        // The cursor itself is also past the markers that follow the last record.
        const result = await send(isOnePoll ? position : { ...position, offsets });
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
    this.#readAhead?.drop();
    try {
      if (this.#settings.autoCommit) await this.commit();
    } finally {
      await this.#membership.leave();
    }
  }

  #callsForRejoin(error: unknown): error is HighwaterError {
    if (hasCode(error, 'FENCED_INSTANCE_ID')) this.#setAssignment([]);
    if (!hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION', 'OFFSET_OUT_OF_RANGE'))
      return this.#membership.isExpiry(error);
    // A position that the consumer itself asked for has gone with its log. The committed one is safe.
    if ([...this.#seeks.values()].every(({ isRewind }) => isRewind)) return this.#moved.size > 0;
    if (this.#membership.hasJoined && error.code === 'UNKNOWN_TOPIC_OR_PARTITION') {
      throw misuse(`The consumer cannot seek. ${error.message}`);
    }
    return false;
  }

  #move(seek: Seek): void {
    this.#seeks.set(keyOf(seek), seek);
    this.#moved.add(keyOf(seek));
    this.#readAhead?.drop();
  }

  async #commit(
    offsets: readonly PartitionOffset[],
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<RefusedOffset[]> {
    if (offsets.length === 0) return [];
    const refused = await this.#membership.commit(offsets, timeoutMs, signal);
    this.#handled.noteStored(offsets);
    return this.#handled.withoutRepeats(refused, offsets);
  }

  /** A consumer that has caught up waits in an ordinary poll, and has nothing to read ahead. */
  #suggestsBacklog({ records }: PollReply): boolean {
    const { maxRecords, maxBytes } = this.#settings.limits;
    return records.length >= maxRecords || textLengthOf(records) >= maxBytes / 2;
  }

  #startReadAhead({ paused, maxRecords }: FetchRequest): void {
    if (this.#seeks.size > 0) return;
    const isCommitDue = this.#settings.autoCommit && performance.now() >= this.#nextCommitMs;
    if (isCommitDue) this.#nextCommitMs = performance.now() + COMMIT_INTERVAL_MS;
    const handled = isCommitDue ? this.#handled.all : [];
    const fields = { topics: this.#topics, maxRecords, paused: [...paused.values()] };
    this.#readAhead = new ReadAhead(this.#membership, fields, (signal) =>
      this.#commit(handled, this.#connection.timeoutMs, signal),
    );
  }

  async #takeReadAhead({ readsAhead }: FetchRequest, signal: AbortSignal): Promise<PollReply | undefined> {
    const readAhead = this.#readAhead;
    if (!readsAhead) readAhead?.drop();
    // It did not wait for `minBytes`, as a poll would have.
    const isEnough = (reply: PollReply): boolean =>
      this.#suggestsBacklog(reply) || textLengthOf(reply.records) >= this.#settings.limits.minBytes;
    const reply = await readAhead?.take(isEnough, signal);
    this.#readAhead = undefined;
    return reply;
  }

  /** Resolves to the reply, and to the seeks that it followed. */
  async #poll({ paused, maxRecords }: FetchRequest, signal: AbortSignal): Promise<[PollReply, Seek[]]> {
    const handled = this.#handled.all;
    const seeks = [...this.#seeks.values()];
    // Committing the cursor with the poll saves a request.
    const commitsCursor = this.#settings.autoCommit && this.#moved.size === 0;
    if (this.#settings.autoCommit && !commitsCursor) {
      await this.#commit(handled, this.#connection.timeoutMs, signal);
    }
    for (const seek of seeks) if (!isLocated(seek)) await this.#locate(seek, signal);
    const fields = {
      topics: this.#topics,
      maxRecords,
      autoCommit: commitsCursor,
      // One that could not be located is sent too, so that the broker refuses a partition that its topic lacks.
      seek: seeks.map(({ isRewind, ...seek }) => (isLocated(seek) ? seek : { ...seek, offset: 0 })),
      paused: [...paused.values()],
    };
    const reply = await this.#membership.poll(fields, signal);
    if (commitsCursor) this.#handled.notePolled(handled, reply.commitPending === true);
    return [reply, seeks.filter(isLocated)];
  }

  /** A seek in a missing topic waits, and does not hold up the others. */
  async #locate(seek: Seek, signal: AbortSignal): Promise<void> {
    try {
      Object.assign(seek, await locate(this.#connection, seek, this.#settings.isolation, signal));
    } catch (error) {
      if (!hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) throw error;
    }
  }

  /** A broker that is cut off from the rest still answers, and calls its partitions unavailable. */
  #noteOutage(isOngoing: boolean): void {
    const nowMs = performance.now();
    this.#outage = isOngoing
      ? (this.#outage ?? { sinceMs: nowMs, patienceMs: FIRST_PATIENCE_MS })
      : undefined;
    if (!this.#outage || nowMs - this.#outage.sinceMs < this.#outage.patienceMs) return;
    this.#connection.tryAnotherBroker();
    this.#outage = { sinceMs: nowMs, patienceMs: Math.min(MAX_PATIENCE_MS, 2 * this.#outage.patienceMs) };
  }

  #accept(
    { records, assignment, gaps = [], unavailable = [] }: PollReply,
    sent: readonly Seek[],
  ): WireRecord[] {
    if (records.length > 0) this.#stepCount++;
    const owned = this.#setAssignment(assignment);
    for (const seek of sent) {
      if (owned.has(keyOf(seek)) && this.#seeks.get(keyOf(seek)) === seek) this.#seeks.delete(keyOf(seek));
    }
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
    this.#noteOutage(unavailable.some(({ partition }) => partition >= 0));
    for (const gap of gaps) {
      this.#handled.rewind(gap);
      this.#reports.push(() => this.#settings.onGap(gap));
    }
    for (const { code, detail } of unavailable)
      this.#reports.push(() => this.#settings.warn(new HighwaterError(knownCode(code), detail)));
    if (this.#moved.size === 0) return records;

    // A seek that was made while the poll was out makes its partition's records unwanted.
    const wanted = records.filter((record) => !this.#seeks.has(keyOf(record)));
    for (const record of wanted) this.#moved.delete(keyOf(record));
    return wanted;
  }

  #setAssignment(assignment: readonly AssignedPartition[]): Set<string> {
    const owned = new Set(assignment.map(keyOf));
    this.assignment = assignment.map(({ topic, partition }) => ({ topic, partition }));
    this.#assignedIds = new Map(assignment.map(({ topic, topicId }) => [topic, topicId]));
    const wasMadeAnew = ({ topic, topicId }: PinnedPosition): boolean =>
      topicId !== undefined && topicId !== (this.#assignedIds.get(topic) ?? topicId);
    if (this.#handled.drop((handled) => !owned.has(keyOf(handled)) || wasMadeAnew(handled)))
      this.#hasLostWork = true;
    for (const [key, seek] of this.#seeks)
      if ((seek.isRewind && !owned.has(key)) || wasMadeAnew(seek)) this.#seeks.delete(key);
    for (const key of this.#moved) if (!owned.has(key) && !this.#seeks.has(key)) this.#moved.delete(key);
    return owned;
  }
}

/** Close enough to the size in bytes. */
function textLengthOf(records: readonly WireRecord[]): number {
  return records.reduce((sum, { key, value }) => sum + (key?.length ?? 0) + (value?.length ?? 0), 0);
}

function isLocated({ offset }: PinnedPosition): boolean {
  return typeof offset === 'number';
}
