import type { Admin, PartitionOffset, TopicPartition } from '@highwater/client';
import { keyOf } from '@highwater/client/internal';
import type { Plan } from '../core/plan.ts';
import { streamTimeOf } from '../core/stream-time.ts';
import type { LocalState } from './local-state.ts';
import { RepartitionTime } from './repartition-time.ts';

/** Keeps the stream time of every windowed aggregation that comes after a repartition. */
export class RepartitionClock {
  readonly #plan: Plan;
  readonly #admin: Admin;
  readonly #state: LocalState;
  /** One tracker for each repartition topic. */
  readonly #trackers = new Map<string, RepartitionTime>();

  constructor(plan: Plan, admin: Admin, state: LocalState) {
    this.#plan = plan;
    this.#admin = admin;
    this.#state = state;
    for (const subTopology of plan.subTopologies.values())
      if (subTopology.upstream) this.#trackers.set(subTopology.topic, new RepartitionTime(subTopology));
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
      await tracker.advance(
        (hop) => this.#endsOf(hop),
        async () => (await this.#admin.describeGroup(this.#plan.applicationId)).offsets,
      );
    }
  }

  #windowsOf({ topic, partition }: TopicPartition) {
    return this.#plan.subTopologyOf(topic).aggregations.flatMap((aggregation) => {
      const graceMs = aggregation.windows?.graceMs;
      const changelog = { topic: aggregation.changelog, partition };
      return graceMs === undefined
        ? []
        : [{ changelog, graceMs, ...streamTimeOf(this.#state.restorer(changelog).store) }];
    });
  }

  /** The end offsets of the partitions that hold records, or undefined while any partition has no leader. */
  async #endsOf(topic: string): Promise<PartitionOffset[] | undefined> {
    const { partitions } = await this.#admin.describeTopic(topic);
    if (partitions.some(({ highWatermark }) => highWatermark === null)) return undefined;
    return partitions
      .filter(({ startOffset, highWatermark }) => startOffset !== highWatermark)
      .map(({ partition, highWatermark }) => ({ topic, partition, offset: highWatermark as number }));
  }
}
