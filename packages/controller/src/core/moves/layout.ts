import type { PlacementBroker } from '../decisions/placement.ts';

export interface PlannedPartition {
  readonly topic: string;
  readonly partition: number;
  /** The first is the preferred leader. Planning changes it. */
  replicas: readonly number[];
  /** Those that have a whole copy now. */
  readonly inSync: readonly number[];
}

export interface PlanBroker extends PlacementBroker {
  /** `open` takes replicas, `closed` must give up all that it has, and `down` is left as it is. */
  readonly role: 'open' | 'closed' | 'down';
}

/** A plan in the making: where each partition would be, and what that loads each broker with. */
export class Layout {
  readonly partitions: readonly PlannedPartition[];
  /** In order of id. */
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

  /** How many of `replicas`, other than the broker itself, are in its rack. */
  crowding(replicas: readonly number[], id: number): number {
    const rack = this.#brokers.get(id)?.rack;
    let count = 0;
    for (const other of replicas) if (other !== id && this.#brokers.get(other)?.rack === rack) count++;
    return count;
  }

  /** The open broker that would best join `beside`: in the least used rack, and then the least loaded. */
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

/** Ranks are compared number by number. Ties go to the first. */
export function lowest(ids: readonly number[], rankOf: (id: number) => number[]): number | undefined {
  let best: { id: number; rank: number[] } | undefined;
  for (const id of ids) {
    const rank = rankOf(id);
    const difference = best?.rank.map((value, index) => (rank[index] as number) - value).find(Boolean) ?? 0;
    if (!best || difference < 0) best = { id, rank };
  }
  return best?.id;
}
