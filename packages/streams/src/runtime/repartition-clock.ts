import type { TopicPartition } from '@highwater/client';
import { keyOf } from '@highwater/client/internal';
import type { Plan } from '../core/plan.ts';
import { streamTimeOf } from '../core/stream-time.ts';
import type { LocalState } from './local-state.ts';
import { type GroupProgress, RepartitionTime } from './repartition-time.ts';

/** Keeps the stream time of every windowed aggregation that comes after a repartition, and has no timer. */
export class RepartitionClock {
  readonly #plan: Plan;
  readonly #progress: GroupProgress;
  readonly #state: LocalState;
  /** One tracker for each repartition topic. */
  readonly #trackers = new Map<string, RepartitionTime>();

  constructor(plan: Plan, progress: GroupProgress, state: LocalState) {
    this.#plan = plan;
    this.#progress = progress;
    this.#state = state;
    for (const subTopology of plan.subTopologies.values())
      if (subTopology.upstreams.length > 0)
        this.#trackers.set(subTopology.topic, new RepartitionTime(subTopology));
  }

  streamTimeOf(task: TopicPartition, changelog: TopicPartition): number | undefined {
    return this.#trackers.get(task.topic)?.streamTimeOf(changelog);
  }

  /** Whether the task has windows to close, because stream time has moved on since its state was last written. */
  isAheadOf(task: TopicPartition): boolean {
    return this.#windowsOf(task).some(({ changelog, graceMs, closedMs }) => {
      const timeMs = this.streamTimeOf(task, changelog);
      return timeMs !== undefined && timeMs - graceMs > closedMs;
    });
  }

  /** Proposes the event times that the tasks have seen, and checks how far earlier proposals have come. */
  async tick(tasks: readonly TopicPartition[]): Promise<void> {
    for (const [topic, tracker] of this.#trackers) {
      const windows = tasks.filter((task) => task.topic === topic).flatMap((task) => this.#windowsOf(task));
      tracker.begin(new Map(windows.map(({ changelog, seenMs }) => [keyOf(changelog), seenMs])));
      await tracker.advance(this.#progress.endsOf, this.#progress.committed);
    }
  }

  #windowsOf({ topic, partition }: TopicPartition) {
    return this.#plan.subTopologyOf(topic).operators.flatMap((operator) => {
      const graceMs = operator.windows?.graceMs;
      const changelog = { topic: operator.changelog, partition };
      return graceMs === undefined
        ? []
        : [{ changelog, graceMs, ...streamTimeOf(this.#state.restorer(changelog).store) }];
    });
  }
}
