import { defineApi } from '../api.ts';
import { array, int32, string, struct, structs, uuid } from '../codec/fields.ts';
import { STATUS } from './shared-fields.ts';

export const ShareGroupHeartbeat = defineApi({
  name: 'ShareGroupHeartbeat',
  key: 76,
  minVersion: 1,
  maxVersion: 1,
  flexibleSince: 0,
  request: {
    groupId: string,
    memberId: string,
    memberEpoch: int32,
    rackId: string.nullable().or(null),
    subscribedTopicNames: array(string).nullable().or(null),
  },
  response: {
    throttleTimeMs: int32.or(0),
    ...STATUS,
    memberId: string.nullable().or(null),
    memberEpoch: int32.or(0),
    heartbeatIntervalMs: int32.or(0),
    assignment: struct({ topicPartitions: structs({ topicId: uuid, partitions: array(int32) }) })
      .nullable()
      .or(null),
  },
});
