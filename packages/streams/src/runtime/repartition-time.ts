import type { Admin, GroupDescription, PartitionOffset, TopicPartition } from '@highwater/client';
import { keyOf } from '@highwater/client/internal';
import type { SubTopology } from '../core/plan.ts';

/** How far the application's topics go, and how far its group has read them. */
export interface GroupProgress {
  /** The end offsets of the partitions that hold records, or undefined while any partition has no leader. */
  endsOf(topic: string): Promise<PartitionOffset[] | undefined>;
  committed(): Promise<GroupDescription['offsets']>;
}

export function groupProgress(admin: Admin, group: string): GroupProgress {
  return {
    async endsOf(topic) {
      const { partitions } = await admin.describeTopic(topic);
      if (partitions.some(({ highWatermark }) => highWatermark === null)) return undefined;
      return partitions
        .filter(({ startOffset, highWatermark }) => startOffset !== highWatermark)
        .map(({ partition, highWatermark }) => ({ topic, partition, offset: highWatermark as number }));
    },
    committed: async () => (await admin.describeGroup(group)).offsets,
  };
}

/**
 * Tracks the stream time of a sub-topology that reads a repartition topic. That topic mixes input partitions that are
 * read at different speeds, so its own order would make the slower partitions' records late. An event time therefore
 * becomes stream time only once the group has committed all the input that existed when the time was seen.
 */
export class RepartitionTime {
  /** The topics from the application's inputs to this sub-topology's own. Each comes after those that feed it. */
  readonly #route: string[] = [];
  /** The times that wait to become stream time, the topic of the route that they wait for, and its end offsets. */
  #pending: { times: ReadonlyMap<string, number>; hop: number; ends?: PartitionOffset[] } | undefined;
  #reached: ReadonlyMap<string, number> = new Map();

  constructor(subTopology: SubTopology) {
    const visit = ({ topic, upstreams }: SubTopology): void => {
      if (this.#route.includes(topic)) return;
      upstreams.forEach(visit);
      this.#route.push(topic);
    };
    visit(subTopology);
  }

  /** The last proposal that has come all the way. */
  get reached(): ReadonlyMap<string, number> {
    return this.#reached;
  }

  streamTimeOf(changelog: TopicPartition): number | undefined {
    return this.#reached.get(keyOf(changelog));
  }

  /**
   * Proposes new stream times, unless earlier ones are still waiting. For `streamTimeOf`, the key of a changelog
   * partition's time is the partition's `keyOf`.
   */
  begin(times: ReadonlyMap<string, number>): void {
    if ([...times].some(([key, timeMs]) => timeMs !== this.#reached.get(key)))
      this.#pending ??= { times, hop: 0 };
  }

  /**
   * Moves the proposed times along the route as far as the committed offsets allow. Neither function may cache its
   * answer, because a topic's end offsets count only if they are read after the topic before it has been consumed.
   */
  async advance(endsOf: GroupProgress['endsOf'], committed: GroupProgress['committed']): Promise<void> {
    const pending = this.#pending;
    if (!pending) return;
    for (; pending.hop < this.#route.length; pending.hop++, pending.ends = undefined) {
      pending.ends ??= await endsOf(this.#route[pending.hop] as string);
      if (!pending.ends) return;
      const offsets = new Map((await committed()).map((entry) => [keyOf(entry), entry.offset]));
      if (pending.ends.some((end) => (offsets.get(keyOf(end)) ?? 0) < end.offset)) return;
    }
    this.#reached = pending.times;
    this.#pending = undefined;
  }
}
