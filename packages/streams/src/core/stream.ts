import { checkTopicName, silencePromise } from '@highwater/client/internal';
import { checkWindows, type Fold, foldByKey, foldByWindow } from './aggregation.ts';
import { checkKey, checkNoOptions, checkOptions, show, synchronous } from './checks.ts';
import { wrongTopology } from './errors.ts';
import type { Flow } from './flow.ts';
import type { Aggregation, Original, TableSource } from './plan.ts';
import { writeSink } from './sink.ts';
import { lookUp } from './table.ts';
import type { JoinOptions, Mapper, RecordInfo, SinkOptions, Windowed, Windows } from './types.ts';

/** The latest value of each key of a compacted topic. */
export type Table<Value> = TableSource<Value>;

const NEW_VALUES = { isText: false };

/** Records on their way from topic to topic. A stream may be used any number of times. */
export class Stream<Value> {
  readonly #flow: Flow<Value>;

  /** @internal */
  constructor(flow: Flow<Value>) {
    this.#flow = flow;
  }

  map<Result>(mapper: Mapper<Value, Result>, ...extra: []): Stream<Result> {
    checkNoOptions('map', extra);
    const map = synchronous('map', mapper);
    return new Stream(
      this.#flow.through(
        (next) => (value, record, scope, original) => {
          const result = map(value, record);
          next(result, record, scope, originalOf(result, value, original));
        },
        NEW_VALUES,
      ),
    );
  }

  filter<Kept extends Value>(test: (value: Value, record: RecordInfo) => value is Kept): Stream<Kept>;
  filter(test: Mapper<Value, unknown>): Stream<Value>;
  filter(test: Mapper<Value, unknown>, ...extra: []): Stream<Value> {
    checkNoOptions('filter', extra);
    const keeps = synchronous('filter', test);
    return new Stream(
      this.#flow.through((next) => (value, record, scope, original) => {
        if (keeps(value, record)) next(value, record, scope, original);
      }),
    );
  }

  flatMap<Result>(mapper: Mapper<Value, Iterable<Result> & object>, ...extra: []): Stream<Result> {
    checkNoOptions('flatMap', extra);
    const expand = synchronous('flatMap', mapper);
    return new Stream(
      this.#flow.through(
        (next) => (value, record, scope, original) => {
          const results = expand(value, record);
          if (typeof results !== 'object' || !results?.[Symbol.iterator])
            throw new TypeError(
              `flatMap gave ${show(results)}, and needs an array or another iterable object.`,
            );
          // All the promises in an array are already running, so each one needs a handler.
          if (Array.isArray(results)) results.forEach(silencePromise);
          for (const result of results) {
            if (silencePromise(result))
              throw new TypeError('flatMap gave a promise. Its functions must not be async.');
            next(result, record, scope, originalOf(result, value, original));
          }
        },
        NEW_VALUES,
      ),
    );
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
      throw wrongTopology('branch needs an object of named tests. A name cannot be "rest", or a number.');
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
  groupBy(keyOf: Mapper<Value, string>, ...extra: []): Grouped<Value> {
    checkNoOptions('groupBy', extra);
    return new Grouped(this.#flow.keyedBy('groupBy', keyOf));
  }

  groupByKey(...extra: []): Grouped<Value> {
    checkNoOptions('groupByKey', extra);
    return new Grouped(this.#flow);
  }

  /** Drops the records whose key the table lacks. */
  join<Row, Result>(
    table: Table<Row>,
    joiner: (value: Value, row: Row, record: RecordInfo) => Result,
    options?: JoinOptions,
  ): Stream<Result> {
    return this.#join('join', table, joiner, options);
  }

  /** Keeps the records whose key the table lacks, with a row of null. */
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
    this.#flow.stage.outputs.add(topic);
  }

  #join<Row, Result>(
    operator: 'join' | 'leftJoin',
    table: Table<Row>,
    joiner: (value: Value, row: Row, record: RecordInfo) => Result,
    options: JoinOptions = {},
  ): Stream<Result> {
    const join = synchronous(operator, joiner);
    if (typeof table?.read !== 'function')
      throw wrongTopology('A join needs a table, from topology.table(topic).');
    checkOptions(operator, options, { name: true });
    const flow = this.#flow.partitioned(options.name ?? `join-${table.topic.replaceAll('.', '_')}`);
    const joined = flow.through<Result>(
      (next) => (value, record, scope, original) => {
        const row = lookUp(table, record, scope, original);
        if (!row && operator === 'join') return;
        const result = join(value, (row ? row.value : null) as Row, record);
        const isRow = row && !Object.is(result, value) && Object.is(result, row.value);
        next(
          result,
          record,
          scope,
          isRow ? { ...original, json: row.json } : originalOf(result, value, original),
        );
      },
      NEW_VALUES,
    );
    flow.stage.tables.add(table.topic);
    if (flow.traits.hasDecodedKeys || table.serializeKey) flow.stage.unalignedTables.add(table.topic);
    return new Stream(joined);
  }
}

/** A function's result keeps the value's text only if it is that value. */
function originalOf(result: unknown, value: unknown, original: Original): Original {
  return Object.is(result, value) ? original : { ...original, json: undefined };
}

/** Each aggregation gives a key's new total for every record. Its name must stay the same from run to run. */
export class Grouped<Value> {
  readonly #flow: Flow<Value>;

  /** @internal */
  constructor(flow: Flow<Value>) {
    this.#flow = flow;
  }

  windowedBy(windows: Windows): WindowedGroups<Value> {
    return new WindowedGroups(this.#flow, checkWindows(windows));
  }

  count(name: string, ...extra: []): Stream<number> {
    checkNoOptions('count', extra);
    return total(name, counting(this.#flow));
  }

  /** A key's first value is its first total. */
  reduce(name: string, reducer: Adder<Value, Value>, ...extra: []): Stream<Value> {
    checkNoOptions('reduce', extra);
    return total(name, reducing(this.#flow, reducer));
  }

  aggregate<Total>(
    name: string,
    initial: () => Total,
    adder: Adder<Value, Total>,
    ...extra: []
  ): Stream<Total> {
    checkNoOptions('aggregate', extra);
    return total(name, aggregating(this.#flow, initial, adder));
  }
}

/** As `Grouped`, with a total for each key and window. */
export class WindowedGroups<Value> {
  readonly #flow: Flow<Value>;
  readonly #windows: Required<Windows>;

  /** @internal */
  constructor(flow: Flow<Value>, windows: Required<Windows>) {
    this.#flow = flow;
    this.#windows = windows;
  }

  count(name: string, ...extra: []): Stream<Windowed<number>> {
    checkNoOptions('count', extra);
    return totalByWindow(name, this.#windows, counting(this.#flow));
  }

  reduce(name: string, reducer: Adder<Value, Value>, ...extra: []): Stream<Windowed<Value>> {
    checkNoOptions('reduce', extra);
    return totalByWindow(name, this.#windows, reducing(this.#flow, reducer));
  }

  aggregate<Total>(
    name: string,
    initial: () => Total,
    adder: Adder<Value, Total>,
    ...extra: []
  ): Stream<Windowed<Total>> {
    checkNoOptions('aggregate', extra);
    return totalByWindow(name, this.#windows, aggregating(this.#flow, initial, adder));
  }
}

type Adder<Value, Total> = (total: Total, value: Value, record: RecordInfo) => Total;

interface Folding<Value, Total> {
  readonly kind: string;
  readonly flow: Flow<Value>;
  readonly fold: Fold<Value, Total>;
}

/** A count has no use for the values, so they stay out of its repartition topic. */
function counting<Value>(values: Flow<Value>): Folding<null, number> {
  const flow = values.through<null>((next) => (_, record, scope) => next(null, record, scope, {}));
  return { kind: 'count', flow, fold: (count) => (count?.[0] ?? 0) + 1 };
}

function reducing<Value>(flow: Flow<Value>, reducer: Adder<Value, Value>): Folding<Value, Value> {
  const reduce = synchronous('reduce', reducer);
  return {
    kind: 'reduce',
    flow,
    fold: (sum, value, record) => (sum ? reduce(sum[0], value, record) : value),
  };
}

function aggregating<Value, Total>(
  flow: Flow<Value>,
  initial: () => Total,
  adder: Adder<Value, Total>,
): Folding<Value, Total> {
  const [begin, add] = [synchronous("aggregate's initial total", initial), synchronous('aggregate', adder)];
  return {
    kind: 'aggregate',
    flow,
    fold: (sum, value, record) => add(sum ? sum[0] : begin(), value, record),
  };
}

function total<Value, Total>(name: string, { kind, flow, fold }: Folding<Value, Total>): Stream<Total> {
  const [input, aggregation] = addAggregation(name, kind, flow);
  return new Stream(input.through((next) => foldByKey(aggregation, fold, next)));
}

function totalByWindow<Value, Total>(
  name: string,
  windows: Required<Windows>,
  { kind, flow, fold }: Folding<Value, Total>,
): Stream<Windowed<Total>> {
  const { sizeMs, advanceMs } = windows;
  const [input, aggregation] = addAggregation(
    name,
    `${kind} over ${sizeMs} ms every ${advanceMs} ms`,
    flow,
    windows,
  );
  return new Stream(input.through((next) => foldByWindow(aggregation, windows, fold, next)));
}

function addAggregation<Value>(
  name: string,
  kind: string,
  flow: Flow<Value>,
  windows?: Required<Windows>,
): [Flow<Value>, Aggregation] {
  const changelog = flow.plan.internalTopic(name, 'changelog');
  // A record with no key fails here, before it can block a repartition topic.
  const input = flow
    .through<Value>(
      (next) =>
        (value, record, scope, { json }) => {
          checkKey(record.key);
          // A group is known by its key's text, which several sequences of bytes may share.
          next(value, record, scope, { json });
        },
      { ...NEW_VALUES, hasDecodedKeys: false },
    )
    .partitioned(name);
  const { topic, upstream } = input.stage;
  const isRepartitioned = upstream !== undefined;
  const aggregation = { name, changelog, windows, isRepartitioned, definition: `${kind} of ${topic}` };
  input.stage.aggregations.push(aggregation);
  return [input, aggregation];
}
