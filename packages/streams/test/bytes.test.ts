import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deserializers, JsonDecimal, serializers, Topology } from '../src/index.ts';
import { inMemory } from './harness.ts';

const RUNS = { seed: 13, numRuns: 100 };

const space = fc.constantFrom('', '', ' ', '\n', '\t ');
const digits = fc.stringMatching(/^[1-9]\d{0,24}$/);
const numbers = fc.oneof(
  fc.constantFrom('1.0', '1e2', '-0', '0.10', '1E+400', '9007199254740993', '1767225600123000000'),
  digits,
  fc.tuple(digits, digits).map((parts) => `-${parts.join('.')}`),
);
const strings = fc.oneof(
  fc.constantFrom('"a"', '"\\u0061"', '"\\/"', '"\\ud800"', '"__proto__"', '"2"', '",\\"t\\",0,0]"', '"~"'),
  fc.string({ unit: 'binary', maxLength: 5 }).map((text) => JSON.stringify(text)),
);
/** JSON as any producer might write it. */
const { json } = fc.letrec<{ json: string; bare: string }>((tie) => ({
  json: fc.tuple(space, tie('bare'), space).map((parts) => parts.join('')),
  bare: fc.oneof(
    { maxDepth: 3 },
    numbers,
    strings,
    fc.constantFrom('null', 'true'),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items}]`),
    fc
      .array(fc.tuple(strings, tie('json')), { maxLength: 3 })
      .map((members) => `{${members.map((member) => member.join(':'))}}`),
  ),
}));
const binary = fc
  .uint8Array({ maxLength: 8 })
  .map((bytes) => Buffer.from([0xff, ...bytes]).toString('base64'));
const headers = fc.array(
  fc
    .tuple(
      fc.oneof(
        fc.record({ key: fc.constantFrom('a', '') }),
        fc.record({ key: binary, keyFormat: fc.constant('base64') }),
      ),
      fc.oneof(
        fc.record({ value: fc.option(fc.string()) }),
        fc.record({ value: binary, valueFormat: fc.constant('base64') }),
      ),
    )
    .map(([name, value]) => ({ ...name, ...value })),
  { maxLength: 3 },
);

/** Runs the records through the operators, with the table `rows`, and returns what is written. */
function through(build, records, { source = {}, sink = {}, row = '1' } = {}) {
  const topology = new Topology('app');
  build(topology.stream('in', source), topology.table('rows')).to('out', sink);
  const app = inMemory(topology);
  app.setRow('rows', 'k', row);
  for (const record of records) app.append('in', { key: 'k', ...record });
  expect(app.drain()).toEqual([]);
  return app.logOf('out', 0);
}

const valuesThrough = (build, values, options = {}) =>
  through(
    build,
    values.map((value) => ({ value })),
    options,
  ).map(({ value }) => value);

const first = (value) => value;
const second = (_, value) => value;
const UNCHANGING = [
  (stream) => stream.filter(() => true),
  (stream) => stream.map(first),
  (stream) => stream.flatMap((value) => [value]),
  (stream) => stream.branch({ none: () => false }).rest,
  (stream) => stream.keyBy(() => 'k'),
  (stream, rows, name) => stream.join(rows, first, { name }),
  (stream, _, name) => stream.groupBy(() => 'k').reduce(name, second),
];

test('a big number passes a filter unrounded', () => {
  const value = '{"id":9007199254740993}';
  expect(valuesThrough((stream) => stream.filter(() => true), [value])).toEqual([value]);
});

test('values and headers keep their bytes through any chain of operators that do not change them', () => {
  const records = fc.array(fc.record({ value: fc.option(json), headers }), { maxLength: 5 });
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...UNCHANGING), { maxLength: 5 }), records, (operators, input) => {
      const build = (source, rows) =>
        operators.reduce((stream, operator, index) => operator(stream, rows, `n${index}`), source);
      expect(through(build, input).map(({ value, headers }) => ({ value, headers }))).toEqual(input);
    }),
    RUNS,
  );
});

test("a table's row and a stored total keep their bytes", () => {
  fc.assert(
    fc.property(json, (text) => {
      expect(valuesThrough((stream, rows) => stream.join(rows, second), ['[]'], { row: text })).toEqual([
        text,
      ]);
      const earliest = (stream) => stream.groupByKey().reduce('n', first);
      expect(valuesThrough(earliest, [text, '[]'])).toEqual([text, text]);
    }),
    RUNS,
  );
});

test('a rebuilt value keeps its digits through a join, a repartition and state', () => {
  const long = fc.stringMatching(/^-?[1-9]\d{15,30}(\.\d{0,9}[1-9])?$/).filter((text) => !/0$/.test(text));
  fc.assert(
    fc.property(long, long, (id, price) => {
      const build = (stream, rows) =>
        stream
          .join(rows, (value, row) => ({ ...value, ...row }))
          .groupBy(() => 'all')
          .reduce('n', (total) => ({ ...total, x: 1 }));
      const value = `{"id": ${id}}`;
      const [, last] = valuesThrough(build, [value, value], { row: `{"price": ${price}}` });
      expect(last).toBe(`{"id":${id},"price":${price},"x":1}`);
    }),
    RUNS,
  );
});

test.each([
  ['as it is written', (stream) => stream],
  ['as it is repartitioned', (stream) => stream.groupBy(() => 'k').reduce('n', second)],
  ['as it is stored', (stream) => stream.groupByKey().reduce('n', first)],
])('a change made in place is kept %s', (_, build) => {
  const change = (value) => Object.assign(value.inner, { n: 2 });
  const output = valuesThrough(
    (stream) => build(stream.filter(change)),
    Array(2).fill('{ "inner": {"n": 1} }'),
  );
  expect(output).toEqual(Array(2).fill('{"inner":{"n":2}}'));
});

test('totals come back from a repartition and from state with the types that they had', () => {
  const leaves = fc.oneof(
    fc.constantFrom(1e17, 1767225600123000000, 5n, -0, '~', ' 1', ['bigint', '1']),
    fc.constantFrom(new JsonDecimal('0.12345678901234567890'), Buffer.from([0xff])),
    fc.bigInt(),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
  );
  const totals = fc.oneof(leaves, fc.array(leaves), fc.dictionary(fc.constantFrom('a', '__proto__'), leaves));
  fc.assert(
    fc.property(totals, (total) => {
      const seen = [];
      const note = (stored, value) => seen.push(stored, value) && stored;
      const build = (stream) =>
        stream
          .map(() => total)
          .groupBy(() => 'k')
          .reduce('n', note)
          .map(() => 1);
      valuesThrough(build, ['0', '0']);
      expect(seen).toStrictEqual([total, total]);
      for (const copy of seen)
        expect(Object.getPrototypeOf(copy) === Object.getPrototypeOf(total)).toBe(true);
    }),
    RUNS,
  );
});

test('bytes that are not UTF-8 pass as keys and as values', () => {
  const record = { key: '/wA=', keyFormat: 'base64', value: '/v8=', valueFormat: 'base64' };
  const source = { valueDeserializer: deserializers.bytes };
  const keep = (stream) => stream.filter(() => true).map(first);
  expect(through(keep, [record], { source })).toMatchObject([record]);
  const regroup = (stream) => stream.groupBy(() => 'k').reduce('n', first);
  expect(through(regroup, [record, record], { source })).toMatchObject(Array(2).fill({ value: '/v8=' }));
});

test('a decoded key keeps its bytes, unless a serializer or a group asks for its text', () => {
  const record = { key: '/wA=', keyFormat: 'base64', value: '1' };
  const source = { keyDeserializer: (bytes) => Buffer.from(bytes).toString('hex') };
  const keyAfter = (build, sink = {}) => through(build, [record], { source, sink })[0].key;
  expect(keyAfter((stream, rows) => stream.leftJoin(rows, first))).toBe('/wA=');
  expect(keyAfter(first, { keySerializer: serializers.text })).toBe('ff00');
  expect(keyAfter((stream) => stream.groupByKey().count('n'))).toBe('ff00');
});

test("text passes a filter as it is, and a serializer or a deserializer of the user's has its way", () => {
  const keep = (stream) => stream.filter(() => true);
  const source = { valueDeserializer: deserializers.text };
  expect(valuesThrough(keep, ['a,b'], { source })).toEqual(['a,b']);
  expect(valuesThrough(keep, ['a,b'], { source, sink: { valueSerializer: serializers.json } })).toEqual([
    '"a,b"',
  ]);
  expect(valuesThrough(keep, ['"a"'], { sink: { valueSerializer: serializers.text } })).toEqual(['a']);
  const csv = { valueDeserializer: (bytes) => deserializers.text(bytes).split(',') };
  expect(valuesThrough(keep, ['a,b'], { source: csv })).toEqual(['["a","b"]']);
});

test('the totals and repartition records of release 0.1.0 read as they did', () => {
  const topology = new Topology('app');
  topology
    .stream('in')
    .groupBy(String)
    .reduce('n', (total: { n: number }, { n }) => ({ n: total.n + n }))
    .to('out');
  const app = inMemory(topology);
  app.stateOf('app.n.changelog', 0).set('key:k', '{"n":1767225600123000000}');
  app.append('app.n.repartition', { key: 'k', value: '[-5,{"n":1767225600123000000,"s":"]"},"in",0,7]' });
  expect([app.drain(), app.read('out')]).toEqual([[], [['k', { n: 2 * 1767225600123000000 }]]]);
});
