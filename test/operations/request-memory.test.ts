import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { connect, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Broker, startBroker } from '@highwater/broker';
import { parseConfig } from '@highwater/config';
import { startController } from '@highwater/controller';
import { startCoordinator } from '@highwater/coordinator';
import { createEnvironment } from '@highwater/service';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AppendForwarder } from '../../packages/broker/src/core/forwarding/write/append-forwarder.ts';
import { RecordWriter } from '../../packages/broker/src/core/forwarding/write/record-writer.ts';
import { NDJSON, send } from '../support/http.ts';
import { batchOf, offsetAt, produce } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';

const KIB = 1024;
const MIB = 1024 * KIB;
const POOL_BYTES = 32 * MIB;
/** What the broker reckons that a parsed record takes. */
const RECORD_BYTES = 256;

/** While `held` is set, no sync of a log finishes, so Kafka's writes stay in progress. */
const writes = await vi.hoisted(async () => {
  const { default: fs } = await import('node:fs');
  const { syncBuiltinESMExports } = await import('node:module');
  const state: { held?: Promise<void> } = {};
  const { fdatasync } = fs;
  fs.fdatasync = (fd, done) => void Promise.resolve(state.held).then(() => fdatasync(fd, done));
  syncBuiltinESMExports();
  return state;
});

/**
 * Holds up every write, or only the HTTP writes to one topic, until the returned function is called. No HTTP write
 * that is held reaches its leader, even with acks=0.
 */
function holdWrites(topic?: string) {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  if (!topic) writes.held = held;
  const { send } = AppendForwarder.prototype;
  const spy = vi.spyOn(AppendForwarder.prototype, 'send').mockImplementation(async function (...call) {
    if (!topic || call[0].id.topic === topic) await held;
    return send.apply(this, call);
  });
  onTestFinished(() => {
    release();
    spy.mockRestore();
  });
  return release;
}

/** A cluster of one broker in this process, where the test can see the broker's own sockets. */
async function startServices() {
  const dir = mkdtempSync(join(tmpdir(), 'highwater-memory-'));
  const start = async (role, startService, own = {}) => {
    const values = { 'metadata.url': `file:${join(dir, 'metadata')}`, 'log.level': 'silent', ...own };
    const { config } = parseConfig(role, values);
    return startService(config, await createEnvironment(config, role));
  };
  const joining = vi.spyOn(Broker.prototype, 'start');
  const services = await Promise.all([
    start('broker', startBroker, {
      'broker.id': '1',
      'log.dirs': join(dir, 'logs'),
      listeners: 'PLAINTEXT://127.0.0.1:0',
      'default.replication.factor': '1',
      'queued.max.request.bytes': `${POOL_BYTES}`,
    }),
    start('coordinator', startCoordinator),
    start('controller', startController),
  ]);
  const [[{ port }]] = joining.mock.calls[0];
  joining.mockRestore();
  onTestFinished(async () => {
    for (const service of services) await service.stop();
    rmSync(dir, { recursive: true, force: true });
  });
  const url = `http://127.0.0.1:${port}`;
  for (const name of ['http', 'kafka'])
    expect((await send('POST', `${url}/v1/topics`, { name, partitions: 1 })).status).toBe(201);
  return { url, port };
}

/**
 * Measures without the pool's own counters: the bytes that the broker has read from its clients, and the records
 * that it has parsed. While writes are held up, all of those are still in memory.
 */
function watchIntake(port: number) {
  const sockets: Socket[] = [];
  const onSocket = ({ socket }) => socket.localPort === port && sockets.push(socket);
  subscribe('net.server.socket', onSocket);
  const writing = vi.spyOn(RecordWriter.prototype, 'write');
  onTestFinished(() => {
    unsubscribe('net.server.socket', onSocket);
    writing.mockRestore();
  });
  const measure = () =>
    sockets.reduce((sum, { bytesRead }) => sum + bytesRead, 0) +
    writing.mock.calls.reduce((sum, [, records]) => sum + records.length * RECORD_BYTES, 0);
  /** Resolves once the broker holds this part of its pool and has stopped taking more. */
  return async function settledBytes(part = 0.65) {
    const samples: number[] = [];
    const hasSettled = () => samples.unshift(measure()) > 10 && samples[0] === samples[10];
    await expect
      .poll(() => hasSettled() && samples[0] > part * POOL_BYTES, { interval: 25, timeout: 20_000 })
      .toBe(true);
    return samples[0];
  };
}

/** Each request has a connection of its own. Resolves to the reply's status. */
function post(url: string, body: Buffer, type = NDJSON) {
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', agent: false, headers: { 'content-type': type } }, (response) =>
      response.resume().on('end', () => resolve(response.statusCode)),
    )
      .on('error', reject)
      .end(body);
  });
}

const times = (length: number, run) => Promise.all(Array.from({ length }, (_, index) => run(index)));
const lines = (count: number, sizeBytes: number) =>
  Buffer.from(`"${'x'.repeat(sizeBytes - 3)}"\n`.repeat(count));

/** Each flood checks its own replies. Between them they send five times the pool. */
function floodsOf(url: string) {
  const records = `${url}/v1/topics/http/records`;
  const write = (count: number, body: Buffer) =>
    times(count, async () => expect(await post(records, body)).toBe(200));
  const poll = Buffer.from(JSON.stringify({ topics: ['kafka'], waitMs: 30_000, maxRecords: 1 }).padEnd(MIB));
  const batch = batchOf(['x'.repeat(512 * KIB)]);
  return {
    large: () => write(16, lines(4, 512 * KIB)),
    small: () => write(20, lines(1, 10 * KIB)),
    tiny: () => write(16, lines(8000, 3)),
    async unacknowledged() {
      const body = lines(1, 512 * KIB);
      for (let count = 0; count < 64; count++) expect(await post(`${records}?acks=0`, body)).toBe(202);
    },
    polls: () =>
      times(12, async (index) =>
        expect(await post(`${url}/v1/groups/g${index}/members/m/poll`, poll, 'application/json')).toBe(200),
      ),
    kafka: () =>
      times(4, async () => {
        using client = await WireClient.connect(url);
        await times(20, async () => expect((await produce(client, 'kafka', batch)).errorCode).toBe(0));
      }),
  };
}

/** The exceptions in docs/internals/memory.md: one request of each kind, and what is read ahead of each large one. */
const ONE_OF_EACH_BYTES = 2 * MIB + 8000 * RECORD_BYTES + MIB + 512 * KIB;
const READ_AHEAD_BYTES = (16 + 1 + 12 + 4) * 256 * KIB;
/** Records that acks=0 has queued stop just short of half the pool. */
const QUEUED_PART = 0.45;

test.each([
  ['all at once', undefined],
  ['acks=0 first', 'unacknowledged'],
  ['Kafka first', 'kafka'],
])('floods on both fronts stay within queued.max.request.bytes, and then complete: %s', async (_, first) => {
  const { url, port } = await startServices();
  const floods = floodsOf(url);
  const settledBytes = watchIntake(port);
  const release = holdWrites();

  const running = first ? [floods[first]()] : [];
  const heldByFirstBytes = first ? await settledBytes(first === 'kafka' ? undefined : QUEUED_PART) : 0;
  for (const [name, flood] of Object.entries(floods)) if (name !== first) running.push(flood());
  const heldBytes = await settledBytes();
  release();
  await Promise.all(running);
  expect(heldBytes).toBeLessThanOrEqual(POOL_BYTES + ONE_OF_EACH_BYTES + READ_AHEAD_BYTES);
  expect(heldByFirstBytes).toBeLessThanOrEqual(POOL_BYTES);

  using client = await WireClient.connect(url);
  expect((await offsetAt(client, 'kafka', -1)).offset).toBe(4 * 20);
  await expect
    .poll(async () => (await offsetAt(client, 'http', -1)).offset, { timeout: 20_000 })
    .toBe(16 * 4 + 20 + 16 * 8000 + 64);
});

test('a client that sends acks=0 writes to a stuck partition holds up only itself', async () => {
  const { url, port } = await startServices();
  const settledBytes = watchIntake(port);
  const release = holdWrites('http');
  const flood = (async () => {
    for (let count = 0; count < 16; count++)
      expect(await post(`${url}/v1/topics/http/records?acks=0`, lines(8000, 3))).toBe(202);
  })();
  await settledBytes(QUEUED_PART);

  const answered = vi.fn();
  const other = post(`${url}/v1/topics/kafka/records`, lines(1, 10)).then(answered);
  await expect.poll(() => answered.mock.calls, { timeout: 10_000 }).toEqual([[200]]);
  release();
  await Promise.all([flood, other]);
});

test("writes that are stuck on one front leave room for the other front's writes to healthy topics", async () => {
  const { url, port } = await startServices();
  const settledBytes = watchIntake(port);
  const release = holdWrites('http');
  // The parsed records of these take more than the common part of the pool.
  const stuck = times(2, () => post(`${url}/v1/topics/http/records`, lines(100_000, 10)));
  await settledBytes();

  // This request stays half sent, so it keeps its memory, and would keep the overdraft if it had that.
  const slow = connect(port, '127.0.0.1')
    .on('error', () => {})
    .resume();
  onTestFinished(() => void slow.destroy());
  const head = Buffer.from([0, 0x30, 0, 0, 0, 0, 0, 9]);
  const beforeBytes = await settledBytes();
  slow.write(Buffer.concat([head, Buffer.alloc(2 * MIB)]));
  await settledBytes((beforeBytes + 2 * MIB) / POOL_BYTES);

  using client = await WireClient.connect(url);
  const answered = vi.fn();
  const others = Promise.all([
    produce(client, 'kafka', batchOf(['x'.repeat(512 * KIB)])).then(({ errorCode }) => errorCode),
    post(`${url}/v1/topics/kafka/records`, lines(1, 10)),
  ]).then(answered);
  await expect.poll(() => answered.mock.calls, { timeout: 10_000 }).toEqual([[[0, 200]]]);
  expect(slow.readableEnded || slow.destroyed).toBe(false);
  release();
  expect(await stuck).toEqual([200, 200]);
  await others;
});
