import { DescribeCluster, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { authorizedOperations } from '../authorized-operations.ts';
import { controllerIdAmong, liveEndpoints } from '../endpoints.ts';
import { defineHandler } from '../handler.ts';

const BROKERS = 1;
const CONTROLLERS = 2;

export const describeCluster = defineHandler({
  api: DescribeCluster,
  handle({ endpointType, includeFencedBrokers, includeClusterAuthorizedOperations }, context) {
    if (endpointType !== BROKERS) {
      return {
        errorCode:
          endpointType === CONTROLLERS
            ? KAFKA_ERRORS.MISMATCHED_ENDPOINT_TYPE
            : KAFKA_ERRORS.UNSUPPORTED_ENDPOINT_TYPE,
        errorMessage: 'Only brokers take requests from clients. Use bootstrap.servers.',
        clusterId: '',
        brokers: [],
      };
    }
    const { broker, listenerName } = context;
    const { clusterId, brokers } = broker.describeCluster(listenerName);
    const hasListener = (id: number): boolean | undefined =>
      broker.metadata.image.brokers.get(id)?.listeners.some(({ name }) => name === listenerName);
    return {
      errorCode: KAFKA_ERRORS.NONE,
      clusterId,
      controllerId: controllerIdAmong(liveEndpoints(context), context),
      brokers: brokers
        .filter(({ id, live }) => (live || includeFencedBrokers) && hasListener(id))
        .map(({ id, host, port, rack, live }) => ({ brokerId: id, host, port, rack, isFenced: !live })),
      clusterAuthorizedOperations: includeClusterAuthorizedOperations
        ? authorizedOperations(context, 'cluster')
        : undefined,
    };
  },
});
