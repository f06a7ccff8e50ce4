import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { createAuthority } from '../../../test/support/certificates.ts';
import { resolveConnection } from '../src/connection/resolve.ts';

const authority = await createAuthority();
afterAll(authority.remove);

const LOGIN = { HIGHWATER_USERNAME: 'eve', HIGHWATER_PASSWORD: 'apple\n' };
const SASL = 'bootstrap.servers=broker:1\nsecurity.protocol=SASL_SSL\n';
const ADA = `${SASL}sasl.username=ada\nsasl.password=hunter2\n`;
const trust = { ca: [authority.ca], verifyHostName: true };

async function resolve(content: string | undefined, env = {}, flags = {}) {
  const file = content === undefined ? undefined : authority.write(content);
  return (await resolveConnection({ file, known: {}, ...flags }, env)).connection;
}

test.each([
  ["librdkafka's keys", `${ADA}sasl.mechanisms=SCRAM-SHA-256\nssl.ca.location=${authority.caFile}`],
  [
    "Java's keys",
    `${SASL}sasl.jaas.config=ScramLoginModule required \\\n password="hunter2" username=ada;\nssl.truststore.location=${authority.caFile}`,
  ],
  [
    'a certificate in it',
    `${ADA}ssl.truststore.certificates=${authority.ca.trim().replaceAll('\n', ' \\\n')}`,
  ],
  [
    'a BOM, CRLF and a relative path',
    `\uFEFF${ADA}\nSSL.CA.LOCATION = ${authority.caFile.split('/').at(-1)}`.replaceAll('\n', '\r\n'),
  ],
])('a file with %s gives the login and the trust', async (_, content) => {
  expect(await resolve(content, LOGIN)).toEqual({
    bootstrap: 'broker:1',
    auth: { username: 'ada', password: 'hunter2' },
    tls: trust,
  });
});

test('a JAAS password keeps its quotes, spaces and what looks like another option', async () => {
  const { auth } = await resolve(
    `${SASL}sasl.jaas.config=M required username="ada" password="a \\\\"b\\\\"; username='c'";`,
  );
  expect(auth).toEqual({ username: 'ada', password: `a "b"; username='c'` });
});

test('variables give the login that a file leaves out, unless it asks for none', async () => {
  expect(await resolve(SASL, LOGIN, { bootstrap: 'flag:1' })).toEqual({
    bootstrap: 'flag:1',
    auth: { username: 'eve', password: 'apple' },
    tls: true,
  });
  expect(await resolve('security.protocol=SSL', LOGIN)).toEqual({ bootstrap: 'localhost:9092', tls: true });
});

test.each(['file', 'caFile'])('an empty name as the %s is not taken for no TLS', async (flag) => {
  await expect(resolve(undefined, LOGIN, { bootstrap: 'broker:1', [flag]: '' })).rejects.toThrow('is empty');
});

test('a password never goes to the default address', async () => {
  await expect(resolve(undefined, LOGIN)).rejects.toThrow('--bootstrap-server');
});

test.each([
  [ADA.replace('security.protocol=SASL_SSL', ''), 'security.protocol is missing'],
  [ADA.replace('protocol', 'protocl'), 'Did you mean security.protocol?'],
  [ADA.replace('password', 'pasword'), 'Did you mean sasl.password?'],
  [`${ADA}sasl.mechanism=GSSAPI`, 'SCRAM-SHA-256'],
  [`${SASL}sasl.jaas.config=M required password="hunter2";`, 'sasl.jaas.config is wrong'],
  [ADA.replace('hunter2', `$\{hunter2}`), 'sasl.password is wrong'],
  [ADA.replace('hunter2', 'a\\hunter2'), 'sasl.password is wrong'],
  [`${ADA}ssl.truststore.location=absent.pem`, 'cannot be read'],
  [`${ADA}ssl.truststore.location=${authority.write(Buffer.from('feedfeed', 'hex'))}`, 'keytool'],
  [SASL, 'names no user'],
])('a wrong file is refused without its password: %#', async (content, cause) => {
  const { message } = await resolve(content).catch((error) => error);
  expect(message).toContain(cause);
  expect(message).not.toContain('hunter2');
});

test("another program's keys get one warning, which leaves out a stray line", async () => {
  const warn = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  await resolve(`${ADA}hunter3\nretries=5\nfetch.min.bytes=1`);
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/ignores line 5, line 6, fetch.min.bytes.$/)]]);
});
