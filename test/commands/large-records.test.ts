import { encodeBatch, expandRecords, withRecords } from '@highwater/protocol';
import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { produce } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { peakMbOf } from '../support/peak-memory.ts';

const MIB = 1024 * 1024;
const RECORD_BYTES = 50 * MIB;
const RECORD_MB = RECORD_BYTES / 1e6;

/** Each topic holds one record. A zero byte takes six characters in JSON, the most that any does. */
const TOPICS = {
  zeros: { codec: 'none', value: () => Buffer.alloc(RECORD_BYTES) },
  json: { codec: 'none', value: () => Buffer.from(`[${'0,'.repeat(RECORD_BYTES / 2 - 2)}0]`) },
  gzip: { codec: 'gzip', value: () => Buffer.alloc(RECORD_BYTES) },
} as const;

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster({
    brokers: 1,
    topics: Object.keys(TOPICS),
    config: {
      'message.max.bytes': 60 * MIB,
      'broker.session.timeout.ms': 30_000,
      'request.timeout.ms': 120_000,
    },
  });
  using client = await WireClient.connect(cluster.url);
  for (const [topic, { codec, value }] of Object.entries(TOPICS)) {
    const plain = encodeBatch([{ key: null, value: value(), headers: [], timestampMs: Date.now() }]);
    expect((await produce(client, topic, withRecords(plain, expandRecords(plain), 1, codec))).errorCode).toBe(
      0,
    );
  }
});
afterAll(() => cluster?.stop());

const peakMb = () => peakMbOf(cluster.pidOf(1));

/** Reads as far as the end of the first record, and counts the bytes. */
async function sizeOfReply(path: string, body?: object) {
  const init = body && {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  };
  const response = await fetch(`${cluster.url}/v1/${path}`, init);
  expect(response.status).toBe(200);
  let sizeBytes = 0;
  let tail = '';
  for await (const chunk of response.body) {
    sizeBytes += chunk.length;
    tail = tail.slice(-20) + Buffer.from(chunk.subarray(-1000));
    if (tail.includes('"headers":[]}')) break;
  }
  return sizeBytes;
}

const read = (topic: string, query = '') => sizeOfReply(`topics/${topic}/partitions/0/records?${query}`);

test.runIf(process.platform === 'linux').each([
  ['as text', 6, 3, () => read('zeros')],
  ['as base64', 4 / 3, 3, () => read('zeros', 'valueFormat=base64')],
  ['as JSON', 1, 3, () => read('json')],
  ['in a stream', 6, 3, () => sizeOfReply('topics/zeros/stream')],
  [
    'in a poll',
    6,
    3,
    () => sizeOfReply('groups/g/members/m/poll', { topics: ['zeros'], from: 'earliest', waitMs: 30_000 }),
  ],
  ['from gzip', 6, 4, () => read('gzip')],
  [
    'by eight at once',
    4 / 3,
    8,
    async () =>
      Math.min(...(await Promise.all(Array.from({ length: 8 }, () => read('zeros', 'valueFormat=base64'))))),
  ],
])(
  'a record of 50 MiB, read %s, takes memory in proportion to its size',
  async (_how, growth, maxCopies, readIt) => {
    await cluster.restart(1);
    const beforeMb = peakMb();
    expect((await readIt()) / RECORD_BYTES).toBeCloseTo(growth, 3);
    expect(peakMb() - beforeMb).toBeLessThan(maxCopies * RECORD_MB);
  },
);
