import type { QueueDescription } from '@highwater/protocol';
import {
  DescribeShareGroupOffsets,
  type RequestOf,
  type ResponseInput,
  ZERO_UUID,
} from '@highwater/protocol/kafka';
import { type Status, SUCCESS } from '../admin/outcomes.ts';
import { askEach, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import { partitionsOf, topicsReadBy, wireStatus } from '../share-groups/groups.ts';

type Asked = RequestOf<typeof DescribeShareGroupOffsets>['groups'][number];
type Topics = ResponseInput<typeof DescribeShareGroupOffsets>['groups'][number]['topics'];

const PARTITION_BYTES = 32;
const NO_OFFSET = { startOffset: -1, lag: -1, leaderEpoch: 0 };

/** A group that does not exist has no offsets, and gets no error. */
export const describeShareGroupOffsets = defineHandler({
  api: DescribeShareGroupOffsets,
  async handle(request, context) {
    const answers = await askEach(request.groups, context, {
      ask: async (asked) => ({ topics: await describe(asked, context) }),
      refuse: refuseAdmin,
      sizeBytesOf: ({ topics }) =>
        topics.reduce(
          (sum, topic) => sum + topic.topicName.length + PARTITION_BYTES * topic.partitions.length,
          0,
        ),
    });
    const groups = answers.map(([{ groupId }, answer]) =>
      'error' in answer ? { groupId, topics: [], ...wireStatus(answer.error) } : { groupId, ...answer },
    );
    return { groups };
  },
});

async function describe({ groupId, topics }: Asked, context: RequestContext): Promise<Topics> {
  const { broker } = context;
  const read = topicsReadBy(groupId, context);
  const known = byPartition(read.length > 0 ? await broker.shareGroups.describe(groupId) : undefined);
  const asked = topics ?? read.map((topic) => ({ topicName: topic.name, partitions: partitionsOf(topic) }));
  return asked.map(({ topicName, partitions }) => {
    const topic = context.topics.byName(topicName);
    return {
      topicName,
      topicId: topic?.id ?? ZERO_UUID,
      partitions: partitions.map((partitionIndex) => {
        const found = known.get(`${topicName}/${partitionIndex}`);
        if (!topic || !found || 'errorCode' in found)
          return { partitionIndex, ...NO_OFFSET, ...(found ?? SUCCESS) };
        const leaderEpoch = broker.metadata.image.partition(topic, partitionIndex)?.leader_epoch ?? 0;
        return { partitionIndex, leaderEpoch, ...found };
      }),
    };
  });
}

/** The lag counts the records that are not settled yet (KIP-1226). */
function byPartition(
  description: QueueDescription | undefined,
): Map<string, { startOffset: number; lag: number } | Status> {
  const known: ReturnType<typeof byPartition> = new Map();
  for (const { topic, partition, startOffset, waiting, delayed, locked } of description?.partitions ?? [])
    known.set(`${topic}/${partition}`, { startOffset, lag: waiting + delayed + locked });
  for (const { topic, partition, detail } of description?.unavailable ?? [])
    known.set(`${topic}/${partition}`, wireStatus('LEADER_NOT_AVAILABLE', detail));
  return known;
}
