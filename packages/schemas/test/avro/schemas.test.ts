import { expect, test } from 'vitest';
import { array, decimal, enumOf, field, fixed, map, parse, parseText, record, times } from './support.ts';

const withDefault = (type: unknown, value: unknown) => record('R', field('f', type, { default: value }));

function refusalOf(run: () => unknown) {
  try {
    run();
  } catch (error) {
    expect(error.code).toBe('INVALID_SCHEMA');
    expect(error.message.length).toBeLessThan(1000);
    return error.message;
  }
  return 'accepted';
}

test.each([
  ['a number', 7, 'is not a type'],
  ['null with no quotes', [null, 'int'], 'null is not a type'],
  ['a type within "type"', { type: array('int') }, 'is not a type'],
  ['an unknown name', record('R', field('f', 'Money')), '"Money" is not defined'],
  ['a name that objects have', array('constructor'), '"constructor" is not defined'],
  ['a name from another namespace', [fixed('a.F', 1), record('b.R', field('f', 'F'))], '"F" is not defined'],
  ['a name defined twice', record('R', field('f', record('R'))), '"R" is defined twice'],
  ['a record with no name', { type: 'record', fields: [] }, 'needs a "name"'],
  ['a record with no fields', { type: 'record', name: 'R' }, 'needs an array of "fields"'],
  ["a primitive's name", record('int'), 'primitive'],
  ['code for a name', record('R(){};throw 1;function x'), 'invalid name'],
  ['code for a field', record('R', field('a=1;b', 'int')), 'invalid field name'],
  ['a hyphen in a namespace', { ...record('R'), namespace: 'a-b' }, 'invalid name'],
  ['a field with no type', record('R', { name: 'f' }), 'needs a "name" and a "type"'],
  ['a field twice', record('R', field('f', 'int'), field('f', 'int')), 'the field "f" twice'],
  ['an unknown order', record('R', field('f', 'int', { order: 'up' })), 'invalid order'],
  ['aliases that are no list', { ...record('R'), aliases: 'Q' }, '"aliases" of "R" must be an array'],
  ['a symbol twice', enumOf('E', 'A A'), 'duplicate'],
  ['a symbol that is no name', enumOf('E', '1'), 'invalid'],
  ['a symbol that objects have', enumOf('E', '__proto__'), 'every JavaScript object has it'],
  ['a default that is no symbol', enumOf('E', 'A', { default: 'toString' }), 'not a symbol of "E"'],
  ['a union in a union', ['int', ['null']], 'nested'],
  ['two arrays in a union', [array('int'), array('long')], 'duplicate union branch'],
  ['bytes and a decimal in a union', ['bytes', decimal(4, 2)], 'duplicate union branch'],
  ['an array with no items', { type: 'array' }, 'needs "items"'],
  ['a negative size', fixed('F', -1), '"size" from 0'],
  ['a huge size', fixed('F', 2 ** 31 - 1), '"size" from 0 to 16777216'],
  ['a huge precision', decimal(1e9, 1e9), 'the most is 1000'],
  ['a default that contains itself', withDefault('R', {}), 'contains itself'],
  ['too many named types', times(2001, (index) => fixed(`F${index}`, 1)), 'more than 2000 named types'],
  ['too many fields', record('R', ...times(30_000, (index) => field(`f${index}`, 'int'))), 'more than 30000'],
  ['a huge namespace', { ...record('R'), namespace: 'n'.repeat(100_000) }, 'more than 1000 characters'],
])('refuses %s', (_, schema, message) => {
  expect(refusalOf(() => parse(schema))).toContain(message);
});

test('refuses text that is not JSON, or nests too deep', () => {
  expect(refusalOf(() => parseText('string'))).toContain('The schema is not JSON');
  const deep = `${'{"type":"array","items":'.repeat(5000)}"int"${'}'.repeat(5000)}`;
  expect(refusalOf(() => parseText(deep))).toContain('The schema nests deeper than 100 levels');
});

test('refuses defaults that double at each level', () => {
  const doubling = times(60, (index) =>
    record(`R${index + 1}`, ...['a', 'b'].map((name) => field(name, `R${index}`, { default: {} }))),
  );
  expect(refusalOf(() => parse([record('R0'), ...doubling]))).toContain('1000000 steps');
});

test.each([
  ['null for a string', 'string', null, '"a"'],
  ['a number past an int', 'int', 2 ** 31, '1'],
  ['digits in quotes for a long', 'long', '1', '1'],
  ['text that is not Latin-1 for bytes', 'bytes', '€', '"AA=="'],
  ['too few bytes for a fixed', fixed('F', 2), 'a', '"AAA="'],
  ['a value of no branch', ['null', 'int'], 'null', 'null'],
  ['a record that lacks a field', record('Q', field('g', 'int')), {}, '{"g":1}'],
  ['a record that needs such a default', record('Q', field('g', 'int', { default: null })), {}, '{"g":1}'],
])('keeps %s as a default, and never fills it in', (_, type, value, json) => {
  const schema = parse(withDefault(type, value));
  expect(JSON.parse(schema.text).fields[0].default).toEqual(value);
  expect(() => schema.encode(Buffer.from('{}'))).toThrow('value.f is required, since its default');
  expect(String(schema.decode(schema.encode(Buffer.from(`{"f":${json}}`))))).toBe(`{"f":${json}}`);
});

test('fills in defaults exactly', () => {
  const schema = parseText(
    JSON.stringify(
      record(
        'R',
        field('long', 'long', { default: 'MAX' }),
        field('bytes', 'bytes', { default: 'ÿ\0' }),
        field('price', decimal(4, 2), { default: '\u0001\0' }),
        field('second', ['null', 'string'], { default: 'x' }),
        field('inner', record('Q', field('a', 'int', { default: 1 }), field('b', map('float'))), {
          default: { b: { c: 0.5 } },
        }),
        field('children', array('R'), { default: [] }),
      ),
    ).replace('"MAX"', '9223372036854775807'),
  );
  expect(schema.text).toContain('"default":9223372036854775807');
  expect(String(schema.decode(schema.encode(Buffer.from('{}'))))).toBe(
    '{"long":9223372036854775807,"bytes":"/wA=","price":2.56,"second":"x","inner":{"a":1,"b":{"c":0.5}},"children":[]}',
  );
});

test('gives one text for any layout, order of keys and spelling of names', () => {
  const text =
    '{"type":"record","name":"Order","namespace":"shop","doc":"d","fields":[{"name":"id","type":"long"},' +
    '{"name":"next","type":["null","Order"],"default":null,"x":1}],"aliases":["Sale"]}';
  const spelt = {
    aliases: ['shop.Sale'],
    fields: [
      { type: { type: 'long' }, order: 'ascending', name: 'id' },
      { x: 1, default: null, type: ['null', 'shop.Order'], name: 'next' },
    ],
    doc: 'd',
    name: 'shop.Order',
    namespace: 'ignored',
    type: 'record',
  };
  expect(parseText(JSON.stringify(spelt, null, 2)).text).toBe(text);
  expect(parseText(text).text).toBe(text);
});

test('sorts properties and aliases only when it normalizes', () => {
  const one = parse({ ...record('R'), a: { x: 1, y: 2 }, b: 2, aliases: ['P', 'Q'] });
  const other = parse({ ...record('R'), b: 2, a: { y: 2, x: 1 }, aliases: ['Q', 'P'] });
  expect(one.text).not.toBe(other.text);
  expect(one.normalizedText()).toBe(other.normalizedText());
});

test('keeps a type with no namespace apart from its namesake in one', () => {
  const schema = parse(
    record(
      'a.R',
      field('w', { ...fixed('F', 1), namespace: '' }),
      field('x', 'F'),
      field('y', fixed('F', 2)),
      field('z', '.F'),
    ),
  );
  expect(parseText(schema.text).encode(Buffer.from('{"w":"AQ==","x":"Ag==","y":"AwQ=","z":"BQ=="}'))).toEqual(
    Buffer.from([1, 2, 3, 4, 5]),
  );
});

test('only names the types of references, and keeps them to that schema', () => {
  const paid = record('shop.Paid', field('total', 'Money'));
  const references = { money: fixed('shop.Money', 1), paid, again: paid, shipped: record('shop.Shipped') };
  const events = parse(['shop.Paid', 'shop.Shipped'], references);
  expect(events.text).toBe('["shop.Paid","shop.Shipped"]');
  expect(events.encode(Buffer.from('{"shop.Paid":{"total":"Bw=="}}'))).toEqual(Buffer.from([0, 7]));
  expect(refusalOf(() => parse('shop.Paid'))).toContain('not defined');
  expect(refusalOf(() => parse('int', { paid }))).toContain('The reference "paid" is at fault');
});

const money = (symbols = 'EUR USD', more = {}) =>
  record(
    'm.Money',
    field('currency', enumOf('m.c.Currency', symbols)),
    field('next', ['null', 'Money'], { default: null, ...more }),
  );
const holding = (name: string, type: unknown) => record(name, field('price', type));

test('accepts a type that several texts define alike', () => {
  const references = { a: holding('m.A', money()), b: holding('m.B', money()) };
  const schema = parse(['m.A', 'm.B', holding('m.C', money())], references);
  for (const name of ['m.A', 'm.B', 'm.C']) {
    const payload = schema.encode(Buffer.from(`{"${name}":{"price":{"currency":"USD"}}}`));
    expect(String(schema.decode(payload))).toBe(`{"${name}":{"price":{"currency":"USD","next":null}}}`);
  }
  expect(parseText(schema.text, references).text).toBe(schema.text);
});

test.each([
  ['symbols', money('USD EUR'), 'm.c.Currency'],
  ['aliases', money('EUR USD', { aliases: ['then'] }), 'm.Money'],
  ['kinds', fixed('m.Money', 8), 'm.Money'],
])('refuses a type that two texts define with other %s', (_, other, name) => {
  const references = { a: holding('m.A', money()), b: holding('m.B', other) };
  expect(refusalOf(() => parse(['m.A', 'm.B'], references))).toBe(
    `The reference "b" is at fault. The type "${name}" is defined twice, and the two definitions differ.`,
  );
});

test('refuses a type that one text defines twice, though a reference has it too', () => {
  const twice = record('R', field('a', fixed('F', 1)), field('b', fixed('F', 1)));
  expect(refusalOf(() => parse(twice, { f: fixed('F', 1) }))).toBe('The type "F" is defined twice.');
});
