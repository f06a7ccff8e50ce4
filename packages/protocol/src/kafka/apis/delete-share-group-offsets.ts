import { defineApi } from '../api.ts';
import { int32, string, structs, uuid } from '../codec/fields.ts';
import { STATUS } from './shared-fields.ts';

export const DeleteShareGroupOffsets = defineApi({
  name: 'DeleteShareGroupOffsets',
  key: 92,
  minVersion: 0,
  maxVersion: 0,
  flexibleSince: 0,
  request: {
    groupId: string,
    topics: structs({ topicName: string }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    ...STATUS,
    responses: structs({ topicName: string, topicId: uuid, ...STATUS }),
  },
});
