import { defineApi } from '../api.ts';
import { int16, int32, int64, string, structs } from '../codec/fields.ts';

export const DeleteRecords = defineApi({
  name: 'DeleteRecords',
  key: 21,
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 2,
  request: {
    topics: structs({
      name: string,
      partitions: structs({ partitionIndex: int32, offset: int64 }),
    }),
    timeoutMs: int32,
  },
  response: {
    throttleTimeMs: int32.or(0),
    topics: structs({
      name: string,
      partitions: structs({ partitionIndex: int32, lowWatermark: int64, errorCode: int16 }),
    }),
  },
});
