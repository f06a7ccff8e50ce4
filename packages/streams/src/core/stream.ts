import { serializers } from '@highwater/client';
import { checkTopicName, encodeRecord } from '@highwater/client/internal';
import { checkWindows, type Fold, foldByKey, foldByWindow } from './aggregation.ts';
import { checkKey, checkOptions, show, synchronous } from './checks.ts';
import { wrongTopology } from './errors.ts';
import type { Flow } from './flow.ts';
import type { Aggregation, TableSource } from './plan.ts';
import { lookUp } from './table.ts';
import type { JoinOptions, Mapper, RecordInfo, SinkOptions, Windowed, Windows } from './types.ts';

/** The latest value of each key of a compacted topic. */
export type Table<Value> = TableSource<Value>;

/** Records on their way from topic to topic. A stream may be used any number of times. */
export class Stream<Value> {
  readonly #flow: Flow<Value>;

  /** @internal */
  constructor(flow: Flow<Value>) {
    this.#flow = flow;
  }

  map<Result>(mapper: Mapper<Value, Result>): Stream<Result> {
    const map = synchronous('map', mapper);
    return new Stream(
      this.#flow.through((next) => (value, record, scope) => next(map(value, record), record, scope)),
    );
  }

  filter<Kept extends Value>(test: (value: Value, record: RecordInfo) => value is Kept): Stream<Kept>;
  filter(test: Mapper<Value, unknown>): Stream<Value>;
  filter(test: Mapper<Value, unknown>): Stream<Value> {
    const keeps = synchronous('filter', test);
    return new Stream(
      this.#flow.through((next) => (value, record, scope) => {
        if (keeps(value, record)) next(value, record, scope);
      }),
    );
  }

  flatMap<Result>(mapper: Mapper<Value, Iterable<Result> & object>): Stream<Result> {
    const expand = synchronous('flatMap', mapper);
    return new Stream(
      this.#flow.through((next) => (value, record, scope) => {
        const results = expand(value, record);
        if (typeof results !== 'object' || !results?.[Symbol.iterator])
          throw new TypeError(
            `flatMap gave ${show(results)}, and needs an array or another iterable object.`,
          );
        for (const result of results) next(result, record, scope);
      }),
    );
  }

  /** Each record goes to the first branch whose test it passes, or else to `rest`. */
  branch<Name extends string>(
    tests: Record<Name, Mapper<Value, unknown>>,
  ): Record<Name | 'rest', Stream<Value>> {
    const names = Object.keys(tests ?? {}) as Name[];
    // An object lists names such as "1" first, whatever the order they were written in.
    if (names.length === 0 || names.some((name) => /^(rest|\d+)$/.test(name)))
      throw wrongTopology('branch needs an object of named tests. A name cannot be "rest", or a number.');
    const branches = [...names, 'rest' as const].map((name) => ({
      name,
      takes: name === 'rest' ? () => true : synchronous(`branch "${name}"`, tests[name]),
      flow: this.#flow.fork<Value>(),
    }));
    this.#flow.add((value, record, scope) =>
      branches.find(({ takes }) => takes(value, record))?.flow.emit(value, record, scope),
    );
    const streams = branches.map(({ name, flow }) => [name, new Stream(flow)]);
    return Object.fromEntries(streams);
  }

  /** Gives each record a new key. An aggregation or a join after it repartitions. */
  keyBy(keyOf: Mapper<Value, string | null>): Stream<Value> {
    return new Stream(this.#flow.keyedBy('keyBy', keyOf));
  }

  /** Groups by a new key, through a repartition topic. */
  groupBy(keyOf: Mapper<Value, string>): Grouped<Value> {
    return new Grouped(this.#flow.keyedBy('groupBy', keyOf));
  }

  groupByKey(): Grouped<Value> {
    return new Grouped(this.#flow);
  }

  /** Drops the records whose key the table lacks. */
  join<Row, Result>(
    table: Table<Row>,
    joiner: (value: Value, row: Row, record: RecordInfo) => Result,
    options?: JoinOptions,
  ): Stream<Result> {
    const join = synchronous('join', joiner);
    return this.#withRows(table, options)
      .filter(([, row]) => row !== undefined)
      .map(([value, row], record) => join(value, row as Row, record));
  }

  /** Keeps the records whose key the table lacks, with a row of null. */
  leftJoin<Row, Result>(
    table: Table<Row>,
    joiner: (value: Value, row: Row | null, record: RecordInfo) => Result,
    options?: JoinOptions,
  ): Stream<Result> {
    const join = synchronous('leftJoin', joiner);
    return this.#withRows(table, options).map(([value, row], record) => join(value, row ?? null, record));
  }

  /** Writes each record to the topic. A value of null is a tombstone. */
  to(topic: string, options: SinkOptions<Value> = {}): void {
    checkTopicName(topic ?? '');
    checkOptions('to', options, ['keySerializer', 'valueSerializer']);
    const { keySerializer = serializers.text, valueSerializer = serializers.json } = options;
    this.#flow.add((value, { key, headers }, scope) => {
      const record = {
        topic,
        key,
        value: value as NonNullable<Value>,
        headers: headers.length > 0 ? headers : undefined,
      };
      scope.send(topic, encodeRecord(record, keySerializer, valueSerializer), headers.length);
    });
    this.#flow.stage.outputs.add(topic);
  }

  #withRows<Row>(table: Table<Row>, options: JoinOptions = {}): Stream<[Value, Row | undefined]> {
    if (typeof table?.deserialize !== 'function')
      throw wrongTopology('A join needs a table, from topology.table(topic).');
    checkOptions('a join', options, ['name']);
    const flow = this.#flow.partitioned(options.name ?? `join-${table.topic.replaceAll('.', '_')}`);
    const joined = flow.through<[Value, Row | undefined]>((next) => (value, record, scope) => {
      const row = record.key === null ? undefined : lookUp(table, scope.state(table.topic), record.key);
      next([value, row], record, scope);
    });
    flow.stage.tables.add(table.topic);
    return new Stream(joined);
  }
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

  count(name: string): Stream<number> {
    return total(name, counting(this.#flow));
  }

  /** A key's first value is its first total. */
  reduce(name: string, reducer: Adder<Value, Value>): Stream<Value> {
    return total(name, reducing(this.#flow, reducer));
  }

  aggregate<Total>(name: string, initial: () => Total, adder: Adder<Value, Total>): Stream<Total> {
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

  count(name: string): Stream<Windowed<number>> {
    return totalByWindow(name, this.#windows, counting(this.#flow));
  }

  reduce(name: string, reducer: Adder<Value, Value>): Stream<Windowed<Value>> {
    return totalByWindow(name, this.#windows, reducing(this.#flow, reducer));
  }

  aggregate<Total>(name: string, initial: () => Total, adder: Adder<Value, Total>): Stream<Windowed<Total>> {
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
  const flow = values.through<null>((next) => (_, record, scope) => next(null, record, scope));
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
  const { sizeMs, advanceMs, graceMs } = windows;
  const [input, aggregation] = addAggregation(
    name,
    `${kind} over ${sizeMs} ms every ${advanceMs} ms`,
    flow,
    graceMs,
  );
  const isRepartitioned = input.stage.upstream !== undefined;
  return new Stream(input.through((next) => foldByWindow(aggregation, windows, isRepartitioned, fold, next)));
}

function addAggregation<Value>(
  name: string,
  kind: string,
  flow: Flow<Value>,
  graceMs?: number,
): [Flow<Value>, Aggregation] {
  const changelog = flow.plan.internalTopic(name, 'changelog');
  // A record with no key fails here, before it can block a repartition topic.
  const input = flow
    .through<Value>((next) => (value, record, scope) => {
      checkKey(record.key);
      next(value, record, scope);
    })
    .partitioned(name);
  const aggregation = { name, changelog, graceMs, definition: `${kind} of ${input.stage.topic}` };
  input.stage.aggregations.push(aggregation);
  return [input, aggregation];
}
