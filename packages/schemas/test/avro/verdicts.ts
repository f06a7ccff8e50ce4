import { array, decimal, enumOf, field, fixed, logical, map, record } from './support.ts';

/** The last item is a part of the reason, and is absent if the reader can read the writer. */
type Verdict = [name: string, reader: unknown, writer: unknown, reason?: string];

const id = field('id', 'long');
const order = (...fields: unknown[]) => record('shop.Order', ...fields);
const list = (value: string) => record('List', field('value', value), field('next', ['null', 'List']));
const tree = (value: string) =>
  record('Tree', field('edges', array(record('Edge', field('to', 'Tree'), field('weight', value)))));

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'];
const PROMOTIONS = [
  'int long',
  'int float',
  'int double',
  'long float',
  'long double',
  'float double',
  'string bytes',
  'bytes string',
];

export const VERDICTS: Verdict[] = [
  ...PRIMITIVES.flatMap((reader) =>
    PRIMITIVES.map(
      (writer): Verdict => [
        `${writer} as ${reader}`,
        reader,
        writer,
        reader === writer || PROMOTIONS.includes(`${writer} ${reader}`)
          ? undefined
          : `the reader's ${reader} cannot read the writer's ${writer}`,
      ],
    ),
  ),

  ['a field added with a default', order(id, field('note', 'string', { default: '' })), order(id)],
  [
    'a field added with a default of null',
    order(id, field('note', ['null', 'string'], { default: null })),
    order(id),
  ],
  [
    'a field added with a default that does not fit',
    order(id, field('note', 'string', { default: null })),
    order(id),
  ],
  [
    'a field added with no default',
    order(id, field('note', 'string')),
    order(id),
    "At shop.Order.note, the reader's field has no default",
  ],
  [
    'a nullable field added with no default',
    order(id, field('note', ['null', 'string'])),
    order(id),
    'shop.Order.note',
  ],
  ['a field removed', order(), order(id)],
  ['fields reordered', order(field('a', 'int'), id), order(id, field('a', 'int'))],
  ['a field widened', order(id), order(field('id', 'int'))],
  [
    'a field narrowed, despite a default',
    order(field('id', 'int', { default: 0 })),
    order(id),
    "At shop.Order.id, the reader's int cannot read the writer's long",
  ],
  ['a field renamed with an alias', order(field('key', 'long', { aliases: ['id'] })), order(id)],
  [
    'a field renamed with an alias and another type',
    order(field('key', 'string', { aliases: ['id'] })),
    order(id),
    'shop.Order.key',
  ],
  ['a field renamed in case only', order(field('ID', 'long')), order(id), 'shop.Order.ID'],
  [
    "a field's alias in the writer alone",
    order(id),
    order(field('key', 'long', { aliases: ['id'] })),
    'shop.Order.id',
  ],
  [
    'an alias for a field that the writer has too',
    order(field('key', 'long', { aliases: ['id'] })),
    order(id, field('key', 'long')),
    'both key and id',
  ],
  [
    'another doc, order and default',
    order(field('id', 'long', { doc: 'x', order: 'ignore', default: 1 })),
    order(field('id', 'long', { default: 2 })),
  ],

  [
    'a record renamed',
    record('shop.Sale', id),
    order(id),
    "record shop.Sale cannot read the writer's record shop.Order",
  ],
  ['a record moved to another namespace', record('store.Order', id), order(id)],
  ['a record renamed with a short alias', { ...record('shop.Sale', id), aliases: ['Order'] }, order(id)],
  [
    'a record renamed and moved with a full alias',
    { ...record('store.Sale', id), aliases: ['shop.Order'] },
    order(id),
  ],
  [
    'a short alias in another namespace',
    { ...record('store.Sale', id), aliases: ['Order'] },
    order(id),
    'store.Sale',
  ],
  [
    "a record's alias in the writer alone",
    order(id),
    { ...record('shop.Sale', id), aliases: ['Order'] },
    'shop.Sale',
  ],
  ['a record as a map', map('long'), order(id), 'map cannot read'],
  ['a record as an enum of its name', enumOf('shop.Order', 'A'), order(), 'enum shop.Order cannot read'],
  ['a recursive record widened', list('long'), list('int')],
  ['a recursive record narrowed', list('int'), list('long'), 'At List.value'],
  ['records that refer to each other, widened', tree('double'), tree('float')],
  ['records that refer to each other, narrowed', tree('float'), tree('double'), 'At Edge.weight'],

  ['a symbol added', enumOf('E', 'A B'), enumOf('E', 'A')],
  ['symbols reordered', enumOf('E', 'B A'), enumOf('E', 'A B')],
  ['symbols removed', enumOf('E', 'A'), enumOf('E', 'A B C'), "lacks the writer's B, C"],
  ['a symbol removed, with a default', enumOf('E', 'A', { default: 'A' }), enumOf('E', 'A B')],
  [
    "a symbol removed, with the writer's default",
    enumOf('E', 'A'),
    enumOf('E', 'A B', { default: 'A' }),
    "writer's B",
  ],
  [
    "a symbol removed, with the field's default",
    order(field('e', enumOf('E', 'A'), { default: 'A' })),
    order(field('e', enumOf('E', 'A B'))),
    'At shop.Order.e',
  ],
  ['an enum renamed', enumOf('F', 'A'), enumOf('E', 'A'), 'enum F cannot read'],
  ['an enum renamed with an alias', enumOf('F', 'A', { aliases: ['E'] }), enumOf('E', 'A')],
  ['an enum as a string', 'string', enumOf('E', 'A'), 'string cannot read'],

  ['a fixed in another namespace', fixed('a.F', 4), fixed('b.F', 4)],
  ['a fixed resized', fixed('F', 8), fixed('F', 4), "8 bytes, and the writer's has 4"],
  ['a fixed renamed', fixed('G', 4), fixed('F', 4), 'fixed G cannot read'],
  ['a fixed as bytes', 'bytes', fixed('F', 4), 'bytes cannot read'],

  ["an array's items widened", array('long'), array('int')],
  [
    "an array's items narrowed",
    order(field('a', array('int'))),
    order(field('a', array('long'))),
    'At shop.Order.a[]',
  ],
  ["a map's values widened", map('double'), map('long')],
  [
    "a map's values narrowed",
    order(field('m', map('long'))),
    order(field('m', map('double'))),
    'At shop.Order.m{}',
  ],
  ['an array as a map', map('int'), array('int'), 'map cannot read'],

  ['a type made nullable', ['null', 'string'], 'string'],
  ['a type no longer nullable', 'string', ['null', 'string'], "cannot read the writer's null"],
  ['a branch added', ['null', 'int', 'string'], ['null', 'int']],
  ['a branch removed', ['null', 'int'], ['null', 'int', 'string'], "no branch for the writer's string"],
  ['branches reordered', ['string', 'null'], ['null', 'string']],
  ['a promotion into a branch', ['null', 'double'], 'int'],
  ['a union whose branches all promote', 'double', ['int', 'long', 'float']],
  ['a union of which one branch does not promote', 'long', ['int', 'float'], "writer's float"],
  ['an event added to a union', [record('A'), record('B')], [record('A')]],
  [
    'an event removed from a union',
    [record('A')],
    [record('A'), record('B')],
    "no branch for the writer's record B",
  ],
  ['an event that needs a new field', [record('A'), record('B', id)], [record('B')], 'At B.id'],
  ['a branch found by its alias', ['null', { ...record('B'), aliases: ['A'] }], record('A')],
  ['a branch found by its full name first', [record('a.R', id), record('b.R')], record('b.R')],

  ['the same decimal', decimal(9, 2), decimal(9, 2)],
  [
    'a decimal with another scale',
    decimal(9, 3),
    decimal(9, 2),
    "decimal(9, 3) in bytes cannot read the writer's decimal(9, 2)",
  ],
  ['a decimal with more precision', decimal(10, 2), decimal(9, 2), 'decimal(10, 2)'],
  ['a nullable decimal with another scale', ['string', decimal(9, 3)], decimal(9, 2), 'decimal(9, 3)'],
  [
    'a fixed decimal with another scale',
    decimal(9, 3, fixed('F', 8)),
    decimal(9, 2, fixed('F', 8)),
    'decimal(9, 3)',
  ],
  ['a decimal as a big-decimal', logical('bytes', 'big-decimal'), decimal(9, 2), 'big-decimal'],
  ['a decimal as its bytes', 'bytes', decimal(9, 2)],
  ['a long as a timestamp', logical('long', 'timestamp-millis'), 'long'],
  ['a uuid as a string', 'string', logical('string', 'uuid')],
];
