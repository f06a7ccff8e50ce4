import { expect, test } from 'vitest';
import { field, parse, record, times } from './support.ts';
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
