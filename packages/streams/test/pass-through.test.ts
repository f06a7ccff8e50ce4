import { describe, expect, onTestFinished, test } from 'vitest';
import { defineTopic, Topology } from '../src/index.ts';
import { MemoryCluster } from './memory-cluster.ts';

/** Makes typed topics whose validator gives `convert`'s result, and refuses a value if that is undefined. */
const typed = (convert) => (name: string) => {
  const validate = (input) => {
    const value = convert(input);
    return value === undefined ? { issues: [{ message: 'It does not fit.' }] } : { value };
  };
  return defineTopic(name, { '~standard': { version: 1, vendor: 'test', validate } });
};
const untyped = (name: string) => name;
const stripping = typed(({ id, items }) => ({ items: items.map(({ n }) => ({ n })), id }));
const doubling = typed(({ id }) => ({ id: 2 * id }));
const defaulting = typed(({ id, unit = 'kg' }) => ({ id, unit }));
const strict = typed((value) => ('extra' in value ? undefined : value));

const TEXT = '{"id": 1, "extra": "é:😀", "items": [{"n": 9007199254740993, "more": 1.0}]}';
const STRIPPED = '{"items":[{"n":9007199254740993}],"id":1}';
const WINDOW = { name: 'j', withinMs: 1e9, graceMs: 1e9 };
const first = (value) => value;
const second = (_, value) => value;

/** Returns the texts that are written to `out`. The brokers refuse those that match `refused`. */
async function route(source, build, target, { texts = [TEXT], refused = /^$/ } = {}) {
  const topology = new Topology('app');
  build(topology.stream(source('in')), topology, source).to(target('out'));
  const cluster = new MemoryCluster({ in: 1, rows: 1 });
  cluster.refusalOf = ({ topic, value }) => (topic === 'out' && refused.test(value) ? 'No.' : undefined);
  cluster.write('rows', 'k', null, { value: TEXT });
  for (const value of texts) cluster.write('in', 'k', null, { value });
  const { runner, stop } = await cluster.start(topology, {});
  onTestFinished(stop);
  for (let step = 0; step < 3; step++) await runner.step();
  return cluster.records('out').map(({ value }) => value);
}

describe.each([
  ['no operator', first],
  ['filter', (stream) => stream.filter(() => true)],
  ['branch', (stream) => stream.branch({ all: () => true }).all],
  ['keyBy', (stream) => stream.keyBy(() => 'other')],
  ['merge', (stream) => stream.filter(() => false).merge(stream)],
  ['a repartition', (stream) => stream.groupBy(() => 'other').reduce('n', second)],
  ['a join of streams', (stream) => stream.map(() => 0).join(stream, second, WINDOW)],
  ["a table's row", (stream, topology, source) => stream.join(topology.table(source('rows')), second)],
])('through %s', (_, build) => {
  test('a value keeps the fields that its validator stripped', async () => {
    expect(await route(stripping, build, untyped)).toEqual([TEXT]);
  });

  test('a transform that the target shares is not applied twice', async () => {
    expect(await route(doubling, build, doubling)).toEqual([TEXT]);
  });

  test("a target with no such transform gets the validator's output", async () => {
    expect(await route(doubling, build, untyped)).toEqual(['{"id":2}']);
  });
});

test('a stored total keeps the fields that its validator stripped', async () => {
  const earliest = (stream) => stream.groupByKey().reduce('n', first);
  expect(await route(stripping, earliest, stripping, { texts: [TEXT, STRIPPED] })).toEqual([TEXT, TEXT]);
});

test('a default is written, unless the target fills it in too', async () => {
  expect(await route(defaulting, first, typed(first))).toEqual(['{"id":1,"unit":"kg"}']);
  expect(await route(defaulting, first, defaulting)).toEqual([TEXT]);
});

test('a copy drops the stripped fields', async () => {
  expect(await route(stripping, (stream) => stream.map((value) => ({ ...value })), untyped)).toEqual([
    STRIPPED,
  ]);
});

test.each([
  ['as it is written', first],
  ['as it is repartitioned', (stream) => stream.groupBy(() => 'k').reduce('n', second)],
])('a field that is deleted in place stays deleted %s', async (_, build) => {
  const changed = (stream) => build(stream.filter((value) => delete value.items));
  expect(await route(stripping, changed, untyped)).toEqual(['{"id":1}']);
});

test("a target's validator that refuses the text gets the output", async () => {
  expect(await route(stripping, first, strict)).toEqual([STRIPPED]);
});

test('only the values that a broker refuses lose their stripped fields', async () => {
  const texts = [TEXT, '{"id":2,"items":[],"known":1}'];
  expect(await route(stripping, first, untyped, { texts, refused: /extra/ })).toEqual([STRIPPED, texts[1]]);
});

test('a record fails if a broker refuses it without those fields too', async () => {
  await expect(route(stripping, first, untyped, { refused: /id/ })).rejects.toThrow('refuses its result');
});
