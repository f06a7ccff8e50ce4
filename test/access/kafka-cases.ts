import { BATCH_ATTRIBUTE, BATCH_FIELD, sealBatch } from '@highwater/protocol';
import { KAFKA_ERRORS, ZERO_UUID } from '@highwater/protocol/kafka';
import { batchOf, produceRequest } from '../support/kafka-records.ts';

export interface KafkaCase {
  /** The least that it takes. */
  needs: string[];
  body: object;
  /** For a list, which is never refused: what it has only for one with the rights. */
  shows?: string;
  since?: number;
}

const MEMBER = { groupId: 'g', memberId: 'gone', generationId: 1 };
const SHARE_MEMBER = { groupId: 's', memberId: 'm' };
const PRODUCER = { transactionalId: 'tx', producerId: 7, producerEpoch: 0 };
const STAMP = { producerId: 7, producerEpoch: 0, baseSequence: 0 };
const OFFSETS = [
  { name: 'orders', partitions: [{ partitionIndex: 0, committedOffset: 0, committedMetadata: '' }] },
];
const INDEXES = [{ name: 'orders', partitionIndexes: [0] }];
const ACL = {
  resourceType: 2,
  resourceName: 't',
  patternType: 3,
  principal: 'User:eve',
  host: '*',
  operation: 3,
  permissionType: 3,
};

function settings(operation: string, more: object): KafkaCase[] {
  const of = (resourceType: number, resourceName: string) => ({
    resources: [{ resourceType, resourceName, ...more }],
    validateOnly: true,
  });
  return [
    { needs: [`${operation} topic orders`], body: of(2, 'orders') },
    { needs: [`${operation} cluster`], body: of(4, '') },
    { needs: [`${operation} group s`], body: of(32, 's') },
  ];
}

/** By the API's name. Each is sent in its oldest and its newest version. */
export function kafkaCases(ids: Record<string, string>): Record<string, KafkaCase | KafkaCase[]> {
  const records = produceRequest('orders', batchOf(['a']));
  const transactional = batchOf(['a'], { producer: STAMP });
  transactional[BATCH_FIELD.attributes + 1] |= BATCH_ATTRIBUTE.transactional;
  sealBatch(transactional);
  return {
    ApiVersions: { needs: [], body: { clientSoftwareName: 'walk', clientSoftwareVersion: '1' } },
    SaslHandshake: { needs: [], body: { mechanism: 'PLAIN' } },
    SaslAuthenticate: { needs: [], body: { authBytes: Buffer.alloc(0) } },
    DescribeCluster: { needs: [], body: { includeClusterAuthorizedOperations: true } },
    Metadata: [
      { needs: ['describe topic orders'], body: { topics: [{ name: 'orders' }] } },
      {
        needs: ['describe topic orders'],
        body: { topics: [{ name: null, topicId: ids.orders }] },
        since: 12,
      },
      { needs: ['describe topic orders'], body: { topics: null }, shows: 'orders', since: 1 },
      {
        needs: ['describe topic auto', 'create topic auto'],
        body: { topics: [{ name: 'auto' }] },
        since: 12,
      },
    ],
    Produce: [
      { needs: ['write topic orders'], body: records },
      {
        needs: ['write topic orders', 'write transactionalId tx'],
        body: { ...produceRequest('orders', transactional), transactionalId: 'tx' },
      },
    ],
    Fetch: {
      needs: ['read topic orders'],
      body: {
        maxWaitMs: 0,
        minBytes: 0,
        topics: [
          {
            topic: 'orders',
            topicId: ids.orders,
            partitions: [{ partition: 0, fetchOffset: 0, partitionMaxBytes: 100 }],
          },
        ],
      },
    },
    ListOffsets: {
      needs: ['describe topic orders'],
      body: {
        replicaId: -1,
        topics: [{ name: 'orders', partitions: [{ partitionIndex: 0, timestamp: -1 }] }],
      },
    },
    OffsetForLeaderEpoch: {
      needs: ['describe topic orders'],
      body: { topics: [{ topic: 'orders', partitions: [{ partition: 0, leaderEpoch: 0 }] }] },
    },
    InitProducerId: [
      { needs: ['write topic orders'], body: { transactionalId: null, transactionTimeoutMs: 1000 } },
      { needs: ['idempotentWrite cluster'], body: { transactionalId: null, transactionTimeoutMs: 1000 } },
      { needs: ['write transactionalId tx'], body: { transactionalId: 'tx', transactionTimeoutMs: 1000 } },
    ],
    CreateTopics: {
      needs: ['create topic doomed'],
      body: {
        topics: [{ name: 'doomed', numPartitions: 1, replicationFactor: 1, assignments: [], configs: [] }],
      },
    },
    CreatePartitions: {
      needs: ['alter topic doomed'],
      body: {
        topics: [{ name: 'doomed', count: 2, assignments: null }],
        timeoutMs: 30_000,
        validateOnly: false,
      },
    },
    DeleteTopics: [
      {
        needs: ['delete topic doomed'],
        body: { topicNames: ['doomed'], topics: [{ name: 'doomed', topicId: ZERO_UUID }], timeoutMs: 30_000 },
      },
      {
        needs: ['delete topic spare'],
        body: { topics: [{ topicId: ids.spare }], timeoutMs: 30_000 },
        since: 6,
      },
    ],
    DeleteRecords: {
      needs: ['delete topic orders'],
      body: {
        topics: [{ name: 'orders', partitions: [{ partitionIndex: 0, offset: 0 }] }],
        timeoutMs: 30_000,
      },
    },
    DescribeConfigs: settings('describeConfigs', { configurationKeys: null }),
    AlterConfigs: settings('alterConfigs', { configs: [] }),
    IncrementalAlterConfigs: settings('alterConfigs', { configs: [] }),
    ListConfigResources: { needs: ['describeConfigs cluster'], body: {} },
    DescribeLogDirs: {
      needs: ['describe cluster', 'describe topic orders'],
      body: { topics: null },
      shows: 'orders',
    },
    ElectLeaders: {
      needs: ['alter cluster'],
      body: { topicPartitions: [{ topic: 'orders', partitions: [0] }] },
    },
    AlterPartitionReassignments: {
      needs: ['alter cluster'],
      body: { topics: [{ name: 'orders', partitions: [{ partitionIndex: 0, replicas: null }] }] },
    },
    ListPartitionReassignments: { needs: ['describe cluster'], body: {} },
    CreateAcls: { needs: ['alter cluster'], body: { creations: [ACL] } },
    DescribeAcls: { needs: ['describe cluster'], body: ACL },
    DeleteAcls: { needs: ['alter cluster'], body: { filters: [ACL] } },
    DescribeClientQuotas: { needs: ['describeConfigs cluster'], body: { components: [], strict: false } },
    DescribeUserScramCredentials: { needs: ['describe cluster'], body: { users: [{ name: 'eve' }] } },
    AlterUserScramCredentials: {
      needs: ['alter cluster'],
      body: { deletions: [{ name: 'eve', mechanism: 1 }], upsertions: [] },
    },
    FindCoordinator: [
      { needs: ['describe group g'], body: { key: 'g', coordinatorKeys: ['g'] } },
      {
        needs: ['describe transactionalId tx'],
        body: { key: 'tx', keyType: 1, coordinatorKeys: ['tx'] },
        since: 1,
      },
    ],
    JoinGroup: {
      needs: ['read group g'],
      body: {
        ...MEMBER,
        sessionTimeoutMs: 6000,
        protocolType: 'consumer',
        protocols: [{ name: 'range', metadata: Buffer.alloc(0) }],
      },
    },
    SyncGroup: {
      needs: ['read group g'],
      body: { ...MEMBER, protocolType: 'consumer', protocolName: 'range', assignments: [] },
    },
    Heartbeat: { needs: ['read group g'], body: MEMBER },
    LeaveGroup: { needs: ['read group g'], body: { ...MEMBER, members: [MEMBER] } },
    OffsetCommit: { needs: ['read group g', 'read topic orders'], body: { groupId: 'g', topics: OFFSETS } },
    OffsetFetch: [
      {
        needs: ['describe group g', 'describe topic orders'],
        body: { groupId: 'g', topics: INDEXES, groups: [{ groupId: 'g', topics: INDEXES }] },
      },
      {
        needs: ['describe group billing', 'describe topic orders'],
        body: { groupId: 'billing', topics: null, groups: [{ groupId: 'billing', topics: null }] },
        shows: 'orders',
        since: 2,
      },
    ],
    OffsetDelete: { needs: ['delete group g', 'read topic orders'], body: { groupId: 'g', topics: OFFSETS } },
    DescribeGroups: { needs: ['describe group g'], body: { groups: ['g'] } },
    ListGroups: [
      { needs: ['describe group billing'], body: {}, shows: 'billing' },
      { needs: ['describe cluster'], body: {}, shows: 'billing' },
    ],
    DeleteGroups: { needs: ['delete group g'], body: { groupsNames: ['g'] } },
    ShareGroupHeartbeat: {
      needs: ['read group s', 'describe topic orders'],
      body: { ...SHARE_MEMBER, memberEpoch: 7, subscribedTopicNames: ['orders'] },
    },
    ShareGroupDescribe: {
      needs: ['describe group s'],
      body: { groupIds: ['s'], includeAuthorizedOperations: false },
    },
    ShareFetch: {
      needs: ['read group s', 'read topic orders'],
      body: {
        ...SHARE_MEMBER,
        ...{ shareSessionEpoch: 0, maxWaitMs: 0, minBytes: 0, maxRecords: 1, batchSize: 1 },
        topics: [{ topicId: ids.orders, partitions: [{ partitionIndex: 0, acknowledgementBatches: [] }] }],
        forgottenTopicsData: [],
      },
    },
    // The right to read the topic shows only within a share session, so share-groups.test.ts checks it.
    ShareAcknowledge: {
      needs: ['read group s'],
      body: { ...SHARE_MEMBER, shareSessionEpoch: 7, topics: [] },
    },
    DescribeShareGroupOffsets: {
      needs: ['describe group s', 'describe topic orders'],
      body: { groups: [{ groupId: 's', topics: [{ topicName: 'orders', partitions: [0] }] }] },
    },
    AlterShareGroupOffsets: {
      needs: ['read group s', 'read topic orders'],
      body: {
        groupId: 's',
        topics: [{ topicName: 'orders', partitions: [{ partitionIndex: 0, startOffset: 0 }] }],
      },
    },
    DeleteShareGroupOffsets: {
      needs: ['delete group s', 'read topic orders'],
      body: { groupId: 's', topics: [{ topicName: 'orders' }] },
    },
    AddPartitionsToTxn: {
      needs: ['write transactionalId tx', 'write topic orders'],
      body: { ...PRODUCER, topics: [{ name: 'orders', partitions: [0] }] },
    },
    AddOffsetsToTxn: {
      needs: ['write transactionalId tx', 'read group g'],
      body: { ...PRODUCER, groupId: 'g' },
    },
    TxnOffsetCommit: {
      needs: ['write transactionalId tx', 'read group g', 'read topic orders'],
      body: { ...PRODUCER, groupId: 'g', topics: OFFSETS },
    },
    EndTxn: { needs: ['write transactionalId tx'], body: { ...PRODUCER, committed: false } },
    DescribeProducers: { needs: ['read topic orders'], body: { topics: INDEXES } },
    DescribeTransactions: { needs: ['describe transactionalId tx'], body: { transactionalIds: ['tx'] } },
    ListTransactions: {
      needs: ['describe transactionalId tx'],
      body: { stateFilters: [], producerIdFilters: [] },
      shows: '"tx"',
    },
  };
}

const DENIALS = Object.entries(KAFKA_ERRORS).flatMap(([name, code]) =>
  /AUTHORIZATION/.test(name) ? code : [],
);

export function isDenied(reply) {
  if (typeof reply !== 'object' || reply === null || Buffer.isBuffer(reply)) return false;
  return DENIALS.includes(reply.errorCode) || Object.values(reply).some(isDenied);
}
