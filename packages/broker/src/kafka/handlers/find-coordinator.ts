import {
  FindCoordinator,
  KAFKA_ERRORS,
  type KafkaErrorName,
  type ResponseInput,
} from '@highwater/protocol/kafka';
import { type Endpoint, liveEndpoints } from '../endpoints.ts';
import { brokerFor } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

type Found = Omit<NonNullable<ResponseInput<typeof FindCoordinator>['coordinators']>[number], 'key'>;

const GROUP_KEY = 0;
const TRANSACTION_KEY = 1;

export const findCoordinator = defineHandler({
  api: FindCoordinator,
  handle({ key: onlyKey, keyType, coordinatorKeys }, context) {
    const endpoints = liveEndpoints(context);
    if (context.version < 4) return find(onlyKey, keyType, endpoints);
    return { coordinators: coordinatorKeys.map((key) => ({ key, ...find(key, keyType, endpoints) })) };
  },
});

function find(key: string, keyType: number, endpoints: readonly Endpoint[]): Found {
  if (keyType !== GROUP_KEY && keyType !== TRANSACTION_KEY)
    return notFound('INVALID_REQUEST', `Key type ${keyType} is not supported.`);
  const endpoint = brokerFor(key, endpoints);
  if (!endpoint) return notFound('COORDINATOR_NOT_AVAILABLE', 'No broker is live on this listener.');
  return { ...endpoint, errorCode: KAFKA_ERRORS.NONE, errorMessage: null };
}

function notFound(error: KafkaErrorName, errorMessage: string): Found {
  return { nodeId: -1, host: '', port: -1, errorCode: KAFKA_ERRORS[error], errorMessage };
}
