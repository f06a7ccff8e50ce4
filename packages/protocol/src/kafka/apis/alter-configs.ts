import { defineApi } from '../api.ts';
import { bool, int8, string, structs } from '../codec/fields.ts';
import { ALTER_CONFIGS_RESPONSE } from './shared-fields.ts';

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
  response: ALTER_CONFIGS_RESPONSE,
});
