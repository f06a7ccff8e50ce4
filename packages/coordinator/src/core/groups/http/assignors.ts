import type { AssignmentStrategy } from '@highwater/protocol';
import { type PartitionKey, partitionKey } from '@highwater/rpc';

// The assignors of HTTP groups follow Kafka's RangeAssignor, RoundRobinAssignor and StickyAssignor.

export interface AssignmentInput {
  /** Each member's topic ids, with the members in order of name. */
  readonly members: ReadonlyMap<string, ReadonlySet<string>>;
  /** Each topic id's partition count, with the topics in order of name. */
  readonly topics: ReadonlyMap<string, number>;
  readonly previous: ReadonlyMap<PartitionKey, string>;
}

/** The name of the member that should own each partition. */
export type Assignment = Map<PartitionKey, string>;

function subscribersOf({ members }: AssignmentInput, topicId: string): string[] {
  return [...members].filter(([, topics]) => topics.has(topicId)).map(([name]) => name);
}

/** Splits each topic into contiguous runs of partitions, with the longer runs first. */
function range(input: AssignmentInput): Assignment {
  const assignment: Assignment = new Map();
  for (const [topicId, count] of input.topics) {
    const names = subscribersOf(input, topicId);
    let partition = 0;
    for (const [index, name] of names.entries()) {
      const end = partition + Math.ceil((count - partition) / (names.length - index));
      while (partition < end) assignment.set(partitionKey(topicId, partition++), name);
    }
  }
  return assignment;
}

/** Deals out the partitions of all topics one by one, and skips members that do not subscribe. */
function roundRobin({ members, topics }: AssignmentInput): Assignment {
  const assignment: Assignment = new Map();
  const ring = [...members];
  let next = 0;
  for (const [topicId, count] of topics) {
    for (let partition = 0; partition < count; next++) {
      const [name, subscribed] = ring[next % ring.length] as (typeof ring)[number];
      if (subscribed.has(topicId)) assignment.set(partitionKey(topicId, partition++), name);
    }
  }
  return assignment;
}

interface Holder {
  readonly name: string;
  /** The member's partitions by topic id, with an entry for each topic that it subscribes to. */
  readonly held: Map<string, number[]>;
  load: number;
}

/** Spreads partitions as evenly as the subscriptions allow, and moves as few as it can. */
function sticky({ members, topics, previous }: AssignmentInput): Assignment {
  const holders = new Map<string, Holder>();
  for (const [name, subscribed] of members) {
    holders.set(name, { name, held: new Map(Array.from(subscribed, (id) => [id, []])), load: 0 });
  }
  const all = [...holders.values()];
  const free: [topicId: string, partition: number][] = [];
  for (const [topicId, count] of topics) {
    for (let partition = 0; partition < count; partition++) {
      const owner = holders.get(previous.get(partitionKey(topicId, partition)) as string);
      if (owner?.held.has(topicId)) give(owner, topicId, partition);
      else free.push([topicId, partition]);
    }
  }
  for (const [topicId, partition] of free) give(lightest(all, topicId), topicId, partition);
  while (levelOut(all));

  const assignment: Assignment = new Map();
  for (const { name, held } of all) {
    for (const [topicId, partitions] of held)
      for (const partition of partitions) assignment.set(partitionKey(topicId, partition), name);
  }
  return assignment;
}

function give(holder: Holder, topicId: string, partition: number): void {
  holder.held.get(topicId)?.push(partition);
  holder.load++;
}

function lightest(holders: readonly Holder[], topicId: string): Holder {
  let best: Holder | undefined;
  for (const holder of holders)
    if (holder.held.has(topicId) && (!best || holder.load < best.load)) best = holder;
  return best as Holder;
}

/**
 * Moves partitions away from the most loaded members until no move evens the load. Returns whether anything
 * moved.
 */
function levelOut(holders: readonly Holder[]): boolean {
  const givers = new Set(holders);
  let moved = false;
  while (givers.size > 0) {
    let giver: Holder | undefined;
    for (const holder of givers) if (!giver || holder.load > giver.load) giver = holder;
    if (giveOne(giver as Holder, holders)) moved = true;
    else givers.delete(giver as Holder);
  }
  return moved;
}

function giveOne(giver: Holder, holders: readonly Holder[]): boolean {
  for (const [topicId, partitions] of giver.held) {
    if (partitions.length === 0) continue;
    const taker = lightest(holders, topicId);
    if (taker.load + 1 >= giver.load) continue;
    giver.load--;
    give(taker, topicId, partitions.pop() as number);
    return true;
  }
  return false;
}

/** When members' votes are tied, the strategy that is listed first wins. */
export const ASSIGNORS: Record<AssignmentStrategy, (input: AssignmentInput) => Assignment> = {
  sticky,
  range,
  roundrobin: roundRobin,
};
