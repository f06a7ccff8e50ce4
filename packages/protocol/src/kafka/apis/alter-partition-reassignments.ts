import { defineApi } from '../api.ts';
import { array, bool, int16, int32, string, structs } from '../codec/fields.ts';

export const AlterPartitionReassignments = defineApi({
  name: 'AlterPartitionReassignments',
  key: 45,
  minVersion: 0,
  maxVersion: 1,
  flexibleSince: 0,
  request: {
    timeoutMs: int32.or(60_000),
    allowReplicationFactorChange: bool.since(1).or(true),
    topics: structs({
      name: string,
      partitions: structs({ partitionIndex: int32, replicas: array(int32).nullable().or(null) }),
    }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    allowReplicationFactorChange: bool.since(1).or(true),
    errorCode: int16,
    errorMessage: string.nullable(),
    responses: structs({
      name: string,
      partitions: structs({ partitionIndex: int32, errorCode: int16, errorMessage: string.nullable() }),
    }),
  },
});
