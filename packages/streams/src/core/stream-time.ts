// Stream time is the highest event time that a task has seen, as in Kafka Streams, and is stored in the changelog. An
// event that is dated in the future does not count, since it would close the windows of events that are on time.
import { MAX_TIME_MS } from './checks.ts';
import type { StateStore } from './plan.ts';

const KEY = 'time';

export interface StreamTime {
  /** The stream time itself. */
  readonly seenMs: number;
  /** Windows that end at or before this time are closed. It is stored so that a longer grace period reopens none. */
  readonly closedMs: number;
  /** The earliest future event time seen since `seenMs` last moved. The state of release 0.1.0 lacks this field. */
  readonly futureMs?: number | null;
}

export function streamTimeOf(store: Pick<StateStore, 'get'>): StreamTime {
  const json = store.get(KEY);
  return json === undefined
    ? { seenMs: -MAX_TIME_MS, closedMs: -MAX_TIME_MS, futureMs: null }
    : JSON.parse(json);
}

/**
 * Advances stream time for an event, and returns `closedMs` as it was before the event. An event that is later than
 * `writtenMs` is in the future. With an infinite `graceMs`, the event closes no windows.
 */
export function observeEvent(store: StateStore, eventMs: number, writtenMs: number, graceMs: number): number {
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

/** Closes windows after a repartition. `toMs` is a stream time that all the input has reached. */
export function closeWindows(store: StateStore, toMs: number, graceMs: number): void {
  const time = streamTimeOf(store);
  if (toMs - graceMs > time.closedMs) save(store, { ...time, closedMs: toMs - graceMs });
}

/**
 * Migrates a stream time that release 0.1.0 let run ahead of the clock. A closed window that has begun stays closed,
 * because its total has been deleted and would start again from nothing.
 */
export function migrateFutureTime(store: StateStore, nowMs: number, sizeMs: number, graceMs: number): void {
  const { seenMs, closedMs, futureMs } = streamTimeOf(store);
  if (futureMs !== undefined || seenMs <= nowMs) return;
  save(store, {
    seenMs: Math.min(nowMs, closedMs + graceMs),
    closedMs: Math.min(closedMs, nowMs + sizeMs),
    futureMs: null,
  });
}

function save(store: StateStore, time: StreamTime): void {
  store.set(KEY, JSON.stringify(time));
}
