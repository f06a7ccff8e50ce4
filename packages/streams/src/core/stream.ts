import type { Topic, TopicInput } from '@highwater/client';
import { invalidConfig, silencePromise } from '@highwater/client/internal';
import { checkedName, checkNoOptions, checkOptions, show, synchronous } from './checks.ts';
import type { Flow, Traits } from './flow.ts';
import { Grouped, type StreamMakers } from './groups.ts';
import { unpack } from './packing.ts';
import type { Aggregation, Original, Step, Table } from './plan.ts';
import { writeSink } from './sink.ts';
import { type JoinKind, joinStreams } from './stream-join.ts';
import { lookUp } from './table.ts';
import type { Joiner, JoinOptions, Mapper, RecordInfo, SinkOptions, StreamJoinOptions } from './types.ts';

const NEW_VALUES: Partial<Traits> = { isText: false };

const MAKERS: StreamMakers = {
  totals: (flow, aggregation) => new Totals(flow, aggregation),
  windowed: (flow, aggregation) => new Aggregate(flow, aggregation),
};

/** Allows a typed topic only if it takes every value of the stream. Any topic takes null, which is a tombstone. */
type Taking<T extends Topic, Value> = [Value] extends [TopicInput<T> | null]
  ? T
  : { 'The topic does not take this type of value': Value };

/**
 * Refuses a function that always returns a promise. A test of `Result` alone cannot be decided for a caller's own type
 * parameter. So the first test is of `Later`, which is `never` unless the compiler infers it from a promise below.
 */
type Synchronous<Result, Later> = [Later] extends [never]
  ? unknown
  : 0 extends 1 & Result
    ? unknown
    : [Result] extends [Promise<unknown>]
      ? ((...args: never) => Promise<Later>) & { 'The function must not be async': never }
      : unknown;

type SyncMapper<Value, Result, Later> = Mapper<Value, Result> & Synchronous<Result, Later>;

type SyncJoiner<Left, Right, Result, Later> = Joiner<Left, Right, Result> & Synchronous<Result, Later>;

/** A stream of records, like Kafka Streams' `KStream`. A stream may be used any number of times. */
export class Stream<Value> {
  readonly #flow: Flow<Value>;

  /** @internal */
  constructor(flow: Flow<Value>) {
    this.#flow = flow;
  }

  map<Result, Later = never>(mapper: SyncMapper<Value, Result, Later>, ...extra: []): Stream<Result> {
    checkNoOptions('map', extra);
    const map = synchronous('map', mapper);
    return this.#through(NEW_VALUES, (next) => (value, record, scope, original) => {
      const result = map(value, record);
      next(result, record, scope, originalOf(result, value, original));
    });
  }

  filter<Kept extends Value>(test: (value: Value, record: RecordInfo) => value is Kept): Stream<Kept>;
  filter<Result, Later = never>(test: SyncMapper<Value, Result, Later>): Stream<Value>;
  filter(test: Mapper<Value, unknown>, ...extra: []): Stream<Value> {
    checkNoOptions('filter', extra);
    const keeps = synchronous('filter', test);
    return this.#through({}, (next) => (value, record, scope, original) => {
      if (keeps(value, record)) next(value, record, scope, original);
    });
  }

  flatMap<Result>(mapper: Mapper<Value, Iterable<Result> & object>, ...extra: []): Stream<Result> {
    checkNoOptions('flatMap', extra);
    const expand = synchronous('flatMap', mapper);
    return this.#through(NEW_VALUES, (next) => (value, record, scope, original) => {
      const results = expand(value, record);
      if (typeof results !== 'object' || !results?.[Symbol.iterator])
        throw new TypeError(`flatMap gave ${show(results)}, and needs an array or another iterable object.`);
      // All the promises in an array are already running, so each one needs a handler.
      if (Array.isArray(results)) results.forEach(silencePromise);
      for (const result of results) {
        if (silencePromise(result))
          throw new TypeError('flatMap gave a promise. Its functions must not be async.');
        next(result, record, scope, originalOf(result, value, original));
      }
    });
  }

  /** Each record goes to the first branch whose test it passes, or else to `rest`. */
  branch<Name extends string>(
    tests: Record<Name, Mapper<Value, unknown>>,
    ...extra: []
  ): Record<Name | 'rest', Stream<Value>> {
    checkNoOptions('branch', extra);
    const names = Object.keys(tests ?? {}) as Name[];
    // An object lists names such as "1" first, whatever the order they were written in.
    if (names.length === 0 || names.some((name) => /^(rest|\d+)$/.test(name)))
      throw invalidConfig('branch needs an object of named tests. A name cannot be "rest", or a number.');
    const branches = [...names, 'rest' as const].map((name) => ({
      name,
      takes: name === 'rest' ? () => true : synchronous(`branch "${name}"`, tests[name]),
      flow: this.#flow.fork<Value>(),
    }));
    this.#flow.add((value, record, scope, original) =>
      branches.find(({ takes }) => takes(value, record))?.flow.emit(value, record, scope, original),
    );
    const streams = branches.map(({ name, flow }) => [name, new Stream(flow)]);
    return Object.fromEntries(streams);
  }

  /** Gives each record a new key. An aggregation or a join after it repartitions. */
  keyBy(keyOf: Mapper<Value, string | null>, ...extra: []): Stream<Value> {
    checkNoOptions('keyBy', extra);
    return new Stream(this.#flow.keyedBy('keyBy', keyOf));
  }

  /** Groups by a new key, through a repartition topic. */
  groupBy(keyOf: Mapper<Value, string | null>, ...extra: []): Grouped<Value> {
    checkNoOptions('groupBy', extra);
    return new Grouped({ flow: this.#flow.keyedBy('groupBy', keyOf), make: MAKERS });
  }

  groupByKey(...extra: []): Grouped<Value> {
    checkNoOptions('groupByKey', extra);
    return new Grouped({ flow: this.#flow, make: MAKERS });
  }

  /** Gives the records of both streams. Each stream's records keep their order, and the two mix in any order. */
  merge<Other>(other: Stream<Other>, ...extra: []): Stream<Value | Other> {
    checkNoOptions('merge', extra);
    if (!(other instanceof Stream)) throw invalidConfig(`merge needs a stream, and got ${show(other)}.`);
    type Both = Flow<Value | Other>;
    return new Stream((this.#flow as Both).merge(other.#flow as Both));
  }

  /** Combines each record with the table's row for its key, and drops a record that has no row. */
  join<Row, Result, Later = never>(
    table: Table<Row>,
    joiner: SyncJoiner<Value, Row, Result, Later>,
    options?: JoinOptions,
  ): Stream<Result>;
  /** Combines each record with each of the other stream's that has the same key, and is close enough in event time. */
  join<Right, Result, Later = never>(
    right: Stream<Right>,
    joiner: SyncJoiner<NonNullable<Value>, NonNullable<Right>, Result, Later>,
    options: StreamJoinOptions,
  ): Stream<Result>;
  join(
    other: Table | Stream<unknown>,
    joiner: Joiner<never, never, unknown>,
    options?: JoinOptions,
  ): Stream<unknown> {
    return this.#join('join', other, joiner, options);
  }

  /** Combines each record with the table's row for its key, or with null if there is no row. */
  leftJoin<Row, Result, Later = never>(
    table: Table<Row>,
    joiner: SyncJoiner<Value, Row | null, Result, Later>,
    options?: JoinOptions,
  ): Stream<Result>;
  /** Like `join`, and combines a record of this stream with null if its window closes with no partner. */
  leftJoin<Right, Result, Later = never>(
    right: Stream<Right>,
    joiner: SyncJoiner<NonNullable<Value>, Right | null, Result, Later>,
    options: StreamJoinOptions,
  ): Stream<Result>;
  leftJoin(
    other: Table | Stream<unknown>,
    joiner: Joiner<never, never, unknown>,
    options?: JoinOptions,
  ): Stream<unknown> {
    return this.#join('leftJoin', other, joiner, options);
  }

  /** Like `join`, and combines a record of either stream with null if its window closes with no partner. */
  outerJoin<Right, Result, Later = never>(
    right: Stream<Right>,
    joiner: SyncJoiner<Value | null, Right | null, Result, Later>,
    options: StreamJoinOptions,
  ): Stream<Result> {
    return this.#join('outerJoin', right as Stream<unknown>, joiner, options) as Stream<Result>;
  }

  /** Writes each record to the topic. A value of null is a tombstone. A typed topic checks every other value. */
  to<T extends Topic>(topic: string | (T & Taking<T, Value>), options: SinkOptions<Value> = {}): void {
    const name = checkedName(topic);
    this.#flow.add(writeSink(topic, options, this.#flow.traits.isText));
    for (const { outputs } of this.#flow.subTopologies) outputs.add(name);
  }

  #through<Next>(changed: Partial<Traits>, makeStep: (next: Step<Next>) => Step<Value>): Stream<Next> {
    return new Stream(this.#flow.through(changed, makeStep));
  }

  #join(
    kind: JoinKind,
    other: Table | Stream<unknown>,
    joiner: Joiner<never, never, unknown>,
    options: JoinOptions | undefined,
  ): Stream<unknown> {
    const join = synchronous(kind, joiner as Joiner<unknown, unknown, unknown>);
    if (other instanceof Stream) {
      this.#flow.checkSamePlan(kind, other.#flow.plan);
      const flows = [this.#flow as Flow<unknown>, other.#flow] as const;
      return new Stream(joinStreams(kind, flows, join, options as StreamJoinOptions));
    }
    if (kind === 'outerJoin') throw invalidConfig('outerJoin needs a stream. A table has join and leftJoin.');
    if (typeof other?.read !== 'function')
      throw invalidConfig('A join needs a stream or a table, from topology.table(topic) or toTable().');
    return this.#joinTable(kind, other, join, options);
  }

  #joinTable(
    kind: 'join' | 'leftJoin',
    table: Table,
    join: Joiner<Value, unknown, unknown>,
    options: JoinOptions = {},
  ): Stream<unknown> {
    checkOptions(kind, options, { name: true });
    const { name = `join-${table.totals?.aggregation.name ?? table.topic.replaceAll('.', '_')}` } = options;
    const flow = besideTable(this.#flow, table, name);
    if (kind === 'join') flow.plan.joinNames.add(name);
    const joined = flow.through<unknown>(NEW_VALUES, (next) => (value, record, scope, original) => {
      const row = lookUp(table, record, scope, original);
      if (!row && kind === 'join') return scope.countDropped(name);
      const result = join(value, row ? row.value : null, record);
      const isRow = row && !Object.is(result, value) && Object.is(result, row.value);
      const resultOriginal = isRow ? { ...original, json: row.json } : originalOf(result, value, original);
      next(result, record, scope, resultOriginal);
    });
    return new Stream(joined);
  }
}

/** The stream of an aggregation's results. `Streams.get` reads its state, and answers with an `Answer`. */
export class Aggregate<Value, Answer> extends Stream<Value> {
  /** This exists only as a type. */
  declare readonly '~answer': Answer;
  /** @internal */
  readonly aggregation: Aggregation;

  /** @internal */
  constructor(flow: Flow<Value>, aggregation: Aggregation) {
    super(flow);
    this.aggregation = aggregation;
  }
}

/** The stream of an aggregation with no windows, like Kafka Streams' `KTable`. */
export class Totals<Total> extends Aggregate<Total, Total | undefined> {
  readonly #table: Table<Total>;

  /** @internal */
  constructor(flow: Flow<Total>, aggregation: Aggregation) {
    super(flow, aggregation);
    this.#table = {
      topic: aggregation.changelog,
      serializeKey: undefined,
      read: ({ value }) => unpack(value),
      totals: { aggregation, subTopology: flow.subTopology },
    };
  }

  /** Gives the totals as a table for `join` and `leftJoin`. */
  toTable(...extra: []): Table<Total> {
    checkNoOptions('toTable', extra);
    return this.#table;
  }
}

/** Returns a node whose tasks have the table's rows for their records. */
function besideTable<Value>(
  flow: Flow<Value>,
  { topic, serializeKey, totals }: Table,
  name: string,
): Flow<Value> {
  if (!totals) {
    const partitioned = flow.partitioned(name);
    partitioned.subTopology.tables.add(topic);
    if (flow.traits.hasDecodedKeys || serializeKey) partitioned.subTopology.unalignedTables.add(topic);
    return partitioned;
  }
  if (flow.plan.subTopologyOf(totals.subTopology.topic) !== totals.subTopology)
    throw invalidConfig(`The totals of "${totals.aggregation.name}" belong to another topology.`);
  if (!flow.traits.isRekeyed && flow.subTopology === totals.subTopology) return flow;
  const repartitioned = flow.repartitioned(name);
  repartitioned.subTopology.joinedTotals.add(totals.aggregation);
  return repartitioned;
}

/** A function's result keeps the input's JSON text only if the function returned the input itself. */
function originalOf(result: unknown, value: unknown, original: Original): Original {
  return Object.is(result, value) ? original : { ...original, json: undefined };
}
