import { defineApi } from '../api.ts';
import { bytes, int16, int32, string, structs } from '../codec/fields.ts';

export const SyncGroup = defineApi({
  name: 'SyncGroup',
  key: 14,
  minVersion: 0,
  maxVersion: 5,
  flexibleSince: 4,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: string.since(3).nullable().or(null),
    protocolType: string.since(5).nullable().or(null),
    protocolName: string.since(5).nullable().or(null),
    assignments: structs({ memberId: string, assignment: bytes }),
  },
  response: {
    throttleTimeMs: int32.since(1),
    errorCode: int16,
    protocolType: string.since(5).nullable().or(null),
    protocolName: string.since(5).nullable().or(null),
    assignment: bytes,
  },
});
