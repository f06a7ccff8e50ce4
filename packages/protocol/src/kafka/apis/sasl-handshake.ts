import { defineApi } from '../api.ts';
import { array, int16, NEVER, string } from '../codec/fields.ts';

export const SaslHandshake = defineApi({
  name: 'SaslHandshake',
  key: 17,
  minVersion: 0,
  maxVersion: 1,
  flexibleSince: NEVER,
  request: { mechanism: string },
  response: { errorCode: int16, mechanisms: array(string) },
});
