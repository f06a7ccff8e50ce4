import { defineApi } from '../api.ts';
import { array, int32, int64, string, structs, uuid } from '../codec/fields.ts';
import { STATUS } from './shared-fields.ts';

export const DescribeShareGroupOffsets = defineApi({
  name: 'DescribeShareGroupOffsets',
  key: 90,
  minVersion: 0,
  maxVersion: 1,
  flexibleSince: 0,
  request: {
    groups: structs({
      groupId: string,
      topics: structs({ topicName: string, partitions: array(int32) }).nullable(),
    }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    groups: structs({
      groupId: string,
      topics: structs({
        topicName: string,
        topicId: uuid,
        partitions: structs({
          partitionIndex: int32,
          startOffset: int64,
          leaderEpoch: int32,
          lag: int64.since(1).or(-1),
          ...STATUS,
        }),
      }),
      ...STATUS,
    }),
  },
});
