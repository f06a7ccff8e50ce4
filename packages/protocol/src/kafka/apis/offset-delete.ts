import { defineApi } from '../api.ts';
import { int16, int32, NEVER, string, structs } from '../codec/fields.ts';
import { PARTITION_ERRORS } from './shared-fields.ts';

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
    topics: PARTITION_ERRORS,
  },
});
