import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { BadRecordError, fileSink, fileSource, httpSink, runSink, runSource } from '@highwater/connect';
import { context, propagation, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test } from 'vitest';
import { api } from '../support/api.ts';
import { sharedCluster } from '../support/client.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { follow, inProcess } from '../support/connect.ts';
import { startProxy } from '../support/proxy.ts';

const shared = sharedCluster({ brokers: 1 });
const [A, B] = ['a', 'b'].map((digit) => digit.repeat(32));
const parentIn = (traceId: string) => `00-${traceId}-${'1'.repeat(16)}-01`;
const RECORDS = [
  { value: 1, headers: { traceparent: parentIn(A), tracestate: 'k=v' } },
  { value: 2 },
  { value: 3, headers: { traceparent: parentIn(B) } },
  { value: 4, headers: { traceparent: 'bad\r\nx: y', tracestate: 'k=v' } },
];

async function sinkOf(topic: string, sink, records = RECORDS, options = {}) {
  if (records.length > 0) await api(shared.cluster.url, `/topics/${topic}/records`, { records });
  return inProcess(runSink, sink, {
    name: topic,
    topics: [topic],
    bootstrap: shared.cluster.bootstrap,
    ...options,
  });
}

async function startReceiver() {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ ...request.headers, body: await text(request) });
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

function registerSdk() {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => {
    for (const api of [trace, context, propagation]) api.disable();
  });
  return () => exporter.getFinishedSpans();
}

test("with no SDK, each request of the HTTP sink has its own record's context, if that is valid", async () => {
  const { requests, url } = await startReceiver();
  await sinkOf('plain', httpSink({ url }));
  await eventually(() => expect(requests).toHaveLength(4));
  expect(requests.map(({ traceparent, tracestate }) => [traceparent, tracestate])).toEqual([
    [parentIn(A), 'k=v'],
    [undefined, undefined],
    [parentIn(B), undefined],
    [undefined, undefined],
  ]);
});

test("with an SDK, each request names a span that is a child of its record's context", async () => {
  const spans = registerSdk();
  const { requests, url } = await startReceiver();
  await sinkOf('traced', httpSink({ url }));
  await eventually(() => expect(spans()).toHaveLength(4));
  expect(requests.map(({ traceparent }) => traceparent)).toEqual(
    spans().map((span) => `00-${span.spanContext().traceId}-${span.spanContext().spanId}-01`),
  );
  expect(spans().map(({ parentSpanContext }) => parentSpanContext?.traceId)).toEqual([
    A,
    undefined,
    B,
    undefined,
  ]);
  expect(requests[0].tracestate).toBe('k=v');
});

test('a batch stays whole, links to its traces, and lets a sink enter each of them', async () => {
  const spans = registerSdk();
  const active = () => trace.getActiveSpan().spanContext().traceId;
  const writes = [];
  await sinkOf('batched', {
    write: async (records, context) =>
      writes.push([active(), ...records.map((record) => context.trace(record, active))]),
  });
  await eventually(() => expect(spans()).toHaveLength(5));
  expect(writes).toEqual([[expect.any(String), A, expect.any(String), B, expect.any(String)]]);
  expect(new Set(writes[0]).size).toBe(5);
  expect(spans()[4].links.map(({ context }) => context.traceId)).toEqual([A, B]);
});

test("a dead letter stays in its record's trace, though the worker was started in another", async () => {
  registerSdk();
  const sink = { write: () => Promise.reject(new BadRecordError('No.')) };
  await trace
    .getTracer('test')
    .startActiveSpan('main', () =>
      sinkOf('refused', sink, RECORDS.slice(0, 1), { deadLetterTopic: 'aside' }),
    );
  await eventually(async () => {
    const [letter] = await follow(shared.cluster.url, 'aside')();
    expect(letter.headers.traceparent).toContain(A);
  });
});

test("on a topic that enforces Protobuf, a source's bad line becomes a dead letter, and sinks get JSON", async () => {
  const schema = 'syntax = "proto3"; message N { int64 n = 1; }';
  await shared.admin.createTopic({ name: 'strict', partitions: 1 });
  await shared.admin.registerSchema('strict', { schema, schemaType: 'PROTOBUF', enforce: true });
  const dir = temporaryDirectory();
  const [input, output] = [join(dir, 'in.ndjson'), join(dir, 'out.ndjson')];
  const good = ['{"n":9007199254740993}', '{"n":3}'];
  // A refusal lists at most 1,000 records.
  writeFileSync(input, `${good[0]}\n${'{"n":"x"}\n'.repeat(1_200)}${good[1]}\n`);
  const read = (options = {}) =>
    inProcess(runSource, fileSource({ path: input, topic: 'strict' }), {
      name: 'lines',
      bootstrap: shared.cluster.bootstrap,
      ...options,
    });
  await expect(read().ended).rejects.toThrow(/Line 2 of .* can never succeed: .*value\.n/);
  read({ deadLetterTopic: 'unfit' });

  const { requests, url } = await startReceiver();
  await sinkOf('strict', httpSink({ url }), []);
  await sinkOf('strict', fileSink({ path: output }), [], { name: 'to-file' });
  await eventually(() => {
    expect(requests).toMatchObject(good.map((body) => ({ body, 'content-type': 'application/json' })));
    expect(readFileSync(output, 'utf8')).toBe(`${good.join('\n')}\n`);
  });
  expect(await follow(shared.cluster.url, 'unfit')()).toHaveLength(1_200);
});

test('a batch that committed unheard is not stored again when a new schema refuses its retry', async () => {
  await shared.admin.createTopic({ name: 'tightened', partitions: 1 });
  let tries = 0;
  const proxy = await startProxy(shared.cluster.url, async ({ url }) => {
    if (url !== '/v1/transactions') return;
    if (++tries === 1) return 'lose-reply';
    const schema = '{"type":"integer"}';
    await shared.admin.registerSchema('tightened', { schema, schemaType: 'JSON', enforce: true });
  });
  const source = {
    async *read() {
      yield { records: [1, 'two'].map((value) => ({ topic: 'tightened', value })), position: 1 };
    },
  };
  await inProcess(runSource, source, {
    name: 'tightened',
    bootstrap: proxy.address,
    deadLetterTopic: 'loose',
  }).ended;
  expect(tries).toBe(3);
  expect(await follow(shared.cluster.url, 'tightened')()).toHaveLength(2);
  expect(await follow(shared.cluster.url, 'loose')()).toEqual([]);
});
