import type { GroupDescription, PartitionOffset, TopicPartition } from '@highwater/client';
import { keyOf } from '@highwater/client/internal';
import type { Stage } from '../core/plan.ts';

/**
 * Advances the stream time of a repartitioned stage. Its topic mixes input partitions that are read at
 * different speeds, so a time that it has seen counts only once all that was then in the input has come through.
 */
export class Barrier {
  /** From the application's input to the stage's own topic. */
  readonly #route: string[] = [];
  #pending: { times: ReadonlyMap<string, number>; hop: number; ends?: PartitionOffset[] } | undefined;
  #passed: ReadonlyMap<string, number> = new Map();

  constructor(stage: Stage) {
    for (let hop: Stage | undefined = stage; hop; hop = hop.upstream) this.#route.unshift(hop.topic);
  }

  get isPending(): boolean {
    return this.#pending !== undefined;
  }

  streamTimeOf(changelog: TopicPartition): number | undefined {
    return this.#passed.get(keyOf(changelog));
  }

  /** Takes the highest event time in each changelog partition, by its `keyOf`. */
  begin(times: ReadonlyMap<string, number>): void {
    if ([...times].some(([key, timeMs]) => timeMs !== this.#passed.get(key)))
      this.#pending = { times, hop: 0 };
  }

  /** The functions must ask afresh each time: a topic's end counts only once the topic before it is through. */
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
    this.#passed = pending.times;
    this.#pending = undefined;
  }
}
