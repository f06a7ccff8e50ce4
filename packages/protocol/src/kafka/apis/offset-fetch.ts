import { defineApi } from '../api.ts';
import { array, bool, int16, int32, int64, string, structs } from '../codec/fields.ts';

export const OffsetFetch = defineApi({
  name: 'OffsetFetch',
  key: 9,
  minVersion: 1,
  maxVersion: 9,
  flexibleSince: 6,
  request: {
    groupId: string.until(7),
    topics: structs({ name: string, partitionIndexes: array(int32) })
      .until(7)
      .nullable(2),
    groups: structs({
      groupId: string,
      memberId: string.since(9).nullable().or(null),
      memberEpoch: int32.since(9).or(-1),
      topics: structs({ name: string, partitionIndexes: array(int32) }).nullable(),
    }).since(8),
    requireStable: bool.since(7),
  },
  response: {
    throttleTimeMs: int32.since(3),
    topics: structs({
      name: string,
      partitions: structs({
        partitionIndex: int32,
        committedOffset: int64,
        committedLeaderEpoch: int32.since(5).or(-1),
        metadata: string.nullable(),
        errorCode: int16,
      }),
    }).until(7),
    errorCode: int16.since(2).until(7),
    groups: structs({
      groupId: string,
      topics: structs({
        name: string,
        partitions: structs({
          partitionIndex: int32,
          committedOffset: int64,
          committedLeaderEpoch: int32.or(-1),
          metadata: string.nullable(),
          errorCode: int16,
        }),
      }),
      errorCode: int16.or(0),
    }).since(8),
  },
});
