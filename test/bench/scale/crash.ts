import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { startCluster } from '@highwater/testing';
import { api } from '../../support/api.ts';
import { until } from '../../support/time.ts';
import { KEYED_BODIES } from '../http-keyed.ts';
import { requestsPerSecond } from '../load.ts';
import { type Row, sum, whole } from '../report.ts';

const PARTITIONS = 96;
const START_TIMEOUT_MS = 30_000;
const LOAD_SECONDS = [5, 50];

/** One broker is killed at its peak rate of small batches, and then started until it has all of its partitions. */
export async function crash(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const seconds of LOAD_SECONDS) {
    await using cluster = await startCluster({ brokers: 1 });
    await api(cluster.url, '/topics', { name: 'bench', partitions: PARTITIONS });
    const load = {
      urls: cluster.urls,
      path: '/v1/topics/bench/records',
      body: KEYED_BODIES,
      connections: 32,
    };
    await requestsPerSecond({ ...load, durationMs: seconds * 1000 });
    const countRecords = async () =>
      sum((await api(cluster.url, '/topics/bench')).partitions.map(({ highWatermark }) => highWatermark));
    const records = await countRecords();

    await cluster.kill(1);
    const startMs = performance.now();
    await cluster.restart(1);
    const tookMs = performance.now() - startMs;
    const readBytes = Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${cluster.pidOf(1)}/io`, 'latin1'))[1]);
    await until(async () => assert.equal(await countRecords(), records), START_TIMEOUT_MS);
    rows.push({
      measure: `A start after kill -9, with ${whole(records)} records in ${PARTITIONS} partitions`,
      result: `${whole(tookMs)} ms, and ${whole(readBytes / 1e6)} MB read`,
    });
  }
  return rows;
}
