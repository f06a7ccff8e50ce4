import { type ClusterImage, COORDINATOR_TOPIC, type TopicRecord } from '@highwater/metadata';

/** More would only share the same throttle, and keep more logs on two brokers at once. */
const MAX_COPIES_PER_BROKER = 8;

/** Bounds how many partitions each broker copies at once, for one round of decisions. */
export class CopyTurns {
  readonly #image: ClusterImage;
  readonly #topics: readonly TopicRecord[];
  #taken: Map<number, number> | undefined;

  /** `topics` includes every one that has a move. */
  constructor(image: ClusterImage, topics: readonly TopicRecord[]) {
    this.#image = image;
    this.#topics = topics;
  }

  /** The coordinator's partition is small, and waits for no other. */
  take(topic: TopicRecord, brokerId: number): boolean {
    if (topic.name === COORDINATOR_TOPIC) return true;
    this.#taken ??= this.#count();
    const taken = this.#taken.get(brokerId) ?? 0;
    if (taken >= MAX_COPIES_PER_BROKER) return false;
    this.#taken.set(brokerId, taken + 1);
    return true;
  }

  #count(): Map<number, number> {
    const taken = new Map<number, number>();
    for (const topic of this.#topics) {
      for (const [, { move, leader }] of this.#image.partitionsOf(topic)) {
        // With no leader it copies nothing, and could keep its turn for ever.
        if (leader === null) continue;
        for (const id of move?.copying ?? []) taken.set(id, (taken.get(id) ?? 0) + 1);
      }
    }
    return taken;
  }
}
