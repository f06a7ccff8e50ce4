import { type Fold, foldByKey, storedTotal } from './aggregation.ts';
import { checkKey, checkNoOptions, synchronous } from './checks.ts';
import type { Flow, Traits } from './flow.ts';
import type { Aggregation, Operator, Step } from './plan.ts';
import { checkSessions, foldBySession, type Merger, openSessions, sessionExpiry } from './sessions.ts';
import type { Aggregate, Totals } from './stream.ts';
import { operatorSource, type Timer } from './timer.ts';
import type { RecordInfo, Session, SessionWindows, Windowed, Windows } from './types.ts';
import { checkWindows, foldByWindow, openWindows, windowExpiry } from './windows.ts';

const GROUPED: Partial<Traits> = { isText: false, hasDecodedKeys: false };

type Adder<Value, Total> = (total: Total, value: Value, record: RecordInfo) => Total;

/** Turns an aggregation's node into its stream. The stream's module imports this one, and so passes these in. */
export interface StreamMakers {
  totals<Total>(flow: Flow<Total>, aggregation: Aggregation): Totals<Total>;
  windowed<Value, Answer>(flow: Flow<Value>, aggregation: Aggregation): Aggregate<Value, Answer>;
}

/** The records to aggregate. */
interface Group<Value> {
  readonly flow: Flow<Value>;
  readonly make: StreamMakers;
}

/** What `count`, `reduce` and `aggregate` differ in. */
interface Recipe<Value, Total> extends Group<Value> {
  readonly name: string;
  readonly kind: string;
  readonly fold: Fold<Value, Total>;
}

/**
 * Records that are grouped by key, like Kafka Streams' `KGroupedStream`. Each aggregation emits a key's new total for
 * every record. An aggregation's name is part of its changelog's name, so it must stay the same from run to run.
 */
export class Grouped<Value> {
  readonly #group: Group<Value>;

  /** @internal */
  constructor(group: Group<Value>) {
    this.#group = group;
  }

  /** Splits each group into windows of `sizeMs`, or into sessions that end at a pause of more than `gapMs`. */
  windowedBy(windows: Windows): WindowedGroups<Value>;
  windowedBy(sessions: SessionWindows & { emit: 'final' }): SessionGroups<Value, never>;
  windowedBy(sessions: SessionWindows): SessionGroups<Value>;
  windowedBy(windows: Windows | SessionWindows): unknown {
    return (windows as Partial<SessionWindows> | undefined)?.gapMs === undefined
      ? new WindowedGroups(this.#group, checkWindows(windows as Windows))
      : new SessionGroups(this.#group, checkSessions(windows as SessionWindows));
  }

  count(name: string, ...extra: []): Totals<number> {
    return byKey(counting(name, this.#group, extra));
  }

  /** A key's first value is its first total. */
  reduce(name: string, reducer: Adder<Value, Value>, ...extra: []): Totals<Value> {
    return byKey(reducing(name, this.#group, reducer, extra));
  }

  aggregate<Total>(
    name: string,
    initial: () => Total,
    adder: Adder<Value, Total>,
    ...extra: []
  ): Totals<Total> {
    return byKey(aggregating(name, this.#group, initial, adder, extra));
  }
}

/** The stream of a windowed aggregation. `Streams.get` gives a key's open windows. */
export type WindowedTotals<Total> = Aggregate<Windowed<Total>, Windowed<Total>[]>;

/** Records that are grouped by key and by window, like Kafka Streams' `TimeWindowedKStream`. */
export class WindowedGroups<Value> {
  readonly #group: Group<Value>;
  readonly #windows: Required<Windows>;

  /** @internal */
  constructor(group: Group<Value>, windows: Required<Windows>) {
    this.#group = group;
    this.#windows = windows;
  }

  count(name: string, ...extra: []): WindowedTotals<number> {
    return byWindow(counting(name, this.#group, extra), this.#windows);
  }

  reduce(name: string, reducer: Adder<Value, Value>, ...extra: []): WindowedTotals<Value> {
    return byWindow(reducing(name, this.#group, reducer, extra), this.#windows);
  }

  aggregate<Total>(
    name: string,
    initial: () => Total,
    adder: Adder<Value, Total>,
    ...extra: []
  ): WindowedTotals<Total> {
    return byWindow(aggregating(name, this.#group, initial, adder, extra), this.#windows);
  }
}

/** The stream of a session aggregation. `Retraction` is the value that withdraws a session, if any can be withdrawn. */
export type SessionTotals<Total, Retraction = null> = Aggregate<
  Session<Total | Retraction>,
  Session<Total>[]
>;

/** Records that are grouped by key and by session, like Kafka Streams' `SessionWindowedKStream`. */
export class SessionGroups<Value, Retraction = null> {
  readonly #group: Group<Value>;
  readonly #sessions: Required<SessionWindows>;

  /** @internal */
  constructor(group: Group<Value>, sessions: Required<SessionWindows>) {
    this.#group = group;
    this.#sessions = sessions;
  }

  count(name: string, ...extra: []): SessionTotals<number, Retraction> {
    return bySession(counting(name, this.#group, extra), (earlier, later) => earlier + later, this.#sessions);
  }

  /** The reducer also combines the totals of two sessions that merge. */
  reduce(name: string, reducer: Adder<Value, Value>, ...extra: []): SessionTotals<Value, Retraction> {
    const recipe = reducing(name, this.#group, reducer, extra);
    return bySession(
      recipe,
      (earlier, later, record) => recipe.fold([earlier], later, record),
      this.#sessions,
    );
  }

  /** `merger` combines the totals of two sessions, when a record fills the pause between them. */
  aggregate<Total>(
    name: string,
    initial: () => Total,
    adder: Adder<Value, Total>,
    merger: (earlier: Total, later: Total, record: RecordInfo) => Total,
    ...extra: []
  ): SessionTotals<Total, Retraction> {
    const merge = synchronous("aggregate's merger of two sessions", merger);
    return bySession(aggregating(name, this.#group, initial, adder, extra), merge, this.#sessions);
  }
}

function counting<Value>(
  name: string,
  { flow: values, make }: Group<Value>,
  extra: unknown[],
): Recipe<null, number> {
  checkNoOptions('count', extra);
  // A count has no use for the values, so they stay out of its repartition topic.
  const flow = values.through<null>({}, (next) => (_, record, scope) => next(null, record, scope, {}));
  return { name, kind: 'count', flow, make, fold: (count) => (count?.[0] ?? 0) + 1 };
}

function reducing<Value>(
  name: string,
  group: Group<Value>,
  reducer: Adder<Value, Value>,
  extra: unknown[],
): Recipe<Value, Value> {
  checkNoOptions('reduce', extra);
  const reduce = synchronous('reduce', reducer);
  return {
    name,
    kind: 'reduce',
    ...group,
    fold: (sum, value, record) => (sum ? reduce(sum[0], value, record) : value),
  };
}

function aggregating<Value, Total>(
  name: string,
  group: Group<Value>,
  initial: () => Total,
  adder: Adder<Value, Total>,
  extra: unknown[],
): Recipe<Value, Total> {
  checkNoOptions('aggregate', extra);
  const [begin, add] = [synchronous("aggregate's initial total", initial), synchronous('aggregate', adder)];
  const fold: Fold<Value, Total> = (sum, value, record) => add(sum ? sum[0] : begin(), value, record);
  return { name, kind: 'aggregate', ...group, fold };
}

function byKey<Value, Total>(recipe: Recipe<Value, Total>): Totals<Total> {
  const { input, operator } = begin(recipe, '');
  const aggregation: Aggregation = { ...operator, read: (state, key) => storedTotal(state, key)?.value };
  input.plan.addOperator(input.subTopology, aggregation);
  const totals = input.through<Total>({}, (next) => foldByKey(aggregation, recipe.fold, next));
  return recipe.make.totals(totals, aggregation);
}

function byWindow<Value, Total>(
  recipe: Recipe<Value, Total>,
  windows: Required<Windows>,
): WindowedTotals<Total> {
  const { input, operator } = begin(recipe, ` over ${windows.sizeMs} ms every ${windows.advanceMs} ms`);
  const [source, ...others] = input.traits.timeSources;
  const hasTaskTime = windows.emit === 'updates' && source?.kind === 'input' && others.length === 0;
  const { totals, timer } = timed(input, operator, windows, 0, (next) =>
    windowExpiry(operator, windows, next),
  );
  const aggregation: Aggregation = {
    ...operator,
    ...(hasTaskTime ? { windows } : { timer }),
    isWindowed: true,
    read: (state, key) => nonEmpty(openWindows(state, key, windows.sizeMs)),
  };
  input.plan.addOperator(input.subTopology, aggregation);
  input.add(foldByWindow(aggregation, windows, recipe.fold, totals.emit));
  return recipe.make.windowed(totals as Flow<Windowed<Total>>, aggregation);
}

function bySession<Value, Total, Retraction>(
  recipe: Recipe<Value, Total>,
  merge: Merger<Total>,
  sessions: Required<SessionWindows>,
): SessionTotals<Total, Retraction> {
  const { gapMs } = sessions;
  const { input, operator } = begin(recipe, ` over sessions with a gap of ${gapMs} ms`);
  const { totals, timer } = timed(input, operator, sessions, gapMs, (next) =>
    sessionExpiry(operator, sessions, next),
  );
  const aggregation: Aggregation = {
    ...operator,
    timer,
    isWindowed: true,
    read: (state, key) => nonEmpty(openSessions(state, key, gapMs)),
  };
  input.plan.addOperator(input.subTopology, aggregation);
  input.add(foldBySession(aggregation, sessions, { fold: recipe.fold, merge }, totals.emit));
  return recipe.make.windowed(totals as Flow<Session<Total | Retraction>>, aggregation);
}

/** Brings each key's records to one task. `span` describes the windows, for the stored definition. */
function begin<Value, Total>(
  { name, kind, flow }: Recipe<Value, Total>,
  span: string,
): { input: Flow<Value>; operator: Operator } {
  const changelog = flow.plan.internalTopic(name, 'changelog');
  // A record with no key fails here, before it can block a repartition topic.
  const keyed = flow.through<Value>(GROUPED, (next) => (value, record, scope, original) => {
    checkKey(record.key);
    // The key's bytes are dropped: a group is known by its key's text, which several byte sequences may share.
    next(value, record, scope, { json: original.json });
  });
  const input = keyed.partitioned(name);
  const { topic, upstreams } = input.subTopology;
  const definition = `${kind}${span} of ${topic}`;
  return { input, operator: { name, changelog, definition, isRepartitioned: upstreams.length > 0 } };
}

/**
 * Makes a windowed aggregation's timer, and the node that gets its totals. A window is still open `lagMs` after the event
 * time that its final result will have.
 */
function timed<Value>(
  input: Flow<Value>,
  { changelog }: Operator,
  { graceMs, maxIdleMs, emit }: Required<Windows> | Required<SessionWindows>,
  lagMs: number,
  expiryInto: (next: Step<unknown>) => Pick<Timer, 'expiredRanges' | 'expiry'>,
): { totals: Flow<unknown>; timer: Timer } {
  const { timeSources } = input.traits;
  const source = emit === 'final' ? operatorSource(changelog, timeSources, true) : undefined;
  const totals = input.fork<unknown>(source && { timeSources: [source] });
  const results = source && {
    source,
    earliestMs: ([closedMs]: readonly number[]) => (closedMs as number) - lagMs,
  };
  return {
    totals,
    timer: { inputs: [timeSources], graceMs, maxIdleMs, results, ...expiryInto(totals.emit) },
  };
}

function nonEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
