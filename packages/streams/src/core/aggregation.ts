import { checkDuration, checkOptions, MAX_TIME_MS, toExactJson } from './checks.ts';
import { wrongTopology } from './errors.ts';
import type { Aggregation, CommittedState, Step, Store } from './plan.ts';
import type { RecordInfo, Windowed, Windows } from './types.ts';

// A changelog's keys: these two, `key:<key>`, and `window:<end>:<key>`, which sort by the window's end.
const DEFINITION = 'definition';
const TIME = 'time';
const WINDOW = 'window:';
const MAX_OVERLAP = 1000;

/** The total is absent for a key's first record. */
export type Fold<Value, Total> = (total: [Total] | undefined, value: Value, record: RecordInfo) => Total;

interface StreamTime {
  /** The highest event time so far. */
  readonly seenMs: number;
  /** Windows that end by now are closed. It is stored, so that a longer grace period reopens none. */
  readonly closedMs: number;
}

export function checkWindows(windows: Windows): Required<Windows> {
  checkOptions('windowedBy', windows, ['sizeMs', 'advanceMs', 'graceMs']);
  const { sizeMs, advanceMs = sizeMs, graceMs } = windows;
  checkDuration('sizeMs', sizeMs, 1);
  checkDuration('advanceMs', advanceMs, 1);
  checkDuration('graceMs', graceMs, 0);
  if (advanceMs > sizeMs || advanceMs * MAX_OVERLAP < sizeMs) {
    const least = Math.ceil(sizeMs / MAX_OVERLAP);
    throw wrongTopology(
      `advanceMs is ${advanceMs}. Use ${least} to ${sizeMs}, so that a record is in 1 to ${MAX_OVERLAP} windows.`,
    );
  }
  return { sizeMs, advanceMs, graceMs };
}

export function foldByKey<Value, Total>(
  { name, changelog }: Aggregation,
  fold: Fold<Value, Total>,
  next: Step<Total>,
): Step<Value> {
  return (value, record, scope) => {
    next(update(name, scope.state(changelog), `key:${record.key}`, fold, value, record), record, scope);
  };
}

/** A repartition topic mixes partitions that are read at different speeds, so its own order closes no window. */
export function foldByWindow<Value, Total>(
  { name, changelog }: Aggregation,
  { sizeMs, advanceMs, graceMs }: Required<Windows>,
  isRepartitioned: boolean,
  fold: Fold<Value, Total>,
  next: Step<Windowed<Total>>,
): Step<Value> {
  return (value, record, scope) => {
    const { key, timestamp } = record as RecordInfo & { key: string };
    const store = scope.state(changelog);
    const { seenMs, closedMs } = streamTimeOf(store);
    if (timestamp > seenMs)
      setTime(store, timestamp, isRepartitioned ? closedMs : Math.max(closedMs, timestamp - graceMs));

    let missedWindows = 0;
    const first = (Math.floor((timestamp - sizeMs) / advanceMs) + 1) * advanceMs;
    for (let start = first; start <= timestamp; start += advanceMs) {
      const end = start + sizeMs;
      if (end <= closedMs) missedWindows++;
      else
        next(
          { start, end, value: update(name, store, windowPrefix(end) + key, fold, value, record) },
          record,
          scope,
        );
    }
    if (missedWindows === 0) return;
    const { topic, partition, offset } = scope.origin;
    scope.reportLate({ aggregation: name, topic, partition, offset, key, timestamp, missedWindows });
  };
}

/** Notes what the state means, or refuses state that means something else. */
export function claim({ name, changelog, definition }: Aggregation, store: Store): void {
  const [stored, wanted] = [store.get(DEFINITION), JSON.stringify(definition)];
  if (stored === undefined) store.set(DEFINITION, wanted);
  else if (stored !== wanted) {
    throw wrongTopology(
      `Aggregation "${name}" is now ${wanted}, and topic "${changelog}" holds the state of ${stored}. Give it a new name.`,
    );
  }
}

export function streamTimeOf(store: Pick<Store, 'get'>): StreamTime {
  const json = store.get(TIME);
  return json === undefined ? { seenMs: -MAX_TIME_MS, closedMs: -MAX_TIME_MS } : JSON.parse(json);
}

export function advanceStreamTime(store: Store, toMs: number, graceMs: number): void {
  const { seenMs, closedMs } = streamTimeOf(store);
  if (toMs - graceMs > closedMs) setTime(store, seenMs, toMs - graceMs);
}

export function closedWindowKeys(state: CommittedState): Iterable<string> {
  return state.keys(WINDOW, windowPrefix(streamTimeOf(state).closedMs + 1));
}

function setTime(store: Store, seenMs: number, closedMs: number): void {
  store.set(TIME, JSON.stringify({ seenMs, closedMs } satisfies StreamTime));
}

/** The shift gives times before 1970 too the same number of digits. */
function windowPrefix(endMs: number): string {
  return `${WINDOW}${endMs + 4 * MAX_TIME_MS}:`;
}

function update<Value, Total>(
  name: string,
  store: Store,
  key: string,
  fold: Fold<Value, Total>,
  value: Value,
  record: RecordInfo,
): Total {
  const stored = store.get(key);
  const total = fold(stored === undefined ? undefined : [JSON.parse(stored)], value, record);
  store.set(key, toExactJson(`The result of "${name}"`, total));
  return total;
}
