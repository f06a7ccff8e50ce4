import { expect, onTestFinished, test } from 'vitest';
import { defineTopic, Topology } from '../src/index.ts';
import { inMemory } from './harness.ts';
import { MemoryCluster } from './memory-cluster.ts';

/** The topic `out` refuses a value with a minus sign. */
async function run(build, values, options) {
  const topology = new Topology('app');
  build(topology.stream('in')).to('out');
  const cluster = new MemoryCluster({ in: 1 });
  let refusalCount = 0;
  cluster.refusalOf = ({ topic, value }) => {
    if (topic !== 'out' || !value.includes('-')) return undefined;
    refusalCount++;
    return 'It is negative.';
  };
  for (const value of values) cluster.write('in', 'k', value);
  const { runner, stop, stats } = await cluster.start(topology, options);
  onTestFinished(stop);
  const ended = await runner
    .step()
    .then(() => runner.step())
    .catch((error) => error);
  return {
    ended,
    stats,
    refusalCount,
    committed: cluster.committed.get('in-0'),
    values: cluster.read('out').map(([, value]) => value),
  };
}

test('an output that its topic refuses stops the instance at its input record', async () => {
  const { ended, committed, values } = await run((stream) => stream.flatMap((n) => [0, n]), [1, -2, 3], {});
  expect(ended.message).toContain('offset 1 of in-0 failed: Topic "out" refuses its result. It is negative.');
  expect([committed, values]).toEqual([1, [0, 1]]);
});

test('only the records whose own totals are refused are skipped, each with one call', async () => {
  const failed = [];
  const sum = (stream) => stream.groupBy(() => 'all').reduce('sum', (total, n) => total + n.valueOf());
  const onFailedRecord = ({ origin }) => failed.push(origin.offset);
  const { values, stats } = await run(sum, [5, null, -100, 1, -7, 2], { onFailedRecord });
  expect([values, failed, stats.skipped]).toEqual([[5, 6, 8], [1, 2, 4], 3]);
});

test('refused outputs that depend on no state are all skipped at once, even if they differ each time', async () => {
  let calls = 0;
  const stamp = (stream) => stream.map((n) => [n, calls++]);
  const { values, refusalCount } = await run(stamp, [-1, -2, 3, -4], { onFailedRecord() {} });
  expect([values.map(([n]) => n), refusalCount]).toEqual([[3], 3]);
});

const topicOf = (name: string, validate) =>
  defineTopic(name, { '~standard': { version: 1, vendor: 'test', validate } });
const doubling = (value) =>
  typeof value === 'number' ? { value: 2 * value } : { issues: [{ message: 'No number.' }] };

test("typed streams and tables give the validator's output, and a sink does not transform it again", () => {
  const topology = new Topology('app');
  const stream = topology.stream(topicOf('in', doubling));
  stream.to(topicOf('copy', doubling));
  stream.join(topology.table(topicOf('rows', doubling)), (n, row) => [n, row]).to('out');
  const app = inMemory(topology);
  app.setRow('rows', 'good', '10');
  app.setRow('rows', 'bad', '"10"');
  for (const key of ['good', 'bad']) app.write('in', key, 1);
  expect(app.drain()).toMatchObject([{ message: expect.stringMatching(/rows-0 cannot be read.*No number/) }]);
  expect([app.read('copy'), app.read('out')]).toEqual([[['good', 1]], [['good', [2, 20]]]]);
});

test.each([
  [undefined, [2], [expect.stringMatching(/offset 1 of in-0 failed: It is a tombstone.*tombstones: 'skip'/)]],
  ['skip', [2], []],
  ['keep', [2, null], []],
])("with tombstones: %s, a typed stream's functions get %j", (tombstones, expected, messages) => {
  const [topology, seen] = [new Topology('app'), []];
  const timestamp = (value) => seen.push(value);
  topology.stream(topicOf('in', doubling), { tombstones, timestamp }).to('out');
  const app = inMemory(topology);
  for (const value of ['1', null]) app.append('in', { key: 'k', value });
  expect(app.drain().map(({ message }) => message)).toEqual(messages);
  expect([seen, app.read('out').map(([, value]) => value)]).toEqual([expected, expected]);
});

test("a null from a typed stream's own deserializer is checked", () => {
  const topology = new Topology('app');
  topology.stream(topicOf('in', doubling), { valueDeserializer: () => null }).to('out');
  const app = inMemory(topology);
  app.write('in', 'k', 1);
  expect(app.drain()).toMatchObject([{ message: expect.stringContaining('No number') }]);
});

test('an unknown way to treat tombstones is refused', () => {
  expect(() => new Topology('app').stream('in', { tombstones: true })).toThrow(
    "Use 'keep', 'skip' or 'fail'",
  );
});

test('a typed sink checks a value that keeps its text', () => {
  const topology = new Topology('app');
  topology.stream('in').to(topicOf('out', doubling));
  const app = inMemory(topology);
  for (const value of ['1.0', '"1"', 'null']) app.append('in', { value });
  expect(app.drain().map(({ origin }) => origin.offset)).toEqual([1, 2]);
  expect(app.logOf('out', 0)).toMatchObject([{ value: '1.0' }]);
});

test.each([
  ['source', (topology, topic) => topology.stream(topic('in')).to('out')],
  ['sink', (topology, topic) => topology.stream('in').to(topic('out'))],
])('an async validator fails the record at a %s', (_, build) => {
  const topology = new Topology('app');
  build(topology, (name) => topicOf(name, async (value) => doubling(value)));
  const app = inMemory(topology);
  app.write('in', 'k', 'text');
  expect(app.drain()).toMatchObject([{ message: expect.stringMatching(/validator of .*(async|promise)/) }]);
});
