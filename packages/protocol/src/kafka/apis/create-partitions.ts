import { defineApi } from '../api.ts';
import { array, bool, int16, int32, string, structs } from '../codec/fields.ts';

export const CreatePartitions = defineApi({
  name: 'CreatePartitions',
  key: 37,
  minVersion: 0,
  maxVersion: 3,
  flexibleSince: 2,
  request: {
    topics: structs({
      name: string,
      count: int32,
      assignments: structs({ brokerIds: array(int32) }).nullable(),
    }),
    timeoutMs: int32,
    validateOnly: bool,
  },
  response: {
    throttleTimeMs: int32.or(0),
    results: structs({ name: string, errorCode: int16, errorMessage: string.nullable().or(null) }),
  },
});
