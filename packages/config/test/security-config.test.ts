import { expect, test } from 'vitest';
import { ConfigDetails, describeBrokerConfig, loadConfig, parseConfig } from '../src/index.ts';

const REQUIRED = { 'broker.id': '1', 'metadata.url': 'file:meta' };
const KEYSTORE = { 'ssl.keystore.location': 'broker.pem' };
const ALLOW = 'allow.unauthenticated.listeners';

const broker = (values = {}) => parseConfig('broker', { ...REQUIRED, ...values });

/** The error or the warnings that these overrides give. */
function said(...overrides: string[]) {
  try {
    const required = Object.entries(REQUIRED).map((pair) => pair.join('='));
    return loadConfig('broker', { env: {}, overrides: [...required, ...overrides] }).warnings.join('\n');
  } catch (error) {
    return `${error}`;
  }
}

test.each(['127.0.0.1', '127.8.9.1', 'LocalHost', '[::1]', '[::ffff:127.0.0.1]'])(
  '%s is loopback',
  (host) => {
    expect(broker({ listeners: `PLAINTEXT://${host}:1`, 'metrics.listener': `${host}:2` }).warnings).toEqual(
      [],
    );
  },
);

test.each(['', '0.0.0.0', '[::]', '192.0.2.1', 'broker-1', 'localhost.example.com', '127.0.0.1.example.com'])(
  'a listener on "%s" with no login must be asked for by name',
  (host) => {
    for (const name of ['PLAINTEXT', 'SSL']) {
      const values = { listeners: `${name}://${host}:1`, ...(name === 'SSL' && KEYSTORE) };
      const bothWaysOut = new RegExp(`map=${name}:SASL_SSL.* ${ALLOW}=OTHER,${name}\\.$`);
      expect(() => broker({ ...values, [ALLOW]: 'other' })).toThrow(bothWaysOut);
      expect(broker({ ...values, [ALLOW]: name.toLowerCase() }).warnings).toEqual([]);
    }
    expect(broker({ listeners: `SASL_SSL://${host}:1`, ...KEYSTORE }).warnings).toEqual([]);
  },
);

test.each(['broker', 'controller', 'coordinator'] as const)(
  "a %s's metrics stay on loopback unless named",
  (kind) => {
    const values = { ...REQUIRED, 'metrics.listener': '0.0.0.0:9100' };
    expect(() => parseConfig(kind, values)).toThrow(`127.0.0.1, or allow that with ${ALLOW}=METRICS`);
    expect(parseConfig(kind, { ...values, [ALLOW]: 'METRICS' }).warnings).toEqual([]);
  },
);

test('one warning names every way by which passwords would cross the network without TLS', () => {
  const exposed = {
    listeners: 'SASL_PLAINTEXT://:9092',
    'internal.listener': '0.0.0.0:9093',
    'metadata.url': 'redis://:hunter2@redis',
  };
  expect(broker(exposed).warnings).toEqual([
    expect.stringMatching(/SASL_PLAINTEXT.*internal.listener.*Redis/),
  ]);
  expect(
    broker({ listeners: 'SASL_PLAINTEXT://localhost:1', 'metadata.url': 'redis://:x@localhost' }).warnings,
  ).toEqual([]);
  const secured = {
    listeners: 'SASL_SSL://:1',
    'security.inter.broker.protocol': 'SASL_SSL',
    'metadata.url': 'rediss://:x@redis',
  };
  expect(broker({ ...exposed, ...secured, ...KEYSTORE }).warnings).toEqual([]);
});

test.each([
  [['listeners=SSL://localhost:1'], 'needs a certificate'],
  [['security.inter.broker.protocol=SSL'], 'needs a certificate'],
  [['ssl.certificate.location=a.pem'], 'need each other'],
  [['ssl.keystore.location=a.pem', 'ssl.key.location=b.pem'], 'not both'],
  [['ssl.enabled.protocols=TLSv1.1'], 'TLSv1.2, TLSv1.3'],
  [['ssl.client.auth=required'], "does not ask for clients' certificates"],
  [['ssl.clientauth=required'], 'Did you mean ssl.client.auth?'],
  [['ssl.keystore.type=JKS'], 'only PEM'],
  [['listener.name.outside.ssl.keystore.location=a.pem'], 'Every listener has the same'],
  [['listener.name.sasl_ssl.plain.sasl.jaas.config=x'], 'Every listener has the same'],
  [['allow.everyone.if.no.acl.found=true'], 'denies'],
  [['security.protocol=SASL_SSL'], 'listener.security.protocol.map'],
  [['authorizer.class.name=kafka.security.authorizer.AclAuthorizer'], 'SASL listener'],
  [['inter.broker.listener.name=in', 'listener.security.protocol.map=IN:SASL_SSL'], 'protocol=SSL'],
  [['metadata.url=redis://redis', 'metadata.ssl.truststore.location=ca.pem'], 'rediss://'],
])('%j stops the start, as it promises a protection', (overrides, reason) => {
  expect(said(...overrides)).toMatch(/^StartupError/);
  expect(said(...overrides)).toContain(reason);
});

test('such a key is accepted when the promise is kept, or none is made', () => {
  const authorizer = 'authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer';
  expect(said(authorizer, 'listeners=SASL_PLAINTEXT://localhost:1')).toBe('');
  expect(said('authorizer.class.name=', 'security.inter.broker.protocol=plaintext')).toBe('');
  expect(said('ssl.client.auth=NONE')).toBe('ssl.client.auth (--override) has no effect in Highwater.');
});

test('a password or a certificate that no listener uses gets a warning', () => {
  expect(said('admin.password=x', 'ssl.keystore.location=a.pem')).toMatch(
    /certificate is not used.*protects nothing/s,
  );
});

test.each([
  'metadata.url=redis://:hunter2',
  'admin.pasword=hunter2',
  'admin.password:hunter2',
  'admin.password hunter2=',
  'admin.password:hunter2=x',
  'hunter2==',
  'ssl.keystore.password=hunter2',
  'ssl.keystore.key=hunter2',
  'ssl.key.location=-----BEGIN PRIVATE KEY----- hunter2',
  'sasl.jaas.config=PlainLoginModule required user_ada="hunter2";',
  'listener.name.a.plain.sasl.jaas.config=PlainLoginModule required user_ada="hunter2";',
])('what is said of %s leaves the secret out', (override) => {
  expect(said(override)).not.toBe('');
  expect(said(override)).not.toContain('hunter2');
});

test("no description of a broker's settings has a secret", () => {
  const { config } = broker({
    'admin.password': 'hunter2',
    'ssl.key.password': 'hunter2',
    'metadata.url': 'redis://:hunter2@localhost',
  });
  const described = JSON.stringify([describeBrokerConfig(config), new ConfigDetails(config).broker]);
  expect(described).toContain('"ssl.key.password","value":null');
  expect(described).not.toContain('hunter2');
});

test("the tools' variables are not taken for settings", () => {
  const env = { HIGHWATER_USERNAME: 'ada', HIGHWATER_PASSWORD: 'x', HIGHWATER_CA_FILE: 'ca.pem' };
  expect(loadConfig('controller', { env, overrides: ['metadata.url=file:meta'] }).warnings).toEqual([]);
});
