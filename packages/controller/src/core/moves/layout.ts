import type { PlacementBroker } from '../topics/placement.ts';

export interface PlannedPartition {
  readonly topic: string;
  readonly partition: number;
  /** The first replica is the preferred leader. `Layout` changes this list as the plan is made. */
  replicas: readonly number[];
  /** The partition's ISR when planning began. */
  readonly inSync: readonly number[];
}

export interface PlanBroker extends PlacementBroker {
  /**
   * An `open` broker takes replicas, a `closed` one must give up all that it has, and one that is `down` is left as
   * it is.
   */
  readonly role: 'open' | 'closed' | 'down';
}

/**
 * A plan while it is being made: where each partition would be, and how many replicas and leaders each broker would
 * have.
 */
export class Layout {
  readonly partitions: readonly PlannedPartition[];
  /** The ids of the open brokers, in ascending order. */
  readonly open: readonly number[];
  readonly #brokers: ReadonlyMap<number, PlanBroker>;
  readonly #replicas = new Map<number, number>();
  readonly #leaders = new Map<number, number>();
  readonly #byTopic = new Map<string, Map<number, number>>();

  constructor(brokers: readonly PlanBroker[], partitions: readonly PlannedPartition[]) {
    this.partitions = partitions;
    this.#brokers = new Map(brokers.map((broker) => [broker.id, broker]));
    this.open = brokers.flatMap(({ id, role }) => (role === 'open' ? id : [])).sort((a, b) => a - b);
    for (const partition of partitions) this.#count(partition, 1);
  }

  roleOf(id: number): PlanBroker['role'] {
    return this.#brokers.get(id)?.role ?? 'closed';
  }

  replicasOn(id: number): number {
    return this.#replicas.get(id) ?? 0;
  }

  leadersOn(id: number): number {
    return this.#leaders.get(id) ?? 0;
  }

  topicReplicasOn(topic: string, id: number): number {
    return this.#byTopic.get(topic)?.get(id) ?? 0;
  }

  /** Counts the brokers in `replicas`, other than broker `id`, that are in that broker's rack. */
  crowding(replicas: readonly number[], id: number): number {
    const rack = this.#brokers.get(id)?.rack;
    let count = 0;
    for (const other of replicas) if (other !== id && this.#brokers.get(other)?.rack === rack) count++;
    return count;
  }

  /** Chooses an open broker to add to the replicas `beside`: the least loaded one in the rack that they use least. */
  bestNewcomer({ topic, replicas }: PlannedPartition, beside: readonly number[]): number | undefined {
    return lowest(
      this.open.filter((id) => !replicas.includes(id)),
      (id) => [this.crowding(beside, id), this.replicasOn(id), this.topicReplicasOn(topic, id)],
    );
  }

  place(partition: PlannedPartition, replicas: readonly number[]): void {
    this.#count(partition, -1);
    partition.replicas = replicas;
    this.#count(partition, 1);
  }

  replace(partition: PlannedPartition, from: number, to: number): void {
    this.place(partition, partition.replicas.with(partition.replicas.indexOf(from), to));
  }

  prefer(partition: PlannedPartition, leader: number): void {
    this.place(partition, [leader, ...partition.replicas.filter((id) => id !== leader)]);
  }

  #count({ topic, replicas }: PlannedPartition, step: number): void {
    const ofTopic = this.#byTopic.get(topic) ?? new Map<number, number>();
    this.#byTopic.set(topic, ofTopic);
    for (const id of replicas) {
      this.#replicas.set(id, this.replicasOn(id) + step);
      ofTopic.set(id, (ofTopic.get(id) ?? 0) + step);
    }
    const leader = replicas[0] as number;
    this.#leaders.set(leader, this.leadersOn(leader) + step);
  }
}

/** Returns the id with the lowest rank. Ranks are compared number by number, and a tie goes to the first id. */
export function lowest(ids: readonly number[], rankOf: (id: number) => number[]): number | undefined {
  let best: { id: number; rank: number[] } | undefined;
  for (const id of ids) {
    const rank = rankOf(id);
    const difference = best?.rank.map((value, index) => (rank[index] as number) - value).find(Boolean) ?? 0;
    if (!best || difference < 0) best = { id, rank };
  }
  return best?.id;
}
