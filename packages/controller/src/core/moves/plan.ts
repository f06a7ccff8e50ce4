// The planners behind drain, balance and a change of the replication factor. Each only rearranges a `Layout`.

import { HighwaterError } from '@highwater/protocol';
import { type Layout, lowest, type PlannedPartition } from './layout.ts';

/** Finds another broker for each replica whose broker `mustLeave`. */
export function evacuate(
  layout: Layout,
  partitions: readonly PlannedPartition[],
  mustLeave: (id: number) => boolean,
): void {
  for (const partition of partitions) {
    for (const from of partition.replicas.filter(mustLeave)) {
      const wasPreferred = partition.replicas[0] === from;
      const staying = partition.replicas.filter((id) => !mustLeave(id));
      const to = layout.bestNewcomer(partition, staying);
      if (to === undefined) {
        throw new HighwaterError(
          'INVALID_REPLICATION_FACTOR',
          `No other running broker can take the replica of ${partition.topic}-${partition.partition} from broker ${from}. Add a broker, or lower the topic's replication factor from ${partition.replicas.length}.`,
        );
      }
      layout.replace(partition, from, to);
      if (wasPreferred) layout.prefer(partition, leastLeading(layout, partition) ?? to);
    }
  }
}

/**
 * Gives each partition `count` replicas. It appends new ones and drops the least useful, so leaders stay where they
 * can.
 */
export function resize(layout: Layout, partitions: readonly PlannedPartition[], count: number): void {
  for (const partition of partitions) {
    while (partition.replicas.length < count) {
      const added = layout.bestNewcomer(partition, partition.replicas);
      if (added === undefined) {
        throw new HighwaterError(
          'INVALID_REPLICATION_FACTOR',
          `The replication factor is ${count}, but only ${partition.replicas.length} brokers can hold ${partition.topic}-${partition.partition}. A new replica needs a broker that is running and not drained.`,
        );
      }
      layout.place(partition, [...partition.replicas, added]);
    }
    while (partition.replicas.length > count) {
      const { replicas, inSync } = partition;
      const dropped = lowest(replicas, (id) => [
        Number(inSync.includes(id)),
        Number(layout.roleOf(id) === 'open'),
        -layout.crowding(replicas, id),
        Number(id === replicas[0]),
        -layout.replicasOn(id),
      ]);
      layout.place(
        partition,
        replicas.filter((id) => id !== dropped),
      );
    }
  }
}

/**
 * Empties the closed brokers, spreads each partition over the racks, and evens out replicas and then preferred
 * leaders.
 */
export function balance(layout: Layout): void {
  evacuate(layout, layout.partitions, (id) => layout.roleOf(id) === 'closed');
  for (const partition of layout.partitions) spreadOverRacks(layout, partition);
  evenReplicas(layout);
  evenLeaders(layout);
}

function leastLeading(layout: Layout, { replicas }: PlannedPartition): number | undefined {
  const open = replicas.filter((id) => layout.roleOf(id) === 'open');
  return lowest(open, (id) => [layout.leadersOn(id) - Number(id === replicas[0])]);
}

function spreadOverRacks(layout: Layout, partition: PlannedPartition): void {
  for (;;) {
    const { replicas } = partition;
    const crowded = replicas.filter(
      (id) => layout.roleOf(id) === 'open' && layout.crowding(replicas, id) > 0,
    );
    const from = lowest(crowded, (id) => [-layout.crowding(replicas, id), -layout.replicasOn(id)]);
    if (from === undefined) return;
    const others = replicas.filter((id) => id !== from);
    const to = layout.bestNewcomer(partition, others);
    if (to === undefined || layout.crowding(others, to) >= layout.crowding(others, from)) return;
    layout.replace(partition, from, to);
  }
}

/**
 * Limits the shifts of one pass. A replica goes from a broker with more than `above` replicas to one with fewer than
 * `below`. The taker must have at least two fewer than the giver, so every shift makes the counts more even.
 */
interface Pass {
  readonly above: number;
  readonly below: number;
  /** How many more replicas of the partition's own topic the giver must have than the taker. */
  readonly topicGap: number;
}

/** The strictest passes come first, so that no broker takes a replica only to pass one on, and topics end up even too. */
function evenReplicas(layout: Layout): void {
  const loads = (): number[] => layout.open.map((id) => layout.replicasOn(id));
  const mean = loads().reduce((sum, load) => sum + load, 0) / layout.open.length;
  const [floor, ceiling] = [Math.floor(mean), Math.ceil(mean)];
  const bounds = [
    { above: ceiling, below: floor },
    { above: floor, below: ceiling },
    { above: 0, below: Number.POSITIVE_INFINITY },
  ];
  for (const bound of bounds) {
    for (const topicGap of [2, 1, Number.NEGATIVE_INFINITY]) {
      for (let hasMoved = true; hasMoved && Math.max(...loads()) - Math.min(...loads()) > 1; ) {
        hasMoved = false;
        for (const partition of layout.partitions)
          hasMoved = shift(layout, partition, { ...bound, topicGap }) || hasMoved;
      }
    }
  }
}

function shift(layout: Layout, partition: PlannedPartition, { above, below, topicGap }: Pass): boolean {
  const { topic, replicas } = partition;
  const givers = replicas
    .filter((id) => layout.roleOf(id) === 'open' && layout.replicasOn(id) > above)
    .sort((a, b) => layout.replicasOn(b) - layout.replicasOn(a));
  for (const from of givers) {
    const others = replicas.filter((id) => id !== from);
    const takers = layout.open.filter(
      (id) =>
        layout.replicasOn(id) < Math.min(below, layout.replicasOn(from) - 1) &&
        !replicas.includes(id) &&
        layout.topicReplicasOn(topic, from) - layout.topicReplicasOn(topic, id) >= topicGap &&
        layout.crowding(others, id) <= layout.crowding(others, from),
    );
    const to = lowest(takers, (id) => [layout.replicasOn(id)]);
    if (to === undefined) continue;
    layout.replace(partition, from, to);
    return true;
  }
  return false;
}

/** Evens out the preferred leaders. This only reorders each partition's replicas, and so copies nothing. */
function evenLeaders(layout: Layout): void {
  const movable = layout.partitions.filter(({ replicas }) => layout.roleOf(replicas[0] as number) === 'open');
  const mean = movable.length / layout.open.length;
  for (const partition of movable) {
    const [from, to] = [partition.replicas[0] as number, leastLeading(layout, partition) as number];
    if (layout.leadersOn(from) > Math.ceil(mean) && layout.leadersOn(to) < Math.floor(mean))
      layout.prefer(partition, to);
  }
  const byLeader = new Map(layout.open.map((id) => [id, new Set<PlannedPartition>()]));
  for (const partition of movable) byLeader.get(partition.replicas[0] as number)?.add(partition);
  for (let hasMoved = true; hasMoved; ) {
    const busiestFirst = layout.open.toSorted((a, b) => layout.leadersOn(b) - layout.leadersOn(a));
    hasMoved = busiestFirst.some((id) => passLeadership(layout, byLeader, id));
  }
}

/**
 * Takes one leadership off broker `start`. A breadth-first search finds the shortest chain of brokers that ends at
 * one with at least two fewer, and each broker in the chain hands one partition to the next.
 */
function passLeadership(
  layout: Layout,
  byLeader: ReadonlyMap<number, Set<PlannedPartition>>,
  start: number,
): boolean {
  const isEnd = (id: number): boolean => layout.leadersOn(id) < layout.leadersOn(start) - 1;
  if (!layout.open.some(isEnd)) return false;
  const reachedBy = new Map<number, PlannedPartition | undefined>([[start, undefined]]);
  for (const from of reachedBy.keys()) {
    for (const partition of byLeader.get(from) ?? []) {
      for (const id of partition.replicas) {
        if (reachedBy.has(id) || !byLeader.has(id)) continue;
        reachedBy.set(id, partition);
        if (!isEnd(id)) continue;
        for (let to = id; to !== start; ) {
          const handed = reachedBy.get(to) as PlannedPartition;
          const giver = handed.replicas[0] as number;
          byLeader.get(giver)?.delete(handed);
          byLeader.get(to)?.add(handed);
          layout.prefer(handed, to);
          to = giver;
        }
        return true;
      }
    }
  }
  return false;
}
