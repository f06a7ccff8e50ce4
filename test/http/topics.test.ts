import { startCluster } from '@highwater/testing';
import { Check } from 'typebox/schema';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectProblem, send } from '../support/http.ts';

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster({ brokers: 3 });
});
afterAll(() => cluster?.stop());

const call = (method, path, body = undefined) => send(method, cluster.url + path, body);

test('the cluster lists its brokers at the addresses that they serve', async () => {
  const { brokers, controller } = (await call('GET', '/v1/cluster')).json;
  expect(brokers.map(({ host, port }) => `http://${host}:${port}`)).toEqual(cluster.urls);
  expect(brokers.every(({ live }) => live)).toBe(true);
  expect(controller).not.toBeNull();
});

test('a topic with the longest name is created, changed, listed and deleted', async () => {
  const name = 'n'.repeat(249);
  const path = `/v1/topics/${name}`;
  const config = { 'retention.ms': 60_000, 'flush.before.ack': false, 'segment.bytes': '1048576' };
  const created = await call('POST', '/v1/topics', { name, partitions: 2, replicationFactor: 2, config });
  expect([created.status, created.headers.get('location')]).toEqual([201, path]);
  expect(created.json.config).toEqual({
    'retention.ms': '60000',
    'flush.before.ack': 'false',
    'segment.bytes': '1048576',
  });
  expect(created.json.partitions.map(({ replicas }) => replicas.length)).toEqual([2, 2]);
  expectProblem(await call('POST', '/v1/topics', { name }), 'TOPIC_ALREADY_EXISTS', 'exists');

  const changed = await call('PATCH', path, {
    partitions: 3,
    config: { 'retention.ms': null, 'segment.bytes': 2_097_152 },
  });
  expect(changed.json.config).toEqual({ 'flush.before.ack': 'false', 'segment.bytes': '2097152' });
  expect((await call('POST', `${path}/records`, { records: [{ value: 1, partition: 2 }] })).status).toBe(200);
  expect((await call('GET', path)).json.partitions.map(({ highWatermark }) => highWatermark)).toEqual([
    0, 0, 1,
  ]);
  expect((await call('GET', '/v1/topics')).json.topics).toMatchObject([{ name, partitionCount: 3 }]);

  expect((await call('DELETE', path)).status).toBe(204);
  expectProblem(await call('GET', path), 'UNKNOWN_TOPIC_OR_PARTITION', 'does not exist');
});

test('a dry run says what a change would remove, refuses what the change would, and changes nothing', async () => {
  const path = '/v1/topics/rehearsed';
  await call('POST', '/v1/topics', { name: 'rehearsed', partitions: 3 });
  const records = [0, 0, 2].map((partition) => ({ partition, value: 1 }));
  await call('POST', `${path}/records`, { records });
  const { json } = await call('PATCH', path, { partitions: 4, config: { 'retention.ms': 1 }, dryRun: true });
  expect(json).toMatchObject({ dryRun: true, name: 'rehearsed', total: { records: 3, maxRecords: 3 } });
  expect(json.partitions.map(({ records }) => records)).toEqual([2, 0, 1]);
  expect(json.total.bytes).toBe(json.partitions[0].bytes + json.partitions[2].bytes);

  const refused = (change) => call('PATCH', path, { dryRun: true, ...change });
  expectProblem(await refused({ config: { 'retention.ms': '1d' } }), 'INVALID_CONFIG', 'retention.ms');
  expectProblem(await refused({ partitions: 1 }), 'INVALID_PARTITIONS', 'only grow');
  expectProblem(await refused({ config: { 'retention.ms': 1 }, dryRun: 'yes' }), 'INVALID_REQUEST', 'dryRun');
  const after = (await call('GET', path)).json;
  expect([after.config, after.partitions.length]).toEqual([{}, 3]);
  await call('DELETE', path);
});

test('every operation takes and gives what the OpenAPI document says', async () => {
  const { openapi, paths } = (await call('GET', '/openapi.json')).json;
  expect(openapi).toBe('3.1.0');
  const untried = new Set(Object.values(paths).flatMap((operations) => Object.values(operations)));
  const records = [
    { key: 'k', value: { a: 1 }, headers: { h: null } },
    { value: '/w==', valueFormat: 'base64' },
  ];
  const member = '/v1/groups/{group}/members/{member}';
  const latest = { cursor: undefined };
  for (const [status, method, template, body] of [
    [200, 'GET', '/openapi.json'],
    [200, 'GET', '/health/live'],
    [200, 'GET', '/health/ready'],
    [200, 'GET', '/v1/cluster'],
    [201, 'POST', '/v1/topics', { name: 'documented', config: { 'retention.ms': 1e6 } }],
    [200, 'GET', '/v1/topics'],
    [200, 'PATCH', '/v1/topics/{topic}', { config: { 'retention.ms': null } }],
    [200, 'POST', '/v1/topics/{topic}/records', { records }],
    [200, 'PATCH', '/v1/topics/{topic}', { config: { 'retention.ms': 1 }, dryRun: true }],
    [200, 'POST', '/v1/transactions', { records: [{ topic: 'documented', value: 1 }] }],
    [200, 'GET', '/v1/topics/{topic}/partitions/{partition}/records'],
    [200, 'GET', '/v1/topics/{topic}'],
    [200, 'POST', '/v1/topics/{topic}/partitions/{partition}/election', { type: 'unclean', dryRun: true }],
    [200, 'GET', '/v1/moves'],
    [
      200,
      'POST',
      '/v1/moves',
      { partitions: [{ topic: 'documented', partition: 0, replicas: [1] }], dryRun: true },
    ],
    [200, 'PATCH', '/v1/moves', { throttleBytesPerSecond: 1 }],
    [200, 'POST', '/v1/moves/cancel', {}],
    [200, 'PUT', '/v1/topics/{topic}/replication-factor', { replicationFactor: 1, dryRun: true }],
    [200, 'POST', '/v1/cluster/balance', { dryRun: true }],
    [400, 'PUT', '/v1/brokers/{id}/drain', { dryRun: true }],
    [200, 'GET', '/v1/brokers/{id}/drain'],
    [200, 'DELETE', '/v1/brokers/{id}/drain'],
    [403, 'DELETE', '/v1/brokers/{id}'],
    [200, 'GET', '/v1/topics/{topic}/config'],
    [200, 'GET', '/v1/brokers/{id}/config'],
    [200, 'POST', '/v1/topics/{topic}/producers'],
    [200, 'POST', '/v1/topics/{topic}/value-previews', { values: ['1'] }],
    [200, 'POST', `${member}/poll`, { topics: ['documented'] }],
    [200, 'POST', `${member}/commit`, latest],
    [200, 'POST', `${member}/heartbeat`, latest],
    [200, 'GET', '/v1/whoami'],
    [204, 'PUT', '/v1/users/{user}', { password: 'documented' }],
    [200, 'GET', '/v1/users'],
    [204, 'DELETE', '/v1/users/{user}'],
    [200, 'POST', '/v1/acls', { acls: [{ principal: 'User:a', resourceType: 'cluster', operation: 'all' }] }],
    [200, 'GET', '/v1/acls'],
    [400, 'DELETE', '/v1/acls'],
    [200, 'GET', '/v1/cluster/traffic'],
    [200, 'GET', '/metrics'],
    [200, 'GET', '/v1/groups'],
    [200, 'GET', '/v1/groups/{group}'],
    [204, 'DELETE', member],
    [200, 'PUT', '/v1/groups/{group}/offsets', { topic: 'documented', to: { shiftBy: -1 } }],
    [204, 'DELETE', '/v1/groups/{group}'],
    [200, 'PUT', '/v1/queues/{queue}', { backoff: { multiplier: 1.5 }, lockMs: null }],
    [200, 'POST', '/v1/queues/{queue}/receive', { topics: ['documented'] }],
    [200, 'POST', '/v1/queues/{queue}/settle', { accept: ['forged'] }],
    [200, 'POST', '/v1/queues/{queue}/redrive'],
    [200, 'GET', '/v1/queues'],
    [200, 'GET', '/v1/queues/{queue}'],
    [200, 'POST', '/v1/queues/{queue}/reset', { to: 'latest' }],
    [204, 'DELETE', '/v1/queues/{queue}/topics/{topic}'],
    [204, 'DELETE', '/v1/queues/{queue}'],
    [204, 'DELETE', '/v1/topics/{topic}'],
    [404, 'GET', '/v1/topics/{topic}/stream'],
    [404, 'GET', '/v1/topics/{topic}'],
  ]) {
    const operation = paths[template][method.toLowerCase()];
    untried.delete(operation);
    if (body)
      expect(Check(operation.requestBody.content['application/json'].schema, body), template).toBe(true);
    const reply = await call(
      method,
      template.replace('{partition}', '0').replace('{id}', '2').replace(/{\w+}/g, 'documented'),
      body,
    );
    expect(reply.status, template).toBe(status);
    latest.cursor ??= reply.json?.cursor;
    const { content } = operation.responses[status < 400 ? status : 'default'];
    if (status === 204) expect(content).toBeUndefined();
    else if (template === '/metrics')
      expect(reply.headers.get('content-type')).toContain(Object.keys(content)[0]);
    else {
      const { schema } = content[reply.headers.get('content-type').replace(/;.*/, '')];
      expect([Check(schema, reply.json), Check(schema, [])], template).toEqual([true, false]);
    }
  }
  expect([...untried]).toEqual([]);
});
