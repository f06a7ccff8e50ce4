import { defineApi } from '../api.ts';
import { int16, int32, int64, records, string, structs } from '../codec/fields.ts';
import { CURRENT_LEADER, NODE_ENDPOINTS } from './shared-fields.ts';

export const Produce = defineApi({
  name: 'Produce',
  key: 0,
  minVersion: 3,
  maxVersion: 11,
  // Unless version 0 is listed, librdkafka 2.0 sends gzip, snappy and lz4 batches uncompressed.
  advertisedMinVersion: 0,
  flexibleSince: 9,
  request: {
    transactionalId: string.nullable().or(null),
    acks: int16,
    timeoutMs: int32,
    topicData: structs({
      name: string,
      partitionData: structs({ index: int32, records: records.nullable() }),
    }),
  },
  response: {
    responses: structs({
      name: string,
      partitionResponses: structs({
        index: int32,
        errorCode: int16,
        baseOffset: int64,
        logAppendTimeMs: int64.or(-1),
        logStartOffset: int64.since(5).or(-1),
        recordErrors: structs({
          batchIndex: int32,
          batchIndexErrorMessage: string.nullable().or(null),
        }).since(8),
        errorMessage: string.since(8).nullable().or(null),
        currentLeader: CURRENT_LEADER.since(10).tagged(0),
      }),
    }),
    throttleTimeMs: int32.or(0),
    nodeEndpoints: NODE_ENDPOINTS.since(10).tagged(0),
  },
});
