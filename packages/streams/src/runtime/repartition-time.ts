import type { GroupDescription, PartitionOffset, TopicPartition } from '@highwater/client';
import { keyOf } from '@highwater/client/internal';
import type { SubTopology } from '../core/plan.ts';

/**
 * Tracks the stream time of a sub-topology that reads a repartition topic. That topic mixes input partitions that are
 * read at different speeds, so its own order would make the slower partitions' records late. An event time therefore
 * becomes stream time only once the group has committed all the input that existed when the time was seen.
 */
export class RepartitionTime {
  /** The topics from the application's input to this sub-topology's repartition topic, in order. */
  readonly #route: string[] = [];
  /** The times that wait to become stream time, the topic of the route that they wait for, and its end offsets. */
  #pending: { times: ReadonlyMap<string, number>; hop: number; ends?: PartitionOffset[] } | undefined;
  #reached: ReadonlyMap<string, number> = new Map();

  constructor(subTopology: SubTopology) {
    for (let hop: SubTopology | undefined = subTopology; hop; hop = hop.upstream)
      this.#route.unshift(hop.topic);
  }

  streamTimeOf(changelog: TopicPartition): number | undefined {
    return this.#reached.get(keyOf(changelog));
  }

  /**
   * Proposes new stream times, unless earlier ones are still waiting. `times` has the highest event time in each
   * changelog partition, by the partition's `keyOf`.
   */
  begin(times: ReadonlyMap<string, number>): void {
    if ([...times].some(([key, timeMs]) => timeMs !== this.#reached.get(key)))
      this.#pending ??= { times, hop: 0 };
  }

  /**
   * Moves the proposed times along the route as far as the committed offsets allow. Neither function may cache its
   * answer, because a topic's end offsets count only if they are read after the topic before it has been consumed.
   */
  async advance(
    endsOf: (topic: string) => Promise<PartitionOffset[] | undefined>,
    committed: () => Promise<GroupDescription['offsets']>,
  ): Promise<void> {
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
