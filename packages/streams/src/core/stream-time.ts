// Stream time is the highest event time that a partition has seen. If an event that is dated in the future counted,
// it would close the windows of all the events that are on time.
import { MAX_TIME_MS } from './checks.ts';
import type { Store } from './plan.ts';

const KEY = 'time';

export interface StreamTime {
  readonly seenMs: number;
  /** Windows that end by now are closed. It is stored, so that a longer grace period reopens none. */
  readonly closedMs: number;
  /** The earliest time in the future since `seenMs` last moved. It is absent from the state of release 0.1.0. */
  readonly futureMs?: number | null;
}

export function streamTimeOf(store: Pick<Store, 'get'>): StreamTime {
  const json = store.get(KEY);
  return json === undefined
    ? { seenMs: -MAX_TIME_MS, closedMs: -MAX_TIME_MS, futureMs: null }
    : JSON.parse(json);
}

/**
 * Takes note of an event, and returns the end of the windows that were closed before it. `graceMs` is infinite
 * where events close no windows by themselves.
 */
export function observe(store: Store, eventMs: number, writtenMs: number, graceMs: number): number {
  const time = streamTimeOf(store);
  const { seenMs, closedMs, futureMs = null } = time;
  const moveTo = (toMs: number, nextFutureMs: number | null): void =>
    save(store, { seenMs: toMs, closedMs: Math.max(closedMs, toMs - graceMs), futureMs: nextFutureMs });

  if (eventMs <= seenMs) return closedMs;
  if (eventMs <= writtenMs) moveTo(eventMs, null);
  // A source whose clock is always ahead must still close its windows, so a future time counts once it has come.
  else if (futureMs !== null && futureMs <= writtenMs) moveTo(futureMs, eventMs);
  else if (futureMs === null || eventMs < futureMs) save(store, { ...time, futureMs: eventMs });
  return closedMs;
}

/** Closes windows after a repartition, where `toMs` is a `seenMs` that all the input has since passed. */
export function closeWindows(store: Store, toMs: number, graceMs: number): void {
  const time = streamTimeOf(store);
  if (toMs - graceMs > time.closedMs) save(store, { ...time, closedMs: toMs - graceMs });
}

/**
 * Migrates a stream time that release 0.1.0 let run ahead of the clock. A closed window that has begun stays closed,
 * because its total has been deleted and would start again from nothing.
 */
export function takeBackFutureTime(store: Store, nowMs: number, sizeMs: number, graceMs: number): void {
  const { seenMs, closedMs, futureMs } = streamTimeOf(store);
  if (futureMs !== undefined || seenMs <= nowMs) return;
  save(store, {
    seenMs: Math.min(nowMs, closedMs + graceMs),
    closedMs: Math.min(closedMs, nowMs + sizeMs),
    futureMs: null,
  });
}

function save(store: Store, time: StreamTime): void {
  store.set(KEY, JSON.stringify(time));
}
