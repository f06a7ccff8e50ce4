import { Heartbeat, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { HeartbeatKafkaMember } from '@highwater/rpc';
import { refuseMember } from '../groups/coordinator.ts';
import { memberOf } from '../groups/membership.ts';
import { defineHandler } from '../handler.ts';

export const heartbeat = defineHandler({
  api: Heartbeat,
  async handle(request, { broker, signal }) {
    const { error } = await broker.coordinator
      .call(HeartbeatKafkaMember, memberOf(request), { signal })
      .catch(refuseMember);
    return { errorCode: KAFKA_ERRORS[error] };
  },
});
