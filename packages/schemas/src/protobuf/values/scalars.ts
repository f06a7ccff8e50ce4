// The JSON of scalars and enums. The library's own rounds a 64-bit number, and takes "0x10" for an integer.

import { type DescEnum, ScalarType } from '@bufbuild/protobuf';
import type { ScalarValue } from '@bufbuild/protobuf/reflect';
import { WireType } from '@bufbuild/protobuf/wire';
import * as json from '../../exact-json.ts';
import { fail } from './fault.ts';
import type { Keyword, WireReader } from './wire.ts';

export interface Scalar {
  readonly keyword: Keyword;
  readonly wireType: WireType;
  /** The JSON of the default value. */
  readonly zero: string;
  /** Whether the JSON is a name, which can be much longer than the value's bytes. */
  readonly isNamed?: true;
  fromJson(value: unknown): ScalarValue;
  read(input: WireReader): ScalarValue;
  toJson(value: ScalarValue): string;
}

function integer(keyword: Keyword, range: json.IntegerRange): Scalar {
  const bits = keyword.endsWith('32') ? 32 : 64;
  const isFixed = keyword.includes('fixed');
  return {
    keyword,
    wireType: isFixed ? WireType[`Bit${bits}`] : WireType.Varint,
    zero: '0',
    fromJson(value) {
      const whole = json.integerIn(value, range) ?? fail(json.integerFault(range));
      return bits === 32 ? Number(whole) : whole;
    },
    read(input) {
      // A negative int32 is written in 64 bits.
      if (keyword === 'int32' && input.varintBits() > 31)
        return this.fromJson(String(input.read('int64', 64)));
      return input.read(keyword, isFixed ? 0 : bits);
    },
    toJson: String,
  };
}

const float = (keyword: Keyword, bits: 32 | 64): Scalar => ({
  keyword,
  wireType: WireType[`Bit${bits}`],
  zero: '0',
  fromJson: (value) => json.floatOf(value, bits) ?? fail(json.floatFault(bits)),
  read: (input) => input.read(keyword, 0),
  toJson: (value) => json.renderFloat(value as number, bits),
});

const delimited = (keyword: Keyword, fromJson: Scalar['fromJson'], toJson: Scalar['toJson']): Scalar => ({
  keyword,
  wireType: WireType.LengthDelimited,
  zero: '""',
  fromJson,
  read: (input) => input.read(keyword, 32),
  toJson,
});

export const SCALARS: Record<ScalarType, Scalar> = {
  [ScalarType.DOUBLE]: float('double', 64),
  [ScalarType.FLOAT]: float('float', 32),
  [ScalarType.INT32]: integer('int32', json.INT32),
  [ScalarType.INT64]: integer('int64', json.INT64),
  [ScalarType.UINT32]: integer('uint32', json.UINT32),
  [ScalarType.UINT64]: integer('uint64', json.UINT64),
  [ScalarType.SINT32]: integer('sint32', json.INT32),
  [ScalarType.SINT64]: integer('sint64', json.INT64),
  [ScalarType.FIXED32]: integer('fixed32', json.UINT32),
  [ScalarType.FIXED64]: integer('fixed64', json.UINT64),
  [ScalarType.SFIXED32]: integer('sfixed32', json.INT32),
  [ScalarType.SFIXED64]: integer('sfixed64', json.INT64),
  [ScalarType.BOOL]: {
    keyword: 'bool',
    wireType: WireType.Varint,
    zero: 'false',
    isNamed: true,
    fromJson: (value) => (typeof value === 'boolean' ? value : fail('must be true or false')),
    read: (input) => (input.varintBits() > 1 ? fail('must be true or false') : input.read('bool', 1)),
    toJson: String,
  },
  [ScalarType.STRING]: delimited(
    'string',
    (value) => {
      if (typeof value !== 'string') fail('must be a string');
      return value.isWellFormed() ? value : fail(json.SURROGATE_FAULT);
    },
    JSON.stringify,
  ),
  [ScalarType.BYTES]: delimited(
    'bytes',
    (value) => json.bytesOf(value) ?? fail(json.BASE64_FAULT),
    (value) => `"${Buffer.from(value as Uint8Array).toString('base64')}"`,
  ),
};

export const NULL_VALUE = 'google.protobuf.NullValue';

/** An open enum also holds numbers that it has no name for, and those are numbers in JSON. */
export function enumScalar(type: DescEnum): Scalar {
  const int32 = SCALARS[ScalarType.INT32];
  const numbers = new Map<unknown, number>(type.values.map(({ name, number }) => [name, number]));
  if (type.typeName === NULL_VALUE) numbers.set(null, 0);
  const shown = type.values.slice(0, 10).map(({ name }) => name);
  const fault = `must be one of ${shown.join(', ')}${type.values.length > shown.length ? ', …' : ''}`;
  const member = (number: unknown) =>
    typeof number === 'number' && (type.open || type.value[number]) ? number : fail(fault);
  const toJson = (number: unknown) => {
    const name = type.value[number as number]?.name;
    return number === numbers.get(null) ? 'null' : name ? `"${name}"` : String(number);
  };
  return {
    ...int32,
    isNamed: true,
    zero: toJson(type.values[0]?.number),
    fromJson: (value) => int32.fromJson(member(numbers.get(value) ?? value)),
    read: (input) => member(int32.read(input)),
    toJson,
  };
}
