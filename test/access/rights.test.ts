import { afterAll, beforeAll, expect, test } from 'vitest';
import { isRegistryUrl } from '../../packages/broker/src/http/registry/paths.ts';
import { OPEN_ROUTES, ROUTES } from '../../packages/broker/src/http/routes/index.ts';
import * as handlers from '../../packages/broker/src/kafka/handlers/index.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { logIn } from '../support/login.ts';
import { aclFor, askAs, passwordOf, startSecured } from '../support/secured.ts';
import { HTTP_CASES } from './http-cases.ts';
import { isDenied, kafkaCases } from './kafka-cases.ts';

// Every route and API, as nobody, with no rights, with each needed right missing, and with just enough.

const HANDLERS = Object.values(handlers);
const LACKING = ['lacks-0', 'lacks-1', 'lacks-2'];
const USERS = ['rightless', ...LACKING, 'enough'];

let secured: Awaited<ReturnType<typeof startSecured>>;
const topicIds = {};
const connections = new Map<string, WireClient[]>();

beforeAll(async () => {
  secured = await startSecured({ brokers: 2 });
  const { cluster, asAdmin, addUser } = secured;
  // Each broker holds one partition, so a request for the other is passed on.
  for (const name of ['orders', 'spare'])
    topicIds[name] = (await asAdmin('POST /v1/topics', { name, partitions: 2, replicationFactor: 1 })).id;
  await asAdmin('PUT /v1/groups/billing/offsets', { topic: 'orders', to: 0 });
  for (const user of USERS) {
    await addUser(user);
    connections.set(user, await Promise.all(cluster.urls.map((url) => logIn(url, user, passwordOf(user)))));
  }
});
afterAll(() => secured?.cluster.stop());

/** Gives the users their rights, and lists those who lack some. */
async function arrange(needs: string[]) {
  await secured.asAdmin('DELETE /v1/acls?permission=allow');
  if (needs.length === 0) return [];
  const lacking = needs.length > 1 ? LACKING.slice(0, needs.length) : [];
  const acls = [...lacking, 'enough'].flatMap((user) =>
    needs.filter((_, index) => user !== LACKING[index]).map((right) => aclFor(user, right)),
  );
  await secured.asAdmin('POST /v1/acls', { acls });
  return ['rightless', ...lacking];
}

test('the cases cover every route and API', () => {
  const closed = ROUTES.filter((route) => !OPEN_ROUTES.has(route));
  expect(Object.keys(HTTP_CASES).sort()).toEqual(closed.map(({ schema }) => schema.operationId).sort());
  expect(Object.keys(kafkaCases({})).sort()).toEqual(HANDLERS.map(({ api }) => api.name).sort());
});

test('only the health checks, the API reference and the console itself need no login', async () => {
  const urls = [...OPEN_ROUTES].map(({ method, url }) => `${method} ${url}`);
  expect(
    urls.filter((url) => !/^GET \/(health\/\w+|openapi\.json|console\/.*|favicon\.\w+)?$/.test(url)),
  ).toEqual([]);
  for (const url of urls.filter((each) => !/[:*]/.test(each)))
    expect((await askAs(undefined, secured.cluster.url, url)).status, url).toBe(200);
});

const flat = (cases) =>
  Object.entries(cases).flatMap(([name, each]) => [each].flat().map((one) => ({ name, ...one })));

test.each(flat(HTTP_CASES))(
  '$name over HTTP needs $needs',
  async ({ needs, request, body, shows, joins, failsWith }) => {
    const { cluster, asAdmin } = secured;
    const lacking = await arrange(needs);
    const joined =
      joins && (await asAdmin(`POST /v1/groups/${joins}/members/m/poll`, { topics: ['orders'], waitMs: 0 }));
    const made = (part) => (typeof part === 'function' ? part(joined.cursor) : part);
    const ask = (user) => askAs(user, cluster.url, made(request), made(body));

    const [unknown, denied] = isRegistryUrl(made(request).split(' ')[1])
      ? [{ error_code: 40101 }, { error_code: 40301 }]
      : [{ code: 'SASL_AUTHENTICATION_FAILED' }, { code: expect.stringMatching(/AUTHORIZATION_FAILED/) }];

    expect(await ask(undefined)).toMatchObject({ status: 401, json: unknown });
    for (const user of lacking) {
      const reply = await ask(user);
      if (shows) expect(reply.text, user).not.toContain(shows);
      else expect(reply, user).toMatchObject({ status: 403, json: denied });
    }
    const { status, text } = await ask('enough');
    if (failsWith) expect(JSON.parse(text).code).toBe(failsWith);
    else expect(status, text).toBeLessThan(300);
    if (shows) expect(text).toContain(shows);
  },
);

test('a writer finds the schema that its topic enforces, but adds one only with alterConfigs', async () => {
  const { cluster, asAdmin, grant } = secured;
  const path = 'POST /subjects/typed-value/versions';
  const [known, wider] = ['{"type":"integer"}', '{"type":"number"}'].map((schema) => ({
    schemaType: 'JSON',
    schema,
  }));
  const { id } = await asAdmin(path, known);
  await asAdmin('POST /subjects/secret/versions', known);
  await asAdmin('POST /v1/topics', { name: 'typed', config: { 'value.schema.validation': 'true' } });
  await arrange(['write topic typed']);
  const ask = (request, body = undefined) => askAs('enough', cluster.url, request, body);

  expect((await ask(path, known)).json).toEqual({ id });
  expect((await ask(`GET /schemas/ids/${id}/subjects`)).json).toEqual(['typed-value']);
  expect((await ask(path, wider)).json).toMatchObject({
    error_code: 40301,
    message: expect.stringContaining('alterConfigs'),
  });
  await grant('enough', 'alterConfigs topic typed');
  expect((await ask(path, wider)).status).toBe(200);
});

test.each(Object.keys(kafkaCases({})))('%s needs its rights', async (name) => {
  const { api } = HANDLERS.find((handler) => handler.api.name === name);
  for (const { needs, body, shows, since = 0 } of [kafkaCases(topicIds)[name]].flat()) {
    const versions = [...new Set([Math.max(since, api.minVersion), api.maxVersion])];
    const lacking = await arrange(needs);
    const ask = (user, version) =>
      Promise.all(connections.get(user).map((client) => client.call(api, version, body)));

    if (!/^(ApiVersions|Sasl)/.test(name)) {
      using nobody = await WireClient.connect(secured.cluster.url);
      await expect(nobody.call(api, api.maxVersion, body)).rejects.toThrow('The connection closed.');
    }
    for (const version of versions) {
      for (const user of lacking) {
        const replies = await ask(user, version);
        if (shows) expect(JSON.stringify(replies), `${user} v${version}`).not.toContain(shows);
        else expect(replies.map(isDenied), `${user} v${version}`).toEqual([true, true]);
      }
    }
    for (const version of versions) {
      const replies = await ask('enough', version);
      expect(replies.map(isDenied), `v${version}`).toEqual([false, false]);
      if (shows) expect(JSON.stringify(replies)).toContain(shows);
    }
  }
});
