import { describe, expect, test } from 'vitest';
import { edition, parse, proto2, proto3 } from './support.ts';

const TYPES = 'enum E { Z = 0; } message A { int32 x = 1; } message B { int32 x = 1; }';
const v3 = (fields: string) => proto3(`message M { ${fields} } ${TYPES}`);
const v2 = (fields: string) => proto2(`message M { ${fields} }`);
const retyped = (from: string, to: string) =>
  [`${from} to ${to}`, v3(`${from} a = 1;`), v3(`${to} a = 1;`)] as const;

/** The change, the old and the new schema, whether the new reads the old, and whether the old reads the new. */
const CASES: (readonly [string, string, string, boolean, boolean])[] = [
  ['a field is added', v3('int32 a = 1;'), v3('int32 a = 1; string b = 2;'), true, true],
  ['a field is renamed', v3('int32 a = 1;'), v3('int32 b = 1;'), true, true],
  ['a field gets another number', v3('int32 a = 1;'), v3('int32 a = 2;'), true, true],
  [...retyped('int32', 'uint64'), true, true],
  [...retyped('int64', 'bool'), true, true],
  [...retyped('int32', 'E'), true, true],
  [...retyped('sint32', 'sint64'), true, true],
  [...retyped('fixed32', 'sfixed32'), true, true],
  [...retyped('fixed64', 'sfixed64'), true, true],
  [...retyped('string', 'bytes'), true, true],
  [...retyped('int32', 'optional int32'), true, true],
  [...retyped('string', 'repeated string'), true, true],
  [...retyped('A', 'repeated A'), true, true],
  [...retyped('map<int32, string>', 'map<int64, bytes>'), true, true],
  [...retyped('int32', 'sint32'), false, false],
  [...retyped('int32', 'string'), false, false],
  [...retyped('fixed32', 'fixed64'), false, false],
  [...retyped('fixed32', 'float'), false, false],
  [...retyped('float', 'double'), false, false],
  [...retyped('int32', 'repeated int32'), false, false],
  [...retyped('bytes', 'A'), false, false],
  [...retyped('A', 'B'), false, false],
  [...retyped('repeated A', 'map<string, A>'), false, false],
  [...retyped('map<string, A>', 'map<int32, A>'), false, false],
  [...retyped('map<string, A>', 'map<string, B>'), false, false],
  ['a map is added', v3(''), v3('map<string, A> a = 1;'), true, true],
  ['a message is added', proto3('message M {}'), proto3('message M {} message N {}'), true, false],
  ['a nested message is added', v3(''), v3('message N {}'), true, false],
  [
    'messages change places',
    proto3('message M {} message N {}'),
    proto3('message N {} message M {}'),
    true,
    true,
  ],
  ['the package changes', `${v3('A a = 1;')} package a;`, `${v3('A a = 1;')} package b;`, true, true],
  ['an enum is added', v3(''), v3('enum F { Y = 0; }'), true, true],
  ['the values of an enum change', v3('enum F { Y = 0; }'), v3('enum F { X = 0; W = 1; }'), true, true],
  ['a oneof is added', v3(''), v3('oneof o { int32 a = 1; int32 b = 2; }'), true, true],
  ['a oneof gains a field', v3('oneof o { A a = 1; }'), v3('oneof o { A a = 1; A b = 2; }'), true, false],
  ['a field moves to a new oneof', v3('A a = 1;'), v3('oneof o { A a = 1; A b = 2; }'), true, true],
  ['two fields move to a oneof', v3('A a = 1; A b = 2;'), v3('oneof o { A a = 1; A b = 2; }'), false, true],
  [
    'a field joins a oneof',
    v3('oneof o { A a = 1; } A b = 2;'),
    v3('oneof o { A a = 1; A b = 2; }'),
    false,
    false,
  ],
  ['a type in a oneof changes', v3('oneof o { A a = 1; }'), v3('oneof o { bool a = 1; }'), false, false],
  ['a required field is added', v2(''), v2('required int32 a = 1;'), false, false],
  ['a field becomes required', v2('optional int32 a = 1;'), v2('required int32 a = 1;'), false, false],
  ['proto2 becomes proto3', v2('optional M a = 1;'), proto3('message M { M a = 1; }'), true, true],
  [
    'a message becomes delimited',
    edition('message M { M a = 1; }'),
    edition('message M { M a = 1 [features.message_encoding = DELIMITED]; }'),
    false,
    false,
  ],
];

describe('the compatibility of Protobuf schemas', () => {
  test.each(CASES)('%s', (_, before, after, backward, forward) => {
    const [older, newer] = [parse(before), parse(after)];
    expect({
      backward: newer.whyCannotRead(older).length === 0,
      forward: older.whyCannotRead(newer).length === 0,
    }).toEqual({ backward, forward });
  });

  test('a change in a reference is found, and named by its field', () => {
    const withPrice = (type: string) =>
      parse(proto3('import "item.proto"; message Order { map<string, Item> items = 1; }'), {
        'item.proto': proto3(`message Item { Item part = 1; ${type} price = 2; }`),
      });
    expect(withPrice('int64').whyCannotRead(withPrice('int32'))).toEqual([]);
    expect(withPrice('string').whyCannotRead(withPrice('int32'))).toEqual([
      "The field Item.price (2) is string in the reader's schema, but int32 in the writer's.",
    ]);
  });
});

describe('on a topic that takes JSON', () => {
  const withEnum = (values: string) => v3(`map<string, F> f = 1; F g = 2; enum F { Y = 0; ${values} }`);
  const withValue = (label: string) =>
    `${v3(`${label} google.protobuf.Value a = 1;`)} import "google/protobuf/struct.proto";`;
  const extended = (fields: string) => `${v2('extensions 1 to 9;')} extend M { ${fields} }`;

  test.each([
    [
      'a message above the first',
      proto3('message M {}'),
      proto3('message N {} message M {}'),
      /first message is N .* but M .* declare a new message below/,
    ],
    [
      'fields that swap names',
      v3('A a = 1; A b = 2;'),
      v3('A b = 1; A a = 2;'),
      /M\.a has the number 2 .* but 1/,
    ],
    ['a name that moves to a new field', v3('string a = 1;'), v3('bytes a = 2;'), /M\.a has the number 2/],
    [
      'a JSON name that takes over a name',
      v3('A a = 1;'),
      v3('A b = 1; A c = 2 [json_name = "a"];'),
      /M\.a has the number 2/,
    ],
    [
      'a name that takes over a JSON name',
      v3('A a_b = 1;'),
      v3('A c = 1; A aB = 2;'),
      /M\.aB has the number 2/,
    ],
    [
      'values that swap numbers',
      withEnum('P = 1; Q = 2;'),
      withEnum('Q = 1; P = 2;'),
      /M\.F\.P has the number 2/,
    ],
    [
      'extensions that swap numbers',
      extended('optional M a = 1; optional M b = 2;'),
      extended('optional M a = 2; optional M b = 1;'),
      /extension a has the number 2/,
    ],
    [
      'a Value that becomes repeated',
      withValue(''),
      withValue('repeated'),
      /M\.a \(1\) changes between a value/,
    ],
    ['a string that becomes bytes', v3('string a = 1;'), v3('bytes a = 1;'), /between string and bytes/],
  ])('%s is refused', (_, before, after, reason) => {
    expect(parse(after).whyCannotRead(parse(before))).toEqual([]);
    expect(parse(after).whyCannotRead(parse(before), true)).toContainEqual(expect.stringMatching(reason));
  });

  test.each([
    ['a message below the first', proto3('message M {}'), proto3('package p; message M {} message N {}')],
    ['a new name for a field', v3('A a = 1;'), v3('A b = 1; A c = 2;')],
    ['a new or renamed value', withEnum('P = 1;'), withEnum('Q = 2; R = 1;')],
  ])('%s is accepted', (_, before, after) => {
    expect(parse(after).whyCannotRead(parse(before), true)).toEqual([]);
  });
});
