import { defineApi } from '../api.ts';
import { array, int16, int32, int64, string, structs } from '../codec/fields.ts';

export const ListTransactions = defineApi({
  name: 'ListTransactions',
  key: 66,
  minVersion: 0,
  maxVersion: 1,
  flexibleSince: 0,
  request: {
    stateFilters: array(string),
    producerIdFilters: array(int64),
    durationFilter: int64.since(1).or(-1),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    unknownStateFilters: array(string),
    transactionStates: structs({ transactionalId: string, producerId: int64, transactionState: string }),
  },
});
