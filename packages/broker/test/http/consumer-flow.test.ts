import { encodeBatch, stampBatch } from '@highwater/protocol';
import { sleep } from '@highwater/runtime';
import { systemClock } from '@highwater/runtime/system';
import { describe, expect, test } from 'vitest';
import { eventually, open, problemOf, startFront } from './support/front.ts';

const MIB = 1024 * 1024;
const STREAM = 'GET /v1/topics/t/stream HTTP/1.1\r\nhost: localhost\r\n\r\n';
const NOTHING = { pages: [], gaps: [], unavailable: [] };

/** A hundred times as fast. */
const fastClock = {
  ...systemClock,
  monotonicMs: () => 100 * systemClock.monotonicMs(),
  after: (delayMs, action) => systemClock.after(delayMs / 100, action),
};

function pageOf(offset, sizeBytes) {
  const batches = encodeBatch([
    { key: null, value: Buffer.alloc(sizeBytes, 'x'), headers: [], timestampMs: 1 },
  ]);
  stampBatch(batches, offset, 0);
  return { ...NOTHING, pages: [{ topic: 't', partition: 0, offset, batches }] };
}

/** A front whose one partition answers each read of a stream or a poll with `answer`. */
async function startWith(answer, settings = {}, clock = systemClock) {
  const front = await startFront(settings, clock);
  const reads = [];
  const read = async (request, signal) => {
    reads.push(request);
    const pages = answer(request);
    if (pages === undefined) await sleep(clock, request.waitMs, signal);
    return pages ?? NOTHING;
  };
  front.api.consumers = {
    findTopic: () => ({ id: 'id', partitionCount: 1 }),
    readMany: async ([position], { waitMs }, signal) =>
      read({ offset: Number(position.offset) || 0, waitMs }, signal),
    poll: async (request, signal) => ({
      ...(await read(request, signal)),
      assignment: [],
      rebalancing: false,
      cursorAfter: (offsets) => `after:${offsets}`,
    }),
  };
  const poll = (body = {}) =>
    fetch(`${front.url}/v1/groups/g/members/m/poll`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ topics: ['t'], waitMs: 60_000, ...body }),
    });
  return { ...front, reads, poll };
}

async function openPaused(port) {
  const client = await open(port, STREAM);
  client.socket.pause();
  return client;
}

describe('a stream', () => {
  test('with nothing to say sends comments, and reports an unavailable partition once', async () => {
    const unavailable = [{ topic: 't', partition: 0, code: 'LEADER_NOT_AVAILABLE', detail: 'None.' }];
    const { port } = await startWith(() => ({ ...NOTHING, unavailable }), {}, fastClock);
    const client = await open(port, STREAM);
    await client.sees(/\n: keep-alive\n\n.*\n: keep-alive\n\n/s);
    expect(client.received.match(/event: unavailable\n.*LEADER_NOT_AVAILABLE/g)).toHaveLength(1);
  });

  test('reads no further while its client pauses, however long that is', async () => {
    const { port, reads } = await startWith(({ offset }) => pageOf(offset, 15 * MIB), {}, fastClock);
    const client = await openPaused(port);
    await eventually(() => reads.length).toBe(1);
    await sleep(fastClock, 60_000);
    expect(reads).toHaveLength(1);
    client.socket.removeAllListeners('data').resume();
    await eventually(() => reads.slice(0, 3).map(({ offset }) => offset)).toEqual([0, 1, 2]);
    client.socket.destroy();
  });

  test('counts as a waiting read until its client leaves', async () => {
    const { port, poll, errors } = await startWith(({ cursor }) => cursor && NOTHING, {
      'http.max.waiting.reads': '1',
    });
    const client = await open(port, STREAM);
    await client.sees(/retry:/);
    expect((await problemOf(poll())).detail).toContain('http.max.waiting.reads');
    client.socket.destroy();
    await eventually(async () => (await poll({ cursor: 'c' })).status).toBe(200);
    expect(errors).toEqual([]);
  });

  test('that fails unexpectedly ends with a problem, and the log has the cause', async () => {
    const { url, errors } = await startWith(() => {
      throw new Error('/secret/path');
    });
    const text = await (await fetch(`${url}/v1/topics/t/stream`)).text();
    expect(text).toMatch(/event: problem\ndata: .*UNKNOWN_SERVER_ERROR.*\n\n$/);
    expect([text.includes('secret'), errors.length]).toEqual([false, 1]);
  });
});

describe('a poll', () => {
  test('that finds no room takes it from paused streams, and is read again without joining again', async () => {
    const { port, poll, reads } = await startWith(() => pageOf(0, 15 * MIB));
    for (let count = 0; count < 3; count++) await openPaused(port);
    await eventually(() => reads.length).toBe(3);
    const { records, cursor } = await (await poll()).json();
    expect([records.length, cursor]).toEqual([1, 'after:1']);
    expect(reads.slice(3)).toMatchObject([
      { cursor: undefined, waitMs: 60_000 },
      { cursor: 'after:', waitMs: 0 },
    ]);
  });

  test('that waits keeps no memory from writes, and is answered when the broker stops', async () => {
    const { front, poll, post, reads } = await startWith(() => undefined, {
      'queued.max.request.bytes': '800',
    });
    const waiting = poll({ cursor: 'c'.repeat(200) });
    await eventually(() => reads.length).toBe(1);
    expect((await post('1')).status).toBe(200);
    const closed = front.close();
    expect(await (await waiting).json()).toEqual({
      records: [],
      cursor: 'after:',
      assignment: [],
      rebalancing: false,
    });
    await closed;
  });
});
