import type { Admin, PartitionOffset, TopicPartition } from '@highwater/client';
import { keyOf } from '@highwater/client/internal';
import type { Plan } from '../core/plan.ts';
import { streamTimeOf } from '../core/stream-time.ts';
import { Barrier } from './barrier.ts';
import type { LocalState } from './local-state.ts';

/** The stream time of the windows that come after a repartition. */
export class StreamClock {
  readonly #plan: Plan;
  readonly #admin: Admin;
  readonly #state: LocalState;
  /** By the stage's topic. */
  readonly #barriers = new Map<string, Barrier>();

  constructor(plan: Plan, admin: Admin, state: LocalState) {
    this.#plan = plan;
    this.#admin = admin;
    this.#state = state;
    for (const stage of plan.stages.values())
      if (stage.upstream) this.#barriers.set(stage.topic, new Barrier(stage));
  }

  streamTimeOf(task: TopicPartition, changelog: TopicPartition): number | undefined {
    return this.#barriers.get(task.topic)?.streamTimeOf(changelog);
  }

  /** Whether the task's stored stream time is behind. */
  isAheadOf(task: TopicPartition): boolean {
    return this.#windowsOf(task).some(({ changelog, graceMs, closedMs }) => {
      const timeMs = this.streamTimeOf(task, changelog);
      return timeMs !== undefined && timeMs - graceMs > closedMs;
    });
  }

  async tick(tasks: readonly TopicPartition[]): Promise<void> {
    for (const [topic, barrier] of this.#barriers) {
      if (!barrier.isPending) {
        const windows = tasks.filter((task) => task.topic === topic).flatMap((task) => this.#windowsOf(task));
        barrier.begin(new Map(windows.map(({ changelog, seenMs }) => [keyOf(changelog), seenMs])));
      }
      await barrier.advance(
        (hop) => this.#endsOf(hop),
        async () => (await this.#admin.describeGroup(this.#plan.applicationId)).offsets,
      );
    }
  }

  #windowsOf({ topic, partition }: TopicPartition) {
    return (this.#plan.stages.get(topic)?.aggregations ?? []).flatMap((aggregation) => {
      const graceMs = aggregation.windows?.graceMs;
      const changelog = { topic: aggregation.changelog, partition };
      return graceMs === undefined
        ? []
        : [{ changelog, graceMs, ...streamTimeOf(this.#state.replica(changelog).store) }];
    });
  }

  /** Of the partitions that hold records. Undefined while one of them has no leader. */
  async #endsOf(topic: string): Promise<PartitionOffset[] | undefined> {
    const { partitions } = await this.#admin.describeTopic(topic);
    if (partitions.some(({ highWatermark }) => highWatermark === null)) return undefined;
    return partitions
      .filter(({ startOffset, highWatermark }) => startOffset !== highWatermark)
      .map(({ partition, highWatermark }) => ({ topic, partition, offset: highWatermark as number }));
  }
}
