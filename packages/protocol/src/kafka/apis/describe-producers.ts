import { defineApi } from '../api.ts';
import { array, int16, int32, int64, string, structs } from '../codec/fields.ts';

export const DescribeProducers = defineApi({
  name: 'DescribeProducers',
  key: 61,
  minVersion: 0,
  maxVersion: 0,
  flexibleSince: 0,
  request: { topics: structs({ name: string, partitionIndexes: array(int32) }) },
  response: {
    throttleTimeMs: int32.or(0),
    topics: structs({
      name: string,
      partitions: structs({
        partitionIndex: int32,
        errorCode: int16,
        errorMessage: string.nullable().or(null),
        activeProducers: structs({
          producerId: int64,
          producerEpoch: int32,
          lastSequence: int32.or(-1),
          lastTimestamp: int64.or(-1),
          coordinatorEpoch: int32,
          currentTxnStartOffset: int64.or(-1),
        }),
      }),
    }),
  },
});
