import type { GroupDescription, GroupSummary, PartitionOffset, TopicPartition } from '@highwater/client';
import { tableOf } from '../tables.ts';

const UNKNOWN_LAGS: Record<NonNullable<GroupDescription['offsets'][number]['unknownLagCause']>, string> = {
  'no-leader': 'a partition has no leader that answers',
  'no-commit': 'it has no commit, since a Kafka client then starts where its auto.offset.reset says',
  'past-end': "its offset is past the partition's end",
};

export interface NewOffset extends PartitionOffset {
  group: string;
}

export function offsetsTable(groups: readonly GroupDescription[]): string[] {
  const rows = groups.flatMap(({ name, offsets, members }) => {
    const byName = new Map(members.map((member) => [member.name, member]));
    return offsets.toSorted(byPartition).map(({ topic, partition, offset, highWatermark, lag, member }) => {
      const { host, clientId } = byName.get(member ?? '') ?? {};
      return [name, topic, partition, offset, highWatermark, lag ?? 'unknown', member, host, clientId];
    });
  });
  return tableOf('GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID', rows);
}

/** Returns one sentence for each cause of an unknown lag in these groups. */
export function explainUnknownLags(groups: readonly GroupDescription[]): string[] {
  return groups.flatMap(({ name, offsets }) =>
    Array.from(
      new Set(offsets.flatMap(({ unknownLagCause }) => unknownLagCause ?? [])),
      (cause) => `The lag of consumer group '${name}' is unknown where ${UNKNOWN_LAGS[cause]}.`,
    ),
  );
}

export function membersTable(groups: readonly GroupDescription[]): string[] {
  const rows = groups.flatMap((group) =>
    group.members.map(({ name, host, clientId, assignment }) => [
      group.name,
      name,
      host,
      clientId,
      assignment.length,
    ]),
  );
  return tableOf('GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS', rows);
}

export function statesTable(groups: readonly GroupDescription[]): string[] {
  const rows = groups.map(({ name, strategy, state, memberCount }) => [name, strategy, state, memberCount]);
  return tableOf('GROUP ASSIGNMENT-STRATEGY STATE #MEMBERS', rows);
}

export function summaryTable(groups: readonly GroupSummary[]): string[] {
  return tableOf(
    'GROUP STATE',
    groups.map(({ name, state }) => [name, state]),
  );
}

export function resetTable(offsets: readonly NewOffset[]): string[] {
  return tableOf(
    'GROUP TOPIC PARTITION NEW-OFFSET',
    offsets.map(({ group, topic, partition, offset }) => [group, topic, partition, offset]),
  );
}

function byPartition(a: TopicPartition, b: TopicPartition): number {
  return a.topic.localeCompare(b.topic) || a.partition - b.partition;
}
