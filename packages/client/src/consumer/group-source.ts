import {
  HighwaterError,
  type PartitionOffset,
  type RefusedOffset,
  type TopicPartition,
} from '@highwater/protocol';
import { misuse } from '../checks.ts';
import { type Connection, knownCode } from '../connection.ts';
import { hasCode, retryFor } from '../retry.ts';
import type { Membership, PollReply } from './membership.ts';
import type { ConsumerSettings } from './settings.ts';
import { keyOf, resolveOffset, type Source } from './source.ts';
import type { PartitionPosition } from './types.ts';
import type { WireRecord } from './wire-record.ts';

interface Seek extends PartitionPosition {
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
  readonly #handled = new Map<string, PartitionOffset>();
  readonly #seeks = new Map<string, Seek>();
  /** Where the cursor may be past records that were not handled, so that it must not be committed. */
  readonly #moved = new Set<string>();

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
      this.#settings.warn(new HighwaterError(error.code, message, { cause: error }));
      return [];
    }
  }

  giveBack({ topic, partition, offset }: PartitionOffset): void {
    this.#move({ topic, partition, offset, isRewind: true });
  }

  seek(position: PartitionPosition): void {
    if (!this.#topics.includes(position.topic))
      throw misuse(`The consumer does not read ${keyOf(position)}.`);
    this.#move({ ...position, isRewind: false });
  }

  handled(record: PartitionOffset): void {
    this.#handled.set(keyOf(record), {
      topic: record.topic,
      partition: record.partition,
      offset: record.offset + 1,
    });
  }

  commit(offsets?: readonly PartitionOffset[]): Promise<RefusedOffset[]> {
    const chosen = offsets ?? [...this.#handled.values()];
    return retryFor(this.#connection.timeoutMs, (leftMs) => this.#commit(chosen, leftMs));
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
    for (const done of offsets)
      if (this.#handled.get(keyOf(done)) === done) this.#handled.delete(keyOf(done));
    return refused;
  }

  async #poll(paused: ReadonlyMap<string, TopicPartition>, signal: AbortSignal): Promise<WireRecord[]> {
    const seeks = [...this.#seeks.values()];
    // Committing the cursor with the poll saves a request.
    const commitsCursor = this.#settings.autoCommit && this.#moved.size === 0;
    if (this.#settings.autoCommit && !commitsCursor) {
      await this.#commit([...this.#handled.values()], this.#connection.timeoutMs, signal);
    }
    for (const seek of seeks) seek.offset = await resolveOffset(this.#connection, seek, signal);
    const fields = {
      topics: this.#topics,
      autoCommit: commitsCursor,
      seek: seeks.map(({ topic, partition, offset }) => ({ topic, partition, offset })),
      paused: [...paused.values()],
    };
    const reply = await this.#membership.poll(fields, signal);
    if (commitsCursor) this.#handled.clear();
    return this.#accept(reply, seeks);
  }

  #accept(
    { records, assignment, gaps = [], unavailable = [] }: PollReply,
    sent: readonly Seek[],
  ): WireRecord[] {
    const owned = this.#setAssignment(assignment);
    for (const seek of sent) {
      if (owned.has(keyOf(seek)) && this.#seeks.get(keyOf(seek)) === seek) this.#seeks.delete(keyOf(seek));
    }
    for (const gap of gaps) this.#settings.onGap(gap);
    for (const { code, detail } of unavailable)
      this.#settings.warn(new HighwaterError(knownCode(code), detail));
    if (this.#moved.size === 0) return records;

    // A seek that was made while the poll was out makes its partition's records unwanted.
    const wanted = records.filter((record) => !this.#seeks.has(keyOf(record)));
    for (const record of wanted) this.#moved.delete(keyOf(record));
    return wanted;
  }

  #setAssignment(assignment: TopicPartition[]): Set<string> {
    const owned = new Set(assignment.map(keyOf));
    this.assignment = assignment;
    for (const key of this.#handled.keys()) if (!owned.has(key)) this.#handled.delete(key);
    for (const [key, { isRewind }] of this.#seeks) if (isRewind && !owned.has(key)) this.#seeks.delete(key);
    for (const key of this.#moved) if (!owned.has(key) && !this.#seeks.has(key)) this.#moved.delete(key);
    return owned;
  }
}
