import {
  DeleteShareGroupOffsets,
  type RequestOf,
  type ResponseInput,
  ZERO_UUID,
} from '@highwater/protocol/kafka';
import { defineHandler, type RequestContext } from '../handler.ts';
import {
  adminRefusalOf,
  checkEmpty,
  findGroup,
  topicsReadBy,
  unknownGroup,
  wireStatus,
} from '../share-groups/groups.ts';

const NOT_READ = wireStatus('UNKNOWN_TOPIC_OR_PARTITION', 'The group reads no such topic.');

export const deleteShareGroupOffsets = defineHandler({
  api: DeleteShareGroupOffsets,
  handle: (request, context) =>
    unsubscribe(request, context).catch((error: unknown) => ({ ...adminRefusalOf(error), responses: [] })),
});

async function unsubscribe(
  { groupId, topics }: RequestOf<typeof DeleteShareGroupOffsets>,
  context: RequestContext,
): Promise<ResponseInput<typeof DeleteShareGroupOffsets>> {
  const found = await findGroup(groupId, context);
  if (!found.exists) throw unknownGroup(groupId, found);
  checkEmpty(groupId, found);
  const names = new Set(topics.map(({ topicName }) => topicName));
  const read = topicsReadBy(groupId, context).filter(({ name }) => names.has(name));
  if (read.length > 0) await context.broker.shareGroups.unsubscribe(groupId, read);
  const ids = new Map(read.map(({ name, id }) => [name, id]));
  const responses = Array.from(names, (topicName) => {
    const topicId = ids.get(topicName);
    return topicId ? { topicName, topicId } : { topicName, topicId: ZERO_UUID, ...NOT_READ };
  });
  return { responses };
}
