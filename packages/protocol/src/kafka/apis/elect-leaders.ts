import { defineApi } from '../api.ts';
import { array, int8, int16, int32, string, structs } from '../codec/fields.ts';

export const ElectLeaders = defineApi({
  name: 'ElectLeaders',
  key: 43,
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 2,
  request: {
    electionType: int8.since(1),
    topicPartitions: structs({ topic: string, partitions: array(int32) }).nullable(),
    timeoutMs: int32.or(60_000),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16.since(1),
    replicaElectionResults: structs({
      topic: string,
      partitionResult: structs({ partitionId: int32, errorCode: int16, errorMessage: string.nullable() }),
    }),
  },
});
