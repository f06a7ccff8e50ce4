import { KAFKA_ERRORS, SyncGroup } from '@highwater/protocol/kafka';
import { refuseMember } from '../groups/coordinator.ts';
import { syncGroup as sync } from '../groups/membership.ts';
import { defineHandler } from '../handler.ts';

export const syncGroup = defineHandler({
  api: SyncGroup,
  async handle(request, context) {
    if (context.version >= 5 && (request.protocolType === null || request.protocolName === null))
      return { errorCode: KAFKA_ERRORS.INCONSISTENT_GROUP_PROTOCOL, assignment: Buffer.alloc(0) };
    const answer = await sync(request, context).catch(refuseMember);
    if ('error' in answer) return { errorCode: KAFKA_ERRORS[answer.error], assignment: Buffer.alloc(0) };
    return { ...answer, errorCode: KAFKA_ERRORS.NONE, assignment: Buffer.from(answer.assignment, 'base64') };
  },
});
