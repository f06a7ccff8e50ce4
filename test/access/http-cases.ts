import { fingerprintOf } from '@highwater/schemas';
import { aclFor } from '../support/secured.ts';

export interface HttpCase {
  /** The least that it takes. */
  needs: string[];
  request: string | ((cursor: string) => string);
  body?: object | ((cursor: string) => object);
  /** For a list, which is never refused: what it has only for one with the rights. */
  shows?: string;
  /** How it is refused even with the rights, where success would break the cluster for the other cases. */
  failsWith?: string;
  /** Joins this group as `m` first, for the cursor. */
  joins?: string;
}

const RECORDS = [0, 1].map((partition) => ({ partition, value: 1 }));
const reading = (group: string) => [`read group ${group}`, 'read topic orders'];

const SCHEMA = { schemaType: 'JSON', schema: '{"type":"string"}' };
/** The guid that the registry derives from `SCHEMA`. */
const GUID = fingerprintOf(fingerprintOf('JSON', SCHEMA.schema, []), undefined);
const REFERRER = {
  schemaType: 'JSON',
  schema: '{"$ref":"text.json"}',
  references: [{ name: 'text.json', subject: 'orders-value', version: 1 }],
};
const describing = (request: string, more = {}) => ({ needs: ['describe topic orders'], request, ...more });
const configuring = (request: string, body?: object) => ({
  needs: [request.endsWith('-key') ? 'alterConfigs topic orders' : 'alterConfigs cluster'],
  request,
  body,
});

const REGISTRY_CASES: Record<string, HttpCase | HttpCase[]> = {
  setSubjectMode: [
    configuring('PUT /mode/orders-key', { mode: 'READWRITE' }),
    configuring('PUT /mode/imported', { mode: 'IMPORT' }),
  ],
  registerSchema: [
    { needs: ['write topic orders'], request: 'POST /subjects/orders-value/versions', body: SCHEMA },
    {
      needs: ['write topic label', 'describe topic orders'],
      request: 'POST /subjects/label/versions',
      body: REFERRER,
    },
    {
      needs: ['write topic orders'],
      request: 'POST /subjects/orders-key/versions',
      body: { ...SCHEMA, metadata: { properties: { a: 'b' } } },
    },
    configuring('POST /subjects/imported/versions', { schemaType: 'JSON', schema: '{}', id: 9 }),
  ],
  listSubjects: describing('GET /subjects', { shows: 'orders' }),
  listSchemas: describing('GET /schemas?subjectPrefix=o', { shows: 'orders' }),
  listVersions: describing('GET /subjects/orders-value/versions'),
  describeVersion: describing('GET /subjects/orders-value/versions/1'),
  getVersionText: describing('GET /subjects/orders-value/versions/1/schema'),
  findVersionByMetadata: describing('GET /subjects/orders-key/metadata?key=a&value=b'),
  listReferrers: {
    needs: ['describe topic orders', 'describe topic label'],
    request: 'GET /subjects/orders-value/versions/1/referencedby',
    shows: '[2]',
  },
  describeSchema: describing('GET /schemas/ids/1'),
  describeSchemaByGuid: describing(`GET /schemas/guids/${GUID}`),
  getSchemaText: describing('GET /schemas/ids/1/schema'),
  listSchemaSubjects: describing('GET /schemas/ids/1/subjects', { shows: 'orders' }),
  listSchemaVersions: describing('GET /schemas/ids/1/versions', { shows: 'orders' }),
  ...Object.fromEntries(
    Object.entries({
      lookUpSchema: 'POST /subjects/label',
      testCompatibility: 'POST /compatibility/subjects/label/versions',
      testVersionCompatibility: 'POST /compatibility/subjects/label/versions/1',
    }).map(([name, request]) => [
      name,
      { needs: ['describe topic label', 'describe topic orders'], request, body: REFERRER },
    ]),
  ),
  listSchemaTypes: { needs: [], request: 'GET /schemas/types' },
  listContexts: { needs: [], request: 'GET /contexts' },
  alterSubjectConfig: configuring('PUT /config/orders-key', { compatibility: 'FULL' }),
  describeSubjectConfig: describing('GET /config/orders-key'),
  deleteSubjectConfig: configuring('DELETE /config/orders-key'),
  describeSubjectMode: describing('GET /mode/orders-key'),
  deleteSubjectMode: configuring('DELETE /mode/orders-key'),
  alterRegistryConfig: configuring('PUT /config', { compatibility: 'FULL' }),
  describeRegistryConfig: { needs: [], request: 'GET /config' },
  deleteRegistryConfig: configuring('DELETE /config'),
  setRegistryMode: configuring('PUT /mode', { mode: 'READONLY' }),
  describeRegistryMode: { needs: [], request: 'GET /mode' },
  deleteRegistryMode: configuring('DELETE /mode'),
  deleteVersion: { needs: ['delete topic label'], request: 'DELETE /subjects/label/versions/1' },
  deleteSubject: { needs: ['delete topic orders'], request: 'DELETE /subjects/orders-value' },
};

/** By `operationId`, in an order in which each can succeed. */
export const HTTP_CASES: Record<string, HttpCase | HttpCase[]> = {
  whoAmI: { needs: [], request: 'GET /v1/whoami' },
  describeCluster: { needs: [], request: 'GET /v1/cluster' },
  describeBrokerConfig: { needs: ['describeConfigs cluster'], request: 'GET /v1/brokers/2/config' },
  listTopics: { needs: ['describe topic orders'], request: 'GET /v1/topics', shows: 'orders' },
  createTopic: [
    { needs: ['create topic made'], request: 'POST /v1/topics', body: { name: 'made' } },
    { needs: ['create cluster'], request: 'POST /v1/topics', body: { name: 'made-too' } },
  ],
  describeTopic: { needs: ['describe topic orders'], request: 'GET /v1/topics/orders' },
  alterTopic: [true, false].map((dryRun) => ({
    needs: ['alter topic made', 'alterConfigs topic made'],
    request: 'PATCH /v1/topics/made',
    body: { partitions: 2, config: { 'retention.ms': 60_000 }, dryRun },
  })),
  describeTopicConfig: { needs: ['describeConfigs topic made'], request: 'GET /v1/topics/made/config' },
  deleteTopic: { needs: ['delete topic made'], request: 'DELETE /v1/topics/made' },
  electLeader: {
    needs: ['alter cluster'],
    request: 'POST /v1/topics/orders/partitions/0/election',
    body: { type: 'preferred' },
  },
  prepareWrites: {
    needs: ['write topic prepared', 'create topic prepared'],
    request: 'POST /v1/topics/prepared/producers',
  },
  previewValues: {
    needs: ['write topic orders'],
    request: 'POST /v1/topics/orders/value-previews',
    body: { values: ['1'] },
  },
  writeRecords: [
    { needs: ['write topic orders'], request: 'POST /v1/topics/orders/records', body: { records: RECORDS } },
    {
      needs: ['write topic fresh', 'create topic fresh'],
      request: 'POST /v1/topics/fresh/records',
      body: { records: [{ value: 1 }] },
    },
  ],
  transact: {
    needs: ['write topic fresh', ...reading('transacting')],
    joins: 'transacting',
    request: 'POST /v1/transactions',
    body: (cursor) => ({
      records: [{ topic: 'fresh', value: 1 }],
      commit: { group: 'transacting', member: 'm', cursor },
    }),
  },
  readRecords: [0, 1].map((partition) => ({
    needs: ['read topic orders'],
    request: `GET /v1/topics/orders/partitions/${partition}/records`,
  })),
  streamRecords: { needs: ['read topic orders'], request: 'GET /v1/topics/orders/stream' },
  poll: {
    needs: reading('g'),
    request: 'POST /v1/groups/g/members/m/poll',
    body: { topics: ['orders'], waitMs: 0 },
  },
  commit: {
    needs: reading('g'),
    joins: 'g',
    request: 'POST /v1/groups/g/members/m/commit',
    body: (cursor) => ({ cursor }),
  },
  heartbeat: {
    needs: ['read group g'],
    joins: 'g',
    request: 'POST /v1/groups/g/members/m/heartbeat',
    body: (cursor) => ({ cursor }),
  },
  leaveGroup: {
    needs: reading('g'),
    joins: 'g',
    request: (cursor) => `DELETE /v1/groups/g/members/m?cursor=${cursor}`,
  },
  listGroups: { needs: ['describe group billing'], request: 'GET /v1/groups', shows: 'billing' },
  describeGroup: {
    needs: ['describe group g', 'describe topic orders'],
    request: 'GET /v1/groups/g',
    shows: 'orders',
  },
  resetOffsets: {
    needs: reading('g'),
    request: 'PUT /v1/groups/g/offsets',
    body: { topic: 'orders', to: 0 },
  },
  deleteGroup: { needs: ['delete group g'], request: 'DELETE /v1/groups/g' },
  alterQueue: [
    { needs: ['alterConfigs group work'], request: 'PUT /v1/queues/work' },
    {
      needs: ['alterConfigs group work', 'write topic morgue', 'create topic morgue'],
      request: 'PUT /v1/queues/work',
      body: { deadLetterTopic: 'morgue' },
    },
    {
      needs: ['alterConfigs group work', 'read topic orders'],
      request: 'PUT /v1/queues/work',
      body: { topics: ['orders'] },
    },
    {
      needs: ['alterConfigs group work', 'write topic fresh', 'read topic orders'],
      request: 'PUT /v1/queues/work',
      body: { deadLetterTopic: 'fresh' },
    },
  ],
  receive: { needs: reading('work'), request: 'POST /v1/queues/work/receive', body: { topics: ['orders'] } },
  settle: { needs: ['read group work'], request: 'POST /v1/queues/work/settle', body: {} },
  redriveQueue: { needs: reading('work'), request: 'POST /v1/queues/work/redrive' },
  listQueues: { needs: ['describe group work'], request: 'GET /v1/queues', shows: '"work"' },
  describeQueue: { needs: ['describe group work'], request: 'GET /v1/queues/work' },
  resetQueue: [{ to: 'latest' }, { to: 'latest', topic: 'orders' }].map((body) => ({
    needs: reading('work'),
    request: 'POST /v1/queues/work/reset',
    body,
  })),
  removeQueueTopic: {
    needs: ['delete group work', 'read topic orders'],
    request: 'DELETE /v1/queues/work/topics/orders',
  },
  deleteQueue: { needs: ['delete group work'], request: 'DELETE /v1/queues/work' },
  setPassword: { needs: ['alter cluster'], request: 'PUT /v1/users/eve', body: { password: 'apple' } },
  listUsers: { needs: ['describe cluster'], request: 'GET /v1/users' },
  deleteUser: { needs: ['alter cluster'], request: 'DELETE /v1/users/eve' },
  createAcls: {
    needs: ['alter cluster'],
    request: 'POST /v1/acls',
    body: { acls: [aclFor('eve', 'all cluster')] },
  },
  listAcls: { needs: ['describe cluster'], request: 'GET /v1/acls' },
  deleteAcls: { needs: ['alter cluster'], request: 'DELETE /v1/acls?principal=User:eve' },
  listMoves: { needs: ['describe cluster'], request: 'GET /v1/moves' },
  reassignPartitions: {
    needs: ['alter cluster'],
    request: 'POST /v1/moves',
    body: { partitions: [{ topic: 'orders', partition: 0, replicas: [1, 2] }], dryRun: true },
  },
  throttleMoves: {
    needs: ['alter cluster'],
    request: 'PATCH /v1/moves',
    body: { throttleBytesPerSecond: 1 },
  },
  cancelMoves: { needs: ['alter cluster'], request: 'POST /v1/moves/cancel', body: {} },
  setReplicationFactor: {
    needs: ['alter cluster'],
    request: 'PUT /v1/topics/orders/replication-factor',
    body: { replicationFactor: 2, dryRun: true },
  },
  balance: { needs: ['alter cluster'], request: 'POST /v1/cluster/balance', body: { dryRun: true } },
  drainBroker: {
    needs: ['alter cluster'],
    request: 'PUT /v1/brokers/2/drain',
    body: {},
    failsWith: 'INVALID_REPLICATION_FACTOR',
  },
  describeDrain: { needs: ['describe cluster'], request: 'GET /v1/brokers/2/drain' },
  undoDrain: { needs: ['alter cluster'], request: 'DELETE /v1/brokers/2/drain' },
  removeBroker: { needs: ['alter cluster'], request: 'DELETE /v1/brokers/2', failsWith: 'POLICY_VIOLATION' },
  describeTraffic: { needs: ['describe topic orders'], request: 'GET /v1/cluster/traffic', shows: 'orders' },
  getMetrics: { needs: ['describe cluster'], request: 'GET /metrics' },
  ...REGISTRY_CASES,
};
