import { defineApi } from '../api.ts';
import { int32, int64, string, structs } from '../codec/fields.ts';
import { PARTITION_ERRORS } from './shared-fields.ts';

export const OffsetCommit = defineApi({
  name: 'OffsetCommit',
  key: 8,
  minVersion: 2,
  maxVersion: 9,
  flexibleSince: 8,
  request: {
    groupId: string,
    generationIdOrMemberEpoch: int32.or(-1),
    memberId: string,
    groupInstanceId: string.since(7).nullable().or(null),
    retentionTimeMs: int64.until(4).or(-1),
    topics: structs({
      name: string,
      partitions: structs({
        partitionIndex: int32,
        committedOffset: int64,
        committedLeaderEpoch: int32.since(6).or(-1),
        committedMetadata: string.nullable(),
      }),
    }),
  },
  response: {
    throttleTimeMs: int32.since(3),
    topics: PARTITION_ERRORS,
  },
});
