import { defineApi } from '../api.ts';
import { int32, int64, string, structs, uuid } from '../codec/fields.ts';
import { STATUS } from './shared-fields.ts';

export const AlterShareGroupOffsets = defineApi({
  name: 'AlterShareGroupOffsets',
  key: 91,
  minVersion: 0,
  maxVersion: 0,
  flexibleSince: 0,
  request: {
    groupId: string,
    topics: structs({
      topicName: string,
      partitions: structs({ partitionIndex: int32, startOffset: int64 }),
    }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    ...STATUS,
    responses: structs({
      topicName: string,
      topicId: uuid,
      partitions: structs({ partitionIndex: int32, ...STATUS }),
    }),
  },
});
