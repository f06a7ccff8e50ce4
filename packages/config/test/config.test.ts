import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { hostname, networkInterfaces, tmpdir } from 'node:os';
import { join } from 'node:path';
import { StartupError } from '@highwater/protocol';
import { afterAll, describe, expect, test } from 'vitest';
import { loadConfig, parseConfig } from '../src/index.ts';

const REQUIRED = { 'broker.id': '1', 'metadata.url': 'file:meta' };
const dir = mkdtempSync(join(tmpdir(), 'highwater-config-'));
const file = join(dir, 'server.properties');
afterAll(() => rmSync(dir, { recursive: true }));

const broker = (values = {}) => parseConfig('broker', { ...REQUIRED, ...values });

function load(content: string | Buffer, env = {}, overrides: string[] = []) {
  writeFileSync(file, content);
  return loadConfig('broker', { file, env: { HIGHWATER_METADATA_URL: 'file:meta', ...env }, overrides });
}

function refusal(action: () => unknown) {
  try {
    action();
  } catch (error) {
    expect(error).toBeInstanceOf(StartupError);
    return (error as Error).message;
  }
  throw new Error('The settings were accepted.');
}

describe('sources', () => {
  test('the defaults are safe, and every one of them is valid', () => {
    const { config, warnings } = broker();
    expect(config).toMatchObject({
      listeners: [{ name: 'PLAINTEXT', host: '127.0.0.1', port: 9092 }],
      'internal.listener': { host: '127.0.0.1', port: 0 },
      'log.dirs': 'data/broker-1',
      'flush.before.ack': true,
      'default.replication.factor': 3,
      'min.insync.replicas': null,
      'unclean.leader.election.enable': false,
    });
    expect(warnings).toEqual([]);
    expect(Object.values({ ...config, ...parseConfig('controller', REQUIRED).config })).not.toContain(
      undefined,
    );
  });

  test('variables beat the file, and overrides beat both', () => {
    const { config, warnings } = load(
      'broker.id=1\nnum.partitions=2\nbroker.rack=a\nlog.dirs=file\nmin.insync.replicas=2',
      {
        HIGHWATER_NUM_PARTITIONS: '3',
        HIGHWATER_BROKER_RACK: 'b',
        HIGHWATER_MIN_INSYNC_REPLICAS: '',
        OTHER: 'x',
      },
      ['broker.rack=first', 'broker.rack=c=d', 'log.dir=override'],
    );
    expect(config).toMatchObject({
      'num.partitions': 3,
      'broker.rack': 'c=d',
      'log.dirs': 'override',
      'min.insync.replicas': null,
    });
    expect(warnings).toEqual([]);
  });

  const CLEAN = 'broker.id=7\nflush.before.ack=false\nlog.level=warn\nlisteners=PLAINTEXT://localhost:1\n';
  test.each([
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['a BOM', `\uFEFF${CLEAN}`],
    ['a BOM before a comment', `\uFEFF# Broker\n${CLEAN}`],
    ['blank lines and comments', CLEAN.replaceAll('\n', '\n\n \t\n# note\n')],
    ['spaces', CLEAN.replaceAll('=', ' = ').replaceAll('\n', ' \t\n  ')],
    ['upper case', CLEAN.toUpperCase()],
    ["Java's escapes and a continued line", CLEAN.replace('://localhost:', '\\://\\\r\n  localhost\\:')],
    ['a Latin-1 comment', Buffer.from(`# Zürich\n${CLEAN}`, 'latin1')],
  ])('a file with %s gives the same settings', (_, content) => {
    expect(load(content)).toEqual(load(CLEAN));
  });

  test('a file that would be misread is refused, with the cause', () => {
    expect(refusal(() => load(Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')))).toContain('Save the file as UTF-8');
    expect(refusal(() => load('broker.id=1\nlog.dirs=C:\\temp\\data'))).toMatch(/line 2.*write "\\" as/);
    expect(load('broker.id=1\nlog.dirs=C:\\\\temp').config['log.dirs']).toBe('C:\\temp');
    expect(
      refusal(() => loadConfig('broker', { file: join(dir, 'absent'), env: {}, overrides: [] })),
    ).toContain('absent');
  });

  test('a key that a file repeats takes its last value, with a warning', () => {
    expect(load('broker.id=1\nbroker.id=2')).toMatchObject({
      config: { 'broker.id': 2 },
      warnings: [expect.stringMatching(/broker.id .*line 2.*line 1/)],
    });
  });

  test('synonyms must agree within a source', () => {
    expect(load('node.id=4').config['broker.id']).toBe(4);
    expect(load('node.id=4\nbroker.id=4').warnings).toEqual([]);
    expect(refusal(() => load('node.id=4\nbroker.id=5'))).toMatch(/node.id cannot be "4".*broker.id is "5"/);
  });

  test('of several units, the strongest source wins and then the finest', () => {
    const retention = (...args: Parameters<typeof load>) => load(...args).config['log.retention.ms'];
    expect(retention('broker.id=1\nlog.retention.hours=2\nlog.retention.minutes=3')).toBe(180_000);
    expect(retention('broker.id=1\nlog.retention.ms=5', { HIGHWATER_LOG_RETENTION_HOURS: '2' })).toBe(
      7_200_000,
    );
    expect(retention('broker.id=1\nlog.retention.hours=-1')).toBe(-1);
    expect(retention('broker.id=1\nlog.retention.ms=9223372036854775807')).toBe(Number.MAX_SAFE_INTEGER);
  });
});

describe('wrong values', () => {
  test('the message has the key, the value, the source and what is allowed', () => {
    const allowed = 'Allowed: a whole number from 1 to 2147483647.';
    expect(refusal(() => load('broker.id=1\n\nnum.partitions=0'))).toBe(
      `num.partitions cannot be "0" (${file}, line 3). ${allowed}`,
    );
    expect(refusal(() => load('broker.id=1', { HIGHWATER_NUM_PARTITIONS: 'x' }))).toContain(
      '(the variable HIGHWATER_NUM_PARTITIONS)',
    );
    expect(refusal(() => load('broker.id=1', {}, ['num.partitions=']))).toContain('"" (--override)');
    expect(refusal(() => load('broker.id=1', {}, ['num.partitions']))).toContain('key=value');
    expect(refusal(() => load(''))).toMatch(/^broker.id is required.*HIGHWATER_BROKER_ID/);
  });

  test.each([
    ['broker.id', '-1'],
    ['num.partitions', '1.5'],
    ['num.partitions', '1e3'],
    ['num.partitions', '3 # three'],
    ['log.segment.bytes', '1GB'],
    ['message.max.bytes', '67108865'],
    ['flush.before.ack', 'yes'],
    ['log.dirs', '/a,/b'],
    ['log.dirs', '"/a"'],
    ['log.dirs', '~/a'],
    ['log.cleanup.policy', 'compress'],
    ['internal.listener', '9093'],
    ['internal.advertised.host', '0.0.0.0'],
    ['http.allowed.hosts', 'example.com:9092'],
    ['http.cors.origins', 'https://example.com/app'],
    ['replica.fetch.wait.max.ms', '10001'],
    ['listeners', ''],
    ['listeners', 'localhost:9092'],
    ['listeners', 'PLAINTEXT://::1:9092'],
    ['listeners', 'PLAINTEXT://host:65536'],
    ['listeners', 'PLAINTEXT://:1,plaintext://:2'],
    ['listeners', 'UNMAPPED://:1'],
    ['advertised.listeners', 'OTHER://host:1'],
    ['advertised.listeners', 'PLAINTEXT://0.0.0.0:9092'],
  ])('%s=%s is refused', (key, value) => {
    expect(refusal(() => broker({ [key]: value }))).toContain(`${key} cannot be ${JSON.stringify(value)}`);
  });

  test('no message shows a password', () => {
    const messages = [
      refusal(() => broker({ 'metadata.url': 'redis://:hunter2@host:port' })),
      refusal(() => load('', {}, ['redis://:hunter2@host'])),
      ...broker({ 'ssl.keystore.password': 'hunter2' }).warnings,
    ];
    expect(messages).toHaveLength(3);
    expect(messages.join()).not.toContain('hunter2');
  });
});

describe('addresses', () => {
  test('named listeners are advertised by name, and a wildcard as the host name', () => {
    const { config } = broker({
      listeners: 'outside://:9092, INSIDE://[::]:19092,PLAINTEXT://[::1]:0',
      'advertised.listeners': 'INSIDE://broker-1:29092',
      'allow.unauthenticated.listeners': 'outside,inside',
      'listener.security.protocol.map': 'OUTSIDE:PLAINTEXT,inside:plaintext,SSL:SSL',
    });
    expect(config.listeners.map(({ host }) => host)).toEqual(['', '::', '::1']);
    expect(config['advertised.listeners']).toEqual([
      { name: 'OUTSIDE', host: hostname().toLowerCase(), port: 9092 },
      { name: 'INSIDE', host: 'broker-1', port: 29092 },
      { name: 'PLAINTEXT', host: '::1', port: 0 },
    ]);
  });

  test("the internal host is the listener's, or an address of this machine for a wildcard", () => {
    const advertised = (values: object) => broker(values).config['internal.advertised.host'];
    const own = Object.values(networkInterfaces()).flatMap((list) => list?.map(({ address }) => address));
    expect(advertised({ 'internal.listener': '[::1]:9' })).toBe('::1');
    expect(own).toContain(advertised({ 'internal.listener': '0.0.0.0:9' }));
    expect(advertised({ 'internal.listener': ':9', 'internal.advertised.host': 'Broker-1' })).toBe(
      'broker-1',
    );
  });

  test('origins take the form in which browsers send them', () => {
    const { config } = broker({ 'http.cors.origins': 'HTTPS://App.example.com:443/, http://localhost:3000' });
    expect(config['http.cors.origins']).toEqual(['https://app.example.com', 'http://localhost:3000']);
  });
});

describe('other keys', () => {
  test("each of Kafka's keys that means nothing here gets one warning", () => {
    const { warnings } = load(
      'broker.id=1\nzookeeper.connect=zk:2181\nnum.io.threads=8\nreplica.fetch.min.bytes=1',
      { HIGHWATER_NUM_IO_THREADS: '4' },
    );
    expect(warnings).toEqual([
      expect.stringMatching(/^zookeeper.connect .*metadata.url/),
      expect.stringMatching(/^num.io.threads .*no effect/),
      expect.stringMatching(/^replica.fetch.min.bytes .*no effect/),
    ]);
    expect(refusal(() => parseConfig('controller', { 'zookeeper.connect': 'zk' }))).toContain(
      'metadata.url is required in place of zookeeper.connect',
    );
  });

  test("Kafka's controller listener is not opened to clients", () => {
    const { config } = broker({
      listeners: 'PLAINTEXT://:9092,CONTROLLER://:9093',
      'advertised.listeners': 'PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093',
      'controller.listener.names': 'CONTROLLER',
      'allow.unauthenticated.listeners': 'PLAINTEXT',
    });
    expect(config.listeners).toEqual([{ name: 'PLAINTEXT', host: '', port: 9092 }]);
  });

  test.each([
    ['min.insync.replica', 'min.insync.replicas'],
    ['log_retention_hours', 'log.retention.hours'],
    ['max.message.bytes', 'message.max.bytes'],
    ['retention.ms', 'log.retention.ms'],
    ['listener', 'listeners'],
  ])('%s stops the start, and suggests %s', (key, meant) => {
    expect(refusal(() => broker({ [key]: '1' }))).toContain(`Did you mean ${meant}?`);
  });

  test('a key that resembles nothing gets a warning', () => {
    expect(load('broker.id=1\n__proto__=x\nconstructor=y', { HIGHWATER_VERSION: '1' }).warnings).toEqual(
      ['__proto__', 'constructor', 'version'].map((key) =>
        expect.stringMatching(`^"${key}" .*not a known setting`),
      ),
    );
  });

  test("Kubernetes' service variables and the other service's keys pass in silence", () => {
    const env = {
      HIGHWATER_PORT: 'tcp://10.0.0.1:9092',
      HIGHWATER_PORT_9092_TCP_ADDR: '10.0.0.1',
      HIGHWATER_SERVICE_HOST: '10.0.0.1',
      HIGHWATER_BROKER_1_SERVICE_PORT_HTTP: '9092',
    };
    expect(load('broker.id=1\nauto.leader.rebalance.enable=false', env).warnings).toEqual([]);
    const controller = loadConfig('controller', { file, env, overrides: ['metadata.url=file:meta'] });
    expect(controller).toMatchObject({ config: { 'auto.leader.rebalance.enable': false }, warnings: [] });
    expect(load('broker.id=1', { HIGHWATER_PORT: '9093' }).warnings).toEqual([
      expect.stringContaining('Set listeners'),
    ]);
  });
});
