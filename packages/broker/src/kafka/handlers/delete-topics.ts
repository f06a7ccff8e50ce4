import { DeleteTopics, KAFKA_ERRORS, ZERO_UUID } from '@highwater/protocol/kafka';
import { unknownTopic } from '../../core/kafka-api.ts';
import { answerEach, refuse, type Status } from '../admin/outcomes.ts';
import { defineHandler, type RequestContext } from '../handler.ts';

interface Target {
  readonly name: string | null;
  readonly topicId: string;
}

export const deleteTopics = defineHandler({
  api: DeleteTopics,
  async handle({ topics, topicNames, timeoutMs }, context) {
    const items: Target[] = [...topicNames.map((name) => ({ name, topicId: ZERO_UUID })), ...topics];
    const keyOf = ({ name, topicId }: Target): string =>
      name ?? context.topics.byId(topicId)?.name ?? `id ${topicId}`;
    const answers = await answerEach(
      { items, timeoutMs, keyOf, work: (item) => remove(item, context) },
      context,
    );
    return {
      responses: answers.map(([target, answer]) => {
        const isUnknownToClient =
          context.version < 3 && answer.errorCode === KAFKA_ERRORS.TOPIC_DELETION_DISABLED;
        return {
          ...target,
          ...answer,
          ...(isUnknownToClient && { errorCode: KAFKA_ERRORS.INVALID_REQUEST }),
        };
      }),
    };
  },
});

async function remove(
  { name, topicId }: Target,
  { topics, broker }: RequestContext,
): Promise<Partial<Target & Status>> {
  if ((name === null) === (topicId === ZERO_UUID))
    refuse('INVALID_REQUEST', 'Give either the name of a topic or its id.');
  const topic = name === null ? topics.byId(topicId) : topics.byName(name);
  if (!topic) {
    if (name !== null) throw unknownTopic(name);
    return { errorCode: KAFKA_ERRORS.UNKNOWN_TOPIC_ID, errorMessage: `No topic has the id ${topicId}.` };
  }
  await broker.admin.delete(topic.name);
  return { name: topic.name, topicId: topic.id };
}
