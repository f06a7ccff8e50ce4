import { CreatePartitions } from '@highwater/protocol/kafka';
import { unknownTopic } from '../../core/kafka-api.ts';
import { answerEach, refuse } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

export const createPartitions = defineHandler({
  api: CreatePartitions,
  async handle({ topics, timeoutMs, validateOnly }, context) {
    const work = async ({ name, count, assignments }: (typeof topics)[number]): Promise<undefined> => {
      const topic = context.topics.byName(name);
      if (!topic) throw unknownTopic(name);
      // The controller would take this for a repeat of a request that it has carried out.
      if (count === topic.partition_count)
        refuse('INVALID_PARTITIONS', `Topic "${name}" already has ${count} partitions.`);
      await context.broker.admin.alterWith(name, {
        partitions: count,
        // kafkajs sends an empty list for none.
        assignments: assignments?.length ? assignments.map(({ brokerIds }) => brokerIds) : undefined,
        validateOnly,
      });
    };
    const answers = await answerEach({ items: topics, timeoutMs, keyOf: ({ name }) => name, work }, context);
    return { results: answers.map(([{ name }, status]) => ({ name, ...status })) };
  },
});
