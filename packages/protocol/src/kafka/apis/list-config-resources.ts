import { defineApi } from '../api.ts';
import { array, int8, int16, int32, string, structs } from '../codec/fields.ts';

export const ListConfigResources = defineApi({
  name: 'ListConfigResources',
  key: 74,
  minVersion: 0,
  maxVersion: 1,
  flexibleSince: 0,
  request: {
    resourceTypes: array(int8).since(1),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    configResources: structs({ resourceName: string, resourceType: int8.since(1).or(16) }),
  },
});
