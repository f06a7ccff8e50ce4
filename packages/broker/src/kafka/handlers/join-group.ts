import { JoinGroup, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { refuseMember } from '../groups/coordinator.ts';
import { joinGroup as join } from '../groups/membership.ts';
import { defineHandler } from '../handler.ts';

export const joinGroup = defineHandler({
  api: JoinGroup,
  async handle(request, context) {
    const answer = await join(request, context).catch((error) => ({ ...refuseMember(error), memberId: '' }));
    if ('error' in answer) {
      const { memberId } = answer.error === 'MEMBER_ID_REQUIRED' ? answer : request;
      return { errorCode: KAFKA_ERRORS[answer.error], protocolName: null, leader: '', memberId, members: [] };
    }
    return {
      ...answer,
      errorCode: KAFKA_ERRORS.NONE,
      generationId: answer.generation,
      members: answer.members.map(({ memberId, instanceId, metadata }) => ({
        memberId,
        groupInstanceId: instanceId,
        metadata: Buffer.from(metadata, 'base64'),
      })),
    };
  },
});
