import { defineApi } from '../api.ts';
import { bool, int16, int32, int64, string } from '../codec/fields.ts';

export const EndTxn = defineApi({
  name: 'EndTxn',
  key: 26,
  minVersion: 0,
  maxVersion: 4,
  flexibleSince: 3,
  request: { transactionalId: string, producerId: int64, producerEpoch: int16, committed: bool },
  response: { throttleTimeMs: int32.or(0), errorCode: int16 },
});
