// A session aggregation's changelog has two keys for each open session:
// - `session:<key>:<end>` has its start and its total. The sessions that a record can join are one range of these.
// - `expiry:<end>:<key>` has its key as JSON. The closed sessions are one range of these.
import { checkNoOtherTotal, type Fold, finalResult, foldInto } from './aggregation.ts';
import { checkDuration, checkOptions } from './checks.ts';
import { type Parsed, pack, unpack } from './packing.ts';
import type { Operator, ReadableState, StateStore, Step } from './plan.ts';
import { firstOf, keyPart, rangeBefore, rangeFrom, sortableTime, timeAfter } from './state-keys.ts';
import { EARLIEST_MS, streamTimeOf } from './stream-time.ts';
import { checkMaxIdle, type Timer } from './timer.ts';
import type { RecordInfo, Session, SessionWindows } from './types.ts';
import { checkEmit } from './windows.ts';

const EXPIRY = 'expiry:';

/** Combines the totals of two sessions that a record has bridged. */
export type Merger<Total> = (earlier: Total, later: Total, record: RecordInfo) => Total;

interface StoredSession {
  readonly start: number;
  readonly end: number;
  readonly packed: string;
}

export function checkSessions(sessions: SessionWindows): Required<SessionWindows> {
  checkOptions('windowedBy', sessions, { gapMs: true, graceMs: true, emit: true, maxIdleMs: true });
  const { gapMs, graceMs } = sessions;
  checkDuration('gapMs', gapMs, 1);
  checkDuration('graceMs', graceMs, 0);
  return {
    gapMs,
    graceMs,
    emit: checkEmit(sessions.emit),
    maxIdleMs: checkMaxIdle(sessions.maxIdleMs, graceMs),
  };
}

/** The step of a session aggregation. It merges the record with every session that is within the gap of it. */
export function foldBySession<Value, Total>(
  operator: Operator,
  { gapMs, emit }: Required<SessionWindows>,
  { fold, merge }: { fold: Fold<Value, Total>; merge: Merger<Total> },
  next: Step<Session<Total | null>>,
): Step<Value> {
  const { name, changelog } = operator;
  return (value, record, scope, { json }) => {
    const { key, timestamp } = record as RecordInfo & { key: string };
    const [store, part] = [scope.state(changelog), keyPart(key)];
    const { closedMs } = streamTimeOf(store);
    const near: StoredSession[] = [];
    for (const session of sessionsFrom(store, part, Math.max(timestamp, closedMs) - gapMs)) {
      if (session.start > timestamp + gapMs) break;
      near.push(session);
    }
    const [first, last] = [near[0], near.at(-1)];
    // Such a record may belong to a session that has closed, unless an open one had begun by its time.
    if (timestamp < closedMs && !(first && first.start <= timestamp)) {
      const { topic, partition, offset } = scope.origin;
      scope.reportLate({ aggregation: name, topic, partition, offset, key, timestamp, missedWindows: 1 });
      return;
    }
    if (!first && !operator.isRepartitioned)
      checkNoOtherTotal(operator, key, scope, (other) => !!firstOf(sessionsFrom(other, part, EARLIEST_MS)));

    const start = Math.min(timestamp, first?.start ?? timestamp);
    const end = Math.max(timestamp, last?.end ?? timestamp);
    let before: Parsed<Total> | undefined;
    for (const session of near) {
      const total = unpack<Total>(session.packed);
      before = before ? { value: merge(before.value, total.value, record) } : total;
      if (session.end !== end) for (const stale of keysOf(part, session.end)) store.delete(stale);
      if (emit === 'updates' && (session.start !== start || session.end !== end))
        next({ start: session.start, end: session.end, value: null }, record, scope, {});
    }
    const total = foldInto(before, fold, { value, json }, record);
    const [sessionKey, expiryKey] = keysOf(part, end);
    store.set(sessionKey, `${start},${pack(`The result of "${name}"`, total.value, total.json)}`);
    if (last?.end !== end) store.set(expiryKey, JSON.stringify(key));
    if (emit === 'updates') next({ start, end, value: total.value }, record, scope, {});
  };
}

/** A session closes once a record that is on time can no longer be within the gap of its end. */
export function sessionExpiry(
  operator: Pick<Operator, 'name' | 'changelog'>,
  { gapMs, emit }: Required<SessionWindows>,
  next: Step<unknown>,
): Pick<Timer, 'expiredRanges' | 'expiry'> {
  return {
    expiredRanges: ([closedMs]) => [rangeBefore(EXPIRY, (closedMs as number) - gapMs)],
    expiry(expiryKey: string, store: StateStore, partition: number) {
      const key: string = JSON.parse(store.get(expiryKey) as string);
      const end = timeAfter(EXPIRY, expiryKey);
      const keys = keysOf(keyPart(key), end);
      const result = { keys, key, partition, timestamp: end, ...parse(store.get(keys[0]) as string, end) };
      return finalResult(operator, result, emit === 'final' ? next : undefined);
    },
  };
}

export function openSessions(state: ReadableState, key: string, gapMs: number): Session<unknown>[] {
  return Array.from(
    sessionsFrom(state, keyPart(key), streamTimeOf(state).closedMs - gapMs),
    ({ start, end, packed }) => ({ start, end, value: unpack(packed).value }),
  );
}

/** Lists a key's sessions that end at `endMs` or later, in order. */
function* sessionsFrom(state: ReadableState, part: string, endMs: number): Iterable<StoredSession> {
  const prefix = `session:${part}:`;
  for (const key of state.keys(...rangeFrom(prefix, endMs)))
    yield parse(state.get(key) as string, timeAfter(prefix, key));
}

function parse(stored: string, end: number): StoredSession {
  const comma = stored.indexOf(',');
  return { start: Number(stored.slice(0, comma)), end, packed: stored.slice(comma + 1) };
}

function keysOf(part: string, endMs: number): [session: string, expiry: string] {
  const end = sortableTime(endMs);
  return [`session:${part}:${end}`, `${EXPIRY}${end}:${part}`];
}
