import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Admin } from '@highwater/client';
import { holdPort, isPortFree } from '@highwater/supervisor';
import { expect, onTestFinished, test } from 'vitest';
import {
  eventually,
  freePort,
  highwater,
  isRunning,
  pidsPrintedBy,
  succeed,
  temporaryDirectory,
} from '../support/commands.ts';
import { readValues, writeValues } from '../support/values.ts';

async function place(brokers = 1) {
  const [dir, port] = [join(temporaryDirectory(), 'my data'), await freePort(brokers)];
  const start = (...flags: (string | number)[]) =>
    highwater(['start', '--brokers', brokers, '--dir', dir, '--port', port, ...flags]);
  return { dir, port, start, url: `http://127.0.0.1:${port}` };
}

test('a cluster runs quietly, stops on Ctrl-C, and has its records when it starts again', async () => {
  const { start, url, port } = await place(3);
  const first = start('--topic', 'orders:3', '--topic', 'audit');
  const pids = await pidsPrintedBy(first);
  expect(Object.keys(pids)).toEqual(['broker-1', 'broker-2', 'broker-3', 'controller-1', 'coordinator-1']);

  await using admin = new Admin({ bootstrap: `127.0.0.1:${port + 2}` });
  await eventually(async () => expect(await admin.listTopics()).toHaveLength(2));
  const { partitions } = await admin.describeTopic('orders');
  expect(partitions.map(({ replicas }) => replicas.length)).toEqual([3, 3, 3]);
  const curls = first.output.stdout.match(/curl .*/g);
  expect(await succeed('sh', ['-c', curls.join(' && ')])).toContain('"value":"hello"');

  first.signalGroup('SIGINT');
  expect(await first.ended).toMatchObject({ code: 0, stderr: '' });
  expect(Object.values(pids).filter(isRunning)).toEqual([]);

  const second = start('--topic', 'orders:3', '--topic', 'audit:2');
  await pidsPrintedBy(second);
  await writeValues(url, 'orders', ['again']);
  expect(await readValues(url, 'orders')).toEqual(['hello', 'again']);
  expect(second.output.stderr).toMatch(/^warn: Topic audit exists with a partition count of 1, not 2\..*\n$/);
});

test('a process that dies is restarted, more slowly each time', async () => {
  const { start, url } = await place();
  const cluster = start();
  const pids = await pidsPrintedBy(cluster);
  await writeValues(url, 'one-replica', [1]);

  process.kill(pids['broker-1'], 'SIGKILL');
  const [, pid] = await cluster.printed(/broker-1 is back, with pid (\d+)/);
  process.kill(Number(pid), 'SIGKILL');
  process.kill(pids['controller-1'], 'SIGKILL');
  await cluster.printed(/(broker-1 is back.*){2}/s);

  await writeValues(url, 'one-replica', [2]);
  expect(await readValues(url, 'one-replica')).toEqual([1, 2]);
  expect(cluster.output.stderr.match(/broker-1 was killed.*/g)).toEqual([
    'broker-1 was killed by SIGKILL. Restarting it in 0.1 s.',
    'broker-1 was killed by SIGKILL. Restarting it in 0.2 s.',
  ]);
});

test('with --no-restart a dead process stays down, and the command ends with the last one', async () => {
  const cluster = (await place()).start('--no-restart');
  const pids = await pidsPrintedBy(cluster);
  process.kill(pids['broker-1'], 'SIGKILL');
  await cluster.printed(/broker-1 was killed by SIGKILL\.\n/);
  process.kill(pids['controller-1'], 'SIGKILL');
  process.kill(pids['coordinator-1'], 'SIGKILL');
  expect(await cluster.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Every service has ended'),
  });
});

test('kill -9 of the command ends every service', async () => {
  const cluster = (await place(2)).start();
  const pids = Object.values(await pidsPrintedBy(cluster));
  expect(pids.filter(isRunning)).toHaveLength(4);
  cluster.child.kill('SIGKILL');
  await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
});

test('a second signal ends a stop that is stuck', async () => {
  const cluster = (await place()).start();
  const pids = await pidsPrintedBy(cluster);
  process.kill(pids['broker-1'], 'SIGSTOP');
  await eventually(() => {
    cluster.child.kill('SIGINT');
    expect(cluster.child.exitCode).toBe(130);
  });
  await eventually(() => expect(Object.values(pids).filter(isRunning)).toEqual([]));
});

test('a second start in the same directory is refused, and the first goes on', async () => {
  const { start, url, dir } = await place();
  const first = start('--override', 'num.network.threads=3');
  await pidsPrintedBy(first);
  expect(await start('--port', await freePort()).ended).toEqual({
    code: 1,
    stdout: '',
    stderr: `error: Another "highwater start" is using ${dir}. Stop it, or choose another --dir.\n`,
  });
  await writeValues(url, 'still-up', [1]);
  // Every service warns of the key that means nothing here.
  expect(first.output.stderr).toMatch(/^\S+ warn: .*num\.network\.threads.*\n$/);
});

test('a directory keeps its number of brokers, and refuses fewer', async () => {
  const { start, dir, port } = await place(2);
  const first = start();
  await pidsPrintedBy(first);
  first.signalGroup('SIGINT');
  await first.ended;

  const fewer = start('--brokers', 1);
  await fewer.printed(/^error: .* holds 2 brokers, so --brokers cannot be 1\./);
  expect(await fewer.ended).toMatchObject({ code: 1, stdout: '' });
  rmSync(join(dir, 'broker-2'), { recursive: true });
  const pids = await pidsPrintedBy(highwater(['start', '--dir', dir, '--port', port]));
  expect(Object.keys(pids)).toEqual(['broker-1', 'broker-2', 'controller-1', 'coordinator-1']);
});

test('a port in use is named, and nothing is stored', async () => {
  const { start, port, dir } = await place(3);
  const squatter = await holdPort(port + 1);
  onTestFinished(() => void squatter.close());
  const { code, stderr } = await start().ended;
  expect(stderr).toMatch(new RegExp(`^error: Port ${port + 1}, for broker-2, is in use.*--port\\.\n$`));
  expect(code).toBe(1);
  expect(existsSync(dir)).toBe(false);
});

test('one service that cannot start gives one message, and stops the rest', async () => {
  const { start, port, dir } = await place(2);
  mkdirSync(dir);
  writeFileSync(join(dir, 'broker-2'), 'a file where the folder belongs');
  const { code, stderr } = await start().ended;
  expect(stderr).toMatch(/^error: broker-2 did not start: .*broker-2.*\n$/);
  expect(code).toBe(1);
  expect(await isPortFree(port)).toBe(true);
});

test('a wrong setting is reported once, though every broker refuses it', async () => {
  const { code, stderr } = await (await place(3)).start('--override', 'num.partitions=many').ended;
  expect(stderr).toMatch(/^error: broker-\d did not start: num\.partitions cannot be "many".*Allowed.*\n$/);
  expect(code).toBe(1);
});

test.each([
  [['--brokers', '0'], /--brokers.*from 1 to 32/],
  [['--port', '90x'], /--port.*from 1 to 65535/],
  [['--topic', '../x:3'], /"\.\.\/x" is not a valid topic name/],
  [['--topic', 'orders:0'], /--topic.*whole number/],
  [['--override', 'num.partitions'], /key=value/],
  [['--override', 'log.dirs=logs'], /sets log\.dirs itself.*--dir/],
])('%j is refused before anything starts', async (flags, message) => {
  const { start, dir } = await place();
  expect(await start(...flags).ended).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
  expect(existsSync(dir)).toBe(false);
});
