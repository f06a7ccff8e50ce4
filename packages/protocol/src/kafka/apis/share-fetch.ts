import { defineApi } from '../api.ts';
import { array, bool, int8, int16, int32, int64, records, string, structs, uuid } from '../codec/fields.ts';
import { ACKNOWLEDGED_TOPICS, NODE_ENDPOINTS, SHARE_LEADER, STATUS } from './shared-fields.ts';

export const ShareFetch = defineApi({
  name: 'ShareFetch',
  key: 78,
  minVersion: 1,
  maxVersion: 2,
  flexibleSince: 0,
  request: {
    groupId: string.nullable(),
    memberId: string.nullable(),
    shareSessionEpoch: int32,
    maxWaitMs: int32,
    minBytes: int32,
    maxBytes: int32.or(2 ** 31 - 1),
    maxRecords: int32,
    batchSize: int32,
    shareAcquireMode: int8.since(2),
    isRenewAck: bool.since(2),
    topics: ACKNOWLEDGED_TOPICS,
    forgottenTopicsData: structs({ topicId: uuid, partitions: array(int32) }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    ...STATUS,
    acquisitionLockTimeoutMs: int32.or(0),
    responses: structs({
      topicId: uuid,
      partitions: structs({
        partitionIndex: int32,
        ...STATUS,
        acknowledgeErrorCode: STATUS.errorCode,
        acknowledgeErrorMessage: STATUS.errorMessage,
        currentLeader: SHARE_LEADER,
        records,
        acquiredRecords: structs({ firstOffset: int64, lastOffset: int64, deliveryCount: int16 }),
      }),
    }),
    nodeEndpoints: NODE_ENDPOINTS,
  },
});
