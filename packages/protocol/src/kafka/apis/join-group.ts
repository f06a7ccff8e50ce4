import { defineApi } from '../api.ts';
import { bool, bytes, int16, int32, string, structs } from '../codec/fields.ts';

export const JoinGroup = defineApi({
  name: 'JoinGroup',
  key: 11,
  minVersion: 0,
  maxVersion: 9,
  flexibleSince: 6,
  request: {
    groupId: string,
    sessionTimeoutMs: int32,
    rebalanceTimeoutMs: int32.since(1).or(-1),
    memberId: string,
    groupInstanceId: string.since(5).nullable().or(null),
    protocolType: string,
    protocols: structs({ name: string, metadata: bytes }),
    reason: string.since(8).nullable().or(null),
  },
  response: {
    throttleTimeMs: int32.since(2),
    errorCode: int16,
    generationId: int32.or(-1),
    protocolType: string.since(7).nullable().or(null),
    protocolName: string.nullable(7),
    leader: string,
    skipAssignment: bool.since(9),
    memberId: string,
    members: structs({
      memberId: string,
      groupInstanceId: string.since(5).nullable().or(null),
      metadata: bytes,
    }),
  },
});
