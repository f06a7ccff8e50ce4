import { startCluster } from '@highwater/testing';
import { requestsPerSecond, startYardstick } from './load.ts';
import { type Row, ratioRow } from './report.ts';
import { alternate } from './rounds.ts';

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

/** Writes of one record, to three replicas with acks=all and syncs, against a bare route. */
export async function httpProduce(): Promise<Row[]> {
  await using cluster = await startCluster({ topics: [{ name: 'bench', partitions: 3 }] });
  using bare = await startYardstick('bare-route.js');
  const load = {
    path: '/v1/topics/bench/records',
    body: bodyOf(1),
    connections: CONNECTIONS,
    durationMs: ROUND_MS,
  };
  const run = (rounds: number) =>
    alternate([cluster.urls, [bare.url]], rounds, (urls) => requestsPerSecond({ ...load, urls }));
  await run(WARM_UP_ROUNDS);
  const measure = `HTTP writes of 1 × ${VALUE_BYTES} B, to a bare Fastify route`;
  return [ratioRow(measure, await run(ROUNDS), 'requests/s', { atLeast: 0.5 })];
}
