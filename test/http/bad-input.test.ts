import { startCluster } from '@highwater/testing';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { expectProblem, NDJSON, send } from '../support/http.ts';

const MIB = 1024 * 1024;
const WRITE = '/v1/topics/kept/records';
const READ = '/v1/topics/kept/partitions/0/records';

let cluster: Awaited<ReturnType<typeof startCluster>>;
const call = (method, path, body = undefined, type = undefined) =>
  send(method, cluster.url + path, body, type);

beforeAll(async () => {
  cluster = await startCluster({ brokers: 1, topics: ['kept'] });
  await call('POST', WRITE, { records: [{ value: 1 }] });
});
afterAll(() => cluster?.stop());

// Whatever was refused, nothing is stored, created or changed.
afterEach(async () => {
  expect((await call('GET', '/v1/topics')).json.topics.map(({ name }) => name)).toEqual(['kept']);
  const { config, partitions } = (await call('GET', '/v1/topics/kept')).json;
  expect([config, partitions.map(({ endOffset }) => endOffset)]).toEqual([{}, [1]]);
});

test('a deletion with a body is refused, since its fields would be ignored', async () => {
  const { status, json } = await call('DELETE', '/v1/topics/kept', { dryRun: true });
  expect([status, json.detail]).toEqual([400, expect.stringContaining('takes no body')]);
  expect((await call('DELETE', '/v1/topics/missing', {})).status).toBe(404);
});

const afterGood = (record) => `{"records":[{"value":1},${record}]}`;

test.each([
  [
    'broken JSON',
    '{"records":[{"value":1},\n{"value":tru}]}',
    undefined,
    'INVALID_REQUEST',
    'records[1].value, at line 2, column 10',
  ],
  ['a misspelt field', afterGood('{"vaule":1}'), undefined, 'INVALID_REQUEST', '"vaule"'],
  ['deep nesting', afterGood(`{"value":${'['.repeat(4 * MIB)}`), undefined, 'INVALID_REQUEST', '128 levels'],
  [
    'a missing partition',
    afterGood('{"value":1,"partition":7}'),
    undefined,
    'UNKNOWN_TOPIC_OR_PARTITION',
    /records\[1\].*partition 7/,
  ],
  [
    'a time in microseconds',
    afterGood(`{"value":1,"timestamp":${Date.now()}000}`),
    undefined,
    'INVALID_TIMESTAMP',
    'records[1]',
  ],
  ['a bad NDJSON line', '1\n\n{"a":}\n', NDJSON, 'INVALID_REQUEST', 'line 3'],
  ['NDJSON that lost its newlines', '{"a":1}{"a":2}', NDJSON, 'INVALID_REQUEST', '--data-binary'],
  ['UTF-16', Buffer.from('\ufeff1\n', 'utf16le'), NDJSON, 'INVALID_REQUEST', 'UTF-16'],
  [
    'an oversized record',
    `1\n\n"${'x'.repeat(2 * MIB)}"`,
    NDJSON,
    'MESSAGE_TOO_LARGE',
    /line 3.*max.message.bytes/,
  ],
  [
    'an oversized body',
    Buffer.alloc(16 * MIB + 1, '1\n'),
    NDJSON,
    'MESSAGE_TOO_LARGE',
    'http.max.body.bytes',
  ],
  [
    'a bare curl -d',
    afterGood('{"value":2}'),
    'application/x-www-form-urlencoded',
    'UNSUPPORTED_MEDIA_TYPE',
    'Content-Type: application/json',
  ],
])('a write with %s is refused whole, and creates no topic', async (_name, body, type, code, detail) => {
  for (const path of [WRITE, '/v1/topics/new/records'])
    expectProblem(await call('POST', path, body, type), code, detail);
});

test.each([
  [`${WRITE}?ack=1`, 'INVALID_REQUEST', '"ack". Use acks, topicId, keyField, delayMs or deliverAt'],
  [`${WRITE}?acks=2`, 'INVALID_REQUIRED_ACKS', 'all, -1, 1 or 0'],
  [`${WRITE}?keyField=id`, 'INVALID_REQUEST', NDJSON],
  ['/v1/topics/..%2Fx/records', 'INVALID_TOPIC_EXCEPTION', '"../x"'],
  [`/v1/topics/${'n'.repeat(250)}/records`, 'INVALID_TOPIC_EXCEPTION', '249'],
])('a write to a bad URL is refused (%#)', async (path, code, detail) => {
  expectProblem(await call('POST', path, { records: [{ value: 1 }] }), code, detail);
});

test.each([
  ['idempotency-key', 'k'.repeat(256), 400, '1 to 255 printable'],
  ['content-encoding', 'br', 415, 'Use gzip'],
])('a write with the header %s is refused', async (name, value, status, detail) => {
  const headers = { 'content-type': NDJSON, [name]: value };
  const response = await fetch(cluster.url + WRITE, { method: 'POST', headers, body: '1' });
  expect(await response.json()).toMatchObject({ status, detail: expect.stringContaining(detail) });
});

test.each([
  [`${READ}?offset=99`, 'OFFSET_OUT_OF_RANGE', '99'],
  [`${READ}?offset=-1`, 'INVALID_REQUEST', 'earliest, latest'],
  [`${READ}?offset=0&timestamp=0`, 'INVALID_REQUEST', 'not both'],
  [`${READ}?timestamp=2030-01-01T00:00:00`, 'INVALID_REQUEST', 'with a zone'],
  [`${READ}?waitMs=60001`, 'INVALID_REQUEST', '0 to 60000'],
  [`${READ}?maxRecords=0`, 'INVALID_REQUEST', 'maxRecords'],
  [`${READ}?minBytes=9&maxBytes=8`, 'INVALID_REQUEST', 'at most maxBytes'],
  [`${READ}?from=0`, 'INVALID_REQUEST', '"from"'],
  ['/v1/topics/kept/partitions/x/records', 'INVALID_REQUEST', 'partition is "x"'],
  ['/v1/topics/kept/partitions/1/records', 'UNKNOWN_TOPIC_OR_PARTITION', 'partition 1'],
  ['/v1/topics/absent/partitions/0/records', 'UNKNOWN_TOPIC_OR_PARTITION', '"absent"'],
])('the read %s is refused', async (path, code, detail) =>
  expectProblem(await call('GET', path), code, detail),
);

test.each([
  ['{"name":"../x"}', 'INVALID_TOPIC_EXCEPTION', '"../x"'],
  ['{"partitions":1}', 'INVALID_REQUEST', 'no "name"'],
  ['{"name":"t","partition":1}', 'INVALID_REQUEST', 'unknown field "partition"'],
  ['{"name":"t","partitions":"3"}', 'INVALID_REQUEST', 'In partitions'],
  ['{"name":"t","partitions":0}', 'INVALID_PARTITIONS', '0'],
  ['{"name":"t","replicationFactor":2}', 'INVALID_REPLICATION_FACTOR', '2'],
  ['{"name":"t","config":{"retention.ms":null}}', 'INVALID_REQUEST', 'config["retention.ms"]'],
  ['{"name":"t","config":{"retention.ms":1,"retention.ms":2}}', 'INVALID_REQUEST', 'twice'],
  ['{"name":"t","config":{"__proto__":"1"}}', 'INVALID_CONFIG', '__proto__'],
])('the new topic %s is refused', async (body, code, detail) => {
  expectProblem(await call('POST', '/v1/topics', body), code, detail);
});

test('a change with one bad part is refused whole', async () => {
  const change = { partitions: 2, config: { 'segment.bytes': 1_048_576, 'retention.ms': 'soon' } };
  expectProblem(await call('PATCH', '/v1/topics/kept', change), 'INVALID_CONFIG', 'retention.ms');
});
