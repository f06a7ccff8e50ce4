// Windows of a fixed size. Their totals have the changelog keys `window:<end>:<key>`, which sort by the window's end, so
// the closed windows are one range.
import { invalidConfig } from '@highwater/client/internal';
import { type Fold, finalResult, updateTotal } from './aggregation.ts';
import { checkDuration, checkOptions, show } from './checks.ts';
import { unpack } from './packing.ts';
import { copyOf } from './plain-data.ts';
import type { Operator, ReadableState, Step } from './plan.ts';
import { firstOf, rangeBefore, rangeFrom, sortableTime, timeAfter } from './state-keys.ts';
import { observeEvent, streamTimeOf } from './stream-time.ts';
import { checkMaxIdle, type Timer } from './timer.ts';
import type { Emit, RecordInfo, Windowed, Windows } from './types.ts';

const WINDOW = 'window:';
const MAX_OVERLAP = 1000;

export function checkWindows(windows: Windows): Required<Windows> {
  checkOptions('windowedBy', windows, {
    sizeMs: true,
    advanceMs: true,
    graceMs: true,
    emit: true,
    maxIdleMs: true,
  });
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
  const [emit, maxIdleMs] = [checkEmit(windows.emit), checkMaxIdle(windows.maxIdleMs, graceMs)];
  return { sizeMs, advanceMs, graceMs, emit, maxIdleMs };
}

export function checkEmit(emit: Emit = 'updates'): Emit {
  if (emit === 'updates' || emit === 'final') return emit;
  throw invalidConfig(`emit is ${show(emit)}. Use 'updates' or 'final'.`);
}

/** The step of a windowed aggregation. It updates the total of each open window that holds the record. */
export function foldByWindow<Value, Total>(
  operator: Operator,
  { sizeMs, advanceMs, graceMs, emit }: Required<Windows>,
  fold: Fold<Value, Total>,
  next: Step<Windowed<Total>>,
): Step<Value> {
  const { name, changelog, isRepartitioned, timer } = operator;
  // A repartition topic mixes partitions that are read at different speeds, so its own order closes no window.
  const closesAfterMs = isRepartitioned ? Number.POSITIVE_INFINITY : graceMs;
  return (value, record, scope, { json }) => {
    const { key, timestamp } = record as RecordInfo & { key: string };
    const store = scope.state(changelog);
    const closedMs = timer
      ? streamTimeOf(store).closedMs
      : observeEvent(store, timestamp, scope.writtenMs, closesAfterMs);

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
      const total = updateTotal(operator, windowPrefix(end) + key, fold, input, record, scope);
      if (emit === 'updates') next({ start, end, value: total.value }, record, scope, {});
    }
    if (missedWindows === 0) return;
    const { topic, partition, offset } = scope.origin;
    scope.reportLate({ aggregation: name, topic, partition, offset, key, timestamp, missedWindows });
  };
}

export function windowExpiry(
  operator: Pick<Operator, 'name' | 'changelog'>,
  { sizeMs, emit }: Required<Windows>,
  next: Step<unknown>,
): Pick<Timer, 'expiredRanges' | 'expiry'> {
  return {
    expiredRanges: ([closedMs]) => [rangeBefore(WINDOW, (closedMs as number) + 1)],
    expiry(stateKey, store, partition) {
      const end = timeAfter(WINDOW, stateKey);
      const key = stateKey.slice(windowPrefix(end).length);
      const window = { start: end - sizeMs, end, packed: store.get(stateKey) as string };
      // The result has the window's last moment as its time, so it falls in any longer window that holds this one.
      const result = { keys: [stateKey], key, partition, timestamp: end - 1, ...window };
      return finalResult(operator, result, emit === 'final' ? next : undefined);
    },
  };
}

export function closedWindowKeys(state: ReadableState): Iterable<string> {
  return state.keys(...rangeBefore(WINDOW, streamTimeOf(state).closedMs + 1));
}

/** Finds a key's open windows with two look-ups for each end that any key's window has. */
export function openWindows(state: ReadableState, key: string, sizeMs: number): Windowed<unknown>[] {
  const windows: Windowed<unknown>[] = [];
  for (let end = streamTimeOf(state).closedMs; ; ) {
    const found = firstOf(state.keys(...rangeFrom(WINDOW, end + 1)));
    if (found === undefined) return windows;
    end = timeAfter(WINDOW, found);
    const packed = state.get(windowPrefix(end) + key);
    if (packed !== undefined) windows.push({ start: end - sizeMs, end, value: unpack(packed).value });
  }
}

function windowPrefix(endMs: number): string {
  return `${WINDOW}${sortableTime(endMs)}:`;
}
