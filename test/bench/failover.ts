import { setTimeout as delay } from 'node:timers/promises';
import { startCluster } from '@highwater/testing';
import { api, isFullyReplicated } from '../support/api.ts';
import { median, type Row, spread } from './report.ts';

const KILLS = 5;
const WRITES_AROUND_A_KILL = 100;

/** The longest gap between one writer's acknowledgements, around `kill -9` of its partition's leader. */
export async function failover(): Promise<Row[]> {
  await using cluster = await startCluster({
    topics: ['bench'],
    config: { 'auto.leader.rebalance.enable': false },
  });
  const pausesMs: number[] = [];
  for (let kill = 0; kill < KILLS; kill++) {
    const { leader } = (await api(cluster.url, '/topics/bench')).partitions[0];
    const survivor = cluster.urlOf((leader % 3) + 1);
    const write = () => api(survivor, '/topics/bench/records', { records: [{ value: kill }] });
    for (let count = 0; count < WRITES_AROUND_A_KILL; count++) await write();

    let longestMs = 0;
    let lastMs = performance.now();
    const killed = cluster.kill(leader);
    for (let count = 0; count < WRITES_AROUND_A_KILL; count++) {
      await write();
      longestMs = Math.max(longestMs, performance.now() - lastMs);
      lastMs = performance.now();
    }
    pausesMs.push(longestMs);

    await killed;
    await cluster.restart(leader);
    while (!(await isFullyReplicated(survivor, 'bench'))) await delay(20);
  }
  const result = `${spread(pausesMs)} ms`;
  return [
    {
      measure: 'Pause in writes after kill -9 of the leader',
      result,
      target: '< 1,000 ms',
      met: median(pausesMs) < 1000,
    },
  ];
}
