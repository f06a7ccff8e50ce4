import { DescribeGroups, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { DescribeKafkaView, type KafkaView } from '@highwater/rpc';
import { authorizedOperations } from '../authorized-operations.ts';
import { askEach, BLANK_GROUP, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

export const describeGroups = defineHandler({
  api: DescribeGroups,
  async handle(request, context) {
    const views = await askEach<string, KafkaView>(request.groups, context, {
      ask: (group) => context.broker.coordinator.call(DescribeKafkaView, { group }),
      refuse: refuseAdmin,
      sizeBytesOf: (view) => JSON.stringify(view).length,
    });
    const groups = views.map(([groupId, view]) => {
      if ('error' in view) return { ...BLANK_GROUP, groupId, errorCode: KAFKA_ERRORS[view.error] };
      return {
        errorCode: KAFKA_ERRORS.NONE,
        groupId,
        groupState: view.state,
        protocolType: view.protocolType,
        protocolData: view.protocolName,
        members: view.members.map(({ memberId, instanceId, clientId, host, metadata, assignment }) => ({
          memberId,
          groupInstanceId: instanceId,
          clientId,
          // Kafka's tools expect the leading slash with which Java prints an address.
          clientHost: `/${host}`,
          memberMetadata: Buffer.from(metadata, 'base64'),
          memberAssignment: Buffer.from(assignment, 'base64'),
        })),
        authorizedOperations: request.includeAuthorizedOperations
          ? authorizedOperations(context, 'group', groupId)
          : undefined,
      };
    });
    return { groups };
  },
});
