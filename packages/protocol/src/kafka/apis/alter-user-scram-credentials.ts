import { defineApi } from '../api.ts';
import { bytes, int8, int16, int32, string, structs } from '../codec/fields.ts';

export const AlterUserScramCredentials = defineApi({
  name: 'AlterUserScramCredentials',
  key: 51,
  minVersion: 0,
  maxVersion: 0,
  flexibleSince: 0,
  request: {
    deletions: structs({ name: string, mechanism: int8 }),
    upsertions: structs({
      name: string,
      mechanism: int8,
      iterations: int32,
      salt: bytes,
      saltedPassword: bytes,
    }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    results: structs({ user: string, errorCode: int16, errorMessage: string.nullable() }),
  },
});
