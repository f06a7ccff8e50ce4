import { defineApi } from '../api.ts';
import { bool, int8, string, structs } from '../codec/fields.ts';
import { ALTER_CONFIGS_RESPONSE } from './shared-fields.ts';

export const IncrementalAlterConfigs = defineApi({
  name: 'IncrementalAlterConfigs',
  key: 44,
  minVersion: 0,
  maxVersion: 1,
  flexibleSince: 1,
  request: {
    resources: structs({
      resourceType: int8,
      resourceName: string,
      configs: structs({ name: string, configOperation: int8, value: string.nullable() }),
    }),
    validateOnly: bool,
  },
  response: ALTER_CONFIGS_RESPONSE,
});
