import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startCluster } from '@highwater/testing';
import { api } from '../support/api.ts';
import { type Row, whole } from './report.ts';
import { fill } from './streams.ts';

const PARTITIONS = 6;
/** A record is processed twice: in its input topic, and in the join's repartition topic. */
const PASSES = 2;

export async function streamJoin({ waitingCount = 1_000_000, pairCount = 200_000 } = {}): Promise<Row[]> {
  const names = ['rate', 'memory'].flatMap((app) =>
    ['orders', 'payments', 'out'].map((topic) => `${app}-${topic}`),
  );
  await using cluster = await startCluster({
    topics: names.map((name) => ({ name, partitions: PARTITIONS })),
  });
  return [await rate(cluster.url, pairCount), ...(await memory(cluster.url, waitingCount))];
}

/** Starts an instance with no local state, in a process of its own. */
function startJoiner(url: string, name: string) {
  const stateDir = mkdtempSync(join(tmpdir(), 'highwater-bench-'));
  const child = fork(new URL('stream-joiner.ts', import.meta.url), [url, stateDir, name], {
    execArgv: [...process.execArgv, '--expose-gc'],
  });
  const exited = once(child, 'exit');
  return {
    async reach(goal: { processed?: number; restored?: number; results?: number }) {
      child.send(goal);
      const [sizes] = await Promise.race([once(child, 'message'), exited]);
      if (!sizes?.ownMb) throw new Error('The joining instance has ended.');
      return sizes;
    },
    async [Symbol.asyncDispose]() {
      if (child.connected) child.disconnect();
      await exited;
      rmSync(stateDir, { recursive: true });
    },
  };
}

async function rate(url: string, pairCount: number): Promise<Row> {
  for (const topic of ['rate-orders', 'rate-payments']) await fill(url, topic, 0, pairCount);
  await using joiner = startJoiner(url, 'rate');
  const { seconds } = await joiner.reach({ processed: 2 * PASSES * pairCount, results: pairCount });
  return {
    measure: `A join of two streams, of ${whole(pairCount)} records each`,
    result: `${whole((2 * pairCount) / seconds)} input records/s`,
  };
}

async function memory(url: string, count: number): Promise<Row[]> {
  const [few, many] = await growth(url, count);
  await using successor = startJoiner(url, 'memory');
  // The changelog has two entries for each waiting record.
  const restoring = await successor.reach({ restored: 2 * count });
  await api(url, '/topics/memory-payments/records', { records: [{ key: 'last', value: { time: 1e6 } }] });
  const closing = await successor.reach({ results: count });
  const both = (name: string) => `${whole(few[name])} to ${whole(many[name])} MB`;
  const peakRow = (measure: string, { peakMb, seconds }): Row => ({
    measure,
    result: `at most ${whole(peakMb)} MB, in ${whole(seconds)} s`,
    target: '≤ 2 × the first peak',
    met: peakMb <= 2 * few.peakMb,
  });
  return [
    {
      measure: `Memory of a join, from ${whole(count / 10)} to ${whole(count)} waiting records`,
      result: `${both('ownMb')}; heap ${both('heapMb')}; peak ${both('peakMb')}; with mapped files ${both('residentMb')}`,
      target: '≤ 1.25 ×',
      met: many.ownMb <= 1.25 * few.ownMb,
    },
    peakRow('Restoring them on an empty disk', restoring),
    peakRow('Closing all their windows at once', closing),
  ];
}

async function growth(url: string, count: number) {
  await fill(url, 'memory-orders', 0, count / 10);
  await using joiner = startJoiner(url, 'memory');
  const few = await joiner.reach({ processed: (PASSES * count) / 10 });
  const [many] = await Promise.all([
    joiner.reach({ processed: PASSES * count }),
    fill(url, 'memory-orders', count / 10, count),
  ]);
  return [few, many];
}
