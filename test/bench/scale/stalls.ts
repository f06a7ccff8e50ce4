import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { encodeBatch, offsetAfter } from '@highwater/protocol';
import { startCluster } from '@highwater/testing';
import { api } from '../../support/api.ts';
import { batchOf, fetchFrom, produce } from '../../support/kafka-records.ts';
import { WireClient } from '../../support/kafka-wire.ts';
import { type Row, whole } from '../report.ts';
import { longestMsDuring } from './bystander.ts';
import { dropFromPageCache } from './processes.ts';
import { fillLogs } from './stored-log.ts';

const COLD_BYTES = 500e6;
const KEYED_BYTES = 100e6;
const KEYS = 100_000;
const CLIENTS = 8;
const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'] as const;
/** Records of 1 KB in a batch. The second is near the most that fits `message.max.bytes` with every codec. */
const BATCH_RECORDS = [500, 8000];
const IDLE_MS = 2000;
const GIVE_UP_MS = 60_000;
const MAX_PAUSE_MS = 100;

const jsonOf = (id: number) => JSON.stringify({ id, note: 'x'.repeat(980) });
const valuesOf = (length: number) => Array.from({ length }, (_, id) => jsonOf(id));
const eachClient = (work: (index: number) => Promise<void>) =>
  Promise.all(Array.from({ length: CLIENTS }, (_, index) => work(index)));

function keyedBatchAt(offset: number): Buffer {
  const shared = { value: Buffer.alloc(100), headers: [], timestampMs: Date.now() };
  return encodeBatch(
    Array.from({ length: 500 }, (_, index) => ({
      ...shared,
      key: Buffer.from(`${(offset + index) % KEYS}`),
    })),
  );
}

function readCold(url: string, endOffset: number) {
  const share = Math.floor(endOffset / CLIENTS);
  return eachClient(async (index) => {
    using client = await WireClient.connect(url);
    for (let offset = index * share; offset < (index + 1) * share; )
      offset = offsetAfter((await fetchFrom(client, 'cold', [offset]))[0].records);
  });
}

async function compact(url: string, folder: string) {
  const sizeBytes = () =>
    readdirSync(folder)
      .filter((name) => name.endsWith('.log'))
      .reduce((sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0), 0);
  await api(url, '/topics/keyed', { config: { 'cleanup.policy': 'compact' } }, 'PATCH');
  const deadlineMs = performance.now() + GIVE_UP_MS;
  while (sizeBytes() > KEYED_BYTES / 3) {
    if (performance.now() > deadlineMs) throw new Error('The log was not compacted.');
    await delay(100);
  }
}

/** The broker expands each batch to check it, and again to render it as JSON. */
function writeAndRender(url: string, batches: Buffer[]) {
  return eachClient(async () => {
    using client = await WireClient.connect(url);
    for (const batch of batches) {
      const { errorCode, baseOffset } = await produce(client, 'packed', batch);
      if (errorCode !== 0) throw new Error(`A compressed batch was refused with error ${errorCode}.`);
      await api(url, `/topics/packed/partitions/0/records?offset=${baseOffset}&maxRecords=10`);
    }
  });
}

/** How long heavy work keeps a broker from answering a request that needs nothing but its event loop. */
export async function stalls(): Promise<Row[]> {
  await using cluster = await startCluster({
    brokers: 1,
    topics: ['cold', 'keyed', 'packed'],
    config: { 'log.cleaner.backoff.ms': 200 },
  });
  const { url } = cluster;
  const plain = batchOf(valuesOf(16));
  const [cold, keyed] = await fillLogs(cluster, [
    { topic: 'cold', sizeBytes: COLD_BYTES, batchAt: () => plain },
    { topic: 'keyed', sizeBytes: KEYED_BYTES, segmentBytes: KEYED_BYTES / 10, batchAt: keyedBatchAt },
  ]);
  dropFromPageCache(cold.folder);
  await cluster.restart(1);
  const packed = BATCH_RECORDS.flatMap((count) => CODECS.map((codec) => batchOf(valuesOf(count), { codec })));

  const pauseMsDuring = (work: () => Promise<unknown>) => longestMsDuring(() => api(url, '/cluster'), work);
  const idleMs = await pauseMsDuring(() => delay(IDLE_MS));
  const works = {
    'cold reads': () => readCold(url, cold.endOffset),
    compaction: () => compact(url, keyed.folder),
    decompression: () => writeAndRender(url, packed),
  };
  const rows: Row[] = [];
  for (const [name, work] of Object.entries(works)) {
    const pauseMs = await pauseMsDuring(work);
    rows.push({
      measure: `Slowest answer to another client during ${name}`,
      result: `${whole(pauseMs)} ms; ${whole(idleMs)} ms when idle`,
      target: `< ${MAX_PAUSE_MS} ms`,
      met: pauseMs < MAX_PAUSE_MS,
    });
  }
  return rows;
}
