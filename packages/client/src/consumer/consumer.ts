import { setImmediate as nextTurn } from 'node:timers/promises';
import type { HighwaterError, PartitionOffset, RefusedOffset, TopicPartition } from '@highwater/protocol';
import { isWholeNumber, misuse } from '../checks.ts';
import { Connection } from '../connection.ts';
import { DeserializationError } from '../errors.ts';
import { topicPath } from '../paths.ts';
import { backoffMs, hasCode, pause } from '../retry.ts';
import { type Deserializer, deserializers } from '../serialization.ts';
import { GroupSource } from './group-source.ts';
import { Membership } from './membership.ts';
import { Pace } from './pace.ts';
import { PartitionSource } from './partition-source.ts';
import { type ConsumerSettings, consumerSettings } from './settings.ts';
import { withShortcut } from './shortcut.ts';
import { isWorthWaitingOut, keyOf, type Source } from './source.ts';
import type { ConsumedRecord, ConsumerOptions, GroupCommit, PartitionPosition, Position } from './types.ts';
import { decodeRecord, type WireRecord } from './wire-record.ts';

/**
 * Reads records with `for await`. A record counts as handled when the loop comes back for the next one, or
 * calls `commit()`. No other record is ever committed.
 */
export class Consumer<Value = unknown, Key = string> implements AsyncIterable<ConsumedRecord<Value, Key>> {
  readonly #options: ConsumerOptions<Value, Key>;
  readonly #settings: ConsumerSettings;
  readonly #connection: Connection;
  readonly #pace: Pace;
  readonly #paused = new Map<string, TopicPartition>();
  #chosenSource: Source | undefined;
  /** Fetched and not handed over, with the next one last. */
  #unread: WireRecord[] = [];
  /** Handed over, and not known to be handled. */
  #inHand: WireRecord[] = [];
  /** The partitions that were sought since then. */
  readonly #sought = new Set<string>();
  #interrupt = new AbortController();
  #fetching: Promise<unknown> | undefined;
  #announced = '[]';
  #isLooping = false;
  #isStopped = false;
  #closing: Promise<void> | undefined;

  constructor(options: ConsumerOptions<Value, Key>) {
    this.#options = options;
    this.#settings = consumerSettings(options);
    this.#connection = new Connection(options);
    this.#pace = new Pace(this.#settings);
  }

  /** The partitions that it reads now. */
  get assignment(): TopicPartition[] {
    return this.#chosenSource?.assignment ?? [];
  }

  /** Reads its share of these topics or, with no group, all of them. */
  subscribe(topics: string | readonly string[]): this {
    const names = [...new Set([topics].flat())];
    const { group, member } = this.#options;
    if (names.length === 0) throw misuse('Subscribe to at least one topic.');
    for (const name of names) topicPath(name);
    if (group === undefined) {
      if (this.#settings.from === 'none') throw misuse(`from: 'none' needs a group.`);
      return this.#readFrom(new PartitionSource(this.#connection, this.#settings, names, []));
    }
    const membership = new Membership(this.#connection, this.#settings, group, member);
    return this.#readFrom(new GroupSource(this.#connection, this.#settings, membership, names));
  }

  /** Reads just these partitions, with no group. Each starts at its `offset`, or else at `from`. */
  assign(partitions: readonly (TopicPartition & { offset?: Position })[]): this {
    if (this.#options.group !== undefined)
      throw misuse('A group assigns its partitions. Use subscribe(), or no group.');
    const from = this.#settings.from as Position;
    const positions = partitions.map(({ offset = from, ...partition }) =>
      checkPosition({ ...partition, offset }),
    );
    return this.#readFrom(new PartitionSource(this.#connection, this.#settings, [], positions));
  }

  /**
   * The partition's next record comes from here. In a group, that waits until the partition is assigned.
   * Records in hand that it goes back over do not count as handled.
   */
  seek(position: PartitionPosition): void {
    const key = keyOf(position);
    this.#source.seek(checkPosition(position));
    const first = this.#inHand.find((record) => keyOf(record) === key && comesAgain(record, position.offset));
    if (first)
      this.#inHand = this.#inHand.filter((record) => keyOf(record) !== key || record.offset < first.offset);
    this.#sought.add(key);
    this.#unread = this.#unread.filter((record) => keyOf(record) !== key);
    this.#interrupt.abort();
  }

  /** Keeps the partitions, and hands over none of their records. Default: those assigned now. */
  pause(partitions: readonly TopicPartition[] = this.assignment): void {
    for (const { topic, partition } of partitions)
      this.#paused.set(keyOf({ topic, partition }), { topic, partition });
    this.#giveBackPaused();
  }

  /** Default: all that are paused. */
  resume(partitions: readonly TopicPartition[] = [...this.#paused.values()]): void {
    for (const partition of partitions) if (this.#paused.delete(keyOf(partition))) this.#interrupt.abort();
  }

  /**
   * Commits the handled records and those in hand, or else these offsets, each the next one to read. Resolves to those
   * that the group refused. Rejects with `UNKNOWN_MEMBER_ID` if the group has dropped this consumer.
   */
  async commit(offsets?: readonly PartitionOffset[]): Promise<RefusedOffset[]> {
    if (this.#closing)
      throw misuse('The consumer is closed, so it cannot commit. Use stop() to end a loop first.');
    if (!offsets) this.#markHandled();
    return this.#source.commit(
      offsets?.map(({ topic, partition, offset }) => ({ topic, partition, offset })),
    );
  }

  /**
   * Has a transaction commit the handled records and those in hand, as `Producer.transact` does. If `send` rejects,
   * reading starts again at the committed offsets.
   */
  async commitThrough<Result>(send: (commit: GroupCommit) => Promise<Result>): Promise<Result> {
    if (this.#closing) throw misuse('The consumer is closed, so it cannot commit.');
    if (this.#options.group === undefined || this.#settings.autoCommit)
      throw misuse('A consumer that commits in transactions needs a group, and autoCommit: false.');
    this.#markHandled();
    // A cursor serves one transaction, so the rest come again with the next.
    this.#giveBack(() => true);
    this.#pace.holdBack();
    return this.#source.commitThrough(send);
  }

  [Symbol.asyncIterator](): AsyncGenerator<ConsumedRecord<Value, Key>, void, undefined> {
    return withShortcut(
      this.#loop(() => this.#takeOne()),
      () => this.#takeFetched(),
    );
  }

  /** Hands over up to `maxPollRecords` records at once. All count as handled when the loop comes back for more. */
  batches(): AsyncGenerator<ConsumedRecord<Value, Key>[], void, undefined> {
    return this.#loop(() => this.#takeBatch());
  }

  /** Ends the loop once its body has finished with the record in hand. */
  stop(): void {
    this.#isStopped = true;
    this.#interrupt.abort();
  }

  /** Stops, commits the handled records if `autoCommit` is on, and leaves the group. */
  close(): Promise<void> {
    this.stop();
    this.#closing ??= (async () => {
      await this.#fetching?.catch(() => {});
      try {
        await this.#chosenSource?.close();
      } finally {
        await this.#connection.close();
      }
    })();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  get #source(): Source {
    if (!this.#chosenSource) throw misuse('Call subscribe() or assign() first.');
    return this.#chosenSource;
  }

  #readFrom(source: Source): this {
    if (this.#chosenSource)
      throw misuse('A consumer subscribes or assigns once. Make another for other topics.');
    this.#chosenSource = source;
    return this;
  }

  async *#loop<Taken>(take: () => Taken | DeserializationError): AsyncGenerator<Taken, void, undefined> {
    if (this.#isLooping)
      throw misuse('A consumer serves one loop at a time. Make another in the same group.');
    this.#isLooping = true;
    try {
      while (!this.#isStopped) {
        this.#source.report();
        if (this.#isStopped) break;
        if (this.#unread.length === 0) {
          await this.#fetch();
          continue;
        }
        const taken = take();
        if (!(taken instanceof DeserializationError)) yield taken;
        else if (this.#options.onInvalidRecord) await this.#options.onInvalidRecord(taken);
        else throw taken;
        this.#finishTaken();
      }
    } finally {
      // From here `break` looks the same as `throw`, so the records in hand come again.
      for (const record of this.#inHand.splice(0).reverse())
        if (!this.#sought.has(keyOf(record))) this.#unread.push(record);
      this.#giveBackPaused();
      this.#isLooping = false;
    }
  }

  /** The loop has come back for more. */
  #finishTaken(): void {
    this.#markHandled();
    if (this.#pace.isOverdue() || this.#source.mustFetch) this.#giveBack(() => true);
  }

  /** One turn of the loop, if it needs nothing but the next fetched record. */
  #takeFetched(): ConsumedRecord<Value, Key> | undefined {
    this.#finishTaken();
    return this.#isStopped ? undefined : this.#takeReadable();
  }

  /** Leaves a record that cannot be read where it is. */
  #takeReadable(): ConsumedRecord<Value, Key> | undefined {
    const record = this.#unread.length > 0 ? this.#takeOne() : undefined;
    if (!(record instanceof DeserializationError)) return record;
    this.#unread.push(this.#inHand.pop() as WireRecord);
    return undefined;
  }

  #takeOne(): ConsumedRecord<Value, Key> | DeserializationError {
    const {
      keyDeserializer = deserializers.text as Deserializer<Key>,
      valueDeserializer = deserializers.json<Value>,
    } = this.#options;
    if (this.#sought.size > 0) this.#sought.clear();
    const wire = this.#unread.pop() as WireRecord;
    this.#inHand.push(wire);
    return decodeRecord(wire, keyDeserializer, valueDeserializer);
  }

  /** A record that cannot be read comes alone, after those before it. */
  #takeBatch(): ConsumedRecord<Value, Key>[] | DeserializationError {
    const first = this.#takeOne();
    if (first instanceof DeserializationError) return first;
    const records = [first];
    while (records.length < this.#settings.limits.maxRecords) {
      const record = this.#takeReadable();
      if (!record) break;
      records.push(record);
    }
    return records;
  }

  #markHandled(): void {
    for (const record of this.#inHand) this.#source.handled(record);
    this.#pace.noteHandled(this.#inHand.length);
    while (this.#inHand.length > 0) this.#inHand.pop();
  }

  #giveBackPaused(): void {
    if (this.#paused.size > 0) this.#giveBack((key) => this.#paused.has(key));
  }

  #giveBack(isUnwanted: (key: string) => boolean): void {
    const firsts = new Map<string, WireRecord>();
    for (const record of this.#unread) if (isUnwanted(keyOf(record))) firsts.set(keyOf(record), record);
    for (const record of firsts.values()) this.#source.giveBack(record);
    this.#unread = this.#unread.filter((record) => !firsts.has(keyOf(record)));
  }

  /** Waits out failures for as long as it takes, unless interrupted. */
  async #fetch(): Promise<void> {
    this.#interrupt = new AbortController();
    const { signal } = this.#interrupt;
    this.#sought.clear();
    this.#pace.end();
    const { maxRecords, readsAhead } = this.#pace;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const fetching = this.#source.fetch({ paused: this.#paused, maxRecords, readsAhead }, signal);
        this.#fetching = fetching;
        const records = await fetching;
        const isWanted = (record: WireRecord): boolean => !this.#sought.has(keyOf(record));
        this.#unread = (this.#sought.size > 0 ? records.filter(isWanted) : records).reverse();
        this.#pace.begin();
        this.#giveBackPaused();
        break;
      } catch (error) {
        if (error === signal.reason && signal.aborted) return;
        if (!isWorthWaitingOut(error)) throw error;
        if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) this.#connection.tryAnotherBroker();
        if (failures > 0) this.#settings.warn(error as HighwaterError);
        await pause(backoffMs(failures), signal);
      }
    }
    // A loop that awaits no I/O would hold up the next read: undici checks an idle connection for a turn, and then sends.
    if (readsAhead) await nextTurn().then(nextTurn);
    const assignment = JSON.stringify(this.assignment);
    if (assignment === this.#announced) return;
    this.#announced = assignment;
    this.#settings.onAssignment(this.assignment);
  }
}

function comesAgain(record: WireRecord, from: Position): boolean {
  if (typeof from === 'string') return from === 'earliest';
  return typeof from === 'number' ? record.offset >= from : record.timestamp >= from.timestamp;
}

function checkPosition({ topic, partition, offset }: PartitionPosition): PartitionPosition {
  topicPath(topic);
  if (!isWholeNumber(partition)) throw misuse(`The partition is ${partition}. Use a whole number from 0 up.`);
  if (offset === 'earliest' || offset === 'latest' || isWholeNumber(offset))
    return { topic, partition, offset };
  if (isWholeNumber(offset?.timestamp)) return { topic, partition, offset: { timestamp: offset.timestamp } };
  throw misuse(
    `The offset is ${JSON.stringify(offset)}. Use a whole number from 0 up, 'earliest', 'latest' or { timestamp }.`,
  );
}
