import { defineApi } from '../api.ts';
import { int16, int32, string, structs } from '../codec/fields.ts';
import { ACL, ACL_FILTER } from './shared-fields.ts';

export const DeleteAcls = defineApi({
  name: 'DeleteAcls',
  key: 31,
  minVersion: 1,
  maxVersion: 3,
  flexibleSince: 2,
  request: { filters: structs(ACL_FILTER) },
  response: {
    throttleTimeMs: int32.or(0),
    filterResults: structs({
      errorCode: int16,
      errorMessage: string.nullable(),
      matchingAcls: structs({ errorCode: int16, errorMessage: string.nullable(), ...ACL }),
    }),
  },
});
