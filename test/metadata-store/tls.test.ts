import { writeFileSync } from 'node:fs';
import { parseConfig, storeTls } from '@highwater/config';
import { openStore } from '@highwater/metadata';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createAuthority } from '../support/certificates.ts';
import { eventually, freePort, highwater } from '../support/commands.ts';
import { describeWithLocalRedis, startRedis } from '../support/redis.ts';
import { commit, look } from '../support/stores.ts';

const [authority, stranger] = [await createAuthority(), await createAuthority()];
const good = await authority.issue();
afterAll(() => {
  authority.remove();
  stranger.remove();
});

const TRUST = { 'metadata.ssl.truststore.location': authority.caFile };

async function redisWithTls({ config = [], ...options } = {}, issued = good) {
  const tlsPort = await freePort();
  const redis = await startRedis({
    ...options,
    config: [
      `tls-port ${tlsPort}`,
      `tls-cert-file "${issued.certificateFile}"`,
      `tls-key-file "${issued.keyFile}"`,
      `tls-ca-cert-file "${authority.caFile}"`,
      'tls-auth-clients no',
      ...config,
    ],
  });
  onTestFinished(redis.stop);
  return { ...redis, address: `127.0.0.1:${tlsPort}`, tlsPort };
}

async function open(url: string, values: object = TRUST) {
  const { config } = parseConfig('controller', { 'metadata.url': url, ...values });
  const store = await openStore(url, storeTls(config, { info() {}, warn() {} }));
  onTestFinished(() => store.close());
  return store;
}

describeWithLocalRedis('the Redis store with a private authority', () => {
  test('needs the authority, the host name and the password to be right', async () => {
    const redis = await redisWithTls({ password: 'p@ss/word' });
    const url = `rediss://:p@ss/word@${redis.address}`;
    await commit(await open(url), ['/a', '1']);
    expect(await redis.command('GET', 'highwater:/a')).toBe('1');
    await expect(open(url, {})).rejects.toThrow('metadata.ssl.truststore.location');
    await expect(open(url.replace('word', 'ward'))).rejects.toThrow(/^(?!.*ward).*password is wrong/);
    const misnamed = await redisWithTls({}, await authority.issue({ hosts: ['other.test'] }));
    await expect(open(`rediss://${misnamed.address}`)).rejects.toThrow('for another host');
  });

  test('is opened by a service, with the files that its settings name', async () => {
    const env = {
      HIGHWATER_METADATA_URL: `rediss://${(await redisWithTls({ config: ['tls-auth-clients yes'] })).address}`,
      HIGHWATER_METADATA_SSL_TRUSTSTORE_LOCATION: authority.caFile,
      HIGHWATER_METADATA_SSL_KEYSTORE_LOCATION: good.keystoreFile,
    };
    await highwater(['controller'], { env }).printed(/controller started/);
  });

  test('shows its own certificate to a Redis that asks for one', async () => {
    const url = `rediss://${(await redisWithTls({ config: ['tls-auth-clients yes'] })).address}`;
    await expect(open(url)).rejects.toThrow('metadata.ssl.keystore.location');
    await commit(await open(url, { ...TRUST, 'metadata.ssl.keystore.location': good.keystoreFile }), [
      '/a',
      '1',
    ]);
  });

  test('trusts a new authority without a restart', async () => {
    const redis = await redisWithTls();
    const path = authority.write(authority.ca);
    const store = await open(`rediss://${redis.address}`, {
      'metadata.ssl.truststore.location': path,
      'ssl.reload.interval.ms': '10',
    });
    const next = await stranger.issue();
    await redis.command('CONFIG', 'SET', 'tls-cert-file', next.certificateFile, 'tls-key-file', next.keyFile);
    await redis.command('CLIENT', 'KILL', 'TYPE', 'normal');
    await eventually(() => expect(look(store)).rejects.toThrow('not trusted'));
    writeFileSync(path, stranger.ca);
    await eventually(() => look(store));
  });

  test('reaches the Sentinels and the master over TLS, and checks both', async () => {
    const master = await redisWithTls({ password: 'data' });
    const watching = [
      `sentinel monitor main 127.0.0.1 ${master.tlsPort} 1`,
      'sentinel auth-pass main data',
      'tls-replication yes',
    ];
    const sentinel = await redisWithTls({ sentinel: true, password: 'watch', config: watching });
    const url = `rediss+sentinel://:data@${sentinel.address}/main?sentinelPassword=watch`;
    await commit(await open(url), ['/a', '1']);
    expect(await master.command('GET', 'highwater:/a')).toBe('1');
    await expect(open(url, {})).rejects.toThrow('certificate is not trusted');

    const next = await stranger.issue();
    await master.command(
      'CONFIG',
      'SET',
      'tls-cert-file',
      next.certificateFile,
      'tls-key-file',
      next.keyFile,
    );
    await expect(open(url)).rejects.toThrow('certificate is not trusted');
  });
});
