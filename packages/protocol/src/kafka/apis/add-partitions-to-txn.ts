import { defineApi } from '../api.ts';
import { array, int16, int32, int64, string, structs } from '../codec/fields.ts';
import { PARTITION_ERRORS } from './shared-fields.ts';

export const AddPartitionsToTxn = defineApi({
  name: 'AddPartitionsToTxn',
  key: 24,
  minVersion: 0,
  maxVersion: 3,
  flexibleSince: 3,
  request: {
    transactionalId: string,
    producerId: int64,
    producerEpoch: int16,
    topics: structs({ name: string, partitions: array(int32) }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    topics: PARTITION_ERRORS,
  },
});
