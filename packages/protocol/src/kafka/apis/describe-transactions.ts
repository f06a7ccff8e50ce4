import { defineApi } from '../api.ts';
import { array, int16, int32, int64, string, structs } from '../codec/fields.ts';

export const DescribeTransactions = defineApi({
  name: 'DescribeTransactions',
  key: 65,
  minVersion: 0,
  maxVersion: 0,
  flexibleSince: 0,
  request: { transactionalIds: array(string) },
  response: {
    throttleTimeMs: int32.or(0),
    transactionStates: structs({
      errorCode: int16,
      transactionalId: string,
      transactionState: string,
      transactionTimeoutMs: int32.or(0),
      transactionStartTimeMs: int64.or(0),
      producerId: int64.or(0),
      producerEpoch: int16.or(0),
      topics: structs({ topic: string, partitions: array(int32) }),
    }),
  },
});
