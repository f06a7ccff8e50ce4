import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect as connectPlain } from 'node:net';
import { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import { systemClock } from '@highwater/runtime/system';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createAuthority } from '../../../../test/support/certificates.ts';
import { REQUEST_HEAD_TIMEOUT_MS } from '../../src/http/limits.ts';
import { eventually, line, open, problemOf, startFront, writeHead } from './support/front.ts';

const authority = await createAuthority();
const issued = await authority.issue();
afterAll(authority.remove);

const TLS = { listeners: 'SSL://127.0.0.1:0', 'ssl.keystore.location': issued.keystoreFile };
const LIVE = 'GET /health/live HTTP/1.1\r\nconnection: close\r\n\r\n';

async function secure(port: number, options = {}) {
  const socket = connect({ host: '127.0.0.1', port, ca: authority.ca, ...options });
  onTestFinished(() => void socket.destroy());
  await once(socket, 'secureConnect');
  return socket;
}

async function exchange(socket, request: string) {
  socket.write(request);
  return Buffer.concat(await socket.toArray()).toString();
}

const isServed = (port: number) =>
  secure(port)
    .then((socket) => exchange(socket, LIVE))
    .then(
      (reply) => reply.includes('200 OK'),
      () => false,
    );

/** A client that says hello, hears the answer, and goes no further. */
async function halfShaken(port: number) {
  const client = await open(port);
  const oneWay = new Duplex({ read() {}, write: (chunk, _, done) => client.socket.write(chunk, done) });
  const socket = connect({ socket: oneWay });
  onTestFinished(() => void socket.destroy());
  await eventually(() => client.received).not.toBe('');
  return client;
}

test.each(['TLSv1.2', 'TLSv1.3'])('a large first request arrives whole over %s', async (maxVersion) => {
  const { port, api } = await startFront(TLS);
  const socket = await secure(port, { maxVersion });
  expect(socket.getProtocol()).toBe(maxVersion);
  expect(await exchange(socket, writeHead(500_000, 'connection: close\r\n') + line(500_000))).toContain(
    '200 OK',
  );
  expect(api.writes[0][0].value).toHaveLength(499_999);
});

test('older versions of TLS are refused, after a renewal too', async () => {
  const path = authority.write(issued.key + issued.certificate);
  const reloading = { 'ssl.keystore.location': path, 'ssl.reload.interval.ms': '10' };
  const [usual, strict] = [
    await startFront(TLS),
    await startFront({ ...TLS, ...reloading, 'ssl.enabled.protocols': 'TLSv1.3' }),
  ];
  const old = { minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'DEFAULT@SECLEVEL=0' };
  await expect(secure(usual.port, old)).rejects.toThrow('alert protocol version');

  const earlier = await secure(strict.port);
  const next = await authority.issue({ hosts: ['127.0.0.1', 'renewed.test'] });
  writeFileSync(path, next.key + next.certificate);
  await eventually(async () => (await secure(strict.port)).getPeerCertificate().subjectaltname).toContain(
    'renewed.test',
  );
  await expect(secure(strict.port, { maxVersion: 'TLSv1.2' })).rejects.toThrow('alert protocol version');
  expect(await exchange(earlier, LIVE)).toContain('200 OK');
});

test('a client that is wrong about TLS is told what it can understand', async () => {
  const [tls, plain] = [await startFront(TLS), await startFront()];
  expect(await problemOf(tls.post('1'))).toMatchObject({
    status: 400,
    detail: expect.stringContaining('Use https://'),
  });
  expect(tls.api.writes).toEqual([]);
  const kafka = await open(tls.port, '\0\0\0\x0a');
  await eventually(() => kafka.ended).toBe(true);
  expect(kafka.received).toBe('');
  await expect(secure(plain.port)).rejects.toThrow(/wrong version number|packet length too long/);
});

test('max.connections counts those that are silent, in a handshake, or served', async () => {
  const { port } = await startFront({ ...TLS, 'max.connections': '3' });
  await open(port);
  const shaking = await halfShaken(port);
  (await secure(port)).write('GET /hea');
  expect(await isServed(port)).toBe(false);
  shaking.socket.end();
  await eventually(() => shaking.ended).toBe(true);
  await eventually(() => isServed(port)).toBe(true);
});

// Elsewhere, loopback has one address.
test.runIf(process.platform === 'linux')('an address at its limit keeps no other out', async () => {
  const { port } = await startFront({ 'max.connections.per.ip': '2' });
  const from = (localAddress: string) =>
    exchange(connectPlain({ host: '127.0.0.1', port, localAddress }), LIVE).catch(() => '');
  const [first] = [await open(port), await open(port)];
  expect(await from('127.0.0.1')).toBe('');
  expect(await from('127.0.0.2')).toContain('200 OK');
  first.socket.destroy();
  await eventually(() => from('127.0.0.1')).toContain('200 OK');
});

test('one deadline ends connections that stall before, in or after the handshake, and no other', async () => {
  const deadlines = new Set<() => void>();
  const clock = {
    ...systemClock,
    after(delayMs: number, action: () => void) {
      if (delayMs !== REQUEST_HEAD_TIMEOUT_MS) return systemClock.after(delayMs, action);
      deadlines.add(action);
      return { cancel: () => deadlines.delete(action) };
    },
  };
  const { port } = await startFront(TLS, clock);
  const [silent, shaking] = [await open(port), await halfShaken(port)];
  const mute = (await secure(port)).on('error', () => {}).resume();
  const served = await secure(port);
  served.write('GET /health/live HTTP/1.1\r\n\r\n');
  await once(served, 'readable');

  for (const pass of deadlines) pass();
  await eventually(() => [silent.ended, shaking.ended, mute.destroyed]).toEqual([true, true, true]);
  expect((await exchange(served, LIVE)).match(/200 OK/g)).toHaveLength(2);
});

test('closing does not wait for a handshake', async () => {
  const { port, front } = await startFront(TLS);
  const shaking = await halfShaken(port);
  await front.close();
  await eventually(() => shaking.ended).toBe(true);
});
