import {
  AlterShareGroupOffsets,
  type RequestOf,
  type ResponseInput,
  ZERO_UUID,
} from '@highwater/protocol/kafka';
import { groupBy } from '@highwater/runtime';
import { answerEach, refuse } from '../admin/outcomes.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import { adminRefusalOf, checkEmpty, findGroup, unknownGroup } from '../share-groups/groups.ts';

/** Creates the group if it is missing, so that it can be given a start before its first member joins. */
export const alterShareGroupOffsets = defineHandler({
  api: AlterShareGroupOffsets,
  handle: (request, context) =>
    alter(request, context).catch((error: unknown) => ({ ...adminRefusalOf(error), responses: [] })),
});

async function alter(
  { groupId, topics }: RequestOf<typeof AlterShareGroupOffsets>,
  context: RequestContext,
): Promise<ResponseInput<typeof AlterShareGroupOffsets>> {
  const found = await findGroup(groupId, context);
  if (found.isConsumerGroup && !found.exists) throw unknownGroup(groupId, found);
  checkEmpty(groupId, found);
  const answers = await answerEach(
    {
      items: topics.flatMap(({ topicName, partitions }) =>
        partitions.map((each) => ({ topicName, ...each })),
      ),
      keyOf: ({ topicName, partitionIndex }) => `${topicName}/${partitionIndex}`,
      async work({ topicName, partitionIndex, startOffset }): Promise<undefined> {
        const topic = context.topics.byName(topicName);
        if (!topic || partitionIndex < 0 || partitionIndex >= topic.partition_count)
          refuse('UNKNOWN_TOPIC_OR_PARTITION', 'There is no such topic or partition.');
        if (startOffset < 0 || !Number.isSafeInteger(startOffset))
          refuse('OFFSET_OUT_OF_RANGE', 'A start offset must be from 0 to below 2^53.');
        await context.broker.shareGroups.resetOffset(groupId, topic, partitionIndex, startOffset);
      },
    },
    context,
  );
  const responses = Array.from(
    groupBy(answers, ([{ topicName }]) => topicName),
    ([topicName, ofTopic]) => ({
      topicName,
      topicId: context.topics.byName(topicName)?.id ?? ZERO_UUID,
      partitions: ofTopic.map(([{ partitionIndex }, status]) => ({ partitionIndex, ...status })),
    }),
  );
  return { responses };
}
