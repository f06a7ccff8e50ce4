import type { PartitionDescription, TopicDescription } from '@highwater/protocol';
import type { TopicsOptions } from './options.ts';

type Filter = (partition: PartitionDescription) => boolean;

/** Returns the lines that `--describe` prints. With several filters, a partition that meets any of them is shown. */
export function describeTopics(topics: TopicDescription[], options: TopicsOptions): string[] {
  const filters = filtersOf(options);
  const filtered = filters.length > 0;
  const shown = topics
    .map((topic) => ({
      ...topic,
      partitions: topic.partitions.filter(
        (partition) => !filtered || filters.some((test) => test(partition)),
      ),
    }))
    .filter(({ partitions }) => partitions.length > 0);

  if (options.json) return [JSON.stringify({ topics: shown })];
  return shown.flatMap((topic) => [
    ...(filtered ? [] : [topicLine(topic)]),
    ...topic.partitions.map((partition) => partitionLine(topic.name, partition)),
  ]);
}

function filtersOf(options: TopicsOptions): Filter[] {
  const filters: Filter[] = [];
  if (options.underReplicatedPartitions) {
    filters.push(
      ({ leader, isr, replicas, move }) =>
        leader === null || isr.length < replicas.length - (move?.adding.length ?? 0),
    );
  }
  if (options.underMinIsrPartitions) {
    filters.push(
      ({ leader, isr, minInsyncReplicas, offline, writesBlocked }) =>
        leader === null || isr.length < minInsyncReplicas || Boolean(offline ?? writesBlocked),
    );
  }
  if (options.unavailablePartitions) filters.push(({ leader }) => leader === null);
  return filters;
}

function topicLine({ name, partitions, config }: TopicDescription): string {
  const configs = Object.entries(config).map(([key, value]) => `${key}=${value}`);
  return columns({
    Topic: name,
    PartitionCount: partitions.length,
    ReplicationFactor: Math.max(...partitions.map(({ replicas, move }) => (move?.target ?? replicas).length)),
    Configs: configs.sort(),
  });
}

function partitionLine(
  topic: string,
  { partition, leader, replicas, isr, move }: PartitionDescription,
): string {
  const moving = move && { 'Adding Replicas': move.adding, 'Removing Replicas': move.removing };
  return `\t${columns({ Topic: topic, Partition: partition, Leader: leader ?? 'none', Replicas: replicas, Isr: isr, ...moving })}`;
}

function columns(values: Record<string, unknown>): string {
  return Object.entries(values)
    .map(([heading, value]) => `${heading}: ${value}`)
    .join('\t');
}
