import { defineApi } from '../api.ts';
import { int16, int32, string } from '../codec/fields.ts';

export const Heartbeat = defineApi({
  name: 'Heartbeat',
  key: 12,
  minVersion: 0,
  maxVersion: 4,
  flexibleSince: 4,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: string.since(3).nullable().or(null),
  },
  response: { throttleTimeMs: int32.since(1), errorCode: int16 },
});
