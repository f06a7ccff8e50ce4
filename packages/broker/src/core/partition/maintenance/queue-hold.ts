// Retention and compaction wait for the records that a queue has not settled. A follower may be elected at any time,
// so it waits for the same records as its leader.

import type { SettledOffsets } from '@highwater/rpc';
import type { PartitionContext } from '../context.ts';
import type { Replica } from '../replica.ts';

const NO_QUEUES: SettledOffsets = [];

/** Knows how far each queue has settled one replica's log. */
export class QueueHold {
  /** What this replica tells its followers while it leads. The list is replaced, never changed. */
  announced = NO_QUEUES;
  /** What its leader last told it. A change of leader does not unsettle a record, so the list outlives that leader. */
  heard = NO_QUEUES;
  readonly #context: PartitionContext;
  readonly #replica: Replica;

  constructor(context: PartitionContext, replica: Replica) {
    this.#context = context;
    this.#replica = replica;
  }

  /** The first offset that some queue may still need, or infinity if no queue reads the topic. */
  get unsettledOffset(): number {
    const { leadership } = this.#replica;
    // A follower also counts the queues that only its leader knows of so far.
    const offsets = leadership
      ? this.#known(leadership.settledOffsets)
      : [...this.heard, ...this.#known(new Map(this.heard))];
    return offsets.reduce((lowest, [, offset]) => Math.min(lowest, offset), Number.POSITIVE_INFINITY);
  }

  /** Retention and compaction leave the records from this offset on alone. */
  readonly heldOffset = (): number => {
    const replica = this.#replica;
    if (!replica.config['retention.wait.for.queues']) return Number.POSITIVE_INFINITY;
    // A broker that has just started may not know of a new queue. On a full disk it may need room to learn anything.
    return this.#context.metadata.hasCaughtUp || replica.lacksRoomToFollow ? this.unsettledOffset : 0;
  };

  /** Brings `announced` up to date, and returns whether it changed. */
  announce(settledOffsets: ReadonlyMap<string, number>): boolean {
    const { announced } = this;
    const next = this.#known(settledOffsets);
    const isSame =
      next.length === announced.length &&
      next.every(([id, offset], index) => announced[index]?.[0] === id && announced[index][1] === offset);
    if (!isSame) this.announced = next;
    // The list is also the best that this replica knows if it stops leading.
    this.heard = this.announced;
    return !isSame;
  }

  /** Lists the queues in this broker's metadata. One that is missing from `offsets` holds the whole log. */
  #known(offsets: ReadonlyMap<string, number>): SettledOffsets {
    const queues = this.#context.metadata.image.queuesOf({ id: this.#replica.id.topicId });
    return queues.map(({ stateTopic: { id } }) => [id, offsets.get(id) ?? 0]);
  }
}
