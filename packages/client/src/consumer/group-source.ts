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
import type { Membership, PollReply } from './membership.ts';
import type { ConsumerSettings } from './settings.ts';
import { keyOf, locate, type PinnedPosition, type Source } from './source.ts';
import type { GroupCommit, PartitionPosition } from './types.ts';
import type { WireRecord } from './wire-record.ts';

/** How long one broker may go on calling partitions unavailable. It doubles, since they may well be. */
const FIRST_PATIENCE_MS = 1_000;
const MAX_PATIENCE_MS = 30_000;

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
  /** The offset after each partition's last handled record, until it is committed. */
  readonly #handled = new Map<string, PinnedOffset>();
  readonly #seeks = new Map<string, Seek>();
  /** Where the cursor may be past records that were not handled, so that it must not be committed. */
  readonly #moved = new Set<string>();
  /** A partition went with handled records that were not committed, which its next owner will handle again. */
  #hasLostWork = false;
  /** Polls with records and plain commits since the last transaction began. A cursor alone covers just one poll. */
  #stepCount = 0;
  #isTransacting = false;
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

  async fetch(paused: ReadonlyMap<string, TopicPartition>, signal: AbortSignal): Promise<WireRecord[]> {
    try {
      return await this.#poll(paused, signal);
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
    this.#handled.set(keyOf(record), {
      topic: record.topic,
      topicId: record.topicId,
      partition: record.partition,
      offset: record.offset + 1,
    });
  }

  commit(offsets?: readonly PartitionOffset[]): Promise<RefusedOffset[]> {
    const chosen = offsets?.map((offset) => ({ ...offset, topicId: this.#fetchedIds.get(offset.topic) })) ?? [
      ...this.#handled.values(),
    ];
    this.#stepCount++;
    return retryFor(this.#connection.timeoutMs, (leftMs) => this.#commit(chosen, leftMs));
  }

  async commitThrough<Result>(send: (commit: GroupCommit) => Promise<Result>): Promise<Result> {
    const { position } = this.#membership;
    const offsets = [...this.#handled.values()];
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
        this.#forgetHandled(offsets);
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
  }

  async #commit(
    offsets: readonly PartitionOffset[],
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<RefusedOffset[]> {
    if (offsets.length === 0) return [];
    const refused = await this.#membership.commit(offsets, timeoutMs, signal);
    this.#forgetHandled(offsets);
    return refused;
  }

  #forgetHandled(committed: readonly PartitionOffset[]): void {
    for (const done of committed)
      if (this.#handled.get(keyOf(done)) === done) this.#handled.delete(keyOf(done));
  }

  async #poll(paused: ReadonlyMap<string, TopicPartition>, signal: AbortSignal): Promise<WireRecord[]> {
    const seeks = [...this.#seeks.values()];
    // Committing the cursor with the poll saves a request.
    const commitsCursor = this.#settings.autoCommit && this.#moved.size === 0;
    if (this.#settings.autoCommit && !commitsCursor) {
      await this.#commit([...this.#handled.values()], this.#connection.timeoutMs, signal);
    }
    for (const seek of seeks) if (!isLocated(seek)) await this.#locate(seek, signal);
    const fields = {
      topics: this.#topics,
      autoCommit: commitsCursor,
      // One that could not be located is sent too, so that the broker refuses a partition that its topic lacks.
      seek: seeks.map(({ isRewind, ...seek }) => (isLocated(seek) ? seek : { ...seek, offset: 0 })),
      paused: [...paused.values()],
    };
    const reply = await this.#membership.poll(fields, signal);
    if (commitsCursor) this.#handled.clear();
    if (reply.records.length > 0) this.#stepCount++;
    return this.#accept(reply, seeks.filter(isLocated));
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
    const owned = this.#setAssignment(assignment);
    for (const seek of sent) {
      if (owned.has(keyOf(seek)) && this.#seeks.get(keyOf(seek)) === seek) this.#seeks.delete(keyOf(seek));
    }
    for (const record of records) {
      record.topicId = this.#assignedIds.get(record.topic);
      this.#fetchedIds.set(record.topic, record.topicId);
    }
    this.#noteOutage(unavailable.some(({ partition }) => partition >= 0));
    for (const gap of gaps) {
      // The log was cut, so an offset that was handled past the cut now belongs to a record that was not.
      const handled = this.#handled.get(keyOf(gap));
      if (handled && handled.offset > gap.toOffset)
        this.#handled.set(keyOf(gap), { ...handled, offset: gap.toOffset });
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
    for (const [key, handled] of this.#handled)
      if (!owned.has(key) || wasMadeAnew(handled)) this.#hasLostWork = this.#handled.delete(key);
    for (const [key, seek] of this.#seeks)
      if ((seek.isRewind && !owned.has(key)) || wasMadeAnew(seek)) this.#seeks.delete(key);
    for (const key of this.#moved) if (!owned.has(key) && !this.#seeks.has(key)) this.#moved.delete(key);
    return owned;
  }
}

function isLocated({ offset }: PinnedPosition): boolean {
  return typeof offset === 'number';
}
