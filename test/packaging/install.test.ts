import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import {
  freePort,
  isRunning,
  launch,
  pidsPrintedBy,
  succeed,
  temporaryDirectory,
} from '../support/commands.ts';
import { readValues, writeValues } from '../support/values.ts';
import { cloneInto, env, ROOT } from './clone.ts';

const INSTALL_TIMEOUT_MS = 300_000;

const USER_TEST = `
import { Admin, Consumer, Producer, serializers } from 'highwater/client';
import { type Cluster, startCluster } from 'highwater/testing';

const cluster: Cluster = await startCluster({ brokers: 3, topics: [{ name: 'orders', partitions: 3 }] });
await cluster.kill(3);
await cluster.restart(3);
const { status } = await fetch(cluster.url + '/v1/topics/orders/records', {
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: '{"records":[{"value":1}]}',
});

const { bootstrap } = cluster;
await new Admin({ bootstrap }).createTopic({ name: 'totals' });
const producer = new Producer<{ total: number }>({ bootstrap });
await producer.send({ topic: 'totals', key: 'ada', value: { total: 12 } });
await producer.close();
const consumer = new Consumer<{ total: number }>({ bootstrap, group: 'billing' }).subscribe('totals');
for await (const { value } of consumer) {
  console.log(status, value?.total);
  consumer.stop();
}
await consumer.close();
await cluster.stop();

// @ts-expect-error A value has the producer's type.
export const wrongValue = () => producer.send({ topic: 'totals', value: { total: '12' } });
// @ts-expect-error So has its serializer.
export const wrongSerializer = () => new Producer<number>({ bootstrap, valueSerializer: serializers.text });

// @ts-expect-error The types are real, not any.
export const wrong = () => startCluster({ topics: [{ name: 1 }] });
`;

/** The page, the files that it names, and the font that its style sheet names. */
async function expectConsole(url: string) {
  const typeOf = async (path: string) => (await fetch(url + path)).headers.get('content-type').split(';')[0];
  const page = await (await fetch(url)).text();
  const files = Array.from(page.matchAll(/"(console\/[^"]+)"/g), ([, path]) => path);
  const [, font] = /url\("?([^")]+)/.exec(await (await fetch(`${url}console/style.css`)).text());
  expect(await Promise.all(['', ...files, `console/${font}`].map(typeOf))).toEqual([
    'text/html',
    'image/svg+xml',
    'text/css',
    'text/javascript',
    'font/woff2',
  ]);
}

async function expectCluster(cwd: string, program: string, args: string[], stop: 'Ctrl-C' | 'SIGTERM') {
  const port = await freePort(3);
  const start = launch(program, [...args, '--port', port], { cwd, env });
  const pids = Object.values(await pidsPrintedBy(start, INSTALL_TIMEOUT_MS));
  expect(pids.filter(isRunning)).toHaveLength(5);
  await writeValues(`http://127.0.0.1:${port}`, stop, ['hello']);
  expect(await readValues(`http://127.0.0.1:${port + 2}`, stop)).toEqual(['hello']);
  await expectConsole(`http://127.0.0.1:${port + 1}/`);

  if (stop === 'Ctrl-C') start.signalGroup('SIGINT');
  else start.child.kill('SIGTERM');
  const result = await start.ended;
  expect(result.code).toBe(0);
  expect(pids.filter(isRunning)).toEqual([]);
  return result;
}

async function expectUsable(spec: string) {
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, 'package.json'), '{"type":"module"}');
  await succeed('npm', ['install', spec], { cwd, env });

  const installed = join(cwd, 'node_modules/highwater');
  expect(
    readdirSync(installed)
      .filter((name) => name !== 'README.md')
      .sort(),
  ).toEqual(['LICENSE', 'dist', 'package.json']);
  const notices = readFileSync(join(installed, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
  expect(notices).toMatch(/^fastify [\d.]+ \(MIT\)\n\n.*Permission is hereby granted/ms);
  expect(notices).toMatch(/^@fontsource-variable\/inter .*SIL OPEN FONT LICENSE.*^preact .*^uplot /ms);
  await expectCluster(cwd, join(cwd, 'node_modules/.bin/highwater'), ['start'], 'Ctrl-C');

  // With no other types installed, and the library's own declarations checked too.
  writeFileSync(join(cwd, 'user-test.ts'), USER_TEST);
  const tsc = join(ROOT, 'node_modules/.bin/tsc');
  await succeed(tsc, ['--strict', '--module', 'nodenext', '--target', 'es2022', 'user-test.ts'], { cwd });
  expect(await succeed(process.execPath, ['user-test.js'], { cwd, env })).toBe('200 12\n');
}

test('npm start works in a fresh clone, and installs only the first time', async () => {
  const clone = cloneInto(temporaryDirectory());
  expect((await expectCluster(clone, 'npm', ['start', '--'], 'Ctrl-C')).stderr).toContain('using pnpm');
  expect((await expectCluster(clone, 'npm', ['start', '--'], 'SIGTERM')).stderr).not.toContain('using pnpm');
  expect(await succeed('git', ['status', '--porcelain'], { cwd: clone })).toBe('');
});

test('the tarball from npm pack installs and runs', async () => {
  const clone = cloneInto(temporaryDirectory());
  const tarball = await succeed('npm', ['pack', '--silent'], { cwd: clone, env });
  await expectUsable(join(clone, tarball.trim()));
});

test('a git URL installs and runs', async () => {
  await expectUsable(`git+${pathToFileURL(cloneInto(temporaryDirectory()))}`);
});
