import { createPrivateKey, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { parseConfig, serverCertificate } from '@highwater/config';
import { StartupError } from '@highwater/protocol';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createAuthority, DAY_MS } from '../../../test/support/certificates.ts';
import { HttpTransport } from '../src/index.ts';

const [authority, stranger] = [await createAuthority(), await createAuthority()];
const { write } = authority;
const good = await authority.issue();
afterAll(() => {
  authority.remove();
  stranger.remove();
});

const eventually = (check: () => unknown) => vi.waitFor(check, 30_000);

function setting(values: object) {
  const logged: string[] = [];
  const log = (fields: object, message: string) => logged.push(`${message} ${JSON.stringify(fields)}`);
  const { config } = parseConfig('controller', {
    'metadata.url': 'file:unused',
    'ssl.reload.interval.ms': '10',
    ...values,
  });
  return { config, logged, logger: { debug: log, info: log, warn: log, error: log } };
}

function load(content: string | Buffer, more = {}) {
  const path = write(content);
  const { config, logger, logged } = setting({ 'ssl.keystore.location': path, ...more });
  const certificate = serverCertificate(config, logger);
  onTestFinished(() => certificate.stop());
  return { certificate, logged, path };
}

describe('PEM files', () => {
  const clean = good.key + good.certificate + authority.ca;
  test.each([
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['a BOM', `\uFEFF${clean}`],
    ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le')],
    ['indented and blank lines', clean.replaceAll('\n', ' \n\n    ')],
    [
      'notes between the blocks',
      clean.replaceAll('-----BEGIN', 'Bag Attributes\n  localKeyID: 01\n-----BEGIN'),
    ],
    ['the chain in reverse', authority.ca + good.certificate + good.key],
  ])('one with %s is read as a clean one', (_, content) => {
    expect(load(content).certificate.current.options).toEqual(load(clean).certificate.current.options);
  });

  test.each(['pkcs8', 'sec1'] as const)(
    'an encrypted %s key needs its password, which is never shown',
    (type) => {
      const key = createPrivateKey(good.key).export({
        type,
        format: 'pem',
        cipher: 'aes-256-cbc',
        passphrase: 'hunter2',
      });
      const content = (key + good.certificate).replaceAll('\n', '\r\n');
      expect(() => load(content)).toThrow('Set ssl.key.password');
      expect(() => load(content, { 'ssl.key.password': 'hunter3' })).toThrow(/^(?!.*hunter).*does not open/);
      expect(load(content, { 'ssl.key.password': 'hunter2' }).certificate.current.options.key).toBe(good.key);
    },
  );

  const issued = async (wanted: object) => {
    const { key, certificate } = await authority.issue(wanted);
    return key + certificate;
  };
  test.each([
    ['no key', () => good.certificate, 'holds no private key'],
    ['no certificate', () => good.key, 'holds no certificate'],
    ["another's key", async () => (await authority.issue()).key + good.certificate, 'matches no certificate'],
    ['half a chain', () => clean.slice(0, -100), 'cut short'],
    ['a lost line', () => good.key + good.certificate.replace(/\n.*\n/, '\n'), 'damaged certificate'],
    ['an old certificate', () => issued({ startsInMs: -2 * DAY_MS, endsInMs: -DAY_MS }), 'expired at'],
    ['an early certificate', () => issued({ startsInMs: DAY_MS }), 'not valid until'],
    ['JKS', () => Buffer.from('feedfeed00000002', 'hex'), 'keytool'],
    ['DER', () => new X509Certificate(good.certificate).raw, 'PKCS12 or DER'],
  ])('one with %s stops the start', async (_, make, cause) => {
    const content = await make();
    expect(() => load(content)).toThrow(StartupError);
    expect(() => load(content)).toThrow(new RegExp(`\\.pem \\(ssl.keystore.location\\) .*${cause}`));
  });

  test('a missing one stops the start', () => {
    const absent = join(authority.dir, 'absent.pem');
    expect(() => load('', { 'ssl.keystore.location': absent })).toThrow(
      `${absent} (ssl.keystore.location) does not exist.`,
    );
  });

  test('a certificate near its end gets a warning', async () => {
    expect(load(await issued({ startsInMs: -89 * DAY_MS, endsInMs: DAY_MS })).logged).toEqual([
      expect.stringContaining('expires soon'),
    ]);
    expect(load(clean).logged).toEqual([]);
  });

  test('a bad renewal leaves the last good certificate in use, and a good one replaces it', async () => {
    const { certificate, logged, path } = load(clean);
    const [first, next] = [certificate.current, await authority.issue()];
    writeFileSync(path, good.key + next.certificate);
    await eventually(() => expect(logged.join()).toMatch(/kept the earlier.*matches no certificate/));
    expect(certificate.current).toBe(first);
    writeFileSync(path, next.key + next.certificate);
    await eventually(() => expect(certificate.current.options.key).toBe(next.key));
  });
});

describe('the internal port', () => {
  const Echo = { name: 'echo' };

  async function service(more = {}) {
    const { config, logger, logged } = setting({
      'security.inter.broker.protocol': 'SSL',
      'ssl.keystore.location': good.keystoreFile,
      'ssl.truststore.location': authority.caFile,
      ...more,
    });
    const transport = new HttpTransport(config, logger);
    onTestFinished(() => transport.close());
    transport.credential.secret = 'secret';
    transport.handle(Echo, (request) => request);
    transport.accept(Echo, (channel) => ({
      onMessage: (message, payload) => channel.send(message, [payload]),
      onClose() {},
    }));
    const call = (address: string) => transport.call(address, Echo, { n: 1 }, { timeoutMs: 50_000 });
    return { transport, call, logged, address: await transport.listen() };
  }

  test('takes calls over TLS, and still only with the secret', async () => {
    const [caller, callee] = [await service(), await service()];
    // More calls than the pool has connections, so that some use the shared one.
    const calls = Array.from({ length: 8 }, () => caller.call(callee.address));
    expect(await Promise.all(calls)).toEqual(Array(8).fill({ n: 1 }));
    caller.transport.credential.secret = 'wrong';
    await expect(caller.call(callee.address)).rejects.toThrow("cluster's secret");
  });

  test('carries a channel over TLS, unless the authority is unknown', async () => {
    const caller = await service();
    const bytes = Buffer.alloc(2_000_000, 'payload');
    const echo = (address: string) =>
      new Promise((resolve, reject) => {
        const onMessage = (_: object, payload: Buffer) => resolve(payload.equals(bytes));
        caller.transport.open(address, Echo, { onMessage, onClose: reject }).send({}, [bytes]);
      });
    expect(await echo((await service()).address)).toBe(true);
    const unknown = await service({ 'ssl.keystore.location': (await stranger.issue()).keystoreFile });
    await expect(echo(unknown.address)).rejects.toThrow('certificate');
    expect(caller.logged).toEqual([expect.stringContaining('certificate is not accepted')]);
  });

  test('a service is not called if its authority is unknown, or its certificate is for another host', async () => {
    const unknown = await service({ 'ssl.keystore.location': (await stranger.issue()).keystoreFile });
    const misnamed = await service({
      'ssl.keystore.location': (await authority.issue({ hosts: ['localhost'] })).keystoreFile,
      'internal.advertised.host': 'localhost',
    });
    for (const { address } of [unknown, misnamed]) {
      const caller = await service();
      await expect(caller.call(address.replace('localhost', '127.0.0.1'))).rejects.toThrow('certificate');
      expect(caller.logged).toEqual([expect.stringContaining('certificate is not accepted')]);
    }
  });

  test('a service with TLS and one without cannot call each other, and the log says why', async () => {
    const [secure, plain] = [
      await service(),
      await service({ 'security.inter.broker.protocol': 'PLAINTEXT' }),
    ];
    await expect(secure.call(plain.address)).rejects.toThrow();
    await expect(plain.call(secure.address)).rejects.toThrow();
    await eventually(() =>
      expect(secure.logged).toEqual(Array(2).fill(expect.stringContaining('does not use TLS'))),
    );
  });

  test('a certificate that lacks the advertised host stops the start', async () => {
    await expect(service({ 'internal.advertised.host': 'broker-1' })).rejects.toThrow(
      'call this one at broker-1',
    );
  });

  test('a new authority is taken up on both sides without a restart', async () => {
    const [keystore, truststore] = [write(good.key + good.certificate), write(authority.ca)];
    const callee = await service({ 'ssl.keystore.location': keystore });
    const caller = await service({ 'ssl.truststore.location': truststore });
    const next = await stranger.issue();
    writeFileSync(keystore, next.key + next.certificate);
    await eventually(() => expect(callee.logged.join()).toContain('loaded renewed'));
    await expect(caller.call(callee.address)).rejects.toThrow('certificate');
    writeFileSync(truststore, authority.ca + stranger.ca);
    await eventually(async () => expect(await caller.call(callee.address)).toEqual({ n: 1 }));
  });

  test('closes although a caller is stuck in its handshake', async () => {
    const [caller, { transport, address }] = [await service(), await service()];
    const stuck = connect(Number(address.split(':')[1]), '127.0.0.1')
      .on('error', () => {})
      .resume();
    await once(stuck, 'connect');
    // Connections are accepted in order.
    await caller.call(address);
    await transport.close();
    await eventually(() => expect(stuck.destroyed).toBe(true));
  });
});
