import { setTimeout as delay } from 'node:timers/promises';
import { startCluster } from '@highwater/testing';
import { api } from '../../support/api.ts';
import { batchOf, produce } from '../../support/kafka-records.ts';
import { WireClient } from '../../support/kafka-wire.ts';
import { createDiskModel, DISKS } from '../disk/model.ts';
import { withEnvironment } from '../environment.ts';
import { type Row, whole } from '../report.ts';
import { peakMb } from './processes.ts';

const DISK_BYTES_PER_SECOND = DISKS.narrow.bytesPerSecond;
const RECORD_BYTES = 10_000;
const RECORDS_PER_WRITE = 50;
/** Of each protocol. With one write in flight each, they offer more than the broker may hold. */
const PRODUCERS = 200;
/** Long enough for every buffer to fill. */
const FILL_MS = 3000;
/** Together longer than `replica.lag.time.max.ms`, so that a follower left behind would drop out. */
const MEASURED_MS = 8000;
const MIN_RATE_TO_DISK = 0.4;
const MAX_RATE_TO_DISK = 1.5;
const MAX_MB = 400;

const VALUES = Array<string>(RECORDS_PER_WRITE).fill('x'.repeat(RECORD_BYTES));
const BODY = Buffer.from(JSON.stringify({ records: VALUES.map((value) => ({ value })) }));

/** The first topic's leader is broker 1. */
const BOTTLENECKS = { "the leader's disk": [1], 'the followers': [2, 3] };

/** Writes as fast as the broker lets it, until it is stopped or the broker goes away. */
function flood(url: string, acks: number, signal: AbortSignal): Promise<unknown> {
  const batch = batchOf(VALUES);
  async function overKafka() {
    using client = await WireClient.connect(url);
    while (!signal.aborted) await produce(client, 'flood', batch, { acks });
  }
  async function overHttp() {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: BODY };
    while (!signal.aborted)
      await (await fetch(`${url}/v1/topics/flood/records?acks=${acks}`, request)).text();
  }
  return Promise.allSettled(Array.from({ length: PRODUCERS }).flatMap(() => [overKafka(), overHttp()]));
}

async function measure(slowBrokers: number[], acks: number) {
  using diskModel = await createDiskModel(slowBrokers);
  await using cluster = await withEnvironment(diskModel.env, () => startCluster({ topics: ['flood'] }));
  const look = async () => ({
    ...(await api(cluster.url, '/topics/flood')).partitions[0],
    atMs: performance.now(),
  });
  const stop = new AbortController();
  const {
    result: [before, after],
  } = await diskModel.run('narrow', async () => {
    void flood(cluster.url, acks, stop.signal);
    await delay(FILL_MS);
    const first = await look();
    await delay(MEASURED_MS);
    return [first, await look()];
  });
  stop.abort();
  const bytesPerMs = ((after.endOffset - before.endOffset) * RECORD_BYTES) / (after.atMs - before.atMs);
  return {
    rateToDisk: (1000 * bytesPerMs) / DISK_BYTES_PER_SECOND,
    backlogMb: ((after.endOffset - after.highWatermark) * RECORD_BYTES) / 1e6,
    isWhole: after.leader === 1 && after.isr.length === after.replicas.length,
    memoryMb: peakMb(cluster),
  };
}

/** HTTP and Kafka producers at once, against disks that are made to take 20 MB/s. */
export async function producers(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [bottleneck, slowBrokers] of Object.entries(BOTTLENECKS)) {
    for (const acks of [-1, 1]) {
      const { rateToDisk, backlogMb, isWhole, memoryMb } = await measure(slowBrokers, acks);
      const replicas = isWhole ? '' : ', a replica dropped out';
      rows.push({
        measure: `Producers with acks=${acks === -1 ? 'all' : acks} outrun ${bottleneck}`,
        result: `${rateToDisk.toFixed(2)}× its rate, ${whole(backlogMb)} MB uncommitted, ${whole(memoryMb)} MB${replicas}`,
        target: `${MIN_RATE_TO_DISK}–${MAX_RATE_TO_DISK}×, < ${MAX_MB} MB`,
        met: rateToDisk >= MIN_RATE_TO_DISK && rateToDisk <= MAX_RATE_TO_DISK && isWhole && memoryMb < MAX_MB,
      });
    }
  }
  return rows;
}
