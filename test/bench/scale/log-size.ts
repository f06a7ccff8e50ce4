import { randomInt } from 'node:crypto';
import { tmpdir } from 'node:os';
import { diskSpace } from '@highwater/os';
import { stampAppendTime } from '@highwater/protocol';
import { type Cluster, startCluster } from '@highwater/testing';
import { api } from '../../support/api.ts';
import { batchOf } from '../../support/kafka-records.ts';
import { median, type Row } from '../report.ts';
import { dropFromPageCache, peakMb } from './processes.ts';
import { fillLogs } from './stored-log.ts';

const SIZES_GB = [1, 10];
/** Records of 1 KB, in batches as large as those of Kafka's producer. */
const RECORDS_PER_BATCH = 16;
const STARTS = 5;
const SEEKS = 100;
const MAX_GROWTH = 1.25;
const FIRST_MS = Date.now() - 3_600_000;

const timeOf = (offset: number) => FIRST_MS + Math.floor(offset / RECORDS_PER_BATCH);

async function build(cluster: Cluster, sizeGb: number) {
  const batch = batchOf(Array(RECORDS_PER_BATCH).fill(JSON.stringify('x'.repeat(998))));
  const batchAt = (offset: number) => {
    stampAppendTime(batch, timeOf(offset));
    return batch;
  };
  const [log] = await fillLogs(cluster, [{ topic: 'log', sizeBytes: sizeGb * 1e9, batchAt }]);
  return { cluster, ...log };
}

/** A clean start with nothing in the page cache, and then seeks to random places. */
async function startAndSeek({ cluster, folder, endOffset }: Awaited<ReturnType<typeof build>>) {
  async function seekMs(query: (offset: number) => string): Promise<number> {
    const offset = RECORDS_PER_BATCH * randomInt(endOffset / RECORDS_PER_BATCH);
    const startMs = performance.now();
    const { records } = await api(
      cluster.url,
      `/topics/log/partitions/0/records?maxRecords=1&${query(offset)}`,
    );
    if (records[0]?.offset !== offset) throw new Error(`${query(offset)} did not find offset ${offset}.`);
    return performance.now() - startMs;
  }
  async function medianSeekMs(query: (offset: number) => string): Promise<number> {
    const timesMs: number[] = [];
    for (let count = 0; count < SEEKS; count++) timesMs.push(await seekMs(query));
    return median(timesMs);
  }
  const byOffset = (offset: number) => `offset=${offset}`;

  dropFromPageCache(folder);
  const beganMs = performance.now();
  await cluster.restart(1);
  await seekMs(byOffset);
  const startMs = performance.now() - beganMs;
  const offsetMs = await medianSeekMs(byOffset);
  const timeMs = await medianSeekMs((offset) => `timestamp=${timeOf(offset)}`);
  const memoryMb = peakMb(cluster, [1]);
  await cluster.kill(1, 'SIGTERM');
  return { startMs, offsetMs, timeMs, memoryMb };
}

/** One partition on one broker, at two sizes in alternating rounds. */
export async function logSize(): Promise<Row[]> {
  const neededGb = SIZES_GB[0] + SIZES_GB[1] + 1;
  if (diskSpace(tmpdir()).freeBytes < neededGb * 1e9)
    throw new Error(`This needs ${neededGb} GB free in ${tmpdir()}.`);
  const start = () => startCluster({ brokers: 1, topics: ['log'] });
  await using small = await start();
  await using large = await start();
  const logs = [await build(small, SIZES_GB[0]), await build(large, SIZES_GB[1])];
  const rounds: Awaited<ReturnType<typeof startAndSeek>>[][] = [];
  for (let count = 0; count < STARTS; count++)
    rounds.push([await startAndSeek(logs[0]), await startAndSeek(logs[1])]);

  const measures = [
    ['startMs', 'clean start to the first read', 'ms', 0],
    ['offsetMs', 'seek to an offset', 'ms', 2],
    ['timeMs', 'seek to a time', 'ms', 2],
    ['memoryMb', 'peak memory', 'MB', 0],
  ] as const;
  return measures.map(([field, name, unit, digits]) => {
    const [before, after] = [0, 1].map((side) => median(rounds.map((round) => round[side][field])));
    return {
      measure: `${SIZES_GB.join(' → ')} GB of log: ${name}`,
      result: `${before.toFixed(digits)} → ${after.toFixed(digits)} ${unit}`,
      target: `≤ ${MAX_GROWTH}×`,
      met: after <= MAX_GROWTH * before,
    };
  });
}
