import { defineApi } from '../api.ts';
import { int8, int16, int32, int64, string, structs } from '../codec/fields.ts';

export const ListOffsets = defineApi({
  name: 'ListOffsets',
  key: 2,
  minVersion: 1,
  maxVersion: 9,
  flexibleSince: 6,
  request: {
    replicaId: int32,
    isolationLevel: int8.since(2),
    topics: structs({
      name: string,
      partitions: structs({
        partitionIndex: int32,
        currentLeaderEpoch: int32.since(4).or(-1),
        timestamp: int64,
      }),
    }),
  },
  response: {
    throttleTimeMs: int32.since(2),
    topics: structs({
      name: string,
      partitions: structs({
        partitionIndex: int32,
        errorCode: int16,
        timestamp: int64.or(-1),
        offset: int64.or(-1),
        leaderEpoch: int32.since(4).or(-1),
      }),
    }),
  },
});
