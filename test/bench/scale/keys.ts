import { randomBytes, randomInt } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { COORDINATOR_TOPIC } from '@highwater/metadata';
import { encodeBatch, NO_HEADERS } from '@highwater/protocol';
import { DIGEST_LENGTH } from '@highwater/rpc';
import { type Cluster, startCluster } from '@highwater/testing';
import { writeKeyUse } from '../../../packages/broker/src/core/key-use.ts';
import { readIdentity } from '../../../packages/broker/src/http/records/write-identity.ts';
import { packBlock } from '../../../packages/coordinator/src/core/idempotency-keys/block.ts';
import { type Entry, encodeEntry } from '../../../packages/coordinator/src/core/log/records.ts';
import { api } from '../../support/api.ts';
import { median, type Row, whole } from '../report.ts';
import { cpuMs, peakMb } from './processes.ts';
import { fillLogs } from './stored-log.ts';

const KEYS_PER_SECOND = 100;
const DAY_MS = 86_400_000;
const BLOCK_KEYS = 1000;
/** A day's keys and ten minutes' more, so that 8.64 million remain while the oldest expire during the run. */
const BLOCKS = 8700;
/** This many blocks come with all the records that led to them, which is about the most that awaits compaction. */
const UNCOMPACTED_BLOCKS = 900;
const SEGMENT_BYTES = 2 * 1024 * 1024;
const LOAD_SECONDS = 30;
const MAX_MB = 400;
const BODY = '{"records":[{"value":1}]}';

const ACTIVE = 'coordinator-1';
const STANDBY = 'coordinator-2';

/** Gives the offset that the write is answered with. */
async function write(url: string, key: string): Promise<number> {
  const headers = { 'content-type': 'application/json', 'idempotency-key': key };
  const response = await fetch(`${url}/v1/topics/keyed/records`, { method: 'POST', headers, body: BODY });
  if (!response.ok) throw new Error(`A keyed write got ${response.status}: ${await response.text()}`);
  return (await response.json()).offsets[0].offset;
}

function useOf(key: string, topic) {
  const request = { headers: { 'idempotency-key': key }, headersDistinct: { 'idempotency-key': [key] } };
  return writeKeyUse(readIdentity(request, 'all', ['json', undefined])(Buffer.from(BODY)), topic);
}

/** The first key of each block is `stored-BLOCK`, and the others are random. A key's offset is its number. */
function batchesOfKeys(topic) {
  const startMs = Date.now() - DAY_MS;
  const producerIds = Array.from({ length: 10 }, () => randomInt(2 ** 47) * 32);
  let block = 0;
  return (offset: number) => {
    if (block === BLOCKS) return undefined;
    const random = randomBytes(2 * DIGEST_LENGTH * BLOCK_KEYS).toString('base64url');
    const randomDigest = (at: number) => random.slice(at * DIGEST_LENGTH, (at + 1) * DIGEST_LENGTH);
    const bindings = new Map();
    for (let at = 0; at < BLOCK_KEYS; at++) {
      const number = block * BLOCK_KEYS + at;
      const { digest, fingerprint } =
        at === 0
          ? useOf(`stored-${block}`, topic)
          : { digest: randomDigest(2 * at), fingerprint: randomDigest(2 * at + 1) };
      bindings.set(digest, {
        producerId: producerIds[randomInt(producerIds.length)],
        producerEpoch: 16_384 + (number % 16_384),
        partitionCount: 1,
        maxBatchBytes: 1 << 20,
        fingerprint,
        retention: 'full',
        createdMs: startMs + (number * 1000) / KEYS_PER_SECOND,
        baseOffsets: [number],
      });
    }
    const unpacked = BLOCKS - ++block < UNCOMPACTED_BLOCKS ? [...bindings] : [];
    const entries: Entry[] = unpacked.flatMap(([digest, binding]) => [
      { key: ['pin', digest], value: { ...binding, baseOffsets: undefined } },
      { key: ['pin', digest], value: binding },
    ]);
    entries.push({ key: ['key-block', offset + entries.length], value: packBlock(bindings, 'full') });
    for (const [digest] of unpacked) entries.push({ key: ['pin', digest], value: null });
    return encodeBatch(
      entries.map((entry) => ({ ...encodeEntry(entry), headers: NO_HEADERS, timestampMs: Date.now() })),
    );
  };
}

async function msOf(work: () => Promise<unknown>) {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

async function repeatStoredKey(url: string) {
  // The first blocks expire during the run.
  const block = randomInt(100, BLOCKS);
  const offset = await write(url, `stored-${block}`);
  if (offset !== block * BLOCK_KEYS) throw new Error(`A key of block ${block} was taken for a new one.`);
}

async function startAlone(cluster: Cluster) {
  await cluster.kill(ACTIVE);
  const ms = await msOf(async () => {
    await cluster.restart(ACTIVE);
    await repeatStoredKey(cluster.url);
  });
  return { ms, cpuMs: cpuMs(cluster, ACTIVE), mb: peakMb(cluster, [ACTIVE]) };
}

/** Writes new keys at the full rate, and repeats a stored key after every tenth. */
async function load(url: string) {
  const [fresh, repeats]: Promise<number>[][] = [[], []];
  const startMs = performance.now();
  for (let count = 0; count < KEYS_PER_SECOND * LOAD_SECONDS; count++) {
    await delay(Math.max(0, startMs + (count * 1000) / KEYS_PER_SECOND - performance.now()));
    fresh.push(msOf(() => write(url, `new-${count}`)));
    if (count % 10 === 0) repeats.push(msOf(() => repeatStoredKey(url)));
  }
  return Promise.all([Promise.all(fresh), Promise.all(repeats)]);
}

/** Measures a coordinator that holds a day of idempotency keys at 100 keyed writes a second. */
export async function keys(): Promise<Row[]> {
  await using cluster = await startCluster({
    brokers: 1,
    coordinators: 2,
    topics: [{ name: 'keyed', partitions: 1 }],
    config: { 'request.timeout.ms': 300_000 },
  });
  const { url } = cluster;
  const batchAt = batchesOfKeys(await api(url, '/topics/keyed'));
  await Promise.all([cluster.kill(ACTIVE), cluster.kill(STANDBY)]);
  const [{ folder }] = await fillLogs(cluster, [
    { topic: COORDINATOR_TOPIC, sizeBytes: Number.POSITIVE_INFINITY, segmentBytes: SEGMENT_BYTES, batchAt },
  ]);
  const logMb = () =>
    readdirSync(folder)
      .filter((name) => name.endsWith('.log'))
      .reduce((sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0), 0) /
    1e6;
  const uncompactedMb = logMb();
  await cluster.restart(1);
  const uncompacted = await startAlone(cluster);
  // The broker has compacted the log once it has shrunk and then stays as it is.
  for (let lastMb = 0; logMb() !== lastMb || lastMb > 0.7 * uncompactedMb; await delay(3000))
    lastMb = logMb();
  const compactedMb = logMb();
  const compacted = await startAlone(cluster);

  await cluster.restart(STANDBY);
  await delay(2 * compacted.ms);
  const [freshMs, repeatMs] = await load(url);
  const mb = Math.max(uncompacted.mb, peakMb(cluster, [ACTIVE, STANDBY]));
  await cluster.kill(ACTIVE);
  const takeoverMs = await msOf(() => repeatStoredKey(url));

  const timesOf = (values: number[]) =>
    `${median(values).toFixed(1)} ms, at most ${whole(Math.max(...values))}`;
  const untargeted = (measure: string, result: string) => ({ measure, result, target: '', met: true });
  return [
    {
      measure: "A coordinator's peak memory with 8.64 million keys",
      result: `${whole(mb)} MB`,
      target: `< ${MAX_MB} MB`,
      met: mb < MAX_MB,
    },
    untargeted('Its log before and after compaction', `${whole(uncompactedMb)} and ${whole(compactedMb)} MB`),
    untargeted('Its start from those logs', `${whole(uncompacted.ms)} and ${whole(compacted.ms)} ms`),
    untargeted(
      'Its CPU time in those starts',
      `${whole(uncompacted.cpuMs)} and ${whole(compacted.cpuMs)} ms`,
    ),
    {
      measure: "A standby's takeover",
      result: `${whole(takeoverMs)} ms`,
      target: '< 2 s',
      met: takeoverMs < 2000,
    },
    untargeted('A write with a new key', timesOf(freshMs)),
    untargeted('A repeat of a stored key', timesOf(repeatMs)),
  ];
}
