import { defineApi } from '../api.ts';
import { bool, int32, string, structs, uuid } from '../codec/fields.ts';
import { ACKNOWLEDGED_TOPICS, NODE_ENDPOINTS, SHARE_LEADER, STATUS } from './shared-fields.ts';

export const ShareAcknowledge = defineApi({
  name: 'ShareAcknowledge',
  key: 79,
  minVersion: 1,
  maxVersion: 2,
  flexibleSince: 0,
  request: {
    groupId: string.nullable(),
    memberId: string.nullable(),
    shareSessionEpoch: int32,
    isRenewAck: bool.since(2),
    topics: ACKNOWLEDGED_TOPICS,
  },
  response: {
    throttleTimeMs: int32.or(0),
    ...STATUS,
    acquisitionLockTimeoutMs: int32.since(2),
    responses: structs({
      topicId: uuid,
      partitions: structs({ partitionIndex: int32, ...STATUS, currentLeader: SHARE_LEADER }),
    }),
    nodeEndpoints: NODE_ENDPOINTS,
  },
});
