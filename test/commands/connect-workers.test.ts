// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files name variables this way.
import { once } from 'node:events';
import { appendFileSync, cpSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { BadRecordError, fileSink, httpSink, runSink, runSource } from '@highwater/connect';
import { COMMAND_PATH } from '@highwater/supervisor';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { api } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually, highwater, temporaryDirectory } from '../support/commands.ts';
import { connector, follow, inProcess, stopCleanly, valuesOf } from '../support/connect.ts';
import { gate, startProxy } from '../support/proxy.ts';

const shared = sharedCluster({ brokers: 1 });
// Beside the bundle, `highwater/client` resolves to it.
const examples = join(dirname(COMMAND_PATH), 'connect-examples');
beforeAll(() =>
  cpSync(new URL('../../docs/examples/connect', import.meta.url), examples, { recursive: true }),
);

const sinkOf = (sink, topic: string, options = {}) =>
  inProcess(runSink, sink, { name: topic, topics: [topic], bootstrap: shared.cluster.bootstrap, ...options });
const read = (topic: string) => follow(shared.cluster.url, topic)();
const post = (topic: string, records: object[]) =>
  api(shared.cluster.url, `/topics/${topic}/records`, { records });
const drop = async (group: string) => {
  const [{ name }] = (await shared.admin.describeGroup(group)).members;
  await api(shared.cluster.url, `/groups/${group}/members/${name}`, undefined, 'DELETE');
};

const counter = (topic: string, last: number, before = async (_count: number) => {}) => ({
  async *read({ position = 0 }) {
    for (let count = position + 1; count <= last; count++) {
      await before(count);
      yield { records: [{ topic, value: count }], position: count };
    }
  },
});

test("the manual's source and sink run from their own modules", async () => {
  const env = { ...process.env, BOOTSTRAP: shared.cluster.bootstrap };
  await post('counts', [{ value: '{oops', valueFormat: 'text' }]);
  const sink = highwater(['connect', join(examples, 'print.properties')], { env });
  expect(await highwater(['connect', join(examples, 'counter.properties')], { env }).ended).toMatchObject({
    code: 0,
  });
  await sink.printed(/^5$/m);
  await stopCleanly(sink);
  expect(sink.output.stdout).toBe('1\n2\n3\n4\n5\n');
  expect(await read('counts-unprintable')).toMatchObject([
    {
      value: '{oops',
      headers: {
        'connect.topic': 'counts',
        'connect.offset': '0',
        'connect.error': expect.stringContaining('JSON'),
      },
    },
  ]);
  expect(await shared.admin.describeGroup('connect-print')).toMatchObject({
    members: [],
    offsets: [{ offset: expect.any(Number) }],
  });
});

test('a file reaches another through a topic, each line once across a kill and a rotation', async () => {
  const dir = temporaryDirectory();
  const [input, output] = [join(dir, 'in.ndjson'), join(dir, 'out.ndjson')];
  const common = { 'bootstrap.servers': shared.cluster.bootstrap, 'dead.letter.topic': 'unreadable' };
  const startSource = connector(
    {
      ...common,
      name: 'tail',
      connector: 'file-source',
      file: 'in.ndjson',
      topic: 'lines',
      'rotation.wait.ms': 1,
    },
    dir,
  );
  writeFileSync(input, '{"n":1.0}\r\n{"n":');
  await shared.admin.createTopic({ name: 'lines' });
  connector({ ...common, name: 'save', connector: 'file-sink', file: 'out.ndjson', topics: 'lines' }, dir)();
  const killed = startSource();
  await eventually(() => expect(readFileSync(output, 'utf8')).toBe('{"n":1.0}\n'));
  killed.signalGroup('SIGKILL');
  await killed.ended;
  await drop('connect-tail');

  appendFileSync(input, '2}\r\nnot JSON\r\n');
  renameSync(input, `${input}.1`);
  writeFileSync(input, '{"n":3}\n');
  startSource();
  await eventually(() => expect(readFileSync(output, 'utf8')).toBe('{"n":1.0}\n{"n":2}\n{"n":3}\n'));
  expect(await read('unreadable')).toMatchObject([
    { value: 'not JSON', headers: { 'connect.error': expect.stringMatching(/^Line 3 of/) } },
  ]);
});

describe('a source', () => {
  test('passes to the worker that stands by when its own freezes, and no record repeats when that one wakes', async () => {
    const start = connector({
      name: 'frozen',
      connector: join(examples, 'counter-source.js'),
      'bootstrap.servers': shared.cluster.bootstrap,
      'session.timeout.ms': 1500,
      'interval.ms': 20,
      topic: 'frozen',
      last: 1_000_000,
    });
    const workers = [start(), start()];
    const has = (pattern: RegExp) =>
      eventually(() => workers.find(({ output }) => pattern.test(output.stderr)) ?? Promise.reject(pattern));
    const standby = await has(/stands by/);
    const zombie = workers.find((worker) => worker !== standby);
    await eventually(async () => expect((await read('frozen')).length).toBeGreaterThan(0));
    zombie.signalGroup('SIGSTOP');
    await standby.printed(/resumes it/);
    zombie.signalGroup('SIGCONT');
    await zombie.printed(/has lost the source/);
    await Promise.all(workers.map(stopCleanly));
    const counts = valuesOf(await read('frozen')).map((value) => JSON.parse(value).count);
    expect(counts).toEqual(range(counts.length, 1));
  });

  test("is fenced when its transaction arrives after another worker's", async () => {
    const [held, release] = [gate(), gate()];
    const proxy = await startProxy(shared.cluster.url, ({ url }) => {
      if (url !== '/v1/transactions') return;
      held.open();
      return release.opened;
    });
    const zombie = inProcess(runSource, counter('late', 3), { name: 'late', bootstrap: proxy.address });
    await held.opened;
    await drop('connect-late');
    await inProcess(runSource, counter('late', 3), { name: 'late', bootstrap: shared.cluster.bootstrap })
      .ended;
    release.open();
    await zombie.ended;
    expect(valuesOf(await read('late'))).toEqual(['1', '2', '3']);
  });

  test('stores each record once through its own errors, and lost requests and replies', async () => {
    const faults = ['lose-reply', 'lose-request', undefined, 'lose-reply'] as const;
    let transactions = 0;
    const proxy = await startProxy(shared.cluster.url, ({ url }) =>
      url === '/v1/transactions' ? faults[transactions++] : undefined,
    );
    let throws = 2;
    const source = counter('lossy', 5, async (count) => {
      if (count === 4 && throws-- > 0) throw new Error('no luck');
    });
    const worker = inProcess(runSource, source, { name: 'lossy', bootstrap: proxy.address });
    await worker.ended;
    await worker.logs(/The source failed.*no luck/);
    expect(valuesOf(await read('lossy'))).toEqual(['1', '2', '3', '4', '5']);
  });

  test('stops at a record that its topic cannot hold, or puts it aside', async () => {
    await shared.admin.createTopic({ name: 'narrow', config: { 'max.message.bytes': '200' } });
    const source = {
      async *read() {
        yield { records: ['a'.repeat(300), 'b'].map((value) => ({ topic: 'narrow', value })), position: 1 };
      },
    };
    const options = { name: 'narrow', bootstrap: shared.cluster.bootstrap };
    await expect(inProcess(runSource, source, options).ended).rejects.toThrow(
      /max.message.bytes of narrow is 200/,
    );
    await inProcess(runSource, source, { ...options, deadLetterTopic: 'wide' }).ended;
    expect([valuesOf(await read('narrow')), valuesOf(await read('wide'))]).toEqual([
      ['"b"'],
      [`"${'a'.repeat(300)}"`],
    ]);
  });
});

describe('a sink', () => {
  test('stops at a record that can never succeed, and with a dead-letter topic goes on from there', async () => {
    const topic = await shared.topicWith(8);
    const written = [];
    const sink = {
      convert: ({ offset }) => offset,
      async write(offsets) {
        if (offsets.includes(5)) throw new BadRecordError('five is unlucky');
        written.push(...offsets);
      },
    };
    await expect(sinkOf(sink, topic).ended).rejects.toThrow(
      `offset 5 of ${topic}-0 can never succeed: five is unlucky`,
    );
    expect(await shared.committed(`connect-${topic}`)).toEqual([5]);
    sinkOf(sink, topic, { deadLetterTopic: 'unlucky' });
    await eventually(() => expect(written).toEqual([0, 1, 2, 3, 4, 6, 7]));
    expect(valuesOf(await read('unlucky'))).toEqual(['5']);
  });

  test('commits nothing while it is down, and writes nothing more once its partitions have gone', async () => {
    const topic = await shared.topicWith(3);
    const written = [];
    const options = { sessionTimeoutMs: 1000, deadLetterTopic: 'never' };
    let isDown = true;
    const write = async (records) => {
      if (isDown) throw new Error('connection refused');
      written.push(...records.map(({ offset }) => offset));
    };
    const zombie = sinkOf({ write }, topic, options);
    await zombie.logs(/offset 0 .* tried again .*connection refused/);
    expect(await shared.committed(`connect-${topic}`)).toEqual([0]);
    await drop(`connect-${topic}`);
    await zombie.logs(/Reading for the sink failed/);
    isDown = false;
    await eventually(async () => expect(await shared.committed(`connect-${topic}`)).toEqual([3]));
    expect([written, await read('never')]).toEqual([[0, 1, 2], []]);
  });

  test('over HTTP, keeps order and its idempotency key through timeouts, redirects and Retry-After', async () => {
    await post('hooks', [{ key: 'é\n', value: 0 }, { value: 1 }, { value: null }]);
    const answers = [
      'silence',
      [302, { location: '/elsewhere' }],
      [503, { 'retry-after': '1' }],
      [200],
      [422],
      [204],
    ];
    const seen = [];
    const server = createServer(async (request, response) => {
      const answer =
        answers[seen.push({ url: request.url, body: await text(request), ...request.headers }) - 1];
      if (answer !== 'silence') response.writeHead(...answer).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const url = `http://127.0.0.1:${server.address().port}/in?token=abc`;
    const worker = sinkOf(
      httpSink({ url, timeoutMs: 1000, headers: { Authorization: 'Bearer x' } }),
      'hooks',
      {
        deadLetterTopic: 'refused',
      },
    );
    await eventually(async () => expect(await shared.committed('connect-hooks')).toEqual([3]));

    expect(seen.map(({ url, body }) => `${url} ${body}`)).toEqual(
      ['0', '0', '0', '0', '1', ''].map((body) => `/in?token=abc ${body}`),
    );
    expect(new Set(seen.map((request) => request['idempotency-key'])).size).toBe(3);
    expect(seen[0]).toMatchObject({
      authorization: 'Bearer x',
      'content-type': 'application/json',
      'highwater-key': '%C3%A9%0A',
    });
    expect(seen[5]['highwater-tombstone']).toBe('true');
    await worker.logs(/1000 ms passed.*not followed.*again in 1000 ms: \S+ answered 503/s);
    expect(worker.logged.join()).not.toContain('token');
    expect(valuesOf(await read('refused'))).toEqual(['1']);
  });

  test('stops at a file that cannot be synced, rather than write to it again and again', async () => {
    const topic = await shared.topicWith(1);
    for (const path of ['/dev/null', temporaryDirectory()])
      await expect(sinkOf(fileSink({ path }), topic).ended).rejects.toThrow(`${path} is not a regular file`);
  });

  test('in a file, ends a torn line, and writes records that can be posted again', async () => {
    const records = [
      { key: 'a', value: { n: 1 }, headers: { h: 'v' } },
      { value: 'two\nlines', valueFormat: 'text' },
      { key: '/w==', keyFormat: 'base64', value: '/w==', valueFormat: 'base64' },
      { value: null },
    ];
    await post('saved', records);
    const path = join(temporaryDirectory(), 'out.ndjson');
    writeFileSync(path, '{"torn');
    sinkOf(fileSink({ path, format: 'record' }), 'saved');
    await eventually(async () => expect(await shared.committed('connect-saved')).toEqual([4]));
    const [torn, ...lines] = readFileSync(path, 'utf8').trimEnd().split('\n');
    expect(torn).toBe('{"torn');
    await post(
      'restored',
      lines.map((line) => JSON.parse(line)),
    );
    expect(await read('restored')).toEqual(
      (await read('saved')).map((record) => ({ ...record, topic: 'restored' })),
    );
  });
});

describe('a config file', () => {
  function check(content: string, env = {}) {
    const file = join(temporaryDirectory(), 'c.properties');
    writeFileSync(file, content);
    return highwater(['connect', '--check', file], { env: { ...process.env, ...env } }).ended;
  }

  test('is read as Windows saves it', async () => {
    const content =
      '\uFEFFName = a \r\n\r\nCONNECTOR=File-Sink\r\ntopics: a, b,\r\nfile=out\r\nFormat=RECORD\r\n';
    expect(await check(content)).toMatchObject({ code: 0, stderr: '' });
  });

  test('has all its faults told at once, by key and with no secret', async () => {
    const lines = [
      'connector=http-sink',
      'url=ftp://me:hunter22@localhost',
      'topics=a b',
      'timeout.msec=5',
      'from=now',
    ];
    const { code, stderr } = await check(
      [...lines, 'header.a=${env:NOT_SET}', 'session.timeout.ms=soon'].join('\n'),
    );
    expect(code).toBe(1);
    for (const fault of [
      /name is missing/,
      /url is wrong \(.*line 2\)/,
      /topics cannot be "a b"/,
      /"timeout.msec" .* not a setting/,
      /from cannot be "now".*earliest, latest/,
      /header.a .* NOT_SET is not set/,
      /session.timeout.ms cannot be "soon"/,
    ])
      expect(stderr).toMatch(fault);
    expect(stderr).not.toContain('hunter22');
  });

  test("keeps a variable's value out of what a module throws", async () => {
    const dir = temporaryDirectory();
    writeFileSync(
      join(dir, 'leaky.mjs'),
      "export default (s) => { const token = s.text('token'); return { async *read() { throw new Error('bad ' + token); } }; };",
    );
    const settings = {
      name: 'leaky',
      connector: './leaky.mjs',
      token: '${env:TOKEN}',
      'bootstrap.servers': shared.cluster.bootstrap,
    };
    const worker = connector(settings, dir)({ TOKEN: 'hunter22' });
    await worker.printed(/bad \$\{env:TOKEN\}/);
    await stopCleanly(worker);
  });
});
