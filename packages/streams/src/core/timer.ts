// How joins, sessions and final results know that no more records will come for a window.
//
// A task cannot tell that from its own records. They mix inputs that are read at different speeds, and they may stop
// while the other tasks' records go on. So each *time source* has one time for the whole application, which the tasks
// share through a topic. An operator's stream time follows from those of its sources (see runtime/shared-clock.ts).
import { invalidConfig } from '@highwater/client/internal';
import { getOrInsert } from '@highwater/runtime';
import { checkDuration } from './checks.ts';
import type { ProcessingError } from './errors.ts';
import type { ReadableState, Scope, StateStore } from './plan.ts';
import { firstOf, type KeyRange } from './state-keys.ts';
import { streamTimeOf } from './stream-time.ts';

/** A pause that is shorter than this is more likely a producer's restart than the end of its records. */
const MIN_DEFAULT_IDLE_MS = 60_000;

/** An input topic, or an operator that gives its results later than the records that they come from. */
export interface TimeSource {
  /** The input topic, or the operator's changelog. */
  readonly topic: string;
  /**
   * An input topic's time is the highest event time in any partition. An operator's is the lowest event time that any
   * of its tasks may yet give to a result.
   */
  readonly kind: 'input' | 'operator';
  /** The input topics that its records come from. */
  readonly inputTopics: readonly string[];
  /** False if it can give results while its input topics are silent. */
  readonly mayBeIdle: boolean;
  /** Whether a timer follows it, so that its tasks must share their times. */
  isShared: boolean;
}

/** Something in a state store whose window has closed. */
export interface Expiry {
  /** The entries to delete, even if `emit` fails and is skipped. */
  readonly keys: readonly string[];
  emit(scope: Scope): void;
  failure(cause: unknown): ProcessingError;
}

/** The part of an operator that acts when time passes, as a punctuator does in Kafka Streams. */
export interface Timer {
  /** The time sources of each of the operator's inputs. A join has two inputs, each with its own stream time. */
  readonly inputs: readonly (readonly TimeSource[])[];
  readonly graceMs: number;
  readonly maxIdleMs: number;
  /** The keys that have expired. `closedMs` has each input's stream time, less the grace period. */
  expiredRanges(closedMs: readonly number[]): KeyRange[];
  expiry(key: string, store: StateStore, partition: number): Expiry;
  /** Present if the operator is a time source. Once nothing expired is left, no result comes before `earliestMs`. */
  readonly results?: { source: TimeSource; earliestMs(closedMs: readonly number[]): number } | undefined;
}

/** What is known of the time sources at a moment, all of whose records have since been processed. */
export interface SourceTimes {
  timeOf(source: TimeSource): number;
  /** Whether the source's input topics have had an event, even one in the future, which gives them no time. */
  hasEvents(source: TimeSource): boolean;
  /** How long the source's input topics have had no new records, and have had none since that moment. */
  silentMsOf(source: TimeSource): number;
  /** The clock at that moment, and the silence after which it becomes stream time. */
  readonly clock: { nowMs: number; afterIdleMs: number };
}

export function inputSource(topic: string): TimeSource {
  return { topic, kind: 'input', inputTopics: [topic], mayBeIdle: true, isShared: false };
}

export function operatorSource(
  changelog: string,
  sources: readonly TimeSource[],
  emitsAtExpiry: boolean,
): TimeSource {
  return {
    topic: changelog,
    kind: 'operator',
    inputTopics: [...new Set(sources.flatMap(({ inputTopics }) => inputTopics))],
    mayBeIdle: !emitsAtExpiry && sources.every(({ mayBeIdle }) => mayBeIdle),
    isShared: false,
  };
}

export function checkMaxIdle(maxIdleMs: number | undefined, graceMs: number): number {
  if (maxIdleMs === undefined) return Math.max(graceMs, MIN_DEFAULT_IDLE_MS);
  if (maxIdleMs === 0)
    throw invalidConfig('maxIdleMs is 0, so no input would ever be waited for. Use 1 or more, or Infinity.');
  if (maxIdleMs !== Number.POSITIVE_INFINITY) checkDuration('maxIdleMs', maxIdleMs, 1);
  return maxIdleMs;
}

export function followsClock(timer: Timer, { hasEvents, silentMsOf, clock }: SourceTimes): boolean {
  const sources = timer.inputs.flat();
  // An application that has had no record yet may still be given old ones.
  return sources.every((source) => silentMsOf(source) >= clock.afterIdleMs) && sources.some(hasEvents);
}

/** The stream time of each of the timer's inputs, which is that of its slowest source. */
export function streamTimesOf(timer: Timer, times: SourceTimes): number[] {
  const { timeOf, silentMsOf, clock } = times;
  const sources = timer.inputs.flat();
  const isByClock = followsClock(timer, times);
  const ownMs = (source: TimeSource): number =>
    isByClock && source.kind === 'input' ? Math.max(timeOf(source), clock.nowMs) : timeOf(source);
  const isIdle = (source: TimeSource): boolean => source.mayBeIdle && silentMsOf(source) >= timer.maxIdleMs;
  const active = sources.filter((source) => !isIdle(source));
  const othersMs = active.length > 0 ? Math.min(...active.map(ownMs)) : Math.max(...sources.map(ownMs));
  return timer.inputs.map((input) =>
    Math.min(...input.map((source) => (isIdle(source) ? Math.max(ownMs(source), othersMs) : ownMs(source)))),
  );
}

/** The stream times that the timer will have, once the operators before it have stored and shared their own. */
export function projectedTimesOf(
  timer: Timer,
  timersBySource: ReadonlyMap<TimeSource, Timer>,
  times: SourceTimes,
): number[] {
  const projected = new Map<TimeSource, number>();
  const timeOf = (source: TimeSource): number =>
    getOrInsert(projected, source, () => {
      const before = timersBySource.get(source);
      if (!before?.results) return times.timeOf(source);
      const closedMs = streamTimesOf(before, { ...times, timeOf }).map((timeMs) => timeMs - before.graceMs);
      return Math.max(times.timeOf(source), before.results.earliestMs(closedMs));
    });
  return streamTimesOf(timer, { ...times, timeOf });
}

export function closedTimesOf(timer: Timer, state: ReadableState): number[] {
  return timer.inputs.map((_, input) => streamTimeOf(state, input).closedMs);
}

export function* expiredKeys(timer: Timer, state: ReadableState): Iterable<string> {
  for (const range of timer.expiredRanges(closedTimesOf(timer, state))) yield* state.keys(...range);
}

/** Whether any key expires as stream time moves from `fromMs`, or else from where it is stored, to `toMs`. */
export function hasKeysExpiring(
  timer: Timer,
  state: ReadableState,
  fromMs: readonly number[] | undefined,
  toMs: readonly number[],
): boolean {
  const storedMs = closedTimesOf(timer, state);
  const rangesAt = (times: readonly number[] | undefined): KeyRange[] =>
    timer.expiredRanges(
      storedMs.map((closedMs, input) => Math.max(closedMs, (times?.[input] ?? closedMs) - timer.graceMs)),
    );
  const before = rangesAt(fromMs);
  return rangesAt(toMs).some(([, to], index) => {
    const [, from] = before[index] as KeyRange;
    return from < to && firstOf(state.keys(from, to)) !== undefined;
  });
}

export function hasExpiredKeys(timer: Timer, state: ReadableState): boolean {
  return firstOf(expiredKeys(timer, state)) !== undefined;
}
