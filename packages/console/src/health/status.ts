import type { PartitionDescription, ReplicaDescription, TopicSummary } from '@highwater/protocol/http';
import { brokerNames, count, sum } from '../format.ts';
import type { Status } from '../ui/basics.tsx';

/** The troubles that a partition can have, the worst first. */
export const TROUBLES = ['offline', 'underMinIsr', 'underReplicated'] as const;
export type Trouble = (typeof TROUBLES)[number];
export type TroubleCounts = Pick<TopicSummary, Trouble>;

const STATUS = {
  offline: { tone: 'bad', label: 'Offline' },
  underMinIsr: { tone: 'bad', label: 'Below min ISR' },
  underReplicated: { tone: 'warn', label: 'Under-replicated' },
} as const satisfies Record<Trouble, Status>;

/** Returns the partition's worst trouble. A replica that a move is still filling is no trouble. */
export function troubleOf(partition: PartitionDescription): Trouble | undefined {
  const { leader, offline, isr, minInsyncReplicas, writesBlocked } = partition;
  if (leader === null || offline) return 'offline';
  if (isr.length < minInsyncReplicas || writesBlocked) return 'underMinIsr';
  return laggingReplicasOf(partition).length > 0 ? 'underReplicated' : undefined;
}

function laggingReplicasOf({ replicaStates, move }: PartitionDescription): ReplicaDescription[] {
  return replicaStates.filter(({ broker, inSync }) => !inSync && !move?.adding.includes(broker));
}

export function partitionStatus(partition: PartitionDescription): Status {
  const trouble = troubleOf(partition);
  if (partition.writesBlocked) return { tone: 'bad', label: 'Writes blocked' };
  if (trouble) return STATUS[trouble];
  if (partition.endOffset === null) return { tone: 'warn', label: 'Leader silent' };
  return partition.move ? { tone: 'info', label: 'Moving' } : { tone: 'good', label: 'In sync' };
}

export function countTroubles(partitions: readonly PartitionDescription[]): TroubleCounts {
  const having = (trouble: Trouble): number => sum(partitions, (one) => Number(troubleOf(one) === trouble));
  return {
    offline: having('offline'),
    underMinIsr: having('underMinIsr'),
    underReplicated: having('underReplicated'),
  };
}

export function worstOf(counts: TroubleCounts): Trouble | undefined {
  return TROUBLES.find((trouble) => counts[trouble] > 0);
}

/** Sorts the worst first. */
export function byTrouble(a: TroubleCounts, b: TroubleCounts): number {
  const rank = (counts: TroubleCounts): number => {
    const worst = worstOf(counts);
    return worst ? TROUBLES.indexOf(worst) : TROUBLES.length;
  };
  return rank(a) - rank(b);
}

export function topicStatus(counts: TroubleCounts): Status {
  const worst = worstOf(counts);
  if (!worst) return { tone: 'good', label: 'Healthy' };
  const { tone, label } = STATUS[worst];
  return { tone, label: `${count(counts[worst])} ${label.charAt(0).toLowerCase()}${label.slice(1)}` };
}

/** Says why the partition is in trouble, in the broker's words. */
export function causeOf(partition: PartitionDescription): string {
  if (partition.offline) return partition.offline.reason;
  if (partition.writesBlocked) return partition.writesBlocked;
  const brokersByReason = new Map<string, number[]>();
  for (const { broker, reason = 'It is out of sync.' } of laggingReplicasOf(partition))
    brokersByReason.set(reason, [...(brokersByReason.get(reason) ?? []), broker]);
  return Array.from(brokersByReason, ([reason, ids]) => `Replica on ${brokerNames(ids)}: ${reason}`).join(
    ' ',
  );
}
