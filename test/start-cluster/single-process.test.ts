import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Admin, Consumer, Producer } from '@highwater/client';
import { COMMAND_PATH } from '@highwater/supervisor';
import { startCluster } from '@highwater/testing';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority } from '../support/certificates.ts';
import { takeAndStop } from '../support/client.ts';
import { eventually, isRunning, launch, temporaryDirectory } from '../support/commands.ts';
import { describeWithRedis, startRedis } from '../support/redis.ts';
import { readValues, writeValues } from '../support/values.ts';

const SERVICES = [1, 'controller-1', 'coordinator-1'] as const;

test('one process runs a broker, a controller and a coordinator, and stop leaves nothing behind', async () => {
  await using cluster = await startCluster({ singleProcess: true, topics: ['orders'] });
  const pid = cluster.pidOf(1);
  expect(SERVICES.map(cluster.pidOf)).toEqual([pid, pid, pid]);
  expect(cluster.urls).toHaveLength(1);

  await writeValues(cluster.url, 'orders', [1, 2]);
  await using consumer = new Consumer({ ...cluster.connection, group: 'billing', from: 'earliest' });
  expect(await takeAndStop(consumer.subscribe('orders'), 2)).toEqual([1, 2]);
  await consumer.close();

  expect(await cluster.activeController()).toBe('controller-1');
  expect(await cluster.activeCoordinator()).toBe('coordinator-1');
  const started = SERVICES.map((id) =>
    cluster
      .logOf(id)
      .join()
      .match(/\w+ started/g),
  );
  expect(started).toEqual([['broker started'], ['controller started'], ['coordinator started']]);
  await expect(cluster.kill('controller-1')).rejects.toThrow(/Cannot kill controller-1 alone.*singleProcess/);

  await cluster.stop();
  expect([isRunning(pid), existsSync(cluster.dir)]).toEqual([false, false]);
  await expect(cluster.restart(1)).rejects.toThrow('stopped');
});

test('a sole broker can be killed, restarted and frozen, and keeps what it acknowledged', async () => {
  await using cluster = await startCluster({ singleProcess: true });
  await writeValues(cluster.url, 'orders', [1]);
  const pid = cluster.pidOf(1);
  await cluster.kill(1);
  expect([isRunning(pid), ...SERVICES.map(cluster.pidOf)]).toEqual([false, undefined, undefined, undefined]);

  await cluster.restart(1);
  await writeValues(cluster.url, 'orders', [2]);
  await cluster.restart(1);
  expect(await cluster.activeCoordinator()).toBe('coordinator-1');

  cluster.freeze(1);
  const write = writeValues(cluster.url, 'orders', [3]);
  const probe = fetch(`${cluster.url}/health/live`, { signal: AbortSignal.timeout(200) });
  await expect(probe).rejects.toThrow('timeout');
  cluster.thaw(1);
  await write;
  expect(await readValues(cluster.url, 'orders')).toEqual([1, 2, 3]);
});

test('a folder with three brokers opens either way, and none of them can be broken alone', async () => {
  const dir = temporaryDirectory();
  const config = { 'min.insync.replicas': 3 };
  await using first = await startCluster({
    singleProcess: true,
    brokers: 3,
    dir,
    config,
    topics: ['orders'],
  });
  await writeValues(first.urlOf(3), 'orders', [1]);
  await expect(first.kill(1)).rejects.toThrow('Cannot kill broker-1 alone');
  await expect(first.restart(2)).rejects.toThrow('Cannot restart broker-2 alone');
  expect(() => first.freeze(3)).toThrow('Cannot freeze broker-3 alone');
  await first.stop();

  await using separate = await startCluster({ dir, config });
  await writeValues(separate.url, 'orders', [2]);
  await separate.stop();

  await using last = await startCluster({ singleProcess: true, dir, config });
  expect(last.urls).toHaveLength(3);
  await writeValues(last.url, 'orders', [3]);
  expect(await readValues(last.url, 'orders')).toEqual([1, 2, 3]);
});

test('auth and tls guard it', async () => {
  using authority = await createAuthority();
  const { certificateFile, keyFile, caFile } = await authority.issue();
  const auth = { username: 'root', password: 'a long password' };
  await using cluster = await startCluster({
    singleProcess: true,
    auth,
    tls: { certificateFile, keyFile, caFile },
  });
  expect(cluster.url).toMatch(/^https:/);
  expect(cluster.pidOf('controller-1')).toBe(cluster.pidOf(1));

  await using producer = new Producer(cluster.connection);
  expect(await producer.send({ topic: 'orders', value: 1 })).toMatchObject({ offset: 0 });
  await using stranger = new Admin({
    ...cluster.connection,
    auth: { ...auth, password: 'another password' },
  });
  await expect(stranger.listTopics()).rejects.toMatchObject({ code: 'SASL_AUTHENTICATION_FAILED' });
});

describeWithRedis('with Redis', () => {
  test('it keeps its metadata there', async () => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    await using cluster = await startCluster({ singleProcess: true, metadataUrl: redis.url });
    expect(cluster.pidOf('controller-1')).toBe(cluster.pidOf(1));
    await writeValues(cluster.url, 'orders', [1]);
    expect(await readValues(cluster.url, 'orders')).toEqual([1]);
    expect(existsSync(join(cluster.dir, 'metadata'))).toBe(false);
  });
});

test('the parts that a broker loads on demand are there', async () => {
  await using cluster = await startCluster({ singleProcess: true });
  const textOf = async (path: string) => (await fetch(cluster.url + path)).text();
  expect(await textOf('/openapi.json')).toContain('"openapi":"3.1.0"');
  expect(await textOf('/metrics')).toContain('highwater_ready{role="broker"} 1');
  expect(await textOf('/')).toContain('<script');
});

test.each([
  ['exits', 'process.exit()'],
  ['is killed', "process.kill(process.pid, 'SIGKILL')"],
])('it does not outlive a test process that %s, even when frozen', async (_, ending) => {
  const script = `
    const { startCluster } = await import('${pathToFileURL(join(dirname(COMMAND_PATH), 'testing.js'))}');
    const cluster = await startCluster({ singleProcess: true });
    cluster.freeze(1);
    process.stdout.write(JSON.stringify([1, 'controller-1'].map(cluster.pidOf)), () => ${ending});`;
  const env = { ...process.env, TMPDIR: temporaryDirectory() };
  const { stdout } = await launch(process.execPath, ['--input-type=module', '-e', script], { env }).ended;
  const [pid, controllerPid] = JSON.parse(stdout);
  expect([pid, controllerPid]).toEqual([expect.any(Number), pid]);
  await eventually(() => expect(isRunning(pid)).toBe(false));
});

test('a failed start names the service and the cause', async () => {
  await expect(startCluster({ singleProcess: true, config: { 'num.partitions': 'many' } })).rejects.toThrow(
    /^broker-1 did not start: num\.partitions cannot be "many"/,
  );
});
