import { defineApi } from '../api.ts';
import { array, bool, int16, int32, string, structs, uuid } from '../codec/fields.ts';

export const Metadata = defineApi({
  name: 'Metadata',
  key: 3,
  minVersion: 0,
  maxVersion: 12,
  flexibleSince: 9,
  request: {
    topics: structs({ topicId: uuid.since(10), name: string.nullable(10) }).nullable(1),
    allowAutoTopicCreation: bool.since(4).or(true),
    includeClusterAuthorizedOperations: bool.since(8).until(10),
    includeTopicAuthorizedOperations: bool.since(8),
  },
  response: {
    throttleTimeMs: int32.since(3),
    brokers: structs({
      nodeId: int32,
      host: string,
      port: int32,
      rack: string.since(1).nullable().or(null),
    }),
    clusterId: string.since(2).nullable().or(null),
    controllerId: int32.since(1).or(-1),
    topics: structs({
      errorCode: int16,
      name: string.nullable(12),
      topicId: uuid.since(10),
      isInternal: bool.since(1),
      partitions: structs({
        errorCode: int16,
        partitionIndex: int32,
        leaderId: int32,
        leaderEpoch: int32.since(7).or(-1),
        replicaNodes: array(int32),
        isrNodes: array(int32),
        offlineReplicas: array(int32).since(5),
      }),
      topicAuthorizedOperations: int32.since(8).or(-(2 ** 31)),
    }),
    clusterAuthorizedOperations: int32
      .since(8)
      .until(10)
      .or(-(2 ** 31)),
  },
});
