import { once } from 'node:events';
import { createServer as createPlainServer } from 'node:http';
import { createServer } from 'node:https';
import { inspect } from 'node:util';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { createAuthority, DAY_MS } from '../../../test/support/certificates.ts';
import { Admin, Consumer, Producer, TlsError, Worker } from '../src/index.ts';

const authority = await createAuthority();
const good = await authority.issue();
afterAll(authority.remove);

const auth = { username: 'zoë', password: 'hunter2: ü' };
const BASIC = `Basic ${Buffer.from('zoë:hunter2: ü').toString('base64')}`;
const tls = { ca: authority.ca };

/** Notes the login of each request. With no certificate it has no TLS. */
async function broker(issued?: typeof good, status = 200, headers = {}) {
  const logins: unknown[] = [];
  const answer = (request, response) => {
    logins.push(request.headers.authorization);
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end('{"topics":[]}');
  };
  const server = issued
    ? createServer({ key: issued.key, cert: issued.certificate }, answer)
    : createPlainServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { logins, address: `127.0.0.1:${server.address().port}` };
}

async function list(options) {
  await using admin = new Admin(options);
  return await admin.listTopics();
}

test('TLS is asked for by the option or by any address, and then holds for them all', async () => {
  const [{ address, logins }, plain] = [await broker(good), await broker()];
  for (const scheme of ['', 'https://', 'SASL_SSL://'])
    await list({ bootstrap: scheme + address, auth, tls });
  await list({
    bootstrap: address,
    auth,
    tls: { ca: [Buffer.from(`\uFEFF${good.certificate.replaceAll('\n', '\r\n')}`)] },
  });
  expect(logins).toEqual(Array(4).fill(BASIC));

  await expect(list({ bootstrap: [`https://${address}`, plain.address], auth })).rejects.toThrow(
    /not trusted.*has no TLS/,
  );
  expect(() => new Admin({ bootstrap: `https://${address},http://${plain.address}` })).toThrow('has no TLS');
  expect(() => new Admin({ bootstrap: `PLAINTEXT://${plain.address}`, tls: true })).toThrow('has no TLS');
  expect(plain.logins).toEqual([]);
});

test.each([
  ['from an unknown authority', {}, true, 'not trusted'],
  ['that has expired', { startsInMs: -2 * DAY_MS, endsInMs: -DAY_MS }, tls, 'has expired'],
  ['for another host', { hosts: ['other.test'] }, tls, 'for another host'],
])(
  'a certificate %s fails every kind of client at once, and nothing is sent',
  async (_, wanted, tls, cause) => {
    const { address, logins } = await broker(await authority.issue(wanted));
    const options = { bootstrap: address, auth, tls };
    await expect(list(options)).rejects.toThrow(TlsError);
    await using producer = new Producer(options);
    await expect(producer.send({ topic: 't', value: 1 })).rejects.toMatchObject({
      message: expect.stringContaining(cause),
      maybeStored: false,
      retriable: false,
    });
    await using consumer = new Consumer({ ...options, group: 'g' }).subscribe('t');
    await expect(consumer.batches().next()).rejects.toThrow(cause);
    await expect(new Worker({ ...options, queue: 'q', topics: 't', handler() {} }).run()).rejects.toThrow(
      cause,
    );
    expect(logins).toEqual([]);
  },
);

test('no variable of Node.js turns the checks off', async () => {
  vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
  const warnings = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => {
    vi.unstubAllEnvs();
    warnings.mockRestore();
  });
  await expect(list({ bootstrap: (await broker(good)).address, tls: true })).rejects.toThrow('not trusted');
});

test('a broker with a bad certificate is passed over, by a write too, unless its name is vouched for', async () => {
  const [bad, { address, logins }] = [
    await broker(await authority.issue({ hosts: ['other.test'] })),
    await broker(good),
  ];
  await using admin = new Admin({ bootstrap: [bad.address, address], auth, tls });
  await admin.deleteTopic('t');
  expect([bad.logins, logins]).toEqual([[], [BASIC]]);
  for (const more of [{ servername: 'other.test' }, { verifyHostName: false }])
    expect(await list({ bootstrap: bad.address, tls: { ...tls, ...more } })).toEqual([]);
});

test('a redirect is not followed', async () => {
  const elsewhere = await broker();
  const { address } = await broker(undefined, 307, { location: `http://${elsewhere.address}/v1/topics` });
  await expect(list({ bootstrap: address, auth })).rejects.toThrow('HTTP 307');
  expect(elsewhere.logins).toEqual([]);
});

test.each([401, 403])("a proxy's %i is not retried", async (status) => {
  const { address, logins } = await broker(undefined, status);
  await using producer = new Producer({ bootstrap: address, auth });
  await expect(producer.send({ topic: 't', value: 1 })).rejects.toThrow(`HTTP ${status}`);
  expect(logins).toHaveLength(1);
});

test('neither a client nor an error shows the password', async () => {
  const options = { bootstrap: (await broker(good)).address, auth, tls: true };
  const wrong = [
    { bootstrap: 'https://ada:hunter2@localhost:9092' },
    { bootstrap: 'ada:hunter2, x@localhost:9092' },
    { auth: 'ada:hunter2' },
    { auth: { username: 'ada:hunter2', password: 'x' } },
    { tls: { ca: 'hunter2.pem' } },
    { tls: { rejectUnauthorized: false } },
  ];
  const errors = await Promise.all(
    [{}, ...wrong].map((more) => list({ ...options, ...more }).catch((error) => error)),
  );
  expect(errors.map(({ code }) => code)).toEqual(Array(7).fill('INVALID_CONFIG'));
  const shown = inspect([errors, new Admin(options), new Producer(options), new Consumer(options)], {
    depth: null,
    showHidden: true,
  });
  expect(shown).not.toContain('hunter2');
  expect(shown).not.toContain(BASIC.slice(6));
});
