import { once } from 'node:events';
import { connect } from 'node:net';
import { parseConfig } from '@highwater/config';
import { ClusterImage } from '@highwater/metadata';
import { encodeBatch, stampBatch } from '@highwater/protocol';
import { Notifier } from '@highwater/runtime';
import { systemClock } from '@highwater/runtime/system';
import { expect, onTestFinished } from 'vitest';
import { AccessControl } from '../../../src/access/access-control.ts';
import { KnownUsers } from '../../../src/core/membership/known-users.ts';
import { shareDescriptors } from '../../../src/descriptors.ts';
import { buildHttpFront } from '../../../src/http/app.ts';
import { divideRequestMemory } from '../../../src/memory/request-memory.ts';
import { listen } from '../../../src/network/listeners.ts';

/** One partition in memory, whose writes a test can hold back. */
class HeldBroker {
  writes = [];
  reads = [];
  notReady = undefined;
  gate = undefined;
  monitoring = { noteRequest() {} };
  #batches = [];
  #endOffset = 0;
  #appended = new Notifier(systemClock);

  /** Writes wait until the returned function is called. */
  hold() {
    let open = () => {};
    this.gate = new Promise((resolve) => {
      open = resolve;
    });
    return open;
  }

  whyNotReady() {
    return this.notReady;
  }

  describeCluster(listenerName) {
    return { clusterId: listenerName };
  }

  async write(_topic, records) {
    this.writes.push(records);
    await this.gate;
    const baseOffset = this.#endOffset;
    const batch = encodeBatch(records);
    stampBatch(batch, baseOffset, 0);
    this.#batches.push(batch);
    this.#endOffset += records.length;
    this.#appended.notify();
    return { partitions: records.map(() => 0), offsets: records.map((_, index) => baseOffset + index) };
  }

  async read(request, signal) {
    this.reads.push({ request, signal });
    await this.#appended.until(() => this.#endOffset > 0, request.waitMs, signal);
    return {
      offset: 0,
      batches: Buffer.concat(this.#batches),
      startOffset: 0,
      highWatermark: this.#endOffset,
      lastStableOffset: this.#endOffset,
      leaderEpoch: 0,
    };
  }
}

/** A front on a free loopback port, closed when the test ends. */
export async function startFront(settings = {}, clock = systemClock, descriptors = shareDescriptors()) {
  const api = new HeldBroker();
  const errors = [];
  const logger = { debug() {}, info() {}, warn() {}, error: (fields) => errors.push(fields) };
  const { config } = parseConfig('broker', {
    'broker.id': '1',
    'metadata.url': 'file:unused',
    listeners: 'PLAINTEXT://127.0.0.1:0',
    ...settings,
  });
  const context = { config, clock, logger };
  const metadata = { image: new ClusterImage(), listen() {} };
  const access = new AccessControl(context, { metadata, users: new KnownUsers(context, metadata) });
  const memory = divideRequestMemory(clock, config['queued.max.request.bytes']);
  const http = await buildHttpFront({
    api,
    access,
    memory,
    decoder: { decodes: () => false },
    config,
    logger,
    clock,
  });
  const front = await listen({ config, logger, clock }, { http }, descriptors);
  onTestFinished(() => front.close());
  const { port } = front.listeners[0];
  const url = `http://127.0.0.1:${port}`;
  const post = (body, type = 'application/x-ndjson', query = '') =>
    fetch(`${url}/v1/topics/t/records${query}`, {
      method: 'POST',
      headers: { 'content-type': type },
      body,
      duplex: 'half',
    });
  return { api, front, port, url, post, errors };
}

/** A raw connection, for what `fetch` will not do. */
export async function open(port, text = '') {
  const socket = connect({ port, host: '127.0.0.1', allowHalfOpen: true });
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  const client = {
    socket,
    received: '',
    ended: false,
    sees: (pattern) => expect.poll(() => client.received, { timeout: 20_000 }).toMatch(pattern),
  };
  const onEnd = () => {
    client.ended = true;
  };
  socket.on('error', onEnd).on('end', onEnd);
  socket.on('data', (chunk) => {
    client.received += chunk.toString('latin1');
  });
  socket.write(text);
  return client;
}

export function writeHead(sizeBytes, more = '') {
  return `POST /v1/topics/t/records HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/x-ndjson\r\ncontent-length: ${sizeBytes}\r\n${more}\r\n`;
}

/** One line of NDJSON. */
export function line(sizeBytes) {
  return `"${'x'.repeat(sizeBytes - 3)}"\n`;
}

export async function problemOf(replying) {
  const response = await replying;
  expect(response.headers.get('content-type')).toBe('application/problem+json');
  const problem = await response.json();
  expect(problem.status).toBe(response.status);
  return problem;
}

export function eventually(read) {
  return expect.poll(read, { timeout: 20_000 });
}
