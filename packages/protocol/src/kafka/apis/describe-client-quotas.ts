import { defineApi } from '../api.ts';
import { bool, int8, int16, int32, string, structs } from '../codec/fields.ts';

export const DescribeClientQuotas = defineApi({
  name: 'DescribeClientQuotas',
  key: 48,
  minVersion: 0,
  maxVersion: 1,
  flexibleSince: 1,
  request: {
    components: structs({ entityType: string, matchType: int8, match: string.nullable() }),
    strict: bool,
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    errorMessage: string.nullable(),
    // The list is always empty, so an entry's values, which are floats, are left out.
    entries: structs({ entity: structs({ entityType: string, entityName: string.nullable() }) }).nullable(),
  },
});
