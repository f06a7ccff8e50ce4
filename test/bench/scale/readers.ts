import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { encodeRequest, Fetch } from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import { api } from '../../support/api.ts';
import { fetchRequest } from '../../support/kafka-records.ts';
import { BROKERS } from '../disk/cluster.ts';
import type { Options } from '../options.ts';
import { type Row, ratioRow, whole } from '../report.ts';
import { alternate } from '../rounds.ts';
import { leaderOf, longestMsDuring, writeAndRead } from './bystander.ts';
import { peakDescriptors, peakMb } from './processes.ts';

const COUNTS = [500, 5000];
/** One reader in this many never reads its reply. */
const DEAF_EVERY = 100;
const VALUE_BYTES = 100_000;
/** What the deaf ones ask for, which is more than the kernel's socket buffers take off a broker. */
const BACKLOG_BYTES = 8_000_000;
const WAIT_MS = 60_000;
const CONNECTING_AT_ONCE = 100;
const MAX_MB = 400;
const MAX_RATIO_TO_FETCHES = 1.5;
const MAX_PAUSE_MS = 1000;
const WAITING_MS = 2000;
const SINK = Buffer.alloc(65_536);

const get = (path: string) => Buffer.from(`GET /v1${path} HTTP/1.1\r\nhost: localhost\r\n\r\n`);

/** The request of each kind of reader, for the records of a topic from its start. */
const KINDS = {
  'HTTP reads': (topic: string) =>
    get(`/topics/${topic}/partitions/0/records?offset=0&waitMs=${WAIT_MS}&maxBytes=${BACKLOG_BYTES}`),
  'event streams': (topic: string) => get(`/topics/${topic}/stream?from=earliest`),
  'Kafka fetches': (topic: string) => {
    const request = fetchRequest(topic, [0], { maxWaitMs: WAIT_MS, partitionMaxBytes: BACKLOG_BYTES });
    return Buffer.concat(encodeRequest(Fetch, { apiVersion: 12, correlationId: 1, clientId: '' }, request));
  },
};
type Kind = keyof typeof KINDS;

/** `served` tells whether a reply as large as the record came before the connection closed. */
async function send(url: string, request: Buffer, isDeaf: boolean) {
  const { hostname: host, port } = new URL(url);
  let socket!: Socket;
  const served = new Promise<boolean>((resolve) => {
    let receivedBytes = 0;
    const callback = (length: number) => {
      receivedBytes += length;
      if (receivedBytes >= VALUE_BYTES) resolve(true);
      return !isDeaf;
    };
    socket = connect({ host, port: Number(port), onread: { buffer: SINK, callback } });
    socket.on('error', () => {}).on('close', () => resolve(false));
  });
  await once(socket, 'connect');
  socket.write(request);
  return { socket, served };
}

async function sendMany(count: number, ...reader: Parameters<typeof send>) {
  const sent: Awaited<ReturnType<typeof send>>[] = [];
  while (sent.length < count) {
    const length = Math.min(CONNECTING_AT_ONCE, count - sent.length);
    sent.push(...(await Promise.all(Array.from({ length }, () => send(...reader)))));
  }
  return sent;
}

async function measure(kind: Kind, count: number) {
  await using cluster = await startCluster();
  // Placement goes round the three brokers, so the first and the last have the same leader.
  for (const name of ['live', 'other', 'unused', 'backlog']) await api(cluster.url, '/topics', { name });
  const leader = await leaderOf(cluster.url, 'live');
  // Over HTTP it is hardest on a broker that must pass every read on.
  const url = cluster.urlOf(kind === 'Kafka fetches' ? leader : (leader % BROKERS.length) + 1);
  const write = (topic: string) =>
    api(cluster.urlOf(leader), `/topics/${topic}/records`, { records: [{ value: 'x'.repeat(VALUE_BYTES) }] });
  for (let sizeBytes = 0; sizeBytes < BACKLOG_BYTES; sizeBytes += VALUE_BYTES) await write('backlog');

  const waiting = await sendMany(count - count / DEAF_EVERY, url, KINDS[kind]('live'), false);
  await delay(WAITING_MS);
  const deaf = await sendMany(count / DEAF_EVERY, url, KINDS[kind]('backlog'), true);
  let [unserved, servedMs, pauseMs] = [0, 0, 0];
  async function wakeAll() {
    const startMs = performance.now();
    await write('live');
    const tooLate = delay(WAIT_MS, false, { ref: false });
    const outcomes = await Promise.all(waiting.map(({ served }) => Promise.race([served, tooLate])));
    unserved = outcomes.filter((isServed) => !isServed).length;
    servedMs = performance.now() - startMs;
  }
  const descriptors = await peakDescriptors(cluster, async () => {
    pauseMs = await longestMsDuring(() => writeAndRead(url, 'other'), wakeAll);
  });
  const memoryMb = peakMb(cluster);
  for (const { socket } of [...waiting, ...deaf]) socket.destroy();
  return { unserved, servedMs, pauseMs, descriptors, memoryMb };
}

/** Readers wait on one broker and are all woken by one record, while some take no reply and another client works on. */
export async function readers(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const kind of Object.keys(KINDS) as Kind[]) {
    const [few, many] = [await measure(kind, COUNTS[0]), await measure(kind, COUNTS[1])];
    const growth = (field: keyof typeof few) => `${whole(few[field])} → ${whole(many[field])}`;
    const name = `${COUNTS.map(whole).join(' → ')} waiting ${kind}`;
    rows.push(
      {
        measure: `${name}: peak of a broker`,
        result: `${growth('memoryMb')} MB, ${growth('descriptors')} descriptors`,
        target: `< ${MAX_MB} MB`,
        met: many.memoryMb < MAX_MB,
      },
      {
        measure: `${name}: ${VALUE_BYTES / 1000} KB to each`,
        result: `${growth('servedMs')} ms, ${growth('unserved')} unserved`,
        target: 'all served',
        met: few.unserved + many.unserved === 0,
      },
      {
        measure: `${name}: another client's slowest write and read`,
        result: `${growth('pauseMs')} ms`,
        target: `< ${whole(MAX_PAUSE_MS)} ms`,
        met: many.pauseMs < MAX_PAUSE_MS,
      },
    );
  }
  return rows;
}

/** The larger crowd alone: how long HTTP takes to serve it, against the Kafka protocol on the same brokers. */
export async function waitingReaders({ rounds }: Options): Promise<Row[]> {
  const count = COUNTS[1];
  const kinds = Object.keys(KINDS) as Kind[];
  const runs = await alternate(kinds, rounds, async (kind) => {
    const run = await measure(kind, count);
    if (run.unserved > 0) throw new Error(`${run.unserved} of ${count} ${kind} were not served.`);
    console.log(`  run: ${kind}: ${whole(run.servedMs)} ms, ${whole(run.memoryMb)} MB`);
    return run;
  });
  const servedMs = (kind: Kind) => runs[kinds.indexOf(kind)].map((run) => run.servedMs);
  return kinds.flatMap((kind, index) => {
    const name = `${whole(count)} waiting ${kind}`;
    const memoryMb = Math.max(...runs[index].map((run) => run.memoryMb));
    const memory = {
      measure: `${name}: peak of a broker`,
      result: `${whole(memoryMb)} MB`,
      target: `< ${MAX_MB} MB`,
      met: memoryMb < MAX_MB,
    };
    if (kind === 'Kafka fetches') return memory;
    const measure = `${name}: ${VALUE_BYTES / 1000} KB to each, to Kafka fetches`;
    const timesMs = [servedMs(kind), servedMs('Kafka fetches')];
    return [ratioRow(measure, timesMs, 'ms', { atMost: MAX_RATIO_TO_FETCHES }), memory];
  });
}
