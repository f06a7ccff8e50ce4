import type { AddressInfo } from 'node:net';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Durations } from '../src/index.ts';
import { listenForScrapes } from '../src/metrics/listener.ts';
import { ServiceMetrics } from '../src/metrics/service-metrics.ts';
import { watchStore } from '../src/metrics/watched-store.ts';

async function serve(port = 0) {
  const metrics = new ServiceMetrics('tester');
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const server = await listenForScrapes({ host: '127.0.0.1', port }, metrics, logger);
  onTestFinished(() => server.close().closeAllConnections());
  const address = server.address() as AddressInfo;
  async function get(path: string) {
    const response = await fetch(`http://127.0.0.1:${address.port}${path}`);
    return `${response.status} ${await response.text()}`;
  }
  return { metrics, logger, get, port: address.port };
}

test('each bucket counts the durations up to its bound, in seconds', () => {
  const halfMs = fc.oneof(fc.nat(60), fc.nat(50_000));
  fc.assert(
    fc.property(fc.array(halfMs), (halves) => {
      const durations = new Durations();
      for (const count of halves) durations.add(count / 2);
      const samples = durations.samples('x', {});
      for (const { labels, value } of samples.slice(0, -2)) {
        const bound = Number(labels.le.replace('Inf', 'Infinity'));
        expect(value).toBe(halves.filter((count) => count / 2000 <= bound).length);
      }
      const sum = halves.reduce((a, b) => a + b, 0) / 2000;
      expect(samples.slice(-2).map(({ value }) => value)).toEqual([sum, halves.length]);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('scrapes that overlap share one, and a failed one does not spoil the next', async () => {
  const { metrics, logger, get } = await serve();
  const collect = vi.fn(() => []);
  metrics.add(collect);
  await Promise.all([metrics.scrape(), metrics.scrape()]);
  expect(collect).toHaveBeenCalledOnce();

  collect.mockRejectedValueOnce(new Error('Broken') as never);
  expect(await get('/metrics')).toMatch(/^500 /);
  expect(logger.error).toHaveBeenCalledOnce();
  expect(await get('/metrics')).toContain('highwater_ready{role="tester"} 0\n');
});

test('a service is ready while its store answers, and alive all along', async () => {
  const { metrics, logger, get } = await serve();
  const read = vi.fn().mockResolvedValueOnce({}).mockRejectedValueOnce(new Error('Away'));
  const store = watchStore({ read } as never, metrics, logger);
  const request = { after: undefined, waitMs: 0, leasePrefixes: [] };
  await store.read(request);
  expect(await get('/health/ready')).toBe('200 ready\n');
  await expect(store.read(request)).rejects.toThrow('Away');
  for (const check of ['ready', 'in-sync'])
    expect(await get(`/health/${check}`)).toBe('503 The service has no answer from the metadata store.\n');
  expect(await get('/health/live')).toBe('200 live\n');
  expect(await get('/metrics')).toContain('highwater_store_reachable 0\n');
});

test('a service can be ready before it is in sync', async () => {
  const { metrics, get } = await serve();
  metrics.setHealth({ whyNotReady: () => undefined, whyNotInSync: () => 'Behind.' });
  expect([await get('/health/ready'), await get('/health/in-sync')]).toEqual([
    '200 ready\n',
    '503 Behind.\n',
  ]);
});

test('a port in use is refused with the name of its setting', async () => {
  await expect(serve((await serve()).port)).rejects.toThrow(/set by metrics\.listener: .*EADDRINUSE/);
});
