import { startCluster } from '@highwater/testing';
import { api } from '../support/api.ts';
import { bodyOf, CONNECTIONS, ROUND_MS, ROUNDS, VALUE_BYTES } from './http-produce.ts';
import { requestsPerSecond } from './load.ts';
import { type Row, ratioRow } from './report.ts';

const RECORD_COUNT = 100;

/** The same records as transactions and as plain writes, in alternating rounds. */
export async function transactions(): Promise<Row[]> {
  await using cluster = await startCluster();
  await api(cluster.url, '/topics', { name: 'bench', partitions: 3 });
  const load = { urls: cluster.urls, connections: CONNECTIONS, durationMs: ROUND_MS };
  const [plainRates, rates] = [[], []];
  // The first round warms up, and is dropped.
  for (let round = 0; round <= ROUNDS; round++) {
    const plain = await requestsPerSecond({
      ...load,
      path: '/v1/topics/bench/records',
      body: bodyOf(RECORD_COUNT),
    });
    const rate = await requestsPerSecond({
      ...load,
      path: '/v1/transactions',
      body: bodyOf(RECORD_COUNT, 'bench'),
    });
    if (round === 0) continue;
    plainRates.push(plain);
    rates.push(rate);
  }
  const measure = `HTTP transactions of ${RECORD_COUNT} × ${VALUE_BYTES} B, to plain writes`;
  return [ratioRow(measure, [rates, plainRates], 'requests/s', { atLeast: 0.5 })];
}
