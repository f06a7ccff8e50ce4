import { DeleteGroups, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import type { Answered } from '@highwater/rpc';
import { askEach, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import { checkEmpty, findGroup } from '../share-groups/groups.ts';

export const deleteGroups = defineHandler({
  api: DeleteGroups,
  async handle({ groupsNames }, context) {
    const answers = await askEach([...new Set(groupsNames)], context, {
      ask: (group) => deleteGroup(group, context),
      refuse: refuseAdmin,
      sizeBytesOf: () => 0,
    });
    return { results: answers.map(([groupId, { error }]) => ({ groupId, errorCode: KAFKA_ERRORS[error] })) };
  },
});

async function deleteGroup(group: string, context: RequestContext): Promise<Answered> {
  const { consumers, shareGroups } = context.broker;
  const found = await findGroup(group, context);
  // The HTTP API lets a queue and a consumer group have one name, and this request does not say which it means.
  if (found.exists && found.isConsumerGroup) return { error: 'INVALID_REQUEST' };
  checkEmpty(group, found);
  await (found.exists ? shareGroups.delete(group) : consumers.deleteGroup(group));
  return { error: 'NONE' };
}
