import { pbkdf2Sync } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import {
  AlterUserScramCredentials,
  ApiVersions,
  Fetch,
  KAFKA_ERRORS,
  Metadata,
  Produce,
  SaslAuthenticate,
  SaslHandshake,
} from '@highwater/protocol/kafka';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { batchOf, fetchRequest, produce, produceRequest } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { basic, logIn, proveByScram } from '../support/login.ts';
import { describeWithLocalRedis, startRedis } from '../support/redis.ts';
import { ADMIN_PASSWORD, aclFor, askAs, passwordOf, startSecured } from '../support/secured.ts';

const eventually = (read) => expect.poll(read, { timeout: 30_000 });

describeWithLocalRedis('a Redis that rolls back', () => {
  test('brings back no user or ACL that was removed', async ({ onTestFinished }) => {
    const redis = await startRedis({ config: ['appendonly no'] });
    onTestFinished(redis.stop);
    const { cluster, asAdmin, addUser } = await startSecured({ brokers: 1, metadataUrl: redis.url });
    onTestFinished(cluster.stop);
    await addUser('ada', 'describe cluster');
    await addUser('bob', 'describe cluster');
    await redis.command('SAVE');
    await asAdmin('DELETE /v1/users/ada');
    await asAdmin('DELETE /v1/acls?principal=User:bob');

    await cluster.kill(1);
    await redis.restart();
    const stored = async (user) =>
      JSON.parse(await redis.command('GET', `highwater:/security/users/${user}`));
    expect((await stored('ada')).credentials).toHaveLength(2);
    await cluster.restart(1);
    await eventually(async () => (await askAs(undefined, cluster.url, 'GET /health/ready')).status).toBe(200);
    expect((await askAs('ada', cluster.url, 'GET /v1/users')).status).toBe(401);
    expect((await askAs('bob', cluster.url, 'GET /v1/users')).status).toBe(403);
    expect([(await stored('ada')).credentials, (await stored('bob')).acls]).toEqual([[], []]);
  });
});

let secured: Awaited<ReturnType<typeof startSecured>>;
let url: string;

beforeAll(async () => {
  const config = { 'max.failed.logins.per.minute': 3, 'super.users': 'User:root; User:other' };
  secured = await startSecured({ brokers: 1, config });
  url = secured.cluster.url;
  for (const name of ['orders', 'secrets']) await secured.asAdmin('POST /v1/topics', { name });
});
afterAll(() => secured?.cluster.stop());

const whoAmI = (authorization: string) => fetch(`${url}/v1/whoami`, { headers: { authorization } });

async function scram(name: string, password: string) {
  using client = await WireClient.connect(url);
  await client.call(SaslHandshake, 1, { mechanism: 'SCRAM-SHA-256' });
  return await proveByScram(name, password, async (text) => {
    const reply = await client.call(SaslAuthenticate, 2, { authBytes: Buffer.from(text) });
    return reply.authBytes.toString();
  });
}

test.each(['a,b=c', 'Zoë/<b>%2F', '__proto__'])('the user %s logs in on both fronts', async (name) => {
  await secured.addUser(name);
  expect((await askAs(name, url, 'GET /v1/whoami')).json).toEqual({
    principal: `User:${name}`,
    loggedIn: true,
    enforcesAcls: true,
  });
  expect((await scram(name, passwordOf(name))).isAccepted).toBe(true);
  (await logIn(url, name, passwordOf(name))).close();
});

test('a wrong password and an unknown user get the same answers', async () => {
  await secured.addUser('known');
  const [wrong, unknown] = [await whoAmI(basic('known', 'guess')), await whoAmI(basic('unknown', 'guess'))];
  expect([wrong.status, wrong.headers.get('www-authenticate')]).toEqual([
    401,
    expect.stringMatching(/^Basic /),
  ]);
  expect(await unknown.text()).toBe(await wrong.text());

  const [real, first, second] = [
    await scram('known', 'x'),
    await scram('unknown', 'x'),
    await scram('unknown', 'y'),
  ];
  expect([real.isAccepted, first.isAccepted]).toEqual([false, false]);
  expect([first.salt, first.salt.length]).toEqual([second.salt, real.salt.length]);
});

test.each(['Bearer abc', 'Basic', 'Basic !!!', `Basic ${btoa('no colon')}`])(
  '%s is told how to log in',
  async (header) => {
    expect(await (await whoAmI(header)).json()).toMatchObject({
      status: 401,
      detail: expect.stringContaining('curl -u'),
    });
  },
);

test('guessing is stopped on both fronts, and other users at the address are not', async () => {
  await secured.addUser('guessed');
  await secured.addUser('neighbour');
  const guesses = await Promise.all(
    ['a', 'b', 'c', 'd', 'e', 'f'].map((guess) => whoAmI(basic('guessed', guess))),
  );
  expect(guesses.map(({ status }) => status).sort()).toEqual([401, 401, 401, 429, 429, 429]);
  expect((await askAs('guessed', url, 'GET /v1/whoami')).status).toBe(429);
  await expect(logIn(url, 'guessed', passwordOf('guessed'))).rejects.toThrow('The connection closed.');
  expect((await askAs('neighbour', url, 'GET /v1/whoami')).status).toBe(200);
});

test.each(['another', 'the same'])(
  'guesses sent all at once are limited too, when the user has logged in on %s connection',
  async (where) => {
    const user = where.replace(' ', '-');
    await secured.addUser(user);
    const socket = connect(Number(new URL(url).port), '127.0.0.1');
    const request = (password, more = '') =>
      `GET /v1/whoami HTTP/1.1\r\nauthorization: ${basic(user, password)}\r\n${more}\r\n`;
    let received = '';
    socket.on('data', (chunk) => {
      received += chunk;
    });
    if (where === 'another') expect((await askAs(user, url, 'GET /v1/whoami')).status).toBe(200);
    else {
      socket.write(request(passwordOf(user)));
      await eventually(() => received).toContain('"loggedIn":true');
      received = '';
    }
    const guesses = ['a', 'b', 'c', 'd'].map((guess) => request(guess));
    socket.write(guesses.join('') + request(passwordOf(user), 'connection: close\r\n'));
    await once(socket, 'close');
    expect(received.match(/(?<=HTTP\/1.1 )\d+/g)).toEqual(['401', '401', '401', '429', '429']);
  },
);

test('after version 0 of the handshake, the messages come bare', async () => {
  using client = await WireClient.connect(url);
  await client.call(SaslHandshake, 0, { mechanism: 'SCRAM-SHA-256' });
  const { isAccepted } = await proveByScram('admin', ADMIN_PASSWORD, async (text) => {
    client.socket.write(
      Buffer.concat([Buffer.of(0, 0, text.length >> 8, text.length & 255), Buffer.from(text)]),
    );
    return (await client.nextFrame()).toString();
  });
  expect(isAccepted).toBe(true);
  // Larger than a request may be before the login.
  expect((await produce(client, 'orders', batchOf(['x'.repeat(100_000)]))).errorCode).toBe(0);
});

test('a client that has not logged in is cut off at a wrong step, or at a large request', async () => {
  using unsupported = await WireClient.connect(url);
  expect((await unsupported.call(ApiVersions, 0, {})).errorCode).toBe(0);
  expect(await unsupported.call(SaslHandshake, 1, { mechanism: 'GSSAPI' })).toEqual({
    errorCode: KAFKA_ERRORS.UNSUPPORTED_SASL_MECHANISM,
    mechanisms: ['SCRAM-SHA-512', 'SCRAM-SHA-256', 'PLAIN'],
  });
  using early = await WireClient.connect(url);
  const reply = await early.call(SaslAuthenticate, 2, {
    authBytes: Buffer.from(`\0admin\0${ADMIN_PASSWORD}`),
  });
  expect(reply.errorCode).toBe(KAFKA_ERRORS.ILLEGAL_SASL_STATE);
  using midway = await WireClient.connect(url);
  await midway.call(SaslHandshake, 1, { mechanism: 'PLAIN' });
  midway.send(Metadata, 1, { topics: null });
  using large = await WireClient.connect(url);
  large.socket.write(Buffer.of(0, 1, 0, 0));
  await Promise.all([unsupported, early, midway, large].map(({ closed }) => closed));
});

test.each([
  ['is deleted', (user) => secured.asAdmin(`DELETE /v1/users/${user}`)],
  ['gets another password', (user) => secured.asAdmin(`PUT /v1/users/${user}`, { password: 'another' })],
])("a user's open connections end when it %s", async (how, revoke) => {
  const user = how.replaceAll(' ', '-');
  await secured.addUser(user, 'read topic secrets');
  using client = await logIn(url, user, passwordOf(user));
  const authorization = basic(user, passwordOf(user));
  const stream = await fetch(`${url}/v1/topics/secrets/stream?from=latest`, { headers: { authorization } });
  expect((await whoAmI(authorization)).status).toBe(200);

  await revoke(user);
  await secured.asAdmin('POST /v1/topics/secrets/records', { records: [{ value: 'too late' }] });
  const events = await stream.text();
  expect(events).toContain('SASL_AUTHENTICATION_FAILED');
  expect(events).not.toContain('too late');
  expect((await whoAmI(authorization)).status).toBe(401);
  await expect(client.call(Metadata, 1, { topics: null })).rejects.toThrow('The connection closed.');
});

test('setting the same password again ends no session', async () => {
  await secured.addUser('provisioned');
  using client = await logIn(url, 'provisioned', passwordOf('provisioned'));
  await secured.addUser('provisioned');
  expect((await client.call(Metadata, 1, { topics: null })).brokers).toHaveLength(1);
});

test('a password that is set for one mechanism ends the old one for both', async () => {
  await secured.addUser('rotated');
  using admin = await logIn(url, 'admin', ADMIN_PASSWORD);
  const salt = Buffer.from('salt');
  const saltedPassword = pbkdf2Sync('new', salt, 4096, 64, 'sha512');
  const upsertions = [{ name: 'rotated', mechanism: 2, iterations: 4096, salt, saltedPassword }];
  await admin.call(AlterUserScramCredentials, 0, { deletions: [], upsertions });
  expect((await whoAmI(basic('rotated', 'new'))).status).toBe(200);
  expect((await scram('rotated', passwordOf('rotated'))).isAccepted).toBe(false);
});

test('a read that waits gets no record once its right is gone', async () => {
  await secured.asAdmin('POST /v1/topics', { name: 'awaited' });
  await secured.addUser('waiter', 'read topic awaited');
  using client = await logIn(url, 'waiter', passwordOf('waiter'));
  const fetching = client.call(Fetch, 12, fetchRequest('awaited', [0], { maxWaitMs: 30_000 })).then(
    ({ responses }) => responses[0].partitions[0].records.toString(),
    () => '',
  );
  const reading = askAs('waiter', url, 'GET /v1/topics/awaited/partitions/0/records?waitMs=30000');
  await secured.asAdmin('DELETE /v1/acls?principal=User:waiter');
  await secured.asAdmin('POST /v1/topics/awaited/records', { records: [{ value: 'too late' }] });
  expect([(await reading).status, await fetching]).toEqual([403, '']);
});

test('one request is served for the allowed topics, and refused for the others', async () => {
  await secured.addUser('partly', 'write topic orders');
  using client = await logIn(url, 'partly', passwordOf('partly'));
  const endOf = async (topic) => (await secured.asAdmin(`GET /v1/topics/${topic}`)).partitions[0].endOffset;
  const before = [await endOf('secrets'), await endOf('orders')];
  const topicData = ['secrets', 'orders'].flatMap((name) => produceRequest(name, batchOf(['a'])).topicData);
  const { responses } = await client.call(Produce, 11, { acks: -1, timeoutMs: 30_000, topicData });
  expect(responses.map(({ name, partitionResponses }) => [name, partitionResponses[0].errorCode])).toEqual([
    ['orders', 0],
    ['secrets', KAFKA_ERRORS.TOPIC_AUTHORIZATION_FAILED],
  ]);
  client.send(Produce, 11, produceRequest('secrets', batchOf(['a']), 0));
  await once(client.socket, 'close');
  expect([await endOf('secrets'), await endOf('orders')]).toEqual([before[0], before[1] + 1]);
});

test("one user's Idempotency-Key for a transaction is not another's", async () => {
  for (const user of ['first', 'second']) {
    await secured.addUser(user, 'write topic orders');
    const response = await fetch(`${url}/v1/transactions`, {
      method: 'POST',
      headers: {
        authorization: basic(user, passwordOf(user)),
        'content-type': 'application/json',
        'idempotency-key': '1',
      },
      body: JSON.stringify({ records: [{ topic: 'orders', value: user }] }),
    });
    expect(response.status).toBe(200);
  }
});

test("one user's Idempotency-Key for a write is not another's", async () => {
  const write = async (user: string, value: string) => {
    const response = await fetch(`${url}/v1/topics/orders/records`, {
      method: 'POST',
      headers: {
        authorization: basic(user, passwordOf(user)),
        'content-type': 'application/json',
        'idempotency-key': '1',
      },
      body: JSON.stringify({ records: [{ value, partition: 0 }] }),
    });
    return (await response.json()).offsets?.[0].offset;
  };
  for (const user of ['one', 'two', 'three']) await secured.addUser(user, 'write topic orders');
  const start = await write('one', 'same');
  const later = [await write('two', 'same'), await write('three', 'other'), await write('one', 'same')];
  expect(later).toEqual([start + 1, start + 2, start]);
});

test('a super user needs no ACL, and no denial stops it', async () => {
  await secured.addUser('root');
  await secured.asAdmin('POST /v1/acls', { acls: [aclFor('root', 'all cluster', { permission: 'deny' })] });
  expect((await askAs('root', url, 'GET /v1/users')).status).toBe(200);
});

test.each([
  ['PUT /v1/users/a:b', { password: 'p' }, 'no colon'],
  ['PUT /v1/users/ANONYMOUS', { password: 'p' }, 'a meaning of its own'],
  ['PUT /v1/users/admin', { password: 'p' }, 'admin.password'],
  ['PUT /v1/users/ada', { password: '' }, 'from 1 to 1024 bytes'],
  ['PUT /v1/users/ada', { hunter2: 1 }, '{"password":"…"}'],
  ['DELETE /v1/users/nobody', undefined, 'There is no user'],
  ['POST /v1/acls', { acls: [{ ...aclFor('', 'read topic t'), principal: 'ada' }] }, '"User:" and a name'],
  ['POST /v1/acls', { acls: [aclFor('ada', 'read topic t', { host: 'localhost' })] }, 'one IP address'],
  ['POST /v1/acls', { acls: [aclFor('ada', 'read topic orders-*')] }, '"prefixed"'],
  ['POST /v1/acls', { acls: [aclFor('ada', 'read topic')] }, 'resource name'],
  ['DELETE /v1/acls', undefined, 'every ACL'],
])('%s with %j is refused', async (request, body, cause) => {
  const { status, json } = await askAs('admin', url, request, body);
  expect([Math.floor(status / 100), json.detail]).toEqual([4, expect.stringContaining(cause)]);
  expect(json.detail).not.toContain('hunter2');
});

test('refused logins and requests are counted', async () => {
  const count = async (name) =>
    (await askAs('admin', url, 'GET /metrics')).text.match(new RegExp(`^${name}\\S* (\\d+)`, 'm'))[1] * 1;
  const counts = () => Promise.all(['highwater_failed_logins_total', 'highwater_denials_total'].map(count));
  await secured.addUser('counted');
  const before = await counts();
  await whoAmI(basic('counted', 'wrong'));
  await askAs('counted', url, 'GET /v1/users');
  expect(await counts()).toEqual(before.map((each) => each + 1));
});

test('no password reaches a log or a reply, even one typed as the name', async () => {
  await whoAmI(basic(ADMIN_PASSWORD, 'admin'));
  const replies = await Promise.all(
    ['GET /v1/users', 'GET /v1/brokers/1/config', 'GET /metrics'].map((request) =>
      askAs('admin', url, request),
    ),
  );
  const logs = ['broker-1', 'controller-1', 'coordinator-1'].flatMap((name) => secured.cluster.logOf(name));
  expect(logs.join()).toContain('refused a login');
  expect([...logs, ...replies.map(({ text }) => text)].join()).not.toMatch(
    /root of all|'s secret|stored_key/,
  );
});
