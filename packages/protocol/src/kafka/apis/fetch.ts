import { defineApi } from '../api.ts';
import { array, int8, int16, int32, int64, records, string, struct, structs, uuid } from '../codec/fields.ts';
import { CURRENT_LEADER, NODE_ENDPOINTS } from './shared-fields.ts';

export const Fetch = defineApi({
  name: 'Fetch',
  key: 1,
  minVersion: 4,
  maxVersion: 17,
  flexibleSince: 12,
  request: {
    clusterId: string.since(12).nullable().or(null).tagged(0),
    replicaId: int32.until(14).or(-1),
    replicaState: struct({ replicaId: int32.or(-1), replicaEpoch: int64.or(-1) })
      .since(15)
      .tagged(1),
    maxWaitMs: int32,
    minBytes: int32,
    maxBytes: int32.or(2 ** 31 - 1),
    isolationLevel: int8.or(0),
    sessionId: int32.since(7),
    sessionEpoch: int32.since(7).or(-1),
    topics: structs({
      topic: string.until(12),
      topicId: uuid.since(13),
      partitions: structs({
        partition: int32,
        currentLeaderEpoch: int32.since(9).or(-1),
        fetchOffset: int64,
        lastFetchedEpoch: int32.since(12).or(-1),
        logStartOffset: int64.since(5).or(-1),
        partitionMaxBytes: int32,
        replicaDirectoryId: uuid.since(17).tagged(0),
      }),
    }),
    forgottenTopicsData: structs({
      topic: string.until(12),
      topicId: uuid.since(13),
      partitions: array(int32),
    }).since(7),
    rackId: string.since(11),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16.since(7),
    sessionId: int32.since(7),
    responses: structs({
      topic: string.until(12),
      topicId: uuid.since(13),
      partitions: structs({
        partitionIndex: int32,
        errorCode: int16,
        highWatermark: int64,
        lastStableOffset: int64.or(-1),
        logStartOffset: int64.since(5).or(-1),
        divergingEpoch: struct({ epoch: int32.or(-1), endOffset: int64.or(-1) })
          .since(12)
          .tagged(0),
        currentLeader: CURRENT_LEADER.since(12).tagged(1),
        snapshotId: struct({ endOffset: int64.or(-1), epoch: int32.or(-1) })
          .since(12)
          .tagged(2),
        abortedTransactions: structs({ producerId: int64, firstOffset: int64 }).nullable(),
        preferredReadReplica: int32.since(11).or(-1),
        records: records.nullable(),
      }),
    }),
    nodeEndpoints: NODE_ENDPOINTS.since(16).tagged(0),
  },
});
