import { expect, test } from 'vitest';
import { enumOf, field, logical, map, parse, record, times } from './support.ts';
import { VERDICTS } from './verdicts.ts';

test.each(VERDICTS)('judges %s', (...[, reader, writer, reason]) => {
  expect(parse(reader).whyCannotRead(parse(writer))).toEqual(reason ? [expect.stringContaining(reason)] : []);
});

test('compares the types that references define', () => {
  const withMoney = (type: string) =>
    parse(record('shop.Order', field('total', 'Money')), {
      money: record('shop.Money', field('cents', type)),
    });
  expect(withMoney('long').whyCannotRead(withMoney('int'))).toEqual([]);
  expect(withMoney('int').whyCannotRead(withMoney('long'))).toEqual([
    expect.stringContaining('shop.Money.cents'),
  ]);
});

test('compares a record once, though 2^200 paths lead to it', () => {
  const chain = (leaf: string) => [
    record('R0', field('leaf', leaf)),
    ...times(200, (index) => record(`R${index + 1}`, field('a', `R${index}`), field('b', `R${index}`))),
  ];
  expect(parse(chain('int')).whyCannotRead(parse(chain('long')))).toHaveLength(1);
});

test('gives at most 50 reasons', () => {
  const reader = parse(record('R', ...times(80, (index) => field(`f${index}`, 'int'))));
  expect(reader.whyCannotRead(parse(record('R')))).toHaveLength(50);
});

const renamed = field('b', 'int', { aliases: ['a'] });

test.each([
  [
    'an alias that is also a field',
    record('R', field('a', 'int')),
    record('R', renamed, field('a', 'int', { default: 0 })),
    'At R.b, the alias a',
  ],
  [
    'another unit of a timestamp',
    logical('long', 'timestamp-millis'),
    ['null', logical('long', 'timestamp-micros')],
    'timestamp-millis becomes timestamp-micros',
  ],
  [
    'another unit of a time',
    logical('int', 'time-millis'),
    logical('long', 'time-micros'),
    'time-millis becomes time-micros',
  ],
  ['a string beside a number', ['null', 'long'], ['null', 'long', 'string'], 'would go to the branch string'],
  ['a map that takes the wrappers', ['int', 'long'], ['long', map('long')], 'could name a branch'],
  [
    'wrappers that take a record',
    record('R', field('int', 'int')),
    [record('R', field('int', 'int')), 'int', 'long'],
    'could name a branch',
  ],
])('refuses %s only for JSON', (_, writer, reader, reason) => {
  expect(parse(reader).whyCannotRead(parse(writer))).toEqual([]);
  expect(parse(reader).whyCannotRead(parse(writer), true)).toEqual([expect.stringContaining(reason)]);
});

test.each([
  ['a renamed field', record('R', field('a', 'int')), record('R', renamed)],
  ['symbols in another order', enumOf('E', 'A B'), enumOf('E', 'B A')],
  ['a number that becomes a timestamp', 'long', logical('long', 'timestamp-millis')],
  ['a number that may now be null', 'long', ['null', 'long']],
  ['a union that stays as it is', ['long', 'string', map('int')], ['long', 'string', map('int')]],
  ['a second record in a union', ['null', record('A')], ['null', record('A'), record('B')]],
])('accepts %s for JSON', (_, writer, reader) => {
  expect(parse(reader).whyCannotRead(parse(writer), true)).toEqual([]);
});
