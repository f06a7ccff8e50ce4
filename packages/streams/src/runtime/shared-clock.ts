import type { TopicPartition } from '@highwater/client';
import { getOrInsert } from '@highwater/runtime';
import { type Plan, type ReadableState, type SubTopology, timersOf } from '../core/plan.ts';
import { EARLIEST_MS } from '../core/stream-time.ts';
import {
  closedTimesOf,
  followsClock,
  hasKeysExpiring,
  projectedTimesOf,
  type SourceTimes,
  streamTimesOf,
  type Timer,
} from '../core/timer.ts';
import { type GroupProgress, RepartitionTime } from './repartition-time.ts';
import type { SharedTimes } from './shared-times.ts';
import { Silences } from './silences.ts';

/** Windows that follow the clock move in steps, so that those which close together share a transaction. */
const CLOCK_STEP_MS = 1000;
/** These keys of a proposal have a space, so that they are no topic's name. */
const CLOCK = ' clock';
const changesKey = (topic: string): string => `${topic} changes`;
const eventsKey = (topic: string): string => `${topic} events`;

type StateOf = (changelog: TopicPartition) => ReadableState;

/**
 * Keeps the stream times of the operators that have timers. A time source's time counts for an operator only once every
 * record that was on the way to it has been processed, so a backlog or a dead instance makes no record late.
 *
 * A time that follows the clock moves for ever, so it is kept in memory. A task stores it only with a record or an
 * expiry, when the input resumes, or when an operator further on has asked for it.
 */
export class SharedClock {
  readonly #plan: Plan;
  readonly #progress: GroupProgress;
  readonly #shared: SharedTimes;
  readonly #stateOf: StateOf;
  readonly #closeAfterIdleMs: number;
  readonly #silences: Silences;
  readonly #trackers = new Map<SubTopology, RepartitionTime>();
  readonly #streamTimes = new Map<Timer, number[]>();
  /** The timers whose stream times follow the clock, each with the stream times that later operators want stored. */
  readonly #following = new Map<Timer, { changelog: string; wanted: readonly number[] }>();

  constructor(
    plan: Plan,
    progress: GroupProgress,
    shared: SharedTimes,
    stateOf: StateOf,
    closeAfterIdleMs: number,
  ) {
    this.#plan = plan;
    this.#progress = progress;
    this.#shared = shared;
    this.#stateOf = stateOf;
    this.#closeAfterIdleMs = closeAfterIdleMs;
    this.#silences = new Silences(progress, shared);
  }

  streamTimesOf(timer: Timer): readonly number[] | undefined {
    return this.#streamTimes.get(timer);
  }

  /** Whether the task has a stream time to store, even if it has no records. */
  isAheadOf(task: TopicPartition): boolean {
    return this.#timersOf(task).some(({ timer, state }) => {
      const times = this.#streamTimes.get(timer);
      if (!times) return false;
      const storedMs = closedTimesOf(timer, state);
      const isUnstored = (timeMs: number, input: number): boolean =>
        timeMs - timer.graceMs > (storedMs[input] as number);
      const wanted = this.#following.get(timer)?.wanted;
      if (!wanted) return times.some(isUnstored);
      if (hasKeysExpiring(timer, state, undefined, times)) return true;
      if (!timer.results?.source.isShared) return false;
      return times.some((timeMs, input) => isUnstored(Math.min(timeMs, wanted[input] as number), input));
    });
  }

  async tick(tasks: readonly TopicPartition[]): Promise<void> {
    if (this.#plan.timeTopic === undefined) return;
    const subTopologies = [...new Set(tasks.map(({ topic }) => this.#plan.subTopologyOf(topic)))];
    const watched = this.#watchedTopics(subTopologies.flatMap(timersOf));
    for (const topic of watched) await this.#silences.watch(topic);
    await this.#shared.read();
    if (Number.isFinite(this.#closeAfterIdleMs)) {
      for (const topic of watched) await this.#silences.share(topic, this.#closeAfterIdleMs);
      await this.#askForTime(tasks);
    }
    for (const subTopology of subTopologies) await this.#advance(subTopology);
  }

  /** Notes how far the clock has moved stream time, for whoever gets this instance's tasks. */
  async handOver(signal: AbortSignal): Promise<void> {
    for (const [timer, { changelog }] of this.#following) {
      await this.#shared.writeNote(`times ${changelog}`, this.#streamTimes.get(timer) as number[], signal);
      this.#following.delete(timer);
    }
  }

  async #advance(subTopology: SubTopology): Promise<void> {
    const timers = timersOf(subTopology);
    if (timers.length === 0) return;
    const tracker = getOrInsert(this.#trackers, subTopology, () => new RepartitionTime(subTopology));
    tracker.begin(this.#proposal(timers));
    await tracker.advance(this.#progress.endsOf, this.#progress.committed);
    const sources = this.#sourceTimes(tracker.reached);
    for (const { changelog, timer } of subTopology.operators) {
      if (!timer) continue;
      // Where the clock has taken stream time, it stays when the input resumes.
      const earlier = [this.#streamTimes.get(timer), this.#shared.noteOf(`times ${changelog}`)];
      const latest = (timeMs: number, input: number): number =>
        Math.max(timeMs, ...earlier.map((times) => times?.[input] ?? EARLIEST_MS));
      this.#streamTimes.set(timer, streamTimesOf(timer, sources).map(latest));
      if (followsClock(timer, sources))
        this.#following.set(timer, { changelog, wanted: this.#projected(timer, this.#wantedMs) });
      else this.#following.delete(timer);
    }
  }

  /** The clock's time up to which the operators that are time sources must store and share their times. */
  get #wantedMs(): number {
    return this.#shared.noteOf('wanted clock') ?? EARLIEST_MS;
  }

  /** Asks those operators to catch up with the clock, if that lets more expire here than the last request does. */
  async #askForTime(tasks: readonly TopicPartition[]): Promise<void> {
    const [wantedMs, nowMs] = [this.#wantedMs, steppedClockMs()];
    const projections = new Map<Timer, [number[], number[]]>();
    const isWaiting = tasks
      .flatMap((task) => this.#timersOf(task))
      .filter(({ timer }) => timer.inputs.flat().some(({ kind }) => kind === 'operator'))
      .some(({ timer, state }) => {
        const [fromMs, toMs] = getOrInsert(projections, timer, () => [
          this.#projected(timer, wantedMs),
          this.#projected(timer, nowMs),
        ]);
        return hasKeysExpiring(timer, state, fromMs, toMs);
      });
    if (isWaiting) await this.#shared.writeNote('wanted clock', nowMs);
  }

  #projected(timer: Timer, nowMs: number): number[] {
    return projectedTimesOf(timer, this.#plan.timersBySource, {
      timeOf: (source) => this.#shared.ofSource(source),
      hasEvents: ({ inputTopics }) => inputTopics.some((topic) => this.#shared.hasEvents(topic)),
      silentMsOf: ({ inputTopics }) =>
        Math.min(...inputTopics.map((topic) => this.#silences.of(topic)?.silentMs ?? 0)),
      clock: { nowMs, afterIdleMs: this.#closeAfterIdleMs },
    });
  }

  #timersOf({ topic, partition }: TopicPartition): { timer: Timer; state: ReadableState }[] {
    return this.#plan
      .subTopologyOf(topic)
      .operators.flatMap(({ changelog, timer }) =>
        timer ? { timer, state: this.#stateOf({ topic: changelog, partition }) } : [],
      );
  }

  /** The input topics whose silence can move a timer. */
  #watchedTopics(timers: readonly Timer[]): Set<string> {
    const watched = timers.filter(
      ({ inputs, maxIdleMs }) =>
        Number.isFinite(this.#closeAfterIdleMs) || (Number.isFinite(maxIdleMs) && inputs.flat().length > 1),
    );
    return new Set(watched.flatMap(({ inputs }) => inputs.flat().flatMap(({ inputTopics }) => inputTopics)));
  }

  /** What is known now, and may be acted on once all that has been written by now is processed. */
  #proposal(timers: readonly Timer[]): Map<string, number> {
    const proposal = new Map<string, number>();
    for (const source of timers.flatMap(({ inputs }) => inputs.flat()))
      proposal.set(source.topic, this.#shared.ofSource(source));
    for (const topic of this.#watchedTopics(timers)) {
      const { changes = 0, silentMs = 0 } = this.#silences.of(topic) ?? {};
      proposal.set(changesKey(topic), changes);
      if (this.#shared.hasEvents(topic)) proposal.set(eventsKey(topic), 1);
      if (silentMs >= this.#closeAfterIdleMs) proposal.set(CLOCK, steppedClockMs());
    }
    return proposal;
  }

  #sourceTimes(reached: ReadonlyMap<string, number>): SourceTimes {
    // A topic that was written after the proposal may have records that are not processed yet.
    const silentMsOf = (topic: string): number => {
      const silence = this.#silences.of(topic);
      return silence && silence.changes === reached.get(changesKey(topic)) ? silence.silentMs : 0;
    };
    return {
      timeOf: ({ topic }) => reached.get(topic) ?? EARLIEST_MS,
      hasEvents: ({ inputTopics }) => inputTopics.some((topic) => reached.has(eventsKey(topic))),
      silentMsOf: ({ inputTopics }) => Math.min(...inputTopics.map(silentMsOf)),
      clock: { nowMs: reached.get(CLOCK) ?? EARLIEST_MS, afterIdleMs: this.#closeAfterIdleMs },
    };
  }
}

function steppedClockMs(): number {
  return Math.floor(Date.now() / CLOCK_STEP_MS) * CLOCK_STEP_MS;
}
