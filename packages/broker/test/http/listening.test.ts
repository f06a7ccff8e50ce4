import { readFileSync } from 'node:fs';
import { StartupError } from '@highwater/protocol';
import { expect, test } from 'vitest';
import { shareDescriptors } from '../../src/descriptors.ts';
import { eventually, line, open, problemOf, startFront, writeHead } from './support/front.ts';

const TWO_LISTENERS = { 'listener.security.protocol.map': 'A:PLAINTEXT,B:PLAINTEXT' };

test('each listener describes the cluster under its own name', async () => {
  const { front } = await startFront({ ...TWO_LISTENERS, listeners: 'A://127.0.0.1:0,B://127.0.0.1:0' });
  for (const { name, port } of front.listeners)
    expect(await (await fetch(`http://127.0.0.1:${port}/v1/cluster`)).json()).toEqual({ clusterId: name });
  expect(front.listeners).toHaveLength(2);
});

test('a port in use stops the start, naming the address and the key', async () => {
  const { port } = await startFront();
  const starting = startFront({ ...TWO_LISTENERS, listeners: `A://127.0.0.1:0,B://127.0.0.1:${port}` });
  await expect(starting).rejects.toThrow(StartupError);
  await expect(starting).rejects.toThrow(new RegExp(`B://127.0.0.1:${port}.*listeners.*already in use`));
});

test('in a large cluster, the connections between brokers come out of the share of the clients', () => {
  const shares = [2, 10].map((peerCount) => ({ ...shareDescriptors(1024, () => peerCount) }));
  expect(shares).toMatchObject([
    { logFiles: 448, clientConnections: 448 },
    { logFiles: 448, clientConnections: 352 },
  ]);
});

test('clients past their share of the descriptors are turned away, until one leaves', async () => {
  const descriptors = shareDescriptors(132);
  expect(descriptors).toMatchObject({ logFiles: 2, clientConnections: 2 });
  const { port, url } = await startFront({}, undefined, descriptors);
  const live = 'GET /health/live HTTP/1.1\r\n\r\n';
  const [first, second] = [await open(port, live), await open(port, live)];
  await Promise.all([first.sees(/live/), second.sees(/live/)]);
  const isServed = () =>
    fetch(`${url}/health/live`).then(
      ({ ok }) => ok,
      () => false,
    );
  expect(await isServed()).toBe(false);

  first.socket.destroy();
  await eventually(isServed).toBe(true);
});

test('a broker that is not ready is live, and says why', async () => {
  const { api, url } = await startFront();
  api.notReady = 'It has not joined.';
  expect((await fetch(`${url}/health/live`)).status).toBe(200);
  expect(await problemOf(fetch(`${url}/health/ready`))).toMatchObject({ status: 503, detail: api.notReady });
  api.notReady = undefined;
  expect((await fetch(`${url}/health/ready`, { method: 'HEAD' })).status).toBe(200);
});

test('closing ends waiting reads, answers writes in progress, and takes no more', async () => {
  const { api, front, url, port, post } = await startFront();
  const release = api.hold();
  const write = post('1');
  const read = fetch(`${url}/v1/topics/t/partitions/0/records?waitMs=60000`);
  const uploading = await open(port, writeHead(10, 'expect: 100-continue\r\n'));
  const idle = await open(port, 'GET /health/live HTTP/1.1\r\n\r\n');
  await Promise.all([uploading.sees(/100 Continue/), idle.sees(/live/)]);
  await eventually(() => [api.writes.length, api.reads.length]).toEqual([1, 1]);

  const closing = front.close();
  idle.socket.write(writeHead(10) + line(10));
  uploading.socket.write(line(10));
  expect(await (await read).json()).toMatchObject({ records: [], nextOffset: 0 });
  await eventually(() => idle.ended).toBe(true);
  release();
  expect((await write).status).toBe(200);
  expect((await write).headers.get('connection')).toBe('close');
  await uploading.sees(/200 OK/);
  await closing;
  expect(api.writes).toHaveLength(2);
});

test('closing does not hang on silent or stalled connections', async () => {
  const { front, port } = await startFront({ 'request.timeout.ms': '600000' });
  const clients = [await open(port), await open(port, 'POST /v1/top')];
  const stalled = await open(port, writeHead(10, 'expect: 100-continue\r\n'));
  await stalled.sees(/100 Continue/);
  await front.close();
  await stalled.sees(/503 .*stopping/s);
  await eventually(() => [...clients, stalled].every(({ ended }) => ended)).toBe(true);
});

test("an idle connection outlasts a load balancer's 600 s, unless the setting says otherwise", async () => {
  const live = 'GET /health/live HTTP/1.1\r\n\r\n';
  const usual = await open((await startFront()).port, live);
  await usual.sees(/keep-alive: timeout=660\r/i);
  const brief = await open((await startFront({ 'http.keep.alive.timeout.ms': '1000' })).port, live);
  await brief.sees(/keep-alive: timeout=1\r/i);
  await eventually(() => brief.ended).toBe(true);
  expect(usual.ended).toBe(false);
  usual.socket.end();
});

test.runIf(process.platform === 'linux')('a silent connection gets TCP probes within a minute', async () => {
  const { port } = await startFront();
  const { socket } = await open(port);
  const [local, remote] = [port, socket.localPort].map((one) => one.toString(16).padStart(4, '0'));
  // The kernel's timer 2 is the keep-alive, and it counts hundredths of a second.
  const row = new RegExp(`:${local} \\w+:${remote} 01 \\S+ 02:(\\w+)`, 'i');
  const secondsLeft = () => Number.parseInt(row.exec(readFileSync('/proc/net/tcp', 'utf8'))?.[1], 16) / 100;
  await eventually(secondsLeft).toBeLessThanOrEqual(60);
});
