import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { send } from '../support/http.ts';

const TYPE = 'application/vnd.schemaregistry.v1+json';

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster({ brokers: 3 });
});
afterAll(() => cluster?.stop());

let turn = 0;
/** Each request goes to the next broker, so every test also shows that the brokers agree at once. */
function call(request: string, body?: unknown, type = TYPE) {
  const [method, path] = request.split(' ');
  return send(method, cluster.urls[turn++ % 3] + path, body, type);
}

async function ok(request: string, body?: unknown) {
  const reply = await call(request, body);
  expect([reply.status, reply.headers.get('content-type')], reply.text).toEqual([200, TYPE]);
  return reply.json;
}

async function refused(request: string, body: unknown, errorCode: number, message: string | RegExp = /./) {
  const reply = await call(request, body);
  expect(reply.json, request).toEqual({ error_code: errorCode, message: expect.stringMatching(message) });
  expect([reply.status, reply.headers.get('content-type')]).toEqual([
    Number(`${errorCode}`.slice(0, 3)),
    TYPE,
  ]);
}

const record = (name: string, ...fields: object[]) => ({
  schema: JSON.stringify({ type: 'record', name, fields }),
});
const required = (name: string, type = 'string') => ({ name, type });
const optional = (name: string) => ({ name, type: 'string', default: '' });
const register = async (subject: string, body: object) =>
  (await ok(`POST /subjects/${subject}/versions`, body)).id;

test('an unused registry is empty, and has no topic', async () => {
  expect(await ok('GET /subjects/')).toEqual([]);
  expect(await ok('GET /config')).toEqual({ compatibilityLevel: 'BACKWARD' });
  expect(await ok('GET /mode')).toEqual({ mode: 'READWRITE' });
  expect(await ok('GET /schemas/types')).toEqual(['AVRO', 'JSON', 'PROTOBUF']);
  await refused('GET /schemas/ids/1', undefined, 40403);
  await refused('DELETE /subjects/a', undefined, 40401);
  expect((await call('GET /v1/topics/__schema_registry')).status).toBe(404);
});

test('a schema has one id in all subjects, whatever its layout, and is found in every way', async () => {
  const order = record('Order', required('id'));
  expect(await ok('POST /subjects/orders-value/versions', order)).toEqual({ id: 1 });
  const spaced = {
    schema: JSON.stringify(JSON.parse(order.schema), null, 2),
    references: [],
    ruleSet: null,
    extra: 1,
  };
  expect(await ok('POST /subjects/orders-value/versions?normalize=False&unknown=1', spaced)).toEqual({
    id: 1,
  });
  expect(await register('copies-value', order)).toBe(1);
  expect(await register('orders-value', record('Order', required('id'), optional('note')))).toBe(2);

  const first = await ok('GET /subjects/orders-value/versions/1');
  expect(first).toEqual({ subject: 'orders-value', version: 1, id: 1, guid: expect.any(String), ...order });
  expect(await ok('POST /subjects/:.:orders-value', order)).toEqual(first);
  for (const path of ['ids/1?subject=', `guids/${first.guid}`])
    expect(await ok(`GET /schemas/${path}`)).toEqual({ id: 1, guid: first.guid, ...order });
  for (const path of ['/schemas/ids/1/schema', '/subjects/orders-value/versions/1/schema'])
    expect((await call(`GET ${path}`)).text).toBe(order.schema);
  for (const version of ['latest', '-1'])
    expect((await ok(`GET /subjects/orders-value/versions/${version}`)).id).toBe(2);
  expect(await ok('GET /subjects/orders-value/versions')).toEqual([1, 2]);
  expect(await ok('GET /subjects?offset=1&limit=-1')).toEqual(['orders-value']);
  expect(await ok('GET /subjects?subjectPrefix=cop')).toEqual(['copies-value']);
  expect(await ok('GET /schemas/ids/1/subjects')).toEqual(['copies-value', 'orders-value']);
  expect(await ok('GET /schemas/ids/2/versions')).toEqual([{ subject: 'orders-value', version: 2 }]);
  expect(await ok('GET /schemas?latestOnly=true&subjectPrefix=orders')).toMatchObject([{ version: 2 }]);
  await refused('POST /subjects/orders-value', record('Other'), 40403);
  await refused('POST /subjects/none', order, 40401);
  await refused('GET /subjects/orders-value/versions/3', undefined, 40402);

  const [{ replicas }] = (await call('GET /v1/topics/__schema_registry')).json.partitions;
  expect(replicas).toHaveLength(3);
  expect((await call('GET /v1/topics')).json.topics).toEqual([]);
  expect((await call('POST /v1/topics/__schema_registry/records', { records: [{ value: 1 }] })).status).toBe(
    400,
  );
});

// Version 1 requires `a`, and version 2 gives it a default.
const CANDIDATES = {
  'drops a': [],
  'adds a required field': [optional('a'), required('b')],
  'changes the type of a': [{ name: 'a', type: 'int', default: 0 }],
};

test.each([
  ['NONE', [true, true, true]],
  ['BACKWARD', [true, false, false]],
  ['FORWARD', [true, true, false]],
  ['FORWARD_TRANSITIVE', [false, true, false]],
  ['FULL', [true, false, false]],
  ['FULL_TRANSITIVE', [false, false, false]],
])('the level %s decides which schemas may follow', async (level, expected) => {
  await ok(`PUT /config/${level}`, { compatibility: level.toLowerCase() });
  for (const field of [required('a'), optional('a')]) await register(level, record('R', field));
  for (const [index, fields] of Object.values(CANDIDATES).entries()) {
    const schema = record('R', ...fields);
    const verdict = await ok(`POST /compatibility/subjects/${level}/versions?verbose=true`, schema);
    expect([verdict.is_compatible, verdict.messages.length === 0], `${index}`).toEqual([
      expected[index],
      expected[index],
    ]);
    if (!expected[index])
      await refused(`POST /subjects/${level}/versions`, schema, 40901, verdict.messages[0].slice(0, 30));
  }
});

test('BACKWARD_TRANSITIVE looks at every live version, and a test can name one', async () => {
  for (const fields of [[], [optional('a')]]) await register('all', record('R', ...fields));
  const strict = record('R', required('a'));
  const verdict = (path = '') => ok(`POST /compatibility/subjects/all/versions${path}`, strict);
  expect([await verdict(), await verdict('/1')]).toEqual([{ is_compatible: true }, { is_compatible: false }]);
  await ok('PUT /config/all', { compatibility: 'BACKWARD_TRANSITIVE' });
  expect([await verdict(), await verdict('/latest')]).toEqual([
    { is_compatible: false },
    { is_compatible: true },
  ]);
  await ok('DELETE /subjects/all/versions/1');
  await register('all', strict);
});

test('a subject follows the global config until it has its own, which can normalize its schemas', async () => {
  await refused('GET /config/tuned', undefined, 40408);
  expect(await ok('PUT /config', { compatibility: 'FULL' })).toEqual({ compatibility: 'FULL' });
  expect(await ok('GET /config/tuned?defaultToGlobal=true')).toEqual({ compatibilityLevel: 'FULL' });
  expect(await ok('DELETE /config')).toEqual({ compatibilityLevel: 'FULL' });

  const json = (schema: string) => ({ schemaType: 'JSON', schema });
  const id = await register('tuned', json('{"type":"string","minLength":1}'));
  const reordered = json('{"minLength":1,"type":"string"}');
  await refused('POST /subjects/tuned', reordered, 40403);
  expect(await ok('POST /subjects/tuned?normalize=true', reordered)).toMatchObject({
    id,
    schemaType: 'JSON',
  });
  await ok('PUT /config/tuned', { normalize: true });
  expect(await register('tuned', reordered)).toBe(id);
  expect(await ok('DELETE /config/tuned')).toEqual({ compatibilityLevel: 'BACKWARD', normalize: true });
});

test('a deletion is soft first, and a deleted id goes to no other schema', async () => {
  const [one, two] = [record('Doomed'), record('Doomed', optional('a'))];
  const [first, second] = [await register('doomed', one), await register('doomed', two)];
  await refused('DELETE /subjects/doomed/versions/2?permanent=true', undefined, 40407);
  await refused('DELETE /subjects/doomed?permanent=true', undefined, 40405);
  expect(await ok('DELETE /subjects/doomed/versions/latest')).toBe(2);
  await refused('DELETE /subjects/doomed/versions/2', undefined, 40406);
  expect(await ok('GET /subjects/doomed/versions?deletedOnly=true')).toEqual([2]);
  expect(await ok('GET /subjects/doomed/versions/2?deleted=true')).toMatchObject({
    id: second,
    deleted: true,
  });
  expect(await ok(`GET /schemas/ids/${second}`)).toMatchObject(two);

  expect(await ok('DELETE /subjects/doomed')).toEqual([1]);
  await refused('DELETE /subjects/doomed', undefined, 40404);
  await refused('GET /subjects/doomed/versions', undefined, 40401);
  expect(await ok('GET /subjects?deletedOnly=true')).toEqual(['doomed']);
  expect(await ok('DELETE /subjects/doomed?permanent=true')).toEqual([1, 2]);
  await refused(`GET /schemas/ids/${first}`, undefined, 40403);
  expect(await register('doomed', record('Reborn'))).toBe(second + 1);
});

test("the schemas with which a topic's records are read cannot be deleted permanently", async () => {
  await register('typed-value', record('Typed'));
  await call('POST /v1/topics', { name: 'typed', config: { 'value.schema.validation': 'true' } });
  await ok('DELETE /subjects/typed-value');
  for (const path of ['', '/versions/1'])
    await refused(
      `DELETE /subjects/typed-value${path}?permanent=true`,
      undefined,
      42205,
      'value.schema.validation',
    );
  await call('DELETE /v1/topics/typed');
  await ok('DELETE /subjects/typed-value?permanent=true');
});

test('a reference must exist, and keeps its version from being deleted', async () => {
  const money = encodeURIComponent('shop/money.proto');
  const references = [{ name: 'shop/money.proto', subject: 'shop/money.proto', version: 1 }];
  const schema = 'syntax = "proto3"; import "shop/money.proto"; message Price { Money net = 1; }';
  const price = { schemaType: 'PROTOBUF', schema, references };
  await refused('POST /subjects/price/versions', price, 42201, 'does not exist');
  await register(money, {
    schemaType: 'PROTOBUF',
    schema: 'syntax = "proto3"; message Money { int64 cents = 1; }',
  });
  const id = await register('price', { ...price, references: [{ ...references[0], version: -1 }] });
  const serialized = await ok(`GET /schemas/ids/${id}?format=serialized`);
  expect(serialized).toMatchObject({ references, schema: expect.stringMatching(/^[\w+/]+=*$/) });
  expect(await ok('POST /subjects/price', serialized)).toMatchObject({ id });
  expect(await ok(`GET /subjects/${money}/versions/1/referencedby`)).toEqual([id]);

  await refused(`DELETE /subjects/${money}`, undefined, 42206);
  await ok('DELETE /subjects/price');
  await ok(`DELETE /subjects/${money}`);
  await refused(`DELETE /subjects/${money}?permanent=true`, undefined, 42206);
});

test('an import keeps its ids and versions, and later ids come after them', async () => {
  const old = { ...record('Old'), id: 500, version: 7 };
  await refused('POST /subjects/old/versions', old, 42205, 'Only an import');
  await refused('PUT /mode', { mode: 'IMPORT' }, 42205, 'force=true');
  expect(await ok('PUT /mode?force=true', { mode: 'IMPORT' })).toEqual({ mode: 'IMPORT' });
  for (let count = 0; count < 2; count++) expect(await register('old', old)).toBe(500);
  await register('old', { ...record('Unrelated'), id: 400, version: 2 });
  expect(await ok('GET /subjects/old/versions')).toEqual([2, 7]);
  await refused('POST /subjects/old/versions', { ...record('Thief'), id: 1 }, 42205, 'never given twice');
  await refused('POST /subjects/old/versions', { ...old, id: 501 }, 42205, 'with the id 500');
  await refused('POST /subjects/old/versions', record('Fresh'), 42205, 'needs an id');
  await ok('DELETE /mode');
  expect(await register('old', record('Old', optional('a')))).toBe(501);
});

test('a read-only subject answers for the schemas that it has, and takes no change', async () => {
  const id = await register('frozen', record('Frozen'));
  await refused('GET /mode/frozen', undefined, 40409);
  await ok('PUT /mode/frozen', { mode: 'READONLY' });
  expect(await register('frozen', record('Frozen'))).toBe(id);
  await refused('DELETE /subjects/frozen', undefined, 42205);
  await refused('PUT /config/frozen', { compatibility: 'NONE' }, 42205);
  await ok('PUT /mode/frozen', { mode: 'READWRITE' });
  await ok('PUT /mode', { mode: 'READONLY_OVERRIDE' });
  await refused('POST /subjects/frozen/versions', record('Frozen', optional('a')), 42205);
  await ok('PUT /mode', { mode: 'READONLY' });
  await register('frozen', record('Frozen', optional('a')));
  await ok('DELETE /mode');
});

test('metadata is kept and inherited, and names such as __proto__ are ordinary', async () => {
  const metadata = JSON.parse('{"properties":{"__proto__":"x","major":"1"},"tags":{"R.a":["PII"]}}');
  await register('__proto__', { ...record('R'), metadata: { ...metadata, sensitive: [] } });
  await register('__proto__', record('R', optional('a')));
  await register('__proto__', { ...record('R', optional('a')), metadata: { properties: { major: '2' } } });
  const found = await ok('GET /subjects/__proto__/metadata?key=major&value=1&key=__proto__&value=x');
  expect([found.version, JSON.stringify(found.metadata.properties)]).toEqual([
    2,
    '{"__proto__":"x","major":"1"}',
  ]);
});

test('a schema of nearly the largest size is stored, and a larger one is refused', async () => {
  const described = (length: number) => ({
    schemaType: 'JSON',
    schema: JSON.stringify({ title: '"'.repeat(length) }),
  });
  const id = await register('large', described(520_000));
  expect((await ok(`GET /schemas/ids/${id}`)).schema).toBe(described(520_000).schema);
  await refused('POST /subjects/large/versions', described(530_000), 42209, '1048576');
});

test.each([
  ['POST /subjects/bad/versions', '{"schema":', 400, 'line 1, column 11'],
  ['POST /subjects/bad/versions', { schema: { type: 'string' } }, 400, 'expected a string'],
  ['POST /subjects/bad/versions', {}, 42201, '"schema"'],
  ['POST /subjects/bad/versions', { schema: '{"type":"nope"}' }, 42201, 'nope'],
  ['POST /subjects/bad/versions', { schema: 'a', schemaType: 'XML' }, 42201, 'XML'],
  ['POST /subjects/bad/versions', { ...record('R'), version: 5 }, 42201, 'is 1, not 5'],
  [
    'POST /subjects/bad/versions',
    { ...record('R'), ruleSet: { domainRules: [{ name: 'a' }] } },
    42210,
    'ruleSet',
  ],
  ['POST /subjects/bad/versions', { ...record('R'), metadata: { sensitive: ['a'] } }, 42205, 'sensitive'],
  ['POST /subjects/:.other:bad/versions', record('R'), 42208, 'context'],
  [`POST /subjects/${'a'.repeat(513)}/versions`, record('R'), 42208, '512 bytes'],
  ['GET /subjects/a%00/versions', undefined, 42208, 'control'],
  ['GET /subjects/%ff/versions', undefined, 400, 'escape'],
  ['GET /subjects/bad/versions/0', undefined, 42202, 'latest'],
  ['GET /subjects?limit=many', undefined, 400, 'limit'],
  ['PUT /config', { compatibility: 'SIDEWAYS' }, 42203, 'SIDEWAYS'],
  ['PUT /config', { compatibility: 'NONE', compatibilityGroup: 'major' }, 42205, 'compatibilityGroup'],
  ['PUT /mode', { mode: 'FORWARD' }, 42204, 'READWRITE'],
  ['GET /associations/resources/-/orders', undefined, 404, 'nothing at'],
  ['PUT /subjects', {}, 405, 'GET'],
])("bad request %# is refused in the registry's form", refused);

test('a body that an HTML form could send is refused', async () => {
  for (const type of ['text/plain', 'application/x-www-form-urlencoded', 'multipart/form-data'])
    expect((await call('POST /subjects/form/versions', record('R'), type)).json.error_code).toBe(415);
  for (const type of ['application/json', 'application/vnd.schemaregistry+json; charset=utf-8'])
    expect((await call('POST /subjects/form/versions', record('R'), type)).status).toBe(200);
});

test('a schema that was registered normalized is found by its original text', async () => {
  const schema = { schemaType: 'JSON', schema: '{"type":"string","description":"normalized once"}' };
  const { id } = await ok('POST /subjects/normalized-once/versions?normalize=true', schema);
  expect((await ok('GET /subjects/normalized-once/versions/1')).schema).not.toBe(schema.schema);
  expect(await ok('POST /subjects/normalized-once', schema)).toMatchObject({ id, version: 1 });
  expect(await ok('POST /subjects/normalized-once/versions', schema)).toMatchObject({ id });
});
