import { DeleteGroups, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { askEach, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

export const deleteGroups = defineHandler({
  api: DeleteGroups,
  async handle({ groupsNames }, context) {
    const names = [...new Set(groupsNames)];
    const answers = await askEach(names, context, {
      ask: (group) => context.broker.consumers.deleteGroup(group).then(() => ({ error: 'NONE' as const })),
      refuse: refuseAdmin,
      sizeBytesOf: () => 0,
    });
    return {
      results: answers.map(({ error }, index) => ({
        groupId: names[index] as string,
        errorCode: KAFKA_ERRORS[error],
      })),
    };
  },
});
