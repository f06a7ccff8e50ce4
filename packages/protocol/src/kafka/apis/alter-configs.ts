import { defineApi } from '../api.ts';
import { bool, int8, int16, int32, string, structs } from '../codec/fields.ts';

export const AlterConfigs = defineApi({
  name: 'AlterConfigs',
  key: 33,
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 2,
  request: {
    resources: structs({
      resourceType: int8,
      resourceName: string,
      configs: structs({ name: string, value: string.nullable() }),
    }),
    validateOnly: bool,
  },
  response: {
    throttleTimeMs: int32.or(0),
    responses: structs({
      errorCode: int16,
      errorMessage: string.nullable(),
      resourceType: int8,
      resourceName: string,
    }),
  },
});
