import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { Streams, Topology } from '../src/index.ts';
import { inMemory } from './harness.ts';

const start = (topology, options = {}) => new Streams(topology, { bootstrap: 'localhost:1', ...options });
const copy = (topology) => {
  topology.stream('a').to('b');
  return topology;
};
const windowed = (windows) => (topology) => topology.stream('a').groupByKey().windowedBy(windows);
const joining = (options) => (topology) =>
  topology
    .stream('a')
    .leftJoin(topology.stream('b'), String, { name: 'j', withinMs: 1, graceMs: 0, ...options });

test.each([
  [() => new Topology('my app'), /application id is "my app"/],
  [(t) => start(t), /reads no topic/],
  [(t) => [t.stream('a').map(String), start(t)], /"a" lead nowhere/],
  [(t) => [t.stream('a'), t.stream('a')], /"a" is read twice/],
  [(t) => t.stream('a').to('b c'), /b c/],
  [(t) => t.stream('a', { timestmap: () => 1 }), /stream does not take "timestmap". Use timestamp/],
  [(t) => t.table('a', { valueDeserialiser: String }), /table does not take .* Use valueDeserializer/],
  [(t) => t.stream('a').to('b', { keyserializer: String }), /to does not take .* Use keySerializer/],
  [(t) => t.stream('a').leftJoin(t.table('b'), String, { nam: 'n' }), /leftJoin does not take .* Use name/],
  [windowed({ sizeMs: 10, grace: 0 }), /windowedBy does not take "grace". Use graceMs/],
  [(t) => start(copy(t), { brokers: [] }), /Streams does not take "brokers". Use bootstrap/],
  [() => new Topology('app', { stateDir: 'x' }), /Topology takes no options, and got { stateDir/],
  [(t) => t.stream('a').groupByKey({ name: 'n' }), /groupByKey takes no options/],
  [(t) => t.stream('a').groupBy(String, { name: 'n' }), /groupBy takes no options/],
  [(t) => t.stream('a').groupByKey().count('n', { graceMs: 1 }), /count takes no options/],
  [(t) => t.stream('a').to('b', { valueSerializer: async () => '' }), /valueSerializer must not be async/],
  [(t) => t.stream('a').to('b', { keySerializer: async () => '' }), /keySerializer must not be async/],
  [(t) => t.stream('a', { keyDeserializer: async () => '' }), /keyDeserializer must not be async/],
  [(t) => t.table('a', { valueDeserializer: async () => '' }), /valueDeserializer must not be async/],
  [(t) => t.stream('a').map(async () => 1), /map must not be async/],
  [(t) => t.stream('a').filter(), /filter needs a function/],
  [(t) => t.stream('a').branch({ rest: Boolean }), /cannot be "rest"/],
  [(t) => t.stream('a').join('b', String), /needs a stream or a table/],
  [(t) => t.stream('a').join(t.stream('b'), String), /join of two streams needs options/],
  [(t) => t.stream('a').outerJoin(t.table('b'), String), /outerJoin needs a stream/],
  [joining({ name: undefined }), /name is undefined/],
  [joining({ graceMs: undefined }), /graceMs is undefined/],
  [joining({ withinMs: undefined }), /either withinMs, or beforeMs and afterMs/],
  [joining({ afterMs: 1 }), /either withinMs, or beforeMs and afterMs/],
  [joining({ withinMs: -1 }), /withinMs is -1/],
  [joining({ maxIdleMs: 0 }), /maxIdleMs is 0/],
  [joining({ windowMs: 1 }), /leftJoin does not take "windowMs"/],
  [(t) => [joining({})(t), start(t)], /lead nowhere/],
  [(t) => t.stream('a').merge(new Topology('other').stream('b')), /stream of the same topology/],
  [(t) => t.stream('a').merge('b'), /merge needs a stream/],
  [(t) => t.stream({ name: 'a' }), /Give its name, or what defineTopic returned/],
  [
    (t) => t.stream('a').join(new Topology('other').stream('a').groupByKey().count('n').toTable(), String),
    /another topology/,
  ],
  [windowed({ sizeMs: 10, graceMs: 0, emit: 'last' }), /emit is 'last'/],
  [windowed({ sizeMs: 10, gapMs: 10, graceMs: 0 }), /does not take "sizeMs"/],
  [
    (t) => windowed({ gapMs: 10, graceMs: 0 })(t).aggregate('n', Array, String),
    /merger of two sessions needs a function/,
  ],
  [(t) => start(copy(t), { closeAfterIdleMs: 0 }), /closeAfterIdleMs is 0/],
  [(t) => t.stream('a').groupByKey().count(), /name is undefined/],
  [(t) => t.stream('a').groupByKey().count('n').groupByKey().count('n'), /"n" is used twice/],
  [(t) => [t.stream('a').groupByKey().count('n').to('app.n.changelog'), start(t)], /is internal/],
  [windowed({ sizeMs: 10 }), /graceMs is undefined/],
  [windowed({ sizeMs: 10, advanceMs: 11, graceMs: 0 }), /advanceMs is 11. Use 1 to 10/],
  [windowed({ sizeMs: 1e6, advanceMs: 1, graceMs: 0 }), /advanceMs is 1. Use 1000 to/],
  [(t) => [start(copy(t)), t.stream('c')], /cannot change/],
  [(t) => start(copy(t), { bootstrap: undefined }), /address of a broker/],
  [(t) => start(copy(t), { statedir: 'x' }), /does not take "statedir". Use stateDir/],
  [(t) => start(copy(t), { maxPollRecords: 0 }), /maxPollRecords is 0/],
  [(t) => start(copy(t), { onFailedRecord: 'skip' }), /onFailedRecord is 'skip'/],
])('a wrong topology or option fails at once: %#', (build, message) => {
  expect(() => build(new Topology('app'))).toThrow(message);
});

test('get refuses what is not an aggregation of its topology, a key that is not text, and an instance that is not running', async () => {
  const topology = new Topology('app');
  const totals = topology.stream('a').groupByKey().count('n');
  const mapped = totals.map(String);
  const streams = start(topology);
  await expect(streams.get(mapped, 'k')).rejects.toThrow('needs what count, reduce or aggregate returned');
  await expect(streams.get(totals, 5)).rejects.toThrow('The key is 5');
  await expect(streams.get(totals, 'k')).rejects.toThrow('needs a running instance');
});

const rejected = () => Promise.reject(new Error('no'));

function* endless() {
  for (;;) yield 1;
}

test.each([
  [(s) => s.map(rejected), /must not be async/],
  [(s) => s.filter(() => runInNewContext('Promise.resolve(false)')), /filter must not be async/],
  [(s) => s.flatMap(() => [rejected(), rejected()]), /flatMap gave a promise/],
  [(s) => s.to('other', { valueSerializer: rejected }) ?? s, /valueSerializer must not be async/],
  [(s) => s, /valueDeserializer must not be async/, { valueDeserializer: rejected }],
  [(s) => s.map(() => ({ a: Promise.resolve(1) })), /"a" is of type Promise/],
  [(s) => s.keyBy(() => 5n), /key is 5n, and must be a string. Convert it with String/],
  [(s) => s.keyBy(() => '\ud800'), /lone surrogate/],
  [(s, t) => s.join(t.table('rows'), String), /key is 1, and must be/, { keyDeserializer: () => 1 }],
  [(s) => s.groupByKey().aggregate('n', Array, (list) => list.push(list) && list), /"n" contains itself/],
  [(s) => s.map(() => undefined), /has no value/],
  [(s) => s.flatMap(() => 'word'), /flatMap gave 'word'/],
  [(s) => s.flatMap(endless), /do not fit in a transaction/],
  [(s) => s.map(() => 'x'.repeat(10_000)), /for "out", whose max.message.bytes is 10000/],
  [(s) => s.groupBy(() => 5).count('n'), /key is 5, and must be a string/],
  [
    (s) =>
      s
        .keyBy(() => null)
        .groupByKey()
        .count('n'),
    /key is null/,
  ],
  [
    (s) =>
      s.groupByKey().aggregate(
        'n',
        () => new Set(),
        (set) => set,
      ),
    /"n" holds Set/,
  ],
  [
    (s) =>
      s
        .map(() => ({ at: [Number.NaN] }))
        .groupBy(() => 'k')
        .reduce('n', String),
    /holds NaN/,
  ],
  [
    (s) =>
      s
        .groupBy(() => 'k')
        .count('n')
        .map(() => null.x),
    /app.n.repartition-0, which came from offset 0 of in-0,/,
  ],
  [(s, t) => s.join(t.table('rows'), String), /table's value at offset 0 of rows-0 cannot be read/],
  [(s) => s, /event time is '2030'/, { timestamp: () => '2030' }],
  [(s) => s, /more than maxFutureMs/, { timestamp: () => 2e12 }],
  [(s) => s, /value cannot be read by the valueDeserializer/, { valueDeserializer: () => JSON.parse('{') }],
])('a record that fails is named, with the cause: %#', (build, cause, options = undefined) => {
  const topology = new Topology('app');
  build(topology.stream('in', options), topology).to('out');
  const app = inMemory(topology);
  app.setRow('rows', 'k', '{');
  app.write('in', 'k', 1);
  const [error] = app.drain();
  expect(error.message).toMatch(cause);
  expect(error.message).toContain('offset 0 of in-0');
  expect(app.read('out')).toEqual([]);
});

test("maxFutureMs also limits a record's own timestamp", () => {
  const topology = new Topology('app');
  topology.stream('in', { maxFutureMs: 1000 }).to('out');
  const app = inMemory(topology);
  app.write('in', 'near', 1, 1e12 + 1000);
  app.write('in', 'far', 1, 1e12 + 1001);
  expect(app.drain()).toMatchObject([{ message: expect.stringContaining('more than maxFutureMs') }]);
  expect(app.read('out')).toEqual([['near', 1]]);
});
