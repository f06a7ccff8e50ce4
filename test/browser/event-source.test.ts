import { startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { eventually, page, useBrowser } from './support.ts';

useBrowser();

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster({
    brokers: 2,
    topics: [{ name: 'orders', partitions: 2, replicationFactor: 1 }],
    config: { 'http.max.waiting.reads': 1, 'broker.session.timeout.ms': 30_000 },
  });
});
afterAll(() => cluster?.stop());

const write = (...values: number[]) =>
  api(cluster.urlOf(2), '/topics/orders/records', {
    records: values.map((value) => ({ value, partition: value % 2 })),
  });

/** Opens an `EventSource` in the page, and gives what it has seen so far. */
async function listen(query: string) {
  await page.goto(`${cluster.url}/health/live`);
  const handle = await page.evaluateHandle((query) => {
    const seen = { values: [], codes: [] };
    const source = new EventSource(`/v1/topics/orders/stream?${query}`);
    source.onmessage = ({ data }) => seen.values.push(JSON.parse(data).value);
    source.addEventListener('problem', ({ data }) => seen.codes.push(JSON.parse(data).code));
    source.onerror = () => source.readyState === source.CLOSED && seen.codes.push('closed for good');
    return seen;
  }, query);
  return {
    values: async () => (await handle.jsonValue()).values.sort(),
    takeCode: () => handle.evaluate(({ codes }) => codes.splice(0).at(-1)),
  };
}

/** Takes broker 1's only place for a waiting read, and resolves to what gives it back. */
async function occupy() {
  let response: Response;
  await expect
    .poll(
      async () => {
        response = await fetch(`${cluster.url}/v1/topics/orders/stream`).catch(() => undefined);
        return response?.status;
      },
      { timeout: 60_000 },
    )
    .toBe(200);
  return () => response.body.cancel();
}

test('an EventSource outlasts a 429, a 503 and a restart, and gets each new record once', async () => {
  await write(0, 1);
  const release = await occupy();
  const { values, takeCode } = await listen('from=latest');
  await eventually(takeCode).toBe('THROTTLING_QUOTA_EXCEEDED');
  await write(2, 3);

  await cluster.kill(2);
  await release();
  await eventually(takeCode).toBe('LEADER_NOT_AVAILABLE');
  await cluster.restart(2);
  await eventually(values).toEqual([2, 3]);

  await cluster.restart(1);
  await write(4, 5);
  await eventually(values).toEqual([2, 3, 4, 5]);
});

test('an EventSource that is refused as it resumes keeps its position', async () => {
  await write(6, 7);
  const { values, takeCode } = await listen('from=earliest');
  await eventually(values).toContain(7);
  await eventually(values).toContain(6);
  const before = await values();

  await page.context().setOffline(true);
  await cluster.restart(1);
  const release = await occupy();
  await page.context().setOffline(false);
  await eventually(takeCode).toBe('THROTTLING_QUOTA_EXCEEDED');
  await write(8, 9);
  await release();
  await eventually(values).toEqual([...before, 8, 9]);
});
