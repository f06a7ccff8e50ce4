import { setTimeout as delay } from 'node:timers/promises';
import { startCluster } from '@highwater/testing';
import { api } from '../support/api.ts';
import { residentMb } from './memory.ts';
import { median, type Row, whole } from './report.ts';

const GROUPS = 10;
const PARTITIONS = 100;
const STARTS = 5;
/** This wait is longer than the brokers' pause between compactions. */
const SETTLE_MS = 5000;

/** Measures how a coordinator's start depends on the offsets ever committed, with 1,000 of them live. */
export async function coordinator(): Promise<Row[]> {
  await using cluster = await startCluster({ topics: [{ name: 'bench', partitions: PARTITIONS }] });
  const at = (offset: number) =>
    Array.from({ length: PARTITIONS }, (_, partition) => ({ topic: 'bench', partition, offset }));
  for (let count = 0; count < 20; count++)
    await api(cluster.url, '/topics/bench/records', { records: Array(5000).fill({ value: 0 }) });
  const members = Array.from({ length: GROUPS }, (_, group) => `/groups/${group}/members/only`);
  const join = { topics: ['bench'], seek: at(1000), autoCommit: false, waitMs: 0, sessionTimeoutMs: 300_000 };
  const cursors = await Promise.all(
    members.map(async (path) => (await api(cluster.url, `${path}/poll`, join)).cursor),
  );

  const results = [];
  let offset = 0;
  for (const commits of [100_000, 1_000_000]) {
    while (offset < commits / (GROUPS * PARTITIONS)) {
      offset++;
      await Promise.all(
        members.map((path, index) =>
          api(cluster.url, `${path}/commit`, { cursor: cursors[index], offsets: at(offset) }),
        ),
      );
    }
    await delay(SETTLE_MS);
    const starts = [];
    for (let count = 0; count < STARTS; count++) {
      await cluster.kill('coordinator-1');
      const startMs = performance.now();
      await cluster.restart('coordinator-1');
      await api(cluster.url, '/groups');
      starts.push({ ms: performance.now() - startMs, mb: residentMb([cluster.pidOf('coordinator-1')])[0] });
    }
    results.push({ ms: median(starts.map(({ ms }) => ms)), mb: median(starts.map(({ mb }) => mb)) });
  }
  const [few, many] = results;
  return [
    {
      measure: 'Coordinator start after 100,000 and 1,000,000 commits',
      result: `${whole(few.ms)} and ${whole(many.ms)} ms; ${whole(few.mb)} and ${whole(many.mb)} MB`,
      target: '< 1.5 ×',
      met: many.ms < 1.5 * few.ms && many.mb < 1.5 * few.mb,
    },
  ];
}
