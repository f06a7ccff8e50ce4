import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { COMMAND_PATH, reservePorts } from '@highwater/supervisor';
import { startCluster } from '@highwater/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually, isRunning, launch, temporaryDirectory } from '../support/commands.ts';
import { readValues, writeValues } from '../support/values.ts';

test('its services can be killed and restarted, and stop leaves nothing behind', async () => {
  await using cluster = await startCluster({ controllers: 2, topics: [{ name: 'orders', partitions: 3 }] });
  await writeValues(cluster.url, 'orders', [1]);

  const pid = cluster.pidOf(1);
  await cluster.kill(1);
  expect([isRunning(pid), cluster.pidOf(1)]).toEqual([false, undefined]);
  await writeValues(cluster.urlOf(2), 'orders', [2]);

  const active = await cluster.activeController();
  await cluster.kill(active, 'SIGTERM');
  expect(await cluster.activeController()).not.toBe(active);
  expect(cluster.logOf(active).join()).toContain('controller started');

  await Promise.all([cluster.restart(1), cluster.restart(active)]);
  expect((await fetch(`${cluster.url}/health/ready`)).status).toBe(200);
  expect(await readValues(cluster.url, 'orders')).toEqual([1, 2]);
  await expect(cluster.kill(4)).rejects.toThrow('no service 4');

  const pids = ([1, 2, 3, 'controller-1', 'controller-2'] as const).map(cluster.pidOf);
  expect(pids.filter(isRunning)).toHaveLength(5);
  await cluster.stop();
  expect(pids.filter(isRunning)).toEqual([]);
  expect(existsSync(cluster.dir)).toBe(false);
  await expect(cluster.restart(1)).rejects.toThrow('stopped');
});

test("a given directory outlasts the cluster, and the shell's settings are ignored", async () => {
  vi.stubEnv('HIGHWATER_NUM_PARTITIONS', 'wrong');
  onTestFinished(() => void vi.unstubAllEnvs());
  const options = { brokers: 1, dir: temporaryDirectory(), topics: ['notes'] };
  await using first = await startCluster(options);
  await writeValues(first.url, 'notes', ['kept']);
  await first.stop();

  await using second = await startCluster(options);
  expect(await readValues(second.url, 'notes')).toEqual(['kept']);

  second.freeze(1);
  const answer = fetch(`${second.url}/health/live`);
  await expect(fetch(`${second.url}/health/live`, { signal: AbortSignal.timeout(200) })).rejects.toThrow(
    'timeout',
  );
  second.thaw(1);
  expect((await answer).status).toBe(200);
});

test.each([
  ['exits', 'process.exit()'],
  ['is killed', "process.kill(process.pid, 'SIGKILL')"],
])('no service outlives a test process that %s, not even a frozen one', async (_, ending) => {
  const script = `
    const { startCluster } = await import('${pathToFileURL(join(dirname(COMMAND_PATH), 'testing.js'))}');
    const cluster = await startCluster({ brokers: 1 });
    cluster.freeze(1);
    process.stdout.write(JSON.stringify([1, 'controller-1'].map(cluster.pidOf)), () => ${ending});`;
  const env = { ...process.env, TMPDIR: temporaryDirectory() };
  const { stdout } = await launch(process.execPath, ['--input-type=module', '-e', script], { env }).ended;
  const pids = JSON.parse(stdout);
  expect(pids).toEqual([expect.any(Number), expect.any(Number)]);
  await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
});

test.each([
  [{ brokers: 0 }, /brokers is 0/],
  [{ topics: { orders: 3 } }, /topics must be a list/],
  [{ config: { 'log.dirs': 'logs' } }, /sets log\.dirs itself/],
  [
    { brokers: 1, config: { 'num.partitions': 'many' } },
    /broker-1 did not start: num\.partitions cannot be "many"/,
  ],
])('%j is refused', async (options, message) => {
  await expect(startCluster(options)).rejects.toThrow(message);
});

test('ports that are reserved at the same time never overlap', async () => {
  // So many that chance alone would give overlaps.
  const reservations = await Promise.all(Array.from({ length: 50 }, () => reservePorts(12)));
  for (const { release } of reservations) release();
  expect(new Set(reservations.flatMap(({ ports }) => ports)).size).toBe(600);
});
