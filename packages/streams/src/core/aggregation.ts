// What all aggregations share. A changelog has the keys `definition`, `strays` and `time` (see stream-time.ts). A total
// has the key `key:<key>`, unless it belongs to a window (see windows.ts) or a session (see sessions.ts).
import { invalidConfig } from '@highwater/client/internal';
import { show } from './checks.ts';
import { expiryFailure } from './errors.ts';
import { type Parsed, pack, unpack } from './packing.ts';
import { isStray, otherPartitionsFor } from './placement.ts';
import type { Operator, ReadableState, Scope, StateStore, Step } from './plan.ts';
import type { Expiry } from './timer.ts';
import { inSpan } from './traces.ts';
import type { RecordInfo } from './types.ts';

const DEFINITION = 'definition';
const STRAYS = 'strays';
const TOTAL = 'key:';

/** Adds a value to a key's total. The total is boxed, and is undefined for a key's first record. */
export type Fold<Value, Total> = (total: [Total] | undefined, value: Value, record: RecordInfo) => Total;

/** The step of an aggregation with no windows. It emits the key's new total for each record. */
export function foldByKey<Value, Total>(
  operator: Operator,
  fold: Fold<Value, Total>,
  next: Step<Total>,
): Step<Value> {
  return (value, record, scope, { json }) => {
    const total = updateTotal(operator, TOTAL + record.key, fold, { value, json }, record, scope);
    next(total.value, record, scope, { json: total.json });
  };
}

/** Reads a key's total in an aggregation with no windows. */
export function storedTotal<Total>(state: ReadableState, key: string): Parsed<Total> | undefined {
  const stored = state.get(TOTAL + key);
  return stored === undefined ? undefined : unpack(stored);
}

/** Writes the operator's definition into a new state store, and refuses a store that has another definition. */
export function claimStore(operator: Operator, store: StateStore): void {
  if (!checkDefinition(operator, store)) store.set(DEFINITION, JSON.stringify(operator.definition));
}

/** Returns whether the state has a definition, and refuses one that is not the operator's. */
export function checkDefinition({ name, changelog, definition }: Operator, state: ReadableState): boolean {
  const [stored, wanted] = [state.get(DEFINITION), JSON.stringify(definition)];
  if (stored === undefined || stored === wanted) return stored !== undefined;
  throw invalidConfig(
    `"${name}" is now ${wanted}, and topic "${changelog}" holds the state of ${stored}. Give it a new name.`,
  );
}

export function hasStrayKeys(state: ReadableState): boolean {
  return state.get(STRAYS) !== undefined;
}

/** Folds one value into the total that is stored under `stateKey`, and returns the new total. */
export function updateTotal<Value, Total>(
  operator: Operator,
  stateKey: string,
  fold: Fold<Value, Total>,
  input: Parsed<Value>,
  record: RecordInfo,
  scope: Scope,
): Parsed<Total> {
  const store = scope.state(operator.changelog);
  const stored = store.get(stateKey);
  if (stored === undefined && !operator.isRepartitioned)
    checkNoOtherTotal(operator, record.key as string, scope, (other) => other.get(stateKey) !== undefined);
  const total = foldInto(stored === undefined ? undefined : unpack<Total>(stored), fold, input, record);
  store.set(stateKey, pack(`The result of "${operator.name}"`, total.value, total.json));
  return total;
}

export function foldInto<Value, Total>(
  before: Parsed<Total> | undefined,
  fold: Fold<Value, Total>,
  input: Parsed<Value>,
  record: RecordInfo,
): Parsed<Total> {
  const value = fold(before && [before.value], input.value, record);
  // A total that is one of the input values, such as the latest or the greatest, keeps that value's JSON text.
  return { value, json: [input, before].find((source) => source && Object.is(source.value, value))?.json };
}

/** Refuses to begin a second total for a key that producers have put in two partitions. */
export function checkNoOtherTotal(
  { name, changelog }: Operator,
  key: string,
  scope: Scope,
  hasTotal: (other: ReadableState) => boolean,
): void {
  const placement = scope.placementOf(changelog);
  const [bytes, own] = [Buffer.from(key), scope.partition];
  if (isStray(bytes, own, placement.partitionCount)) {
    if (!hasStrayKeys(scope.state(changelog))) scope.state(changelog).set(STRAYS, 'true');
    placement.withStrays.add(own);
  } else if (placement.withStrays.size === 0) return;
  for (const other of otherPartitionsFor(bytes, own, placement)) {
    if (!hasTotal(scope.state(changelog, other))) continue;
    throw new Error(
      `Its key ${show(key)} is also in partition ${other}, so "${name}" would have two totals for it. ` +
        'Give all producers the same partitioner, or use groupBy((value, { key }) => key) and a new name.',
    );
  }
}

interface ClosedWindow {
  /** The window's entries in the state store. */
  readonly keys: readonly string[];
  readonly key: string;
  readonly partition: number;
  readonly timestamp: number;
  readonly start: number;
  readonly end: number;
  readonly packed: string;
}

/**
 * The expiry of a window or a session, which gives its total to `next`, if there is one. The result comes from many
 * records, so it has none of their offsets or headers, and begins a trace of its own.
 */
export function finalResult(
  { name, changelog }: Pick<Operator, 'name' | 'changelog'>,
  { keys, key, partition, timestamp, start, end, packed }: ClosedWindow,
  next: Step<unknown> | undefined,
): Expiry {
  const origin = { topic: changelog, partition, offset: -1 };
  const result = () => ({ start, end, value: unpack(packed).value });
  return {
    keys,
    emit(scope) {
      if (!next) return;
      scope.origin = origin;
      inSpan(scope, origin, [], (headers) => next(result(), { key, timestamp, headers }, scope, {}));
    },
    failure: (cause) =>
      expiryFailure(
        { ...origin, key, timestamp, value: result(), headers: [] },
        cause,
        `The final result of "${name}" for key ${show(key)}, from ${start} to ${end},`,
      ),
  };
}
