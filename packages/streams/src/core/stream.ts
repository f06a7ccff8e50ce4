import { checkTopicName, invalidConfig, silencePromise } from '@highwater/client/internal';
import { checkWindows, type Fold, foldByKey, foldByWindow } from './aggregation.ts';
import { checkKey, checkNoOptions, checkOptions, show, synchronous } from './checks.ts';
import type { Flow, Traits } from './flow.ts';
import type { Original, Step, Table } from './plan.ts';
import { writeSink } from './sink.ts';
import { lookUp } from './table.ts';
import type { JoinOptions, Mapper, RecordInfo, SinkOptions, Windowed, Windows } from './types.ts';

const NEW_VALUES: Partial<Traits> = { isText: false };
const GROUPED: Partial<Traits> = { isText: false, hasDecodedKeys: false };

/** A stream of records, like Kafka Streams' `KStream`. A stream may be used any number of times. */
export class Stream<Value> {
  readonly #flow: Flow<Value>;

  /** @internal */
  constructor(flow: Flow<Value>) {
    this.#flow = flow;
  }

  map<Result>(mapper: Mapper<Value, Result>, ...extra: []): Stream<Result> {
    checkNoOptions('map', extra);
    const map = synchronous('map', mapper);
    return this.#through(NEW_VALUES, (next) => (value, record, scope, original) => {
      const result = map(value, record);
      next(result, record, scope, originalOf(result, value, original));
    });
  }

  filter<Kept extends Value>(test: (value: Value, record: RecordInfo) => value is Kept): Stream<Kept>;
  filter(test: Mapper<Value, unknown>): Stream<Value>;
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
    return new Grouped(this.#flow.keyedBy('groupBy', keyOf));
  }

  groupByKey(...extra: []): Grouped<Value> {
    checkNoOptions('groupByKey', extra);
    return new Grouped(this.#flow);
  }

  /** Combines each record with the table's row for its key, and drops a record that has no row. */
  join<Row, Result>(
    table: Table<Row>,
    joiner: (value: Value, row: Row, record: RecordInfo) => Result,
    options?: JoinOptions,
  ): Stream<Result> {
    return this.#join('join', table, joiner, options);
  }

  /** Combines each record with the table's row for its key, or with null if there is no row. */
  leftJoin<Row, Result>(
    table: Table<Row>,
    joiner: (value: Value, row: Row | null, record: RecordInfo) => Result,
    options?: JoinOptions,
  ): Stream<Result> {
    return this.#join('leftJoin', table, joiner, options);
  }

  /** Writes each record to the topic. A value of null is a tombstone. */
  to(topic: string, options: SinkOptions<Value> = {}): void {
    checkTopicName(topic ?? '');
    this.#flow.add(writeSink(topic, options, this.#flow.traits.isText));
    this.#flow.subTopology.outputs.add(topic);
  }

  #through<Next>(changed: Partial<Traits>, makeStep: (next: Step<Next>) => Step<Value>): Stream<Next> {
    return new Stream(this.#flow.through(changed, makeStep));
  }

  #join<Row, Result>(
    operator: 'join' | 'leftJoin',
    table: Table<Row>,
    joiner: (value: Value, row: Row, record: RecordInfo) => Result,
    options: JoinOptions = {},
  ): Stream<Result> {
    const join = synchronous(operator, joiner);
    if (typeof table?.read !== 'function')
      throw invalidConfig('A join needs a table, from topology.table(topic).');
    checkOptions(operator, options, { name: true });
    const flow = this.#flow.partitioned(options.name ?? `join-${table.topic.replaceAll('.', '_')}`);
    const joined = flow.through<Result>(NEW_VALUES, (next) => (value, record, scope, original) => {
      const row = lookUp(table, record, scope, original);
      if (!row && operator === 'join') return;
      const result = join(value, (row ? row.value : null) as Row, record);
      const isRow = row && !Object.is(result, value) && Object.is(result, row.value);
      const resultOriginal = isRow ? { ...original, json: row.json } : originalOf(result, value, original);
      next(result, record, scope, resultOriginal);
    });
    flow.subTopology.tables.add(table.topic);
    if (flow.traits.hasDecodedKeys || table.serializeKey) flow.subTopology.unalignedTables.add(table.topic);
    return new Stream(joined);
  }
}

/** A function's result keeps the input's JSON text only if the function returned the input itself. */
function originalOf(result: unknown, value: unknown, original: Original): Original {
  return Object.is(result, value) ? original : { ...original, json: undefined };
}

type Adder<Value, Total> = (total: Total, value: Value, record: RecordInfo) => Total;

/** The stream that an aggregation gives: each total by itself, or with its window. */
type Totals<Total, IsWindowed> = Stream<IsWindowed extends true ? Windowed<Total> : Total>;

/**
 * Records that are grouped by key, and perhaps by window. Each aggregation emits a key's new total for every record.
 * An aggregation's name is part of its changelog's name, so it must stay the same from run to run.
 */
class Groups<Value, IsWindowed extends boolean> {
  /** @internal */
  protected readonly flow: Flow<Value>;
  readonly #windows: Required<Windows> | undefined;

  /** @internal */
  constructor(flow: Flow<Value>, windows?: Required<Windows>) {
    this.flow = flow;
    this.#windows = windows;
  }

  count(name: string, ...extra: []): Totals<number, IsWindowed> {
    checkNoOptions('count', extra);
    // A count has no use for the values, so they stay out of its repartition topic.
    const keys = this.flow.through<null>({}, (next) => (_, record, scope) => next(null, record, scope, {}));
    return this.#aggregate<null, number>(name, 'count', keys, (count) => (count?.[0] ?? 0) + 1);
  }

  /** A key's first value is its first total. */
  reduce(name: string, reducer: Adder<Value, Value>, ...extra: []): Totals<Value, IsWindowed> {
    checkNoOptions('reduce', extra);
    const reduce = synchronous('reduce', reducer);
    const fold: Fold<Value, Value> = (sum, value, record) => (sum ? reduce(sum[0], value, record) : value);
    return this.#aggregate(name, 'reduce', this.flow, fold);
  }

  aggregate<Total>(
    name: string,
    initial: () => Total,
    adder: Adder<Value, Total>,
    ...extra: []
  ): Totals<Total, IsWindowed> {
    checkNoOptions('aggregate', extra);
    const [begin, add] = [synchronous("aggregate's initial total", initial), synchronous('aggregate', adder)];
    const fold: Fold<Value, Total> = (sum, value, record) => add(sum ? sum[0] : begin(), value, record);
    return this.#aggregate(name, 'aggregate', this.flow, fold);
  }

  #aggregate<Input, Total>(
    name: string,
    kind: string,
    flow: Flow<Input>,
    fold: Fold<Input, Total>,
  ): Totals<Total, IsWindowed> {
    const windows = this.#windows;
    const changelog = flow.plan.internalTopic(name, 'changelog');
    // A record with no key fails here, before it can block a repartition topic.
    const keyed = flow.through<Input>(GROUPED, (next) => (value, record, scope, original) => {
      checkKey(record.key);
      // The key's bytes are dropped: a group is known by its key's text, which several byte sequences may share.
      next(value, record, scope, { json: original.json });
    });
    const input = keyed.partitioned(name);
    const { topic, upstream, aggregations } = input.subTopology;
    const span = windows ? ` over ${windows.sizeMs} ms every ${windows.advanceMs} ms` : '';
    const definition = `${kind}${span} of ${topic}`;
    const aggregation = { name, changelog, windows, isRepartitioned: upstream !== undefined, definition };
    aggregations.push(aggregation);
    const totals = input.through<unknown>({}, (next) =>
      windows ? foldByWindow(aggregation, windows, fold, next) : foldByKey(aggregation, fold, next),
    );
    return new Stream(totals) as Totals<Total, IsWindowed>;
  }
}

/** Records that are grouped by key, like Kafka Streams' `KGroupedStream`. */
export class Grouped<Value> extends Groups<Value, false> {
  windowedBy(windows: Windows): WindowedGroups<Value> {
    return new Groups(this.flow, checkWindows(windows));
  }
}

/** Records that are grouped by key and by window, like Kafka Streams' `TimeWindowedKStream`. */
export type WindowedGroups<Value> = Groups<Value, true>;
