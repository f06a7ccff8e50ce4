// Stream time is the highest event time that a task has seen, as in Kafka Streams, and is stored in the changelog. An
// event that is dated in the future does not count, since it would close the windows of events that are on time.
import { MAX_TIME_MS } from './checks.ts';
import type { StateStore } from './plan.ts';

const KEY = 'time';
export const EARLIEST_MS = -MAX_TIME_MS;

export interface StreamTime {
  /** The stream time itself. */
  readonly seenMs: number;
  /** Windows that end at or before this time are closed. It is stored so that a longer grace period reopens none. */
  readonly closedMs: number;
  /** The earliest future event time seen since `seenMs` last moved. The state of release 0.1.0 lacks this field. */
  readonly futureMs?: number | null;
}

/** The time of a task that has seen no event. */
export const NO_TIME: StreamTime = { seenMs: EARLIEST_MS, closedMs: EARLIEST_MS, futureMs: null };

/** A join keeps a time for each of its two inputs. */
export function streamTimeOf(store: Pick<StateStore, 'get'>, input = 0): StreamTime {
  const json = store.get(keyFor(input));
  return json === undefined ? NO_TIME : JSON.parse(json);
}

/** Advances a store's stream time for an event, and returns `closedMs` as it was before the event. */
export function observeEvent(store: StateStore, eventMs: number, writtenMs: number, graceMs: number): number {
  const before = streamTimeOf(store);
  const after = afterEvent(before, eventMs, writtenMs, graceMs);
  if (after !== before) save(store, after);
  return before.closedMs;
}

/**
 * Returns the stream time after an event, which is the same object if nothing has changed. An event that is later than
 * `writtenMs` is in the future. With an infinite `graceMs`, the event closes no windows.
 */
export function afterEvent(
  time: StreamTime,
  eventMs: number,
  writtenMs: number,
  graceMs: number,
): StreamTime {
  const { seenMs, closedMs, futureMs = null } = time;
  const movedTo = (toMs: number, nextFutureMs: number | null): StreamTime => ({
    seenMs: toMs,
    closedMs: Math.max(closedMs, toMs - graceMs),
    futureMs: nextFutureMs,
  });

  if (eventMs <= seenMs) return time;
  if (eventMs <= writtenMs) return movedTo(eventMs, null);
  // A source whose clock is always ahead must still close its windows, so a future time counts once it has come.
  if (futureMs !== null && futureMs <= writtenMs) return movedTo(futureMs, eventMs);
  return futureMs === null || eventMs < futureMs ? { ...time, futureMs: eventMs } : time;
}

/** Closes windows by a stream time that comes from outside the task, and that all the input has reached. */
export function closeWindows(store: StateStore, toMs: number, graceMs: number, input = 0): void {
  const time = streamTimeOf(store, input);
  if (toMs - graceMs > time.closedMs) save(store, { ...time, closedMs: toMs - graceMs }, input);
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

function save(store: StateStore, time: StreamTime, input = 0): void {
  store.set(keyFor(input), JSON.stringify(time));
}

function keyFor(input: number): string {
  return input === 0 ? KEY : `${KEY}:${input}`;
}
