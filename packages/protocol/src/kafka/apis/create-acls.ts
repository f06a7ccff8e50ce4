import { defineApi } from '../api.ts';
import { int16, int32, string, structs } from '../codec/fields.ts';
import { ACL } from './shared-fields.ts';

export const CreateAcls = defineApi({
  name: 'CreateAcls',
  key: 30,
  minVersion: 1,
  maxVersion: 3,
  flexibleSince: 2,
  request: { creations: structs(ACL) },
  response: {
    throttleTimeMs: int32.or(0),
    results: structs({ errorCode: int16, errorMessage: string.nullable() }),
  },
});
