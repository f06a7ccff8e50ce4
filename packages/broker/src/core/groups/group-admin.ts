import type { TopicRecord } from '@highwater/metadata';
import {
  type GroupDescription,
  type GroupOffset,
  HighwaterError,
  type PartitionOffset,
} from '@highwater/protocol';
import {
  DeleteGroup,
  DescribeGroup,
  lagOf,
  type PartitionKey,
  partitionKey,
  ResetOffsets,
  splitPartitionKey,
} from '@highwater/rpc';
import type { OffsetReset } from '../consumer-api.ts';
import type { GroupContext } from './context.ts';
import { rewindCutCommits } from './cut-commits.ts';
import { allPartitions, fromEarliest, listOffsets, namePartitions, withEpochs } from './offsets.ts';

export async function describeGroup(context: GroupContext, group: string): Promise<GroupDescription> {
  const { topicIds, isReadOverHttp, ...report } = await context.coordinator.call(DescribeGroup, { group });
  const name = namePartitions(context);
  const committed = new Map(report.offsets);
  const owners = new Map(report.members.flatMap((member) => member.owned.map((key) => [key, member.name])));
  const read = new Set(topicIds);
  const keys = context.metadata.image.userTopics
    .filter(({ id }) => read.has(id))
    .flatMap((topic) => allPartitions(topic).map((partition) => partitionKey(topic.id, partition)));
  const wanted = name(new Set([...keys, ...committed.keys(), ...owners.keys()])).map(fromEarliest);
  const { ranges } = await context.multiReader.finders.read_committed.probe(wanted, false);
  const offsets = wanted.map(({ id: { topic, partition }, key }): GroupOffset => {
    const commit = committed.get(key);
    const range = ranges.get(key);
    const lag = lagOf(commit, range, isReadOverHttp);
    return {
      topic,
      partition,
      offset: commit?.offset ?? null,
      highWatermark: range?.isLatest ? range.highWatermark : null,
      ...(typeof lag === 'number' ? { lag } : { lag: null, unknownLagCause: lag }),
      member: owners.get(key) ?? null,
    };
  });
  const members = report.members.map(({ owned, ...member }) => ({
    ...member,
    assignment: name(owned).map(({ topic, partition }) => ({ topic, partition })),
  }));
  return { ...report, members, offsets };
}

export async function deleteGroup({ coordinator }: GroupContext, group: string): Promise<void> {
  // This call refuses an unknown group. DeleteGroup cannot, because its own retry would find the group gone.
  await coordinator.call(DescribeGroup, { group });
  await coordinator.call(DeleteGroup, { group });
}

export async function resetOffsets(context: GroupContext, reset: OffsetReset): Promise<PartitionOffset[]> {
  const { group, dryRun } = reset;
  await checkNotOnlyQueue(context, group);
  const topic = context.router.topic(reset.topic);
  const partitions = [...new Set(reset.partitions ?? allPartitions(topic))].sort((a, b) => a - b);
  const commits = await withEpochs(context, topic, partitions, () =>
    findTargets(context, reset, topic, partitions),
  );
  const rows = commits.map((commit, index) => ({ partition: partitions[index] as number, commit }));
  await context.coordinator.call(ResetOffsets, {
    group,
    dryRun,
    offsets: rows.map(({ partition, commit }) => [partitionKey(topic.id, partition), commit] as const),
  });
  return rows.map(({ partition, commit }) => ({ topic: topic.name, partition, offset: commit.offset }));
}

/** A reset creates a missing group, so one that was meant for a queue would seem to work and change nothing. */
async function checkNotOnlyQueue({ metadata, coordinator }: GroupContext, group: string): Promise<void> {
  if (!metadata.image.queues.has(group)) return;
  try {
    await coordinator.call(DescribeGroup, { group });
  } catch (error) {
    if (!(error instanceof HighwaterError) || error.code !== 'GROUP_ID_NOT_FOUND') throw error;
    throw new HighwaterError(
      'GROUP_ID_NOT_FOUND',
      `${JSON.stringify(group)} is a queue, and no consumer group. Reset it with highwater queues --reset, Admin's resetQueue or POST /v1/queues/{queue}/reset.`,
    );
  }
}

async function findTargets(
  context: GroupContext,
  { group, to }: OffsetReset,
  topic: TopicRecord,
  partitions: number[],
): Promise<number[]> {
  if (typeof to === 'string' || (typeof to === 'object' && 'timestampMs' in to))
    return listOffsets(context, topic, to, 'read_committed', partitions);
  const keys = partitions.map((partition) => partitionKey(topic.id, partition));
  const wanted =
    typeof to === 'number' ? keys.map(() => to) : await shiftOffsets(context, group, keys, to.shiftBy);
  const ends = await context.reader.locate(topic.name, partitions, 'latest', 'read_uncommitted');
  return ends.map(({ startOffset, offset }, index) =>
    Math.max(startOffset, Math.min(offset, wanted[index] as number)),
  );
}

async function shiftOffsets(
  context: GroupContext,
  group: string,
  keys: readonly PartitionKey[],
  shiftBy: number,
): Promise<number[]> {
  const { offsets } = await context.coordinator.call(DescribeGroup, { group });
  const shifted = new Set(keys);
  const committed = new Map(
    await rewindCutCommits(
      context,
      offsets.filter(([key]) => shifted.has(key)),
    ),
  );
  return keys.map((key) => {
    const offset = committed.get(key)?.offset;
    if (offset !== undefined) return offset + shiftBy;
    throw new HighwaterError(
      'NO_OFFSET_FOR_PARTITION',
      `The group has no offset to shift in partition ${splitPartitionKey(key).partition}.`,
    );
  });
}
