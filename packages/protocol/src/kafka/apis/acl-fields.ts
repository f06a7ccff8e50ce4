import { int8, string } from '../codec/fields.ts';

// The fields that CreateAcls, DescribeAcls and DeleteAcls share.

export const ACL = {
  resourceType: int8,
  resourceName: string,
  patternType: int8,
  principal: string,
  host: string,
  operation: int8,
  permissionType: int8,
};

export const ACL_FILTER = {
  ...ACL,
  resourceName: string.nullable(),
  principal: string.nullable(),
  host: string.nullable(),
};
