import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { MAX_WAITING_UPLOADS } from '../../src/http/limits.ts';
import { eventually, line, open, problemOf, startFront, writeHead } from './support/front.ts';

const KIB = 1024;
const MIB = 1024 * KIB;
const EXPECT = 'expect: 100-continue\r\n';
const READ = '/v1/topics/t/partitions/0/records';

describe('request bodies', () => {
  test('hold their memory until the write is done, and small ones pass large ones', async () => {
    // Large bodies get just over half of this, which is room for two.
    const { api, post } = await startFront({ 'queued.max.request.bytes': `${2 * MIB}` });
    const release = api.hold();
    const replies = [1, 2, 3, 4].map(() => post(line(400 * KIB)));
    await eventually(() => api.writes.length).toBe(2);
    replies.push(post(line(10)));
    await eventually(() => api.writes.map(([{ value }]) => value.length > 10)).toEqual([true, true, false]);
    release();
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
  });

  test('are asked for only when there is room, and get 429 if none comes', async () => {
    const { api, port, post } = await startFront({
      'queued.max.request.bytes': '800',
      'request.timeout.ms': '200',
    });
    const release = api.hold();
    const first = post(line(100));
    await eventually(() => api.writes.length).toBe(1);
    const second = await open(port, writeHead(100, EXPECT));
    await second.sees(/^HTTP\/1.1 429 .*retry-after: 1.*queued.max.request.bytes/s);
    release();
    await first;
    await (await open(port, writeHead(100, EXPECT))).sees(/^HTTP\/1.1 100 /);
  });

  test('wait in a queue of bounded length', async () => {
    const { api, port } = await startFront({ 'queued.max.request.bytes': '800' });
    const release = api.hold();
    const clients = [];
    while (clients.length < MAX_WAITING_UPLOADS + 4)
      clients.push(await open(port, writeHead(100) + line(100)));
    const count = (status) =>
      clients.filter(({ received }) => received.startsWith(`HTTP/1.1 ${status}`)).length;
    await eventually(() => count(429)).toBe(3);
    release();
    await eventually(() => count(200)).toBe(MAX_WAITING_UPLOADS + 1);
  });

  test('that stall lose their memory to those that wait', async () => {
    const { api, port, post } = await startFront({
      'queued.max.request.bytes': '800',
      'request.timeout.ms': '600000',
    });
    const stalled = await open(port, `${writeHead(100, EXPECT)}1\n`);
    await stalled.sees(/100 Continue/);
    expect((await post(line(100))).status).toBe(200);
    await stalled.sees(/408 .*UPLOAD_TIMED_OUT.*after 2 bytes/s);
    expect(api.writes).toHaveLength(1);
  });

  test('that are abandoned store nothing and free their memory', async () => {
    const { api, port, post, errors } = await startFront({ 'queued.max.request.bytes': '800' });
    const client = await open(port, `${writeHead(100, EXPECT)}1\n`);
    await client.sees(/100 Continue/);
    client.socket.destroy();
    expect((await post(line(100))).status).toBe(200);
    expect(api.writes).toHaveLength(1);
    expect(errors).toEqual([]);
  });

  test('of many tiny records wait for those parsed before them', async () => {
    const { api, url, port } = await startFront({ 'queued.max.request.bytes': `${MIB}` });
    const release = api.hold();
    const request = writeHead(10_000, EXPECT) + '1\n'.repeat(5000);
    const clients = [await open(port, request), await open(port, request)];
    for (const client of clients) await client.sees(/100 Continue/);
    await fetch(`${url}/health/live`);
    expect(api.writes).toHaveLength(1);
    release();
    for (const client of clients) await client.sees(/200 OK/);
  });

  test.each([3, 64 * KIB, 64 * KIB + 1, 100 * KIB, MIB])(
    'of %i bytes arrive whole, sized or chunked',
    async (size) => {
      const { api, post } = await startFront({ 'http.max.body.bytes': `${MIB}` });
      const text = line(size);
      expect((await post(text)).status).toBe(200);
      expect((await post(Readable.from(text.match(/.{1,7000}/gs)))).status).toBe(200);
      expect(api.writes.map(([{ value }]) => `${value}\n` === text)).toEqual([true, true]);
    },
  );

  test('over the limit are refused before they are sent, or as soon as they pass it', async () => {
    const { api, port, post } = await startFront({ 'http.max.body.bytes': `${MIB}` });
    await (await open(port, writeHead(MIB + 1, EXPECT))).sees(/^HTTP\/1.1 413 .*http.max.body.bytes/s);
    expect((await problemOf(post(Readable.from([line(MIB), '1'])))).code).toBe('MESSAGE_TOO_LARGE');
    expect(api.writes).toEqual([]);
  });

  test('over the limit are drained, so a client that reads only after sending sees why', async () => {
    const { port } = await startFront({ 'http.max.body.bytes': `${MIB}` });
    const client = await open(port, writeHead(24 * MIB, 'connection: close\r\n'));
    client.socket.pause();
    expect(await new Promise((resolve) => client.socket.write(Buffer.alloc(24 * MIB), resolve))).toBeFalsy();
    client.socket.resume();
    await client.sees(/413 .*Split it/s);
  });
});

describe('reads', () => {
  test('that wait are bounded in number, and give up their place when the client leaves', async () => {
    const { api, url, port, post } = await startFront({ 'http.max.waiting.reads': '1' });
    const first = await open(port, `GET ${READ}?waitMs=60000 HTTP/1.1\r\nhost: localhost\r\n\r\n`);
    await eventually(() => api.reads.length).toBe(1);
    expect((await problemOf(fetch(`${url}${READ}?waitMs=60000`))).detail).toContain('http.max.waiting.reads');
    expect((await fetch(url + READ)).status).toBe(200);

    first.socket.destroy();
    await eventually(() => api.reads[0].signal.aborted).toBe(true);
    const next = fetch(`${url}${READ}?waitMs=60000`);
    await eventually(() => api.reads.length).toBe(3);
    await post('7');
    expect((await (await next).json()).records).toMatchObject([{ value: 7 }]);
  });

  test('whose replies are not taken are cut off when others need the memory', async () => {
    const { api, url, port, post } = await startFront({ 'request.timeout.ms': '600000' });
    await post(line(15 * MIB));
    const idle = [];
    while (idle.length < 3) {
      idle.push(await open(port, `GET ${READ} HTTP/1.1\r\nhost: localhost\r\n\r\n`));
      idle.at(-1).socket.pause();
    }
    await eventually(() => api.reads.length).toBe(3);
    await post('1');

    const page = await (await fetch(url + READ)).json();
    expect(page.records[0].value).toHaveLength(15 * MIB - 3);
    // It found no room at first, so it was dropped and read again.
    expect(api.reads.slice(3).map(({ request }) => request.untilOffset)).toEqual([undefined, 1]);
    idle[0].socket.resume();
    await eventually(() => idle[0].ended).toBe(true);
    expect(idle[0].received.length).toBeLessThan(15 * MIB);
  });
});
