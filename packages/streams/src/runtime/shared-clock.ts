import type { TopicPartition } from '@highwater/client';
import { getOrInsert } from '@highwater/runtime';
import { type Plan, type SubTopology, timersOf } from '../core/plan.ts';
import { EARLIEST_MS } from '../core/stream-time.ts';
import { type SourceTimes, streamTimesOf, type Timer } from '../core/timer.ts';
import { type GroupProgress, RepartitionTime } from './repartition-time.ts';
import type { SharedTimes } from './shared-times.ts';

/** While this instance cannot look at a topic, its producers may be unable to write. So a long gap is not silence. */
const MAX_UNWATCHED_MS = 2000;
/** Windows that follow the clock move in steps, since each step is a transaction. */
const CLOCK_STEP_MS = 1000;
/** These keys of a proposal have a space, so that they are no topic's name. */
const CLOCK = ' clock';
const changesKey = (topic: string): string => `${topic} changes`;
const eventsKey = (topic: string): string => `${topic} events`;

interface Silence {
  /** The topic's end offsets, as text. */
  readonly ends: string | undefined;
  /** How many times the end offsets were seen to change. */
  readonly changes: number;
  readonly silentMs: number;
  readonly checkedMs: number;
}

/**
 * Keeps the stream times of the operators that have timers. A time source's time counts for an operator only once every
 * record that was on the way to it has been processed, so a backlog or a dead instance makes no record late.
 */
export class SharedClock {
  readonly #plan: Plan;
  readonly #progress: GroupProgress;
  readonly #shared: SharedTimes;
  readonly #closeAfterIdleMs: number;
  readonly #trackers = new Map<SubTopology, RepartitionTime>();
  readonly #silences = new Map<string, Silence>();
  readonly #streamTimes = new Map<Timer, number[]>();

  constructor(plan: Plan, progress: GroupProgress, shared: SharedTimes, closeAfterIdleMs: number) {
    this.#plan = plan;
    this.#progress = progress;
    this.#shared = shared;
    this.#closeAfterIdleMs = closeAfterIdleMs;
  }

  streamTimesOf(timer: Timer): readonly number[] | undefined {
    return this.#streamTimes.get(timer);
  }

  async tick(tasks: readonly TopicPartition[]): Promise<void> {
    if (this.#plan.timeTopic === undefined) return;
    const subTopologies = [...new Set(tasks.map(({ topic }) => this.#plan.subTopologyOf(topic)))];
    for (const topic of this.#watchedTopics(subTopologies.flatMap(timersOf))) await this.#watch(topic);
    await this.#shared.read(this.#plan.timeTopic);
    for (const subTopology of subTopologies) {
      const timers = timersOf(subTopology);
      if (timers.length === 0) continue;
      const tracker = getOrInsert(this.#trackers, subTopology, () => new RepartitionTime(subTopology));
      tracker.begin(this.#proposal(timers));
      await tracker.advance(this.#progress.endsOf, this.#progress.committed);
      const times = this.#sourceTimes(tracker.reached);
      for (const timer of timers) this.#streamTimes.set(timer, streamTimesOf(timer, times));
    }
  }

  /** The input topics whose silence can move a timer. */
  #watchedTopics(timers: readonly Timer[]): Set<string> {
    const watched = timers.filter(
      ({ inputs, maxIdleMs }) =>
        Number.isFinite(this.#closeAfterIdleMs) || (Number.isFinite(maxIdleMs) && inputs.flat().length > 1),
    );
    return new Set(watched.flatMap(({ inputs }) => inputs.flat().flatMap(({ inputTopics }) => inputTopics)));
  }

  async #watch(topic: string): Promise<void> {
    // A topic with a leaderless partition has no end offsets, and is not silent.
    const ends: string | undefined = JSON.stringify(await this.#progress.endsOf(topic));
    const [last, checkedMs] = [this.#silences.get(topic), performance.now()];
    const isSilent = last !== undefined && ends !== undefined && ends === last.ends;
    this.#silences.set(topic, {
      ends,
      checkedMs,
      changes: (last?.changes ?? 0) + (isSilent ? 0 : 1),
      silentMs: isSilent ? last.silentMs + Math.min(checkedMs - last.checkedMs, MAX_UNWATCHED_MS) : 0,
    });
  }

  /** What is known now, and may be acted on once all that has been written by now is processed. */
  #proposal(timers: readonly Timer[]): Map<string, number> {
    const proposal = new Map<string, number>();
    for (const source of timers.flatMap(({ inputs }) => inputs.flat()))
      proposal.set(source.topic, this.#shared.ofSource(source));
    for (const topic of this.#watchedTopics(timers)) {
      const { changes, silentMs } = this.#silences.get(topic) as Silence;
      proposal.set(changesKey(topic), changes);
      if (this.#shared.hasEvents(topic)) proposal.set(eventsKey(topic), 1);
      if (silentMs >= this.#closeAfterIdleMs)
        proposal.set(CLOCK, Math.floor(Date.now() / CLOCK_STEP_MS) * CLOCK_STEP_MS);
    }
    return proposal;
  }

  #sourceTimes(reached: ReadonlyMap<string, number>): SourceTimes {
    // A topic that was written after the proposal may have records that are not processed yet.
    const silentMsOf = (topic: string): number => {
      const silence = this.#silences.get(topic);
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
