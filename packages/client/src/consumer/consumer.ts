import type { Readable } from 'node:stream';
import type {
  HighwaterError,
  PartitionOffset,
  RefusedOffset,
  TopicPartition,
} from '@highwater/protocol/portable';
import { platform } from '#platform';
import { checkFunctions, misuse } from '../checks.ts';
import { Connection } from '../connection.ts';
import { DeserializationError } from '../errors.ts';
import { checkOptionNames } from '../option-names.ts';
import { backoffMs, hasCode, nextTurn, pause } from '../retry.ts';
import { type Deserializer, deserializers } from '../serialization.ts';
import { Acknowledgements } from './acknowledgements.ts';
import { GroupSource } from './group-source.ts';
import { Membership } from './membership.ts';
import { Pace } from './pace.ts';
import { PartitionSource } from './partition-source.ts';
import { checkList, checkPartition, checkPosition, comesAgain } from './positions.ts';
import { RecordDecoder } from './record-decoder.ts';
import { CONSUMER_OPTIONS, type ConsumerSettings, consumerSettings } from './settings.ts';
import { withShortcut } from './shortcut.ts';
import { isWorthWaitingOut, keyOf, type Source } from './source.ts';
import { Subscription } from './subscription.ts';
import type { ConsumedRecord, ConsumerOptions, GroupCommit, PartitionPosition, Position } from './types.ts';
import type { Decoded, WireRecord } from './wire-record.ts';

const ONE_LOOP = 'A consumer serves one loop or stream at a time. Make another in the same group.';
const DRAINED =
  'Readable.from and pipeline take records before they are handled, so those would be committed too soon.';

/**
 * Reads records with `for await`. A record counts as handled when the loop comes back for the next one, or
 * calls `commit()`. A record of `stream()` counts once `ack` is called with it. No other record is ever committed.
 */
export class Consumer<Value = unknown, Key = string> implements AsyncIterable<ConsumedRecord<Value, Key>> {
  readonly #options: ConsumerOptions<Value, Key>;
  readonly #settings: ConsumerSettings;
  readonly #connection: Connection;
  readonly #pace: Pace;
  readonly #decoder: RecordDecoder<Value, Key>;
  /** Set by `stream()`, after which handing a record over says nothing of its being handled. */
  #acks: Acknowledgements | undefined;
  /** A stream that is not `stream()` takes the records, so nothing tells which are handled. */
  #isDrained = false;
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
    checkOptionNames('Consumer', options, CONSUMER_OPTIONS);
    const {
      keyDeserializer = deserializers.text as Deserializer<Key>,
      valueDeserializer = deserializers.json<Value>,
      onInvalidRecord,
    } = options;
    checkFunctions({ keyDeserializer, valueDeserializer, onInvalidRecord });
    const settings = consumerSettings(options);
    this.#options = options;
    this.#settings = {
      ...settings,
      onGap: (gap) => {
        if (gap.toOffset < gap.fromOffset) this.#acks?.endRun(gap);
        settings.onGap(gap);
      },
    };
    this.#decoder = new RecordDecoder(keyDeserializer, valueDeserializer);
    this.#connection = new Connection(options);
    this.#pace = new Pace(this.#settings);
  }

  /** The partitions that it reads now. */
  get assignment(): TopicPartition[] {
    return this.#chosenSource?.assignment ?? [];
  }

  /** Reads its share of these topics or, with no group, all of them. A pattern also finds topics that are made later. */
  subscribe(topics: string | RegExp | readonly (string | RegExp)[], options?: never): this {
    const wanted = [topics].flat();
    const { group, member } = this.#options;
    if (wanted.length === 0) throw misuse('Subscribe to at least one topic.');
    if (options !== undefined)
      throw misuse('subscribe takes one topic or a list. Options such as from go to the Consumer.');
    const subscription = new Subscription(this.#connection, wanted);
    if (group === undefined) {
      if (this.#settings.from === 'none') throw misuse(`from: 'none' needs a group.`);
      return this.#readFrom(new PartitionSource(this.#connection, this.#settings, subscription, []));
    }
    const membership = new Membership(this.#connection, this.#settings, group, member);
    return this.#readFrom(new GroupSource(this.#connection, this.#settings, membership, subscription));
  }

  /** Reads just these partitions, with no group. Each starts at its `offset`, or else at `from`. */
  assign(partitions: readonly (TopicPartition & { offset?: Position })[]): this {
    if (this.#options.group !== undefined)
      throw misuse('A group assigns its partitions. Use subscribe(), or no group.');
    const positions = checkList('assign', partitions).map((entry) => {
      checkOptionNames('An entry of assign', entry, { topic: true, partition: true, offset: true });
      const { offset = this.#settings.from as Position } = entry;
      return checkPosition({ ...entry, offset });
    });
    const nothing = new Subscription(this.#connection, []);
    return this.#readFrom(new PartitionSource(this.#connection, this.#settings, nothing, positions));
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
    this.#acks?.endRun(position);
    this.#unread = this.#unread.filter((record) => keyOf(record) !== key);
    this.#interrupt.abort();
  }

  /** Keeps the partitions, and hands over none of their records. Default: those assigned now. */
  pause(partitions: readonly TopicPartition[] = this.assignment): void {
    for (const partition of checkList('pause', partitions).map(checkPartition))
      this.#paused.set(keyOf(partition), partition);
    this.#giveBackPaused();
  }

  /** Default: all that are paused. */
  resume(partitions: readonly TopicPartition[] = [...this.#paused.values()]): void {
    for (const partition of checkList('resume', partitions).map(checkPartition))
      if (this.#paused.delete(keyOf(partition))) this.#interrupt.abort();
  }

  /**
   * Commits the handled records and those in hand, or else these offsets, each the next one to read. Resolves to those
   * that the group refused. Rejects with `UNKNOWN_MEMBER_ID` if the group has dropped this consumer.
   */
  async commit(offsets?: readonly PartitionOffset[]): Promise<RefusedOffset[]> {
    if (this.#closing)
      throw misuse('The consumer is closed, so it cannot commit. Use stop() to end a loop first.');
    if (!offsets) this.#markHandledForCommit();
    return this.#source.commit(
      offsets &&
        checkList('commit', offsets).map((entry) => ({ ...checkPartition(entry), offset: entry.offset })),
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
    if (this.#acks)
      throw misuse('A consumer that commits in transactions needs for await, and not stream().');
    this.#markHandledForCommit();
    // A cursor serves one transaction, so the rest come again with the next.
    this.#giveBack(() => true);
    this.#pace.holdBack();
    return this.#source.commitThrough(send);
  }

  [Symbol.asyncIterator](): AsyncGenerator<ConsumedRecord<Value, Key>, void, undefined> {
    return withShortcut(
      this.#loop(1, () => this.#takeOne()),
      () => this.#takeFetched(),
    );
  }

  /** Hands over up to `maxPollRecords` records at once. All count as handled when the loop comes back for more. */
  batches(): AsyncGenerator<ConsumedRecord<Value, Key>[], void, undefined> {
    return this.#loop(this.#settings.limits.maxRecords, () => this.#takeBatch());
  }

  /**
   * A Node.js stream of the records. Streams buffer, so a record counts as handled only once `ack` is called.
   * `stop()` ends the stream, and destroying the stream stops the consumer.
   */
  stream(): Readable {
    if (this.#isLooping || this.#acks) throw misuse(ONE_LOOP);
    const stream = platform.streamOf(this, () => this.stop());
    this.#source.expectAcks();
    this.#acks = new Acknowledgements();
    return stream;
  }

  /** Says that a record of `stream()` is handled, and with it the earlier ones of its partition. */
  ack(record: ConsumedRecord<Value, Key>): void {
    if (!this.#acks) throw misuse('ack is for the records of stream(). In a loop, use commit().');
    const place = this.#acks.ack(record);
    if (place) this.#source.handled(place);
  }

  /** Ends the loop once its body has finished with the record in hand. */
  stop(): void {
    this.#isStopped = true;
    this.#decoder.stop();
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

  /** `take` hands over up to `maxCount` records, or none if it must wait for an async deserializer. */
  async *#loop<Taken>(
    maxCount: number,
    take: () => Taken | DeserializationError | undefined,
  ): AsyncGenerator<Taken, void, undefined> {
    if (this.#isLooping) throw misuse(ONE_LOOP);
    this.#checkCaller();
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
        if (taken === undefined) {
          const isEnough = (): boolean => this.#isStopped || this.#source.mustFetch;
          await this.#decoder.prepare(this.#unread.slice(-maxCount).reverse(), isEnough);
          continue;
        }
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

  /** A generator starts within its first `next()`, so this runs on the stack of whatever drives the loop. */
  #checkCaller(): void {
    if (this.#acks || this.#options.group === undefined || !platform.isCalledByStream()) return;
    if (this.#settings.autoCommit) throw misuse(`${DRAINED} Use consumer.stream() and consumer.ack(record).`);
    this.#isDrained = true;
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

  #takeOne(): Decoded<Value, Key> | undefined {
    const wire = this.#unread[this.#unread.length - 1] as WireRecord;
    const decoded = this.#decoder.take(wire);
    if (decoded === undefined) return undefined;
    if (this.#sought.size > 0) this.#sought.clear();
    this.#unread.pop();
    this.#inHand.push(wire);
    this.#acks?.noteStreamed(decoded, wire);
    return decoded;
  }

  /** A record that cannot be read comes alone, after those before it. */
  #takeBatch(): ConsumedRecord<Value, Key>[] | DeserializationError | undefined {
    const first = this.#takeOne();
    if (first === undefined || first instanceof DeserializationError) return first;
    const records = [first];
    while (records.length < this.#settings.limits.maxRecords) {
      const record = this.#takeReadable();
      if (!record) break;
      records.push(record);
    }
    return records;
  }

  #markHandledForCommit(): void {
    if (this.#isDrained) throw misuse(`${DRAINED} Give commit() the offsets, or use consumer.stream().`);
    this.#markHandled();
  }

  #markHandled(): void {
    if (!this.#acks) for (const record of this.#inHand) this.#source.handled(record);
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
    this.#acks?.keepOnly(this.assignment);
    await this.#settings.onAssignment(this.assignment);
  }
}
