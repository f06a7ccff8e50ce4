import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { COMMAND_PATH, holdPort } from '@highwater/supervisor';
import { expect, onTestFinished, test } from 'vitest';
import { freePort, highwater, pidsPrintedBy, succeed, temporaryDirectory } from '../support/commands.ts';
import { readValues, writeValues } from '../support/values.ts';

async function place() {
  const [dir, port] = [join(temporaryDirectory(), 'my data'), await freePort(3)];
  const start = (...flags: (string | number)[]) =>
    highwater(['start', '--dir', dir, '--port', port, ...flags]);
  return { dir, port, start, url: `http://127.0.0.1:${port}` };
}

test.each(['SIGINT', 'SIGTERM'] as const)(
  "the command's own process runs every service, and %s stops them gracefully",
  async (signal) => {
    const { start, url } = await place();
    const cluster = start('--single-process', '--topic', 'orders:2', '--override', 'log.level=info');
    const { pid } = cluster.child;
    expect(await pidsPrintedBy(cluster)).toEqual({
      'broker-1': pid,
      'controller-1': pid,
      'coordinator-1': pid,
    });
    const children = `/proc/${pid}/task/${pid}/children`;
    if (existsSync(children)) expect(readFileSync(children, 'utf8')).toBe('');
    await writeValues(url, 'orders', [1]);
    await cluster.printed(/coordinator is active/);

    cluster.signalGroup(signal);
    const { code, stderr } = await cluster.ended;
    expect(code).toBe(0);
    // The controller outlasts the broker, whose leaderships it takes back.
    expect(stderr).toMatch(
      /coordinator-1 info: coordinator stepped down.*controller-1 info: broker is down/s,
    );
    expect(stderr).not.toMatch(/ (warn|error): /);
  },
);

test('a folder keeps its records and its number of brokers through both ways of starting, and through a crash', async () => {
  const { start, url } = await place();
  const runs = [
    { flags: ['--single-process', '--brokers', 3], signal: 'SIGKILL' },
    { flags: [], signal: 'SIGINT' },
    { flags: ['--single-process'], signal: 'SIGINT' },
  ] as const;
  const written = [];
  for (const { flags, signal } of runs) {
    const cluster = start(...flags);
    expect(Object.keys(await pidsPrintedBy(cluster))).toHaveLength(5);
    await writeValues(url, 'orders', [written.length]);
    written.push(written.length);
    expect(await readValues(url, 'orders')).toEqual(written);
    cluster.signalGroup(signal);
    await cluster.ended;
  }
});

test('a second start on the same folder is refused', async () => {
  const { start, dir } = await place();
  await pidsPrintedBy(start('--single-process'));
  const second = highwater(['start', '--single-process', '--dir', dir, '--port', await freePort()]);
  expect(await second.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('is using') });
});

test('a wrong setting and a port in use each give one message', async () => {
  const { start, port } = await place();
  expect(await start('--single-process', '--override', 'num.partitions=many').ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: broker-1 did not start: num\.partitions cannot be "many".*\n$/),
  });
  const server = await holdPort(port);
  onTestFinished(() => void server.close());
  expect(await start('--single-process').ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: Port \d+, for broker-1, is in use.*\n$/),
  });
});

test('a signal ends a start that is still under way', async () => {
  const { start } = await place();
  const port = await freePort();
  const silentStore = createServer((socket) => socket.on('error', () => {}).resume()).listen(
    port,
    '127.0.0.1',
  );
  onTestFinished(() => void silentStore.close());
  const cluster = start('--single-process', '--metadata', `redis://127.0.0.1:${port}`);
  await once(silentStore, 'connection');
  cluster.signalGroup('SIGTERM');
  expect(await cluster.ended).toMatchObject({ code: 0, stdout: '' });
});

test('compiled code is saved once, and never stands in for a changed script', async () => {
  const dir = temporaryDirectory();
  const path = join(dir, 'script.cjs');
  const loader = join(dirname(COMMAND_PATH), 'code-cache.cjs');
  const run = () =>
    succeed(process.execPath, [
      '-e',
      'require(process.argv[1]).runWithCodeCache(process.argv[2])',
      loader,
      path,
    ]);
  writeFileSync(path, 'console.log("one")');
  expect(await run()).toBe('one\n');
  const cache = join(
    dir,
    readdirSync(dir).find((name) => name.endsWith('.cache')),
  );
  const { ino } = statSync(cache);
  expect(await run()).toBe('one\n');
  expect(statSync(cache).ino).toBe(ino);

  // V8 itself cannot tell two scripts of the same length apart.
  writeFileSync(path, 'console.log("two")');
  expect(await run()).toBe('two\n');

  const { size } = statSync(cache);
  truncateSync(cache, size - 20);
  expect([await run(), await run()]).toEqual(['two\n', 'two\n']);
  expect(statSync(cache).size).toBe(size);
  expect(readdirSync(dir)).toHaveLength(2);
});
