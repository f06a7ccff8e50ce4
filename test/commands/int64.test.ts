import { BATCH_FIELD, sealBatch } from '@highwater/protocol';
import * as kafka from '@highwater/protocol/kafka';
import { beforeAll, expect, test } from 'vitest';
import { isKept, LONG_MAX, LONG_MIN } from '../../packages/protocol/test/support/int64.ts';
import { APIS } from '../../packages/protocol/test/support/kafka-messages.ts';
import { api } from '../support/api.ts';
import { eventually } from '../support/commands.ts';
import { expectProblem, send } from '../support/http.ts';
import { codesOf, useAdminCluster } from '../support/kafka-admin.ts';
import { batchOf, fetchRequest, produce } from '../support/kafka-records.ts';
import { ACCEPT, partitionsIn, ShareMember } from '../support/share-member.ts';

const VALUES = [2n ** 53n - 1n, 2n ** 53n, 2n ** 53n + 1n, 2n ** 60n + 1n, LONG_MAX - 1n, LONG_MAX]
  .flatMap((value) => [value, -value])
  .concat(LONG_MIN);
/** Holds the place of the int64 in a request, which a number could not carry. */
const X = 0x1a_2b3c_4d5e_6f70;

const world = useAdminCluster({
  brokers: 1,
  topics: [{ name: 't', partitions: 2 }],
  config: { 'log.retention.bytes': `${LONG_MAX}`, 'log.roll.ms': `${2n ** 53n + 1n}` },
});

function bytesOf(value: bigint) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(value);
  return bytes;
}

async function call(kind, body, value = 0n, apiVersion = kind.maxVersion) {
  const frame = Buffer.concat(
    kafka.encodeRequest(kind, { apiVersion, correlationId: 1, clientId: 'c' }, body),
  );
  const at = frame.indexOf(bytesOf(BigInt(X)));
  if (at >= 0) bytesOf(value).copy(frame, at);
  world.wire.socket.write(frame);
  const reply = await world.wire.nextFrame();
  return { ...kafka.decodeResponse(kind, apiVersion, reply).body, bytes: reply };
}

const codeOf = (answer) => codesOf([answer])[0];
const inTopic = (...partitions) => ({
  topics: [
    { name: 't', partitions: partitions.map((more, partitionIndex) => ({ partitionIndex, ...more })) },
  ],
});
const commitsOf = (...offsets) =>
  inTopic(...offsets.map((committedOffset) => ({ committedOffset, committedMetadata: null })));

let producer: object;
let topicId: string;
beforeAll(async () => {
  await produce(world.wire, 't', batchOf(['a']));
  topicId = (await world.describe('t')).id;
  await eventually(async () => {
    const reply = await call(kafka.InitProducerId, { transactionalId: 'tx', transactionTimeoutMs: 60_000 });
    expect(codeOf(reply)).toBe('NONE');
    producer = { transactionalId: 'tx', producerId: reply.producerId, producerEpoch: reply.producerEpoch };
  });
});

/** Commits X for partition 0 and 1 for partition 1. */
const keptOrRefused = (commit) => async (value: bigint) => {
  const groupId = `${commit.name} ${value}`;
  const { topics } = await commit(groupId, value);
  expect(codesOf(topics[0].partitions)).toEqual([isKept(value) ? 'NONE' : 'OFFSET_OUT_OF_RANGE', 'NONE']);
  const asked = { groupId, topics: [{ name: 't', partitionIndexes: [0] }], requireStable: true };
  await eventually(async () => {
    const { bytes, topics } = await call(kafka.OffsetFetch, asked, 0n, 7);
    expect(codesOf(topics[0].partitions)).toEqual(['NONE']);
    expect(bytes.includes(bytesOf(value))).toBe(isKept(value));
  });
};

const plainly = (groupId, value) => call(kafka.OffsetCommit, { groupId, ...commitsOf(X, 1) }, value);

async function inTransaction(groupId, value) {
  await eventually(async () =>
    expect(codeOf(await call(kafka.AddOffsetsToTxn, { ...producer, groupId }))).toBe('NONE'),
  );
  const reply = await call(kafka.TxnOffsetCommit, { ...producer, groupId, ...commitsOf(X, 1) }, value);
  await call(kafka.EndTxn, { ...producer, committed: true });
  return reply;
}

async function fetchWith(value: bigint, partition: object, more = {}) {
  const request = fetchRequest('t', [0]);
  const topics = [{ topicId, partitions: [{ ...request.topics[0].partitions[0], ...partition }] }];
  return codeOf((await call(kafka.Fetch, { ...request, topics, ...more }, value)).responses[0].partitions[0]);
}

const asStranger =
  (kind, body, pick = (reply) => reply) =>
  async (value: bigint) =>
    expect(codeOf(pick(await call(kind, { ...producer, producerId: X, ...body }, value)))).toMatch(
      /^(INVALID_PRODUCER_ID_MAPPING|PRODUCER_FENCED)$/,
    );

const listed = async (value: bigint, filters: object) =>
  (await call(kafka.ListTransactions, { stateFilters: [], producerIdFilters: [], ...filters }, value))
    .transactionStates.length;

/** No member holds a record at any of these offsets. */
const acknowledging = (kind, firstOffset: number, lastOffset: number) => async (value: bigint) => {
  const member = new ShareMember(world.wire, 'share', 'm', topicId);
  await member.heartbeat(0, ['t']);
  await member.fetch({}, { maxRecords: 0 });
  const request = member.fetchRequest({ 0: [[firstOffset, lastOffset, ACCEPT]] }, { maxRecords: 0 });
  const [answer] = partitionsIn<Record<string, number>>(await call(kind, request, value));
  expect(codeOf({ errorCode: answer.acknowledgeErrorCode ?? answer.errorCode })).toBe('INVALID_REQUEST');
};

/** What becomes of a value in each int64 field of a request. */
const FIELDS: Record<string, (value: bigint) => Promise<unknown>> = {
  'OffsetCommit.topics.partitions.committedOffset': keptOrRefused(plainly),
  'TxnOffsetCommit.topics.partitions.committedOffset': keptOrRefused(inTransaction),
  'OffsetCommit.retentionTimeMs': async (value) => {
    const { topics } = await call(
      kafka.OffsetCommit,
      { groupId: 'g', retentionTimeMs: X, ...commitsOf(1) },
      value,
      4,
    );
    expect(codesOf(topics[0].partitions)).toEqual(['NONE']);
  },
  'Fetch.topics.partitions.fetchOffset': async (value) =>
    expect(await fetchWith(value, { fetchOffset: X })).toBe('OFFSET_OUT_OF_RANGE'),
  'Fetch.topics.partitions.logStartOffset': async (value) =>
    expect(await fetchWith(value, { logStartOffset: X })).toBe('NONE'),
  'Fetch.replicaState.replicaEpoch': async (value) =>
    expect(await fetchWith(value, {}, { replicaState: { replicaEpoch: X } })).toBe('NONE'),
  'ListOffsets.topics.partitions.timestamp': async (value) => {
    const { topics } = await call(kafka.ListOffsets, { replicaId: -1, ...inTopic({ timestamp: X }) }, value);
    const [answer] = topics[0].partitions;
    expect([codeOf(answer), answer.offset]).toEqual([value > 0n ? 'NONE' : 'UNSUPPORTED_VERSION', -1]);
  },
  'DeleteRecords.topics.partitions.offset': async (value) => {
    const { topics } = await call(
      kafka.DeleteRecords,
      { timeoutMs: 30_000, ...inTopic({ offset: X }, { offset: 0 }) },
      value,
    );
    expect(codesOf(topics[0].partitions)).toEqual(['OFFSET_OUT_OF_RANGE', 'NONE']);
  },
  // A negative id means that the producer has none yet.
  'InitProducerId.producerId': async (value) =>
    value > 0n && asStranger(kafka.InitProducerId, { transactionTimeoutMs: 60_000 })(value),
  'AddOffsetsToTxn.producerId': asStranger(kafka.AddOffsetsToTxn, { groupId: 'g' }),
  'AddPartitionsToTxn.producerId': asStranger(
    kafka.AddPartitionsToTxn,
    { topics: [{ name: 't', partitions: [0] }] },
    ({ topics }) => topics[0].partitions[0],
  ),
  'TxnOffsetCommit.producerId': asStranger(
    kafka.TxnOffsetCommit,
    { groupId: 'g', ...commitsOf(1) },
    ({ topics }) => topics[0].partitions[0],
  ),
  'EndTxn.producerId': asStranger(kafka.EndTxn, { committed: true }),
  'ShareFetch.topics.partitions.acknowledgementBatches.firstOffset': acknowledging(kafka.ShareFetch, X, 0),
  'ShareFetch.topics.partitions.acknowledgementBatches.lastOffset': acknowledging(kafka.ShareFetch, 0, X),
  'ShareAcknowledge.topics.partitions.acknowledgementBatches.firstOffset': acknowledging(
    kafka.ShareAcknowledge,
    X,
    0,
  ),
  'ShareAcknowledge.topics.partitions.acknowledgementBatches.lastOffset': acknowledging(
    kafka.ShareAcknowledge,
    0,
    X,
  ),
  'AlterShareGroupOffsets.topics.partitions.startOffset': async (value) => {
    const topics = [{ topicName: 't', partitions: [{ partitionIndex: 0, startOffset: X }] }];
    const reply = await call(kafka.AlterShareGroupOffsets, { groupId: 'moved', topics }, value);
    expect(codesOf(partitionsIn(reply))).toEqual([value === 2n ** 53n - 1n ? 'NONE' : 'OFFSET_OUT_OF_RANGE']);
  },
  'ListTransactions.producerIdFilters': async (value) =>
    expect(await listed(value, { producerIdFilters: [X] })).toBe(0),
  'ListTransactions.durationFilter': async (value) =>
    expect(await listed(value, { durationFilter: X })).toBe(value < 0n ? 1 : 0),
};

function int64Paths(path: string, type): string[] {
  if (type.kind === 'array') return int64Paths(path, type.element.type);
  if (type.kind !== 'struct') return type.kind === 'int64' ? [path] : [];
  return Object.keys(type.fields).flatMap((name) =>
    int64Paths(`${path}.${name}`, type.fields[name].spec.type),
  );
}

test('every int64 field that a request declares has a case here', () => {
  const declared = APIS.flatMap(({ name, request }) =>
    int64Paths(name, { kind: 'struct', fields: request.shape }),
  );
  expect(Object.keys(FIELDS).sort()).toEqual(declared.sort());
});

test.each(Object.keys(FIELDS))(
  '%s is taken exactly or refused, and the connection goes on',
  async (field) => {
    for (const value of VALUES) await FIELDS[field](value);
  },
);

test.each(['baseOffset', 'baseTimestamp', 'maxTimestamp', 'producerId'])(
  "a batch's %s is never stored rounded",
  async (field) => {
    for (const value of VALUES) {
      const batch = batchOf(['1'], { producer: { producerId: -1, producerEpoch: 0, baseSequence: 0 } });
      batch.writeBigInt64BE(value, BATCH_FIELD[field]);
      sealBatch(batch);
      const expected = {
        baseOffset: 'INVALID_RECORD',
        baseTimestamp: 'INVALID_TIMESTAMP',
        // The broker works it out from the records.
        maxTimestamp: 'NONE',
        producerId: value < 2n ** 53n ? 'NONE' : 'INVALID_RECORD',
      };
      expect(codeOf(await produce(world.wire, 't', batch, { partition: 1 })), `${value}`).toBe(
        expected[field],
      );
    }
  },
);

async function setAndDescribe(resourceType: number, resourceName: string, name: string, value: bigint) {
  const resource = { resourceType, resourceName };
  const configs = [{ name, configOperation: 0, value: `${value}` }];
  const { responses } = await call(kafka.IncrementalAlterConfigs, {
    resources: [{ ...resource, configs }],
    validateOnly: false,
  });
  if (codeOf(responses[0]) !== 'NONE') return responses[0].errorMessage;
  const { results } = await call(kafka.DescribeConfigs, {
    resources: [{ ...resource, configurationKeys: [name] }],
  });
  return results[0].configs[0].value;
}

test('a setting keeps its digits on both fronts, or is refused with its limit', async () => {
  const overHttp = async (path: string, name: string) =>
    (await api(world.cluster.url, `${path}/config`)).config.find(({ key }) => key === name).value;
  for (const value of VALUES.filter((one) => one > 0n)) {
    expect(await setAndDescribe(2, 't', 'retention.ms', value)).toBe(`${value}`);
    expect(await overHttp('/topics/t', 'retention.ms')).toBe(`${value}`);
    expect(await setAndDescribe(4, '1', 'leader.replication.throttled.rate', value)).toMatch(
      isKept(value) ? new RegExp(`^${value}$`) : /below 2\^53/,
    );
  }
  expect(await setAndDescribe(2, 't', 'retention.ms', LONG_MAX + 1n)).toContain(`up to ${LONG_MAX}`);
  expect(await overHttp('/topics/t', 'retention.bytes')).toBe(`${LONG_MAX}`);
  expect(await overHttp('/brokers/1', 'log.roll.ms')).toBe(`${2n ** 53n + 1n}`);
});

test.each([
  ['GET topics/t/partitions/0/records?offset=#'],
  ['GET topics/t/partitions/0/records?timestamp=#'],
  ['GET topics/t/partitions/0/records?until=#'],
  ['GET topics/t/partitions/#/records'],
  ['GET topics/t/stream?timestamp=#'],
  ['POST topics/t/records', '{"records":[{"value":1,"timestamp":#}]}'],
  ['POST groups/h/members/m/commit', '{"cursor":"c","offsets":[{"topic":"t","partition":0,"offset":#}]}'],
  ['PUT groups/h/offsets', '{"topic":"t","to":#}'],
  ['PUT groups/h/offsets', '{"topic":"t","to":{"shiftBy":#}}'],
])('%s refuses a number that it would round', async (request, body = undefined) => {
  const fractions = body ? ['4503599627370497.5', '1.00000000000000000001', '1e-400'] : [];
  for (const text of [`${2n ** 53n + 1n}`, `${LONG_MAX}`, ...fractions]) {
    const [method, path] = request.replace('#', text).split(' ');
    const reply = await send(method, `${world.cluster.url}/v1/${path}`, body?.replace('#', text));
    expectProblem(reply, 'INVALID_REQUEST', 'below 2^53');
  }
});

test('a whole number may be written with a point or an exponent', async () => {
  const { url } = world.cluster;
  const body = '{"records":[{"value":1,"timestamp":1.5e12},{"value":2,"timestamp":15000.0e-1}]}';
  expect((await send('POST', `${url}/v1/topics/spelled/records`, body)).status).toBe(200);
  const { records } = await api(url, '/topics/spelled/partitions/0/records');
  expect(records.map(({ timestamp }) => timestamp)).toEqual([1.5e12, 1500]);
});
