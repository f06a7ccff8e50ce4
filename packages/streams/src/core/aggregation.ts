import { invalidConfig } from '@highwater/client/internal';
import { checkDuration, checkOptions, MAX_TIME_MS, show } from './checks.ts';
import { type Parsed, pack, unpack } from './packing.ts';
import { isStray, otherPartitionsFor } from './placement.ts';
import { copyOf } from './plain-data.ts';
import type { Aggregation, CommittedState, Scope, StateStore, Step } from './plan.ts';
import { observeEvent, streamTimeOf } from './stream-time.ts';
import type { RecordInfo, Windowed, Windows } from './types.ts';

// An aggregation's changelog has the keys `definition`, `strays`, `time` (see stream-time.ts), `key:<key>` and
// `window:<end>:<key>`. The window keys sort by the window's end, so the closed windows are one range.
const DEFINITION = 'definition';
const STRAYS = 'strays';
const WINDOW = 'window:';
const MAX_OVERLAP = 1000;

/** Adds a value to a key's total. The total is boxed, and is undefined for a key's first record. */
export type Fold<Value, Total> = (total: [Total] | undefined, value: Value, record: RecordInfo) => Total;

export function checkWindows(windows: Windows): Required<Windows> {
  checkOptions('windowedBy', windows, { sizeMs: true, advanceMs: true, graceMs: true });
  const { sizeMs, advanceMs = sizeMs, graceMs } = windows;
  checkDuration('sizeMs', sizeMs, 1);
  checkDuration('advanceMs', advanceMs, 1);
  checkDuration('graceMs', graceMs, 0);
  if (advanceMs > sizeMs || advanceMs * MAX_OVERLAP < sizeMs) {
    const least = Math.ceil(sizeMs / MAX_OVERLAP);
    throw invalidConfig(
      `advanceMs is ${advanceMs}. Use ${least} to ${sizeMs}, so that a record is in 1 to ${MAX_OVERLAP} windows.`,
    );
  }
  return { sizeMs, advanceMs, graceMs };
}

/** The step of an aggregation with no windows. It emits the key's new total for each record. */
export function foldByKey<Value, Total>(
  aggregation: Aggregation,
  fold: Fold<Value, Total>,
  next: Step<Total>,
): Step<Value> {
  return (value, record, scope, { json }) => {
    const total = update(aggregation, `key:${record.key}`, fold, { value, json }, record, scope);
    next(total.value, record, scope, { json: total.json });
  };
}

/** The step of a windowed aggregation. It emits a new total for each open window that holds the record. */
export function foldByWindow<Value, Total>(
  aggregation: Aggregation,
  { sizeMs, advanceMs, graceMs }: Required<Windows>,
  fold: Fold<Value, Total>,
  next: Step<Windowed<Total>>,
): Step<Value> {
  const { name, changelog, isRepartitioned } = aggregation;
  // A repartition topic mixes partitions that are read at different speeds, so its own order closes no window.
  const closesAfterMs = isRepartitioned ? Number.POSITIVE_INFINITY : graceMs;
  return (value, record, scope, { json }) => {
    const { key, timestamp } = record as RecordInfo & { key: string };
    const closedMs = observeEvent(scope.state(changelog), timestamp, scope.writtenMs, closesAfterMs);

    let missedWindows = 0;
    const first = (Math.floor((timestamp - sizeMs) / advanceMs) + 1) * advanceMs;
    for (let start = first; start <= timestamp; start += advanceMs) {
      const end = start + sizeMs;
      if (end <= closedMs) {
        missedWindows++;
        continue;
      }
      // A fold that changes its value in place must not change what the later windows get.
      const input = { value: start + advanceMs <= timestamp ? copyOf(value) : value, json };
      const total = update(aggregation, windowPrefix(end) + key, fold, input, record, scope);
      next({ start, end, value: total.value }, record, scope, {});
    }
    if (missedWindows === 0) return;
    const { topic, partition, offset } = scope.origin;
    scope.reportLate({ aggregation: name, topic, partition, offset, key, timestamp, missedWindows });
  };
}

/** Writes the aggregation's definition into a new state store, and refuses a store that has another definition. */
export function checkDefinition({ name, changelog, definition }: Aggregation, store: StateStore): void {
  const [stored, wanted] = [store.get(DEFINITION), JSON.stringify(definition)];
  if (stored === undefined) store.set(DEFINITION, wanted);
  else if (stored !== wanted) {
    throw invalidConfig(
      `Aggregation "${name}" is now ${wanted}, and topic "${changelog}" holds the state of ${stored}. Give it a new name.`,
    );
  }
}

export function closedWindowKeys(state: CommittedState): Iterable<string> {
  return state.keys(WINDOW, windowPrefix(streamTimeOf(state).closedMs + 1));
}

export function hasStrayKeys(state: Pick<StateStore, 'get'>): boolean {
  return state.get(STRAYS) !== undefined;
}

/** The added constant gives every time, even one before 1970, the same number of digits, so that the keys sort. */
function windowPrefix(endMs: number): string {
  return `${WINDOW}${endMs + 4 * MAX_TIME_MS}:`;
}

/** Folds one value into the total that is stored under `stateKey`, and returns the new total. */
function update<Value, Total>(
  aggregation: Aggregation,
  stateKey: string,
  fold: Fold<Value, Total>,
  input: Parsed<Value>,
  record: RecordInfo,
  scope: Scope,
): Parsed<Total> {
  const store = scope.state(aggregation.changelog);
  const stored = store.get(stateKey);
  if (stored === undefined && !aggregation.isRepartitioned)
    checkNoOtherTotal(aggregation, stateKey, record.key as string, scope);
  const before = stored === undefined ? undefined : unpack<Total>(stored);
  const value = fold(before && [before.value], input.value, record);
  // A total that is one of the input values, such as the latest or the greatest, keeps that value's JSON text.
  const json = [input, before].find((source) => source && Object.is(source.value, value))?.json;
  store.set(stateKey, pack(`The result of "${aggregation.name}"`, value, json));
  return { value, json };
}

/** Refuses to begin a second total for a key that producers have put in two partitions. */
function checkNoOtherTotal(
  { name, changelog }: Aggregation,
  stateKey: string,
  key: string,
  scope: Scope,
): void {
  const placement = scope.placementOf(changelog);
  const [bytes, own] = [Buffer.from(key), scope.partition];
  if (isStray(bytes, own, placement.partitionCount)) {
    if (!hasStrayKeys(scope.state(changelog))) scope.state(changelog).set(STRAYS, 'true');
    placement.withStrays.add(own);
  } else if (placement.withStrays.size === 0) return;
  for (const other of otherPartitionsFor(bytes, own, placement)) {
    if (scope.state(changelog, other).get(stateKey) === undefined) continue;
    throw new Error(
      `Its key ${show(key)} is also in partition ${other}, so "${name}" would have two totals for it. ` +
        'Give all producers the same partitioner, or use groupBy((value, { key }) => key) and a new name.',
    );
  }
}
