import { defineApi } from '../api.ts';
import { int16, int32, NEVER, string, structs } from '../codec/fields.ts';

export const OffsetDelete = defineApi({
  name: 'OffsetDelete',
  key: 47,
  minVersion: 0,
  maxVersion: 0,
  flexibleSince: NEVER,
  request: {
    groupId: string,
    topics: structs({
      name: string,
      partitions: structs({ partitionIndex: int32 }),
    }),
  },
  response: {
    errorCode: int16,
    throttleTimeMs: int32.or(0),
    topics: structs({
      name: string,
      partitions: structs({ partitionIndex: int32, errorCode: int16 }),
    }),
  },
});
