import { defineApi } from '../api.ts';
import { int8, int16, int32, string, structs } from '../codec/fields.ts';
import { ACL_FILTER } from './shared-fields.ts';

export const DescribeAcls = defineApi({
  name: 'DescribeAcls',
  key: 29,
  minVersion: 1,
  maxVersion: 3,
  flexibleSince: 2,
  request: ACL_FILTER,
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    errorMessage: string.nullable(),
    resources: structs({
      resourceType: int8,
      resourceName: string,
      patternType: int8,
      acls: structs({ principal: string, host: string, operation: int8, permissionType: int8 }),
    }),
  },
});
