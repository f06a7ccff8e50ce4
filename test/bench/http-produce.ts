import { fork } from 'node:child_process';
import { once } from 'node:events';
import { startCluster } from '@highwater/testing';
import { api } from '../support/api.ts';
import { requestsPerSecond } from './load.ts';
import { median, type Row, spread, whole } from './report.ts';

export const ROUNDS = 5;
const WARM_UP_ROUNDS = 3;
export const ROUND_MS = 3000;
export const CONNECTIONS = 192;
export const VALUE_BYTES = 100;

export function bodyOf(recordCount: number, topic?: string) {
  const records = Array.from({ length: recordCount }, (_, id) => {
    const value = { id, note: '' };
    return { topic, value: { ...value, note: 'x'.repeat(VALUE_BYTES - JSON.stringify(value).length) } };
  });
  return JSON.stringify({ records });
}

/** Three replicas with acks=all and syncs, against a bare route, in alternating rounds. */
export async function httpProduce(): Promise<Row[]> {
  await using cluster = await startCluster();
  const bare = fork(new URL('bare-route.js', import.meta.url), { execArgv: [] });
  try {
    const [bareUrl] = await once(bare, 'message');
    const rows: Row[] = [];
    for (const recordCount of [1, 100]) {
      await api(cluster.url, '/topics', { name: 'bench', partitions: 3 });
      const load = {
        path: '/v1/topics/bench/records',
        body: bodyOf(recordCount),
        connections: CONNECTIONS,
        durationMs: ROUND_MS,
      };
      const rounds = [];
      // The first rounds warm both sides up, and are dropped.
      for (let round = 1 - WARM_UP_ROUNDS; round <= ROUNDS; round++) {
        const theirs = await requestsPerSecond({ ...load, urls: [bareUrl] });
        const ours = await requestsPerSecond({ ...load, urls: cluster.urls });
        if (round > 0) rounds.push({ ours, theirs });
      }
      await api(cluster.url, '/topics/bench', undefined, 'DELETE');
      const ratios = rounds.map(({ ours, theirs }) => ours / theirs);
      const [ours, theirs] = ['ours', 'theirs'].map((side) =>
        whole(median(rounds.map((round) => round[side]))),
      );
      rows.push({
        measure: `HTTP writes of ${recordCount} × ${VALUE_BYTES} B, to a bare route`,
        result: `${spread(ratios, (ratio) => ratio.toFixed(2))}: ${ours} to ${theirs} requests/s`,
        target: '≥ 0.5',
        met: median(ratios) >= 0.5,
      });
    }
    return rows;
  } finally {
    bare.kill();
  }
}
