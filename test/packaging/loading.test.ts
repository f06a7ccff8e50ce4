import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Cluster } from '@highwater/testing';
import { type BuildOptions, build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { page, useBrowser } from '../browser/support.ts';
import { eventually, freePort, launch, succeed, temporaryDirectory } from '../support/commands.ts';
import { cloneInto, env, ROOT } from './clone.ts';
import { unexplained, WRONG_PROGRAM } from './wrong-values.ts';

/** What the user's project has beside Highwater. */
const TOOLS = ['@types/node@20.19.0', 'typescript@5.9.3', 'workerd@1.20261217.1'];
const VALIDATORS = ['zod@4.6.7', 'valibot@1.6.0', 'arktype@2.2.10'];

const base = mkdtempSync(join(tmpdir(), 'highwater-loading-'));
const cwd = join(base, 'project');
const write = (name: string, text: string) => writeFileSync(join(cwd, name), text);
const tool = (name: string) => join(cwd, 'node_modules/.bin', name);
let cluster: Cluster;

/** Writes 20 keys over 8 partitions, and reads them with a group, without, and as jobs. */
const ROUND_TRIP = `
async function roundTrip({ Admin, Consumer, Producer, RetryJob, Worker, getHeader }, bootstrap, topic) {
  const options = { bootstrap, compression: 'gzip' };
  const admin = new Admin(options);
  await admin.createTopic({ name: topic, partitions: 8 });
  const refusal = await admin.createTopic({ name: topic }).catch((error) => error.code);
  const producer = new Producer(options);
  const results = [];
  for (const group of [undefined, topic]) {
    const consumer = new Consumer({ ...options, group, maxWaitMs: 60000 }).subscribe(topic);
    const ids = new Set();
    const reading = (async () => {
      for await (const record of consumer) {
        const isWhole = getHeader(record, 'city') === 'Zürich' && record.value.text.length === 2000;
        if (ids.add(isWhole && record.value.id - 9007199254740993n).size === 20) consumer.stop();
      }
    })();
    for (let n = 0; !group && n < 20; n++) {
      const value = { id: 9007199254740993n + 2n * BigInt(n), text: 'é'.repeat(2000) };
      await producer.send({ topic, key: 'key-' + n, value, headers: { city: 'Zürich' } });
    }
    await reading;
    await consumer.close();
    results.push([...ids].reduce((sum, id) => sum + id));
  }
  const lag = (await admin.describeGroup(topic)).offsets.reduce((sum, { lag }) => sum + lag, 0);
  let attempts = 0;
  const accepted = new Set();
  const worker = new Worker({
    ...options,
    queue: topic + '-jobs',
    topics: topic,
    concurrency: 5,
    maxWaitMs: 100,
    handler({ key, attempt, signal }) {
      signal.throwIfAborted();
      attempts++;
      if (key === 'key-0' && attempt === 1) throw new RetryJob('Not yet.', { delayMs: 1 });
    },
    onSettled: ({ key }, outcome) => outcome === 'accepted' && accepted.add(key).size === 20 && worker.close(),
  });
  await worker.run();
  await Promise.all([producer.close(), admin.close()]);
  return [refusal, ...results, lag, attempts].join(' ');
}`;
const RESULT = 'TOPIC_ALREADY_EXISTS 380 380 0 21';

beforeAll(async () => {
  const run = (args: string[], cwd: string) => promisify(execFile)('npm', args, { cwd, env });
  const clone = join(base, 'clone');
  for (const folder of [clone, cwd]) mkdirSync(folder);
  const tarball = (await run(['pack', '--silent'], cloneInto(clone))).stdout.trim();
  write('package.json', '{}');
  await run(['install', join(clone, tarball), ...TOOLS, ...VALIDATORS], cwd);
  const { startCluster } = createRequire(join(cwd, 'package.json'))('highwater/testing');
  cluster = await startCluster({ brokers: 1, config: { 'http.cors.origins': '*' } });
});
afterAll(async () => {
  await cluster?.stop();
  rmSync(base, { recursive: true, force: true });
});

/** Bundles a program of the project's, which must give no warning. */
async function bundled(contents: string, options: BuildOptions) {
  const stdin = { contents: ROUND_TRIP + contents, resolveDir: cwd };
  const { outputFiles, warnings } = await build({
    stdin,
    bundle: true,
    minify: true,
    write: false,
    ...options,
  });
  expect(warnings).toEqual([]);
  return outputFiles[0].text;
}

test.each([
  ['import', 'esm', 'handler.mjs'],
  ['import', 'cjs', 'handler.cjs'],
  ['require', 'esm', 'handler.mjs'],
  ['require', 'cjs', 'handler.cjs'],
])(
  'a program that uses %s runs as one %s bundle, with nothing installed beside it',
  async (syntax, format, name) => {
    const load =
      syntax === 'import'
        ? "import * as client from 'highwater/client';"
        : "const client = require('highwater/client');";
    const program = `${load} roundTrip(client, '${cluster.bootstrap}', '${syntax}-${format}').then(console.log);`;
    const elsewhere = temporaryDirectory();
    writeFileSync(join(elsewhere, name), await bundled(program, { platform: 'node', format }));
    expect(await succeed(process.execPath, [name], { cwd: elsewhere, env })).toBe(`${RESULT}\n`);
  },
);

describe('with fetch alone', () => {
  useBrowser();

  test('a page of another origin produces and consumes in Chromium', async () => {
    const program = `import * as client from 'highwater/client';
      document.body.textContent = await roundTrip(client, '${cluster.bootstrap}', 'page').catch((error) => error.stack);`;
    const script = await bundled(program, { platform: 'browser', format: 'esm' });
    const server = createServer(({ url }, response) => {
      const isScript = url === '/app.js';
      response.setHeader('content-type', isScript ? 'text/javascript' : 'text/html');
      response.end(isScript ? script : '<body><script type="module" src="app.js"></script>');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    expect(await page.locator('body', { hasText: /\w/ }).textContent()).toBe(RESULT);
  });
});

test("a Worker produces and consumes in Cloudflare's runtime", async () => {
  const program = `import * as client from 'highwater/client';
    export default { fetch: async () => new Response(await roundTrip(client, '${cluster.bootstrap}', 'worker')) };`;
  const conditions = ['workerd', 'worker', 'browser'];
  write('worker.js', await bundled(program, { platform: 'neutral', format: 'esm', conditions }));
  const port = await freePort();
  write(
    'worker.capnp',
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (modules = [(name = "w", esModule = embed "worker.js")], compatibilityDate = "2025-01-01")),
        (name = "internet", network = (allow = ["local"])),
      ],
      sockets = [(name = "http", address = "127.0.0.1:${port}", service = "main")],
    );`,
  );
  const worker = launch(tool('workerd'), ['serve', 'worker.capnp'], { cwd, env });
  await eventually(() => once(connect(port, '127.0.0.1').end(), 'connect'));
  expect(await (await fetch(`http://127.0.0.1:${port}/`)).text(), worker.output.stderr).toBe(RESULT);
});

/** Uses all four entry points. */
const PIPELINE = `
const client = require('highwater/client');
const { runSource } = require('highwater/connect');
const { HighwaterError, Streams, Topology } = require('highwater/streams');
const { startCluster } = require('highwater/testing');
${ROUND_TRIP}
async function runPipeline() {
  const cluster = await startCluster({ singleProcess: true, topics: ['in', 'out'] });
  const { bootstrap } = cluster;
  async function* read() {
    yield { records: [1, 2].map((total) => ({ topic: 'in', key: 'ada', value: { total } })), position: 1 };
  }
  await runSource({ read }, { name: 'orders', bootstrap, log() {} });
  const topology = new Topology('sums');
  topology.stream('in').groupByKey().aggregate('sum', () => ({ all: 0 }), ({ all }, { total }) => ({ all: all + total })).to('out');
  const streams = new Streams(topology, { bootstrap, stateDir: cluster.dir + '/state' });
  const running = streams.run();
  const consumer = new client.Consumer({ bootstrap }).subscribe(/^out$/);
  const sums = [];
  for await (const { value } of consumer.stream()) if (sums.push(value.all) === 2) break;
  streams.stop();
  await Promise.all([running, consumer.close()]);
  const trip = await roundTrip(client, bootstrap, 'trip');
  await cluster.stop();
  return [sums, HighwaterError === client.HighwaterError, trip].join(' ');
}`;

test.each([
  ['', []],
  [', also where Node.js cannot require an ES module', ['--no-experimental-require-module']],
])('all four entry points work with require%s', async (_, flags) => {
  write('pipeline.js', `${PIPELINE} runPipeline().then(console.log);`);
  expect(await succeed(process.execPath, [...flags, 'pipeline.js'], { cwd, env })).toBe(
    `1,3 true ${RESULT}\n`,
  );
});

test('require and import give the same classes', async () => {
  const program =
    "import('highwater/client').then(({ Admin }) => console.log(Admin === require('highwater/client').Admin))";
  expect(await succeed(process.execPath, ['-e', program], { cwd, env })).toBe('true\n');
});

test.each([29, 30])(
  'all four entry points work in Jest %i, also with fake timers and jsdom, and leave nothing open',
  async (version) => {
    // In a folder of its own, from which Highwater resolves too.
    const project = join(cwd, `jest-${version}`);
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{}');
    await succeed('npm', ['install', `jest@${version}`, `jest-environment-jsdom@${version}`], {
      cwd: project,
      env,
    });
    // Vitest would obey the docblock too, if it stood here in one piece.
    const starts = {
      plain: '',
      timers: 'jest.useFakeTimers();',
      jsdom: `/** @${'jest'}-environment jsdom */`,
    };
    const check = `test('pipeline', async () => expect(await runPipeline()).toBe('1,3 true ${RESULT}'), 60000);`;
    for (const [name, start] of Object.entries(starts))
      writeFileSync(join(project, `${name}.test.js`), start + PIPELINE + check);
    const jest = join(project, 'node_modules/.bin/jest');
    const { code, stderr } = await launch(jest, ['--detectOpenHandles'], { cwd: project, env }).ended;
    expect(stderr).toMatch(/Tests: +3 passed, 3 total/);
    expect(stderr).not.toContain('open handle');
    expect(code).toBe(0);
  },
);

const TYPED = `
import { type Admin, Consumer, Producer, type QueueDescription, Worker } from 'highwater/client';
import { fileSink, type Sink } from 'highwater/connect';
import { Topology } from 'highwater/streams';
import { type Cluster, startCluster } from 'highwater/testing';

export const start = (): Promise<Cluster> => startCluster({ singleProcess: true, port: 9092 });
export const sink: Sink<any> = fileSink({ path: 'out' });
export const read = () => new Consumer<number>({ bootstrap: 'a:1', valueDeserializer: async (bytes) => bytes.length });
export const work = () => new Worker<{ to: string }>({ bootstrap: 'a:1', queue: 'q', topics: 't', handler: ({ value, signal }) => signal.aborted || value?.to.length });
export const alter = (admin: Admin): Promise<QueueDescription> => admin.alterQueue('q', { backoff: { initialMs: 5 }, lockMs: null });
// @ts-expect-error A job's value has the worker's type.
export const wrongJob = () => new Worker<{ to: string }>({ bootstrap: 'a:1', queue: 'q', topics: 't', handler: ({ value }) => value?.from });
// @ts-expect-error A value has the producer's type.
export const wrongValue = () => new Producer<number>({ bootstrap: 'a:1' }).send({ topic: 't', value: '1' });
// @ts-expect-error A stream's values have theirs.
export const wrongField = () => new Topology('a').stream<{ total: number }>('t').map((order) => order.sum);
// @ts-expect-error An option is spelt as the manual has it.
export const wrongOption = () => startCluster({ broker: 1 });
`;

test.each([
  ['5, commonjs', () => tool('tsc'), 'typed.ts', '--module commonjs'],
  ['5, node16 in CommonJS', () => tool('tsc'), 'typed.cts', '--module node16'],
  ['5, node16 in an ES module', () => tool('tsc'), 'typed.mts', '--module node16'],
  ['5, bundler', () => tool('tsc'), 'typed.ts', '--module esnext --moduleResolution bundler'],
  ['6, commonjs', () => join(ROOT, 'node_modules/.bin/tsc'), 'typed.ts', '--module commonjs'],
])('all four entry points have types in TypeScript %s', async (name, tsc, file, flags) => {
  write(file, TYPED);
  const outDir = `out-${name.replace(/\W+/g, '-')}`;
  const common = ['--strict', '--target', 'es2020', '--types', 'node', '--outDir', outDir];
  await succeed(tsc(), [...common, ...flags.split(' '), file], { cwd, env });
  if (flags.includes('bundler')) return;
  await succeed(process.execPath, [join(outDir, file.replace(/ts$/, 'js'))], { cwd, env });
});

/** It has a folder of its own, since two compilers in one project would both be `tsc`. */
async function installTypeScript7(): Promise<string> {
  const project = join(base, 'typescript-7');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await succeed('npm', ['install', 'typescript@7.1.2'], { cwd: project, env });
  return join(project, 'node_modules/.bin/tsc');
}

test.each([
  ['5', () => tool('tsc'), 'topics.cts'],
  ['6', () => join(ROOT, 'node_modules/.bin/tsc'), 'topics.mts'],
  ['7', installTypeScript7, 'topics.mts'],
])(
  'in TypeScript %s, typed topics infer their types, and an error leads to its field',
  async (_, find, file) => {
    const tsc = await find();
    const program = readFileSync(new URL('typed-program.ts', import.meta.url), 'utf8');
    write(file, program.replace('@highwater/client', 'highwater/client'));
    const flags = '--strict --noEmit --skipLibCheck --target es2022 --module nodenext --types node';
    await succeed(tsc, [...flags.split(' '), file], { cwd, env });
    write(`wrong-${file}`, WRONG_PROGRAM);
    const { stdout } = spawnSync(tsc, [...flags.split(' '), `wrong-${file}`], { cwd, env, encoding: 'utf8' });
    expect(unexplained(stdout), stdout).toEqual([]);
  },
);

/** Resolves to the names of the spans that are in the trace of the record's header. */
const TRACED = `
const { trace } = require('@opentelemetry/api');
const { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } = require('@opentelemetry/sdk-trace-base');
const { Consumer, Producer, getHeader } = require('highwater/client');
async function traced(bootstrap, topic) {
  const exporter = new InMemorySpanExporter();
  const processor = new SimpleSpanProcessor(exporter);
  const provider = new BasicTracerProvider({ spanProcessors: [processor] });
  provider.addSpanProcessor?.(processor);
  trace.setGlobalTracerProvider(provider);
  const producer = new Producer({ bootstrap });
  await producer.send({ topic, value: 1 });
  const consumer = new Consumer({ bootstrap }).subscribe(topic);
  let header;
  for await (const record of consumer) {
    header = getHeader(record, 'traceparent');
    consumer.trace(record, () => consumer.stop());
  }
  await Promise.all([producer.close(), consumer.close(), provider.forceFlush()]);
  const spans = exporter.getFinishedSpans().filter((span) => header?.includes(span.spanContext().traceId));
  return spans.map(({ name }) => name.split(' ')[0]).join();
}`;

test.each([
  ['1.0.4', '1.0.1'],
  ['1.9.0', '2.12.2'],
])("each build finds an SDK that was registered with OpenTelemetry's API %s", async (api, sdk) => {
  const project = join(cwd, `traced-${api}`);
  mkdirSync(project);
  const run = (...args: string[]) => succeed(process.execPath, args, { cwd: project, env });
  const save = (name: string, text: string) => writeFileSync(join(project, name), text);
  const call = (build: string) => `traced('${cluster.bootstrap}', 'traced-${api}-${build}')`;
  const program = (build: string) => `${TRACED} ${call(build)}.then(console.log);`;
  save('package.json', '{}');
  const packages = [`@opentelemetry/api@${api}`, `@opentelemetry/sdk-trace-base@${sdk}`, 'jest@29'];
  await succeed('npm', ['install', ...packages], { cwd: project, env });

  save('esm.js', program('esm'));
  expect(await run('esm.js')).toBe('send,process\n');
  save(
    'a.test.js',
    `${TRACED} test('a', async () => expect(await ${call('jest')}).toBe('send,process'), 60000);`,
  );
  await run('node_modules/jest/bin/jest.js');
  const stdin = { contents: `globalThis.self = globalThis; ${program('web')}`, resolveDir: project };
  await build({ stdin, bundle: true, platform: 'browser', outfile: join(project, 'web.js') });
  expect(await run('web.js')).toBe('send,process\n');
});
