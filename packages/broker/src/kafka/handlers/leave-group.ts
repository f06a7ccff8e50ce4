import { KAFKA_ERRORS, LeaveGroup } from '@highwater/protocol/kafka';
import { LeaveKafkaGroup } from '@highwater/rpc';
import { refuseMember } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

export const leaveGroup = defineHandler({
  api: LeaveGroup,
  async handle(request, { broker, version }) {
    const leaving = version >= 3 ? request.members : [{ memberId: request.memberId, groupInstanceId: null }];
    const members = leaving.map(({ memberId, groupInstanceId }) => ({
      memberId,
      instanceId: groupInstanceId,
    }));
    // The call is not aborted with the connection, since a client may hang up as soon as it has sent this request.
    const answer = await broker.coordinator
      .call(LeaveKafkaGroup, { group: request.groupId, members })
      .catch(refuseMember);
    if ('error' in answer) return { errorCode: KAFKA_ERRORS[answer.error] };
    const codes = answer.errors.map((error) => KAFKA_ERRORS[error]);
    return {
      errorCode: version >= 3 ? KAFKA_ERRORS.NONE : (codes[0] as number),
      members: leaving.map((member, index) => ({ ...member, errorCode: codes[index] as number })),
    };
  },
});
