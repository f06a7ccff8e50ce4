import { DeleteGroups, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { askEach, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

export const deleteGroups = defineHandler({
  api: DeleteGroups,
  async handle({ groupsNames }, context) {
    const answers = await askEach([...new Set(groupsNames)], context, {
      ask: (group) => context.broker.consumers.deleteGroup(group).then(() => ({ error: 'NONE' as const })),
      refuse: refuseAdmin,
      sizeBytesOf: () => 0,
    });
    return { results: answers.map(([groupId, { error }]) => ({ groupId, errorCode: KAFKA_ERRORS[error] })) };
  },
});
