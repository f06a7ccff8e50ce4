import { defineApi } from '../api.ts';
import { array, bool, int16, int32, int64, string, structs } from '../codec/fields.ts';

const requestedTopics = structs({ name: string, partitionIndexes: array(int32) });

const committedTopics = structs({
  name: string,
  partitions: structs({
    partitionIndex: int32,
    committedOffset: int64,
    committedLeaderEpoch: int32.since(5).or(-1),
    metadata: string.nullable(),
    errorCode: int16,
  }),
});

/** Up to version 7 a request is for one group. From version 8 on, the same fields are in a list of groups. */
export const OffsetFetch = defineApi({
  name: 'OffsetFetch',
  key: 9,
  minVersion: 1,
  maxVersion: 9,
  flexibleSince: 6,
  request: {
    groupId: string.until(7),
    topics: requestedTopics.until(7).nullable(2),
    groups: structs({
      groupId: string,
      memberId: string.since(9).nullable().or(null),
      memberEpoch: int32.since(9).or(-1),
      topics: requestedTopics.nullable(),
    }).since(8),
    requireStable: bool.since(7),
  },
  response: {
    throttleTimeMs: int32.since(3),
    topics: committedTopics.until(7),
    errorCode: int16.since(2).until(7),
    groups: structs({
      groupId: string,
      topics: committedTopics,
      errorCode: int16.or(0),
    }).since(8),
  },
});
