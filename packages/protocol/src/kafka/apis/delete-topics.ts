import { defineApi } from '../api.ts';
import { array, int16, int32, string, structs, uuid } from '../codec/fields.ts';

export const DeleteTopics = defineApi({
  name: 'DeleteTopics',
  key: 20,
  minVersion: 0,
  maxVersion: 6,
  flexibleSince: 4,
  request: {
    topics: structs({ name: string.nullable().or(null), topicId: uuid }).since(6),
    topicNames: array(string).until(5),
    timeoutMs: int32,
  },
  response: {
    throttleTimeMs: int32.since(1),
    responses: structs({
      name: string.nullable(6),
      topicId: uuid.since(6),
      errorCode: int16,
      errorMessage: string.since(5).nullable().or(null),
    }),
  },
});
