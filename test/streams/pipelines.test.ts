import { crc32 } from 'node:zlib';
import { defineTopic, Streams, Topology } from '@highwater/streams';
import { context, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { api } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { gate, startProxy } from '../support/proxy.ts';
import { readTopic, startStreams, valuesByKey } from '../support/streams.ts';

const shared = sharedCluster({ brokers: 1 });

const write = (topic: string, records: object[]) =>
  api(shared.cluster.url, `/topics/${topic}/records`, { records });
const start = (input: string, build, options = {}) => startStreams(shared.cluster, input, build, options);
const expectOutput = (input: string, expected: object) =>
  eventually(async () => expect(await valuesByKey(shared.cluster.url, `${input}-out`)).toEqual(expected));

/** Starts an instance that counts by key, and gives it a `countOf` method. */
function startCounter(input: string, group, options = {}) {
  let totals: Parameters<Streams['get']>[0];
  function build(stream) {
    totals = group(stream).count('n');
    return totals;
  }
  const streams = start(input, build, options);
  return Object.assign(streams, { countOf: (key: string) => streams.get(totals, key) });
}

test('streams are joined whatever their partition counts and partitioners, and a quiet side lets null results out', async () => {
  const [orders, payments] = [await shared.topicWith(0, 2), await shared.topicWith(0, 3)];
  const keys = [...range(9).map((id) => `key-${id}`), 'k'.repeat(3000)];
  const at = (time: number) => (key: string) => ({ key, value: time });
  await write(orders, [...keys, 'unpaid'].map(at(100)));
  await write(
    payments,
    keys.map((key) => ({ ...at(105)(key), partition: crc32(key) % 3 })),
  );
  await write(payments, ['unordered'].map(at(105)));
  await write(orders, ['later'].map(at(200)));
  const source = { timestamp: (time) => time };
  const options = { name: 'paid', withinMs: 10, graceMs: 0, maxIdleMs: 100 };
  const join = (stream, topology) =>
    stream.leftJoin(topology.stream(payments, source), Array.of, options).map((both) => both.slice(0, 2));
  const streams = start(orders, join, { source });
  await expectOutput(orders, {
    ...Object.fromEntries(keys.map((key) => [key, [[100, 105]]])),
    unpaid: [[100, null]],
  });
  await eventually(() => expect(streams.stats).toMatchObject({ late: 0, dropped: { paid: 1 } }));
});

test("a hot key's pairs are spread over transactions, and another instance goes on where one stopped", async () => {
  const [left, right] = [await shared.topicWith(0), await shared.topicWith(0)];
  await write(
    left,
    range(100).map((value) => ({ key: 'hot', value })),
  );
  const options = { name: 'j', withinMs: 60_000, graceMs: 60_000 };
  const startJoin = (onPair) =>
    start(
      left,
      (stream, topology) =>
        stream.join(topology.stream(right), (n) => [n, 'x'.repeat(1000), onPair(n)], options),
      { maxTransactionBytes: 65_536 },
    );
  const first = startJoin((n) => n === 50 && void first.stop());
  await eventually(() => expect(first.stats.processed).toBe(200));
  await write(right, [{ key: 'hot', value: 1 }]);
  await first.ended;
  startJoin(() => null);
  await expectOutput(left, { hot: range(100).map((n) => expect.arrayContaining([n])) });
});

test.each([
  ['a repartition', (stream) => stream.groupBy((_, { key }) => key)],
  ["another partitioner's placing", (stream) => stream.groupByKey()],
])('every instance gives every committed total, through a rebalance, after %s', async (_, group) => {
  const input = await shared.topicWith(0, 3);
  const keys = range(8).map((id) => `key-${id}`);
  const instances = [startCounter(input, group)];
  expect(await instances[0].countOf('key-0')).toBeUndefined();
  for (const round of [1, 2, 3]) {
    if (round === 2) instances.push(startCounter(input, group));
    if (round === 3) await instances.shift().stop();
    await write(
      input,
      keys.map((key) => ({ key, value: 1, partition: crc32(key) % 3 })),
    );
    await expectOutput(input, Object.fromEntries(keys.map((key) => [key, range(round, 1)])));
    for (const instance of instances)
      expect(await Promise.all([...keys, 'absent'].map(instance.countOf))).toEqual([
        ...keys.map(() => round),
        undefined,
      ]);
  }
  await instances[0].stop();
  await expect(instances[0].countOf('key-0')).rejects.toThrow('get needs a running instance');
});

test('a total is not given before its transaction commits, and is given before its owner hears so', async () => {
  const input = await shared.topicWith(0);
  const [held, released] = [gate(), gate()];
  const proxy = await startProxy(shared.cluster.url, async (request) => {
    if (request.url !== '/v1/transactions' || !request.body.includes('key:a')) return undefined;
    held.open();
    await released.opened;
    return undefined;
  });
  const owner = startCounter(input, (stream) => stream.groupByKey(), {
    bootstrap: proxy.address,
    onWarning() {},
  });
  await write(input, [{ key: 'a', value: 1 }]);
  await held.opened;
  expect(await owner.countOf('a')).toBeUndefined();
  await (await proxy.forward(proxy.requests.findLast(({ url }) => url === '/v1/transactions'))).body.dump();
  expect([await owner.countOf('a'), owner.stats.processed]).toEqual([1, 0]);
  released.open();
  await write(input, [{ key: 'a', value: 1 }]);
  await expectOutput(input, { a: [1, 2] });
});

test("a typed topic's reader gets the validator's output, and a value that does not fit is a failed record", async () => {
  const name = await shared.topicWith(0);
  const input = defineTopic(name, z.object({ cents: z.string().transform(Number) }));
  const output = defineTopic(`${name}-out`, z.object({ cents: z.number().positive() }));
  await write(
    name,
    [{ cents: '5' }, { cents: 6 }, { cents: '-7' }, null].map((value) => ({ key: 'a', value })),
  );
  const topology = new Topology(`${name}-app`);
  topology.stream(input, { tombstones: 'keep' }).to(output);
  const failures = [];
  const onFailedRecord = ({ origin, cause }) => failures.push([origin.offset, cause.message]);
  await using streams = new Streams(topology, {
    bootstrap: shared.cluster.url,
    stateDir: temporaryDirectory(),
    onFailedRecord,
  });
  streams.run();
  await expectOutput(name, { a: [{ cents: 5 }, null] });
  expect(failures).toEqual([
    [1, expect.stringMatching(`${name}\\b.*cents`)],
    [2, expect.stringMatching(`${name}-out.*cents`)],
  ]);
});

test("an output that the broker refuses for its topic's schema fails its input record, and no other", async () => {
  const input = await shared.topicWith(0);
  const output = defineTopic(`${input}-out`, z.object({ cents: z.number().positive() }));
  await shared.admin.createTopic(output, { partitions: 1, enforceSchema: true });
  await write(
    input,
    [5, -100, 1].map((value) => ({ key: 'a', value })),
  );
  const sum = (stream) =>
    stream
      .groupByKey()
      .reduce('sum', (total, n) => total + n)
      .map((cents) => ({ cents }));
  await expect(start(input, sum).ended).rejects.toThrow(
    new RegExp(`offset 1 of ${input}-0 failed: Topic "${input}-out" refuses.*cents`),
  );
  const failed = [];
  start(input, sum, { onFailedRecord: ({ origin }) => failed.push(origin.offset) });
  await expectOutput(input, { a: [{ cents: 5 }, { cents: 6 }] });
  expect(failed).toEqual([1]);
});

test('a typed pass-through keeps an unknown field, unless the brokers enforce a schema that forbids it', async () => {
  const name = await shared.topicWith(0);
  const schema = z.object({ id: z.number(), cents: z.number().transform((cents) => cents * 100) });
  const closed = defineTopic(`${name}-closed-out`, schema);
  await shared.admin.createTopic(closed, { partitions: 1, enforceSchema: true });
  await write(name, [{ key: 'a', value: { id: 1, cents: 2, extra: 'keep me' } }]);
  const topology = new Topology(`${name}-app`);
  const stream = topology.stream(defineTopic(name, schema));
  stream.to(defineTopic(`${name}-out`, schema));
  stream.to(closed);
  await using streams = new Streams(topology, {
    bootstrap: shared.cluster.url,
    stateDir: temporaryDirectory(),
  });
  streams.run();
  await expectOutput(name, { a: [{ id: 1, cents: 2, extra: 'keep me' }] });
  await expectOutput(`${name}-closed`, { a: [{ id: 1, cents: 2 }] });
});

test('a trace goes on through a join, a repartition and an aggregation', async () => {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => {
    trace.disable();
    context.disable();
  });
  const [orders, payments] = [await shared.topicWith(0), await shared.topicWith(0)];
  const traced = (key: string, digit: string) => ({
    key,
    value: 1,
    headers: [{ key: 'traceparent', value: `00-${digit.repeat(32)}-${digit.repeat(16)}-01` }],
  });
  await write(orders, [traced('a', '1')]);
  await write(payments, [traced('b', '4')]);
  const activeTraces = [];
  function joiner() {
    activeTraces.push(trace.getActiveSpan().spanContext().traceId[0]);
    return 1;
  }
  const streams = start(orders, (stream, topology) =>
    stream
      .join(topology.stream(payments), joiner, { name: 'paid', withinMs: 60_000, graceMs: 60_000 })
      .groupBy(() => 'all')
      .count('n'),
  );
  await eventually(() => expect(streams.stats.processed).toBe(4));
  await write(payments, [traced('a', '2')]);
  await write(orders, [traced('b', '3')]);
  await expectOutput(orders, { all: [1, 2] });

  const spans = new Map(exporter.getFinishedSpans().map((span) => [span.spanContext().spanId, span]));
  const lineOf = (spanId: string) => {
    const span = spans.get(spanId);
    if (!span) return [spanId[0]];
    const links = span.links.map(({ context }) => ` +${context.traceId[0]}`);
    return [...lineOf(span.parentSpanContext.spanId), span.name.replaceAll(orders, 'in') + links];
  };
  const outputs = await readTopic(shared.cluster.url, `${orders}-out`);
  expect(outputs.map(({ headers }) => lineOf(headers[0].value.split('-')[2])).sort()).toEqual([
    ['1', 'process in', 'process in-app.paid.repartition +2', 'process in-app.n.repartition'],
    ['3', 'process in', 'process in-app.paid.repartition +4', 'process in-app.n.repartition'],
  ]);
  expect(activeTraces.sort()).toEqual(['1', '3']);
});
