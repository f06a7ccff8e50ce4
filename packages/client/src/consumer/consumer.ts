import type { Readable } from 'node:stream';
import type { PartitionOffset, RefusedOffset, TopicPartition } from '@highwater/protocol/portable';
import { platform } from '#platform';
import { checkFunctions, misuse } from '../checks.ts';
import { Connection } from '../connection.ts';
import { DeserializationError } from '../errors.ts';
import { checkOptionNames } from '../option-names.ts';
import { nextLoopTick } from '../retry.ts';
import { type Deserializer, deserializers } from '../serialization.ts';
import type { Topic, WithTopics } from '../topic.ts';
import { isTracing } from '../tracing/context.ts';
import { inBatchSpan } from '../tracing/spans.ts';
import { Acknowledgements } from './acknowledgements.ts';
import { assignedSource, subscribedSource } from './choose-source.ts';
import { withFastPath } from './fast-path.ts';
import { FetchBuffer } from './fetch-buffer.ts';
import { Fetcher } from './fetcher.ts';
import { PollSizer } from './poll-sizer.ts';
import { checkList, checkPartition, checkPosition } from './positions.ts';
import { RecordDecoder } from './record-decoder.ts';
import { CONSUMER_OPTIONS, type ConsumerSettings, consumerSettings } from './settings.ts';
import { keyOf, type Source } from './source.ts';
import type {
  AssignedPartition,
  ConsumedRecord,
  ConsumerOptions,
  GroupCommit,
  PartitionPosition,
  RecordOf,
} from './types.ts';
import type { WireRecord } from './wire-record.ts';

type Wanted = string | RegExp | Topic;
type TracedRecord = ConsumedRecord<unknown, unknown>;

const ONE_LOOP = 'A consumer serves one loop or stream at a time. Make another in the same group.';
const OTHER_STREAM =
  'Readable.from and pipeline take records before they are handled, so those would be committed too soon.';

/**
 * Reads records with `for await`. A record counts as handled when the loop comes back for the next one, or
 * calls `commit()`. A record of `stream()` counts once `ack` is called with it. No other record is ever committed.
 */
export class Consumer<
  Value = unknown,
  Key = string,
  Item extends ConsumedRecord<unknown, Key> = ConsumedRecord<Value, Key>,
> implements AsyncIterable<Item>
{
  readonly #options: ConsumerOptions<Value, Key>;
  readonly #settings: ConsumerSettings;
  readonly #connection: Connection;
  readonly #sizer: PollSizer;
  readonly #decoder: RecordDecoder<Value, Key>;
  /** `stream()` sets this. From then on only an ack makes a record count as handled. */
  #acks: Acknowledgements | undefined;
  /** A stream other than `stream()` takes the records, so the consumer cannot tell which are handled. */
  #isReadByOtherStream = false;
  readonly #paused = new Map<string, TopicPartition>();
  #chosenSource: Source | undefined;
  readonly #buffer = new FetchBuffer();
  readonly #fetcher: Fetcher;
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
    this.#fetcher = new Fetcher(this.#connection, settings.warn);
    this.#sizer = new PollSizer(this.#settings);
  }

  /** The partitions that the consumer reads now. */
  get assignment(): TopicPartition[] {
    return this.#chosenSource?.assignment ?? [];
  }

  /** Reads a share of these topics or, with no group, all of them. A pattern also finds topics that are made later. */
  subscribe(topics: string | RegExp | readonly (string | RegExp)[], options?: never): this;
  /** Checks the values of the typed topics among these, and returns this consumer with their types. */
  subscribe<T extends Wanted>(
    topics: T | readonly T[],
    options?: never,
  ): Consumer<Value, Key, RecordOf<T, Value, Key>>;
  subscribe(topics: Wanted | readonly Wanted[], options?: never): unknown {
    if (options !== undefined)
      throw misuse('subscribe takes one topic or a list. Options such as from go to the Consumer.');
    const wanted = [topics].flat();
    return this.#readFrom(subscribedSource(this.#connection, this.#settings, this.#options, wanted), wanted);
  }

  /** Reads just these partitions, with no group. Each starts at its `offset`, or else at `from`. */
  assign(partitions: readonly AssignedPartition[]): this;
  /** Checks the values of the typed topics among these, and returns this consumer with their types. */
  assign<P extends AssignedPartition<string | Topic>>(
    partitions: readonly P[],
  ): Consumer<Value, Key, RecordOf<P['topic'], Value, Key>>;
  assign(partitions: readonly AssignedPartition<string | Topic>[]): unknown {
    const source = assignedSource(this.#connection, this.#settings, this.#options, partitions);
    return this.#readFrom(
      source,
      partitions.map(({ topic }) => topic),
    );
  }

  /**
   * Makes the partition's next record come from this position. In a group, the seek waits until the partition is
   * assigned. Records in hand that the seek goes back over do not count as handled.
   */
  seek(to: WithTopics<PartitionPosition>): void {
    const position = checkPosition(to);
    this.#source.seek(position);
    this.#buffer.seek(position);
    this.#acks?.endRun(position);
    this.#fetcher.interrupt();
  }

  /** Keeps the partitions, and hands over none of their records. Default: those assigned now. */
  pause(partitions: readonly WithTopics<TopicPartition>[] = this.assignment): void {
    for (const partition of checkList('pause', partitions).map(checkPartition))
      this.#paused.set(keyOf(partition), partition);
    this.#giveBackPaused();
  }

  /** Hands over the partitions' records again. Default: all that are paused. */
  resume(partitions: readonly WithTopics<TopicPartition>[] = [...this.#paused.values()]): void {
    for (const partition of checkList('resume', partitions).map(checkPartition))
      if (this.#paused.delete(keyOf(partition))) this.#fetcher.interrupt();
  }

  /**
   * Commits the handled records and those in hand, or else these offsets, each the next one to read. Resolves to those
   * that the group refused. Rejects with `UNKNOWN_MEMBER_ID` if the group has dropped this consumer.
   */
  async commit(offsets?: readonly WithTopics<PartitionOffset>[]): Promise<RefusedOffset[]> {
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
    // A cursor serves only one transaction, so the unread records must come again with the next poll's cursor.
    this.#giveBack(() => true);
    this.#sizer.holdBack();
    return this.#source.commitThrough(send);
  }

  [Symbol.asyncIterator](): AsyncGenerator<Item, void, undefined> {
    return withFastPath(
      this.#loop(1, () => this.#takeOne()),
      () => this.#takeFetched(),
    );
  }

  /** Hands over up to `maxPollRecords` records at once. All count as handled when the loop comes back for more. */
  batches(): AsyncGenerator<Item[], void, undefined> {
    return this.#loop(this.#settings.limits.maxRecords, () => this.#takeBatch());
  }

  /**
   * Returns a Node.js stream of the records. Streams buffer, so a record counts as handled only once `ack` is called.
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
  ack(record: Item): void {
    if (!this.#acks) throw misuse('ack is for the records of stream(). In a loop, use commit().');
    const place = this.#acks.ack(record);
    if (place) this.#source.handled(place);
  }

  /** Runs `work` in a span of the record's trace, or for a batch in a span that links to each record's trace. */
  trace<Result>(records: TracedRecord | readonly TracedRecord[], work: () => Result): Result {
    if (!isTracing()) return work();
    return inBatchSpan([records].flat(), { group: this.#options.group }, work);
  }

  /** Ends the loop once its body has finished with the record in hand. */
  stop(): void {
    this.#isStopped = true;
    this.#decoder.stop();
    this.#fetcher.interrupt();
  }

  /** Stops, commits the handled records if `autoCommit` is on, and leaves the group. */
  close(): Promise<void> {
    this.stop();
    this.#closing ??= (async () => {
      await this.#fetcher.idle();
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

  #readFrom(source: Source, topics: readonly Wanted[]): this {
    if (this.#chosenSource)
      throw misuse('A consumer subscribes or assigns once. Make another for other topics.');
    this.#decoder.expect(topics);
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
        if (this.#buffer.unread.length === 0) {
          await this.#fetch();
          continue;
        }
        const taken = take();
        if (taken === undefined) {
          const isEnough = (): boolean => this.#isStopped || this.#source.mustFetch;
          await this.#decoder.prepare(this.#buffer.unread.slice(-maxCount).reverse(), isEnough);
          continue;
        }
        if (!(taken instanceof DeserializationError)) yield taken;
        else if (this.#options.onInvalidRecord) await this.#options.onInvalidRecord(taken);
        else throw taken;
        this.#finishTaken();
      }
    } finally {
      // Here a `break` looks the same as a `throw`, so the records in hand do not count as handled, and come again.
      this.#buffer.takeBack();
      this.#giveBackPaused();
      this.#isLooping = false;
    }
  }

  /** A generator starts within its first `next()`, so this runs on the stack of whatever drives the loop. */
  #checkCaller(): void {
    if (this.#acks || this.#options.group === undefined || !platform.isCalledByStream()) return;
    if (this.#settings.autoCommit)
      throw misuse(`${OTHER_STREAM} Use consumer.stream() and consumer.ack(record).`);
    this.#isReadByOtherStream = true;
  }

  /** Runs when the loop comes back for more, which makes the records in hand count as handled. */
  #finishTaken(): void {
    this.#markHandled();
    if (this.#sizer.isOverdue() || this.#source.mustFetch) this.#giveBack(() => true);
  }

  /** The fast path: does one step of `#loop`, if that step needs nothing but the next fetched record. */
  #takeFetched(): Item | undefined {
    this.#finishTaken();
    return this.#isStopped ? undefined : this.#takeReadable();
  }

  /** Takes the next record, unless it cannot be deserialized. Such a record stays unread. */
  #takeReadable(): Item | undefined {
    const record = this.#buffer.unread.length > 0 ? this.#takeOne() : undefined;
    if (!(record instanceof DeserializationError)) return record;
    this.#buffer.takeBack(1);
    return undefined;
  }

  #takeOne(): Item | DeserializationError | undefined {
    const { unread } = this.#buffer;
    const wire = unread[unread.length - 1] as WireRecord;
    const decoded = this.#decoder.take(wire);
    if (decoded === undefined) return undefined;
    this.#buffer.handOverNext();
    this.#acks?.noteStreamed(decoded, wire);
    return decoded as Item | DeserializationError;
  }

  /** A record that cannot be deserialized comes alone, after the batch of those before it. */
  #takeBatch(): Item[] | DeserializationError | undefined {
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
    if (this.#isReadByOtherStream)
      throw misuse(`${OTHER_STREAM} Give commit() the offsets, or use consumer.stream().`);
    this.#markHandled();
  }

  #markHandled(): void {
    const { inHand } = this.#buffer;
    if (!this.#acks) for (const record of inHand) this.#source.handled(record);
    this.#sizer.noteHandled(inHand.length);
    while (inHand.length > 0) inHand.pop();
  }

  #giveBackPaused(): void {
    if (this.#paused.size > 0) this.#giveBack((key) => this.#paused.has(key));
  }

  /** Drops the unread records of these partitions, and has the source fetch them again. */
  #giveBack(isUnwanted: (key: string) => boolean): void {
    for (const first of this.#buffer.dropUnread(isUnwanted)) this.#source.giveBack(first);
  }

  async #fetch(): Promise<void> {
    this.#buffer.beginFetch();
    this.#sizer.end();
    const { maxRecords, readsAhead } = this.#sizer;
    const request = { paused: this.#paused, maxRecords, readsAhead };
    const isWhole = await this.#fetcher.fetch(this.#source, request, (records) => {
      this.#buffer.fill(records);
      this.#sizer.begin();
      this.#giveBackPaused();
    });
    if (!isWhole) return;
    // The read-ahead request needs two ticks to leave, since undici first checks an idle connection. A user's loop that
    // awaits no I/O would not give it those.
    if (readsAhead) await nextLoopTick().then(nextLoopTick);
    const assignment = JSON.stringify(this.assignment);
    if (assignment === this.#announced) return;
    this.#announced = assignment;
    this.#acks?.keepOnly(this.assignment);
    await this.#settings.onAssignment(this.assignment);
  }
}
