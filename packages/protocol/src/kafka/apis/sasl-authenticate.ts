import { defineApi } from '../api.ts';
import { bytes, int16, int64, string } from '../codec/fields.ts';

export const SaslAuthenticate = defineApi({
  name: 'SaslAuthenticate',
  key: 36,
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 2,
  request: { authBytes: bytes },
  response: {
    errorCode: int16,
    errorMessage: string.nullable(),
    authBytes: bytes,
    sessionLifetimeMs: int64.since(1),
  },
});
