import { defineApi } from '../api.ts';
import { int8, int16, int32, string, structs } from '../codec/fields.ts';

export const DescribeUserScramCredentials = defineApi({
  name: 'DescribeUserScramCredentials',
  key: 50,
  minVersion: 0,
  maxVersion: 0,
  flexibleSince: 0,
  request: { users: structs({ name: string }).nullable() },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    errorMessage: string.nullable(),
    results: structs({
      user: string,
      errorCode: int16,
      errorMessage: string.nullable(),
      credentialInfos: structs({ mechanism: int8, iterations: int32 }),
    }),
  },
});
