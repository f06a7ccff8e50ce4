import { isUtf8 } from 'node:buffer';
import { type DescEnum, ScalarType } from '@bufbuild/protobuf';
import {
  BASE64_FAULT,
  bytesOf,
  floatFault,
  floatOf,
  INT32,
  INT64,
  type IntegerRange,
  integerFault,
  integerIn,
  renderFloat,
  SURROGATE_FAULT,
  UINT32,
  UINT64,
} from '../../exact-json.ts';
import { Fault } from './fault.ts';
import { WIRE, type WireReader, type WireWriter } from './wire.ts';

/** How a type that is not a message goes between JSON and the wire. */
export interface Scalar {
  readonly wireType: number;
  /** The JSON of the default value. */
  readonly zero: string;
  write(output: WireWriter, value: unknown): void;
  /** Checks one value, and returns its JSON if `render` is set. */
  read(input: WireReader, render: boolean): string;
}

type Integer = number | bigint;

function integer(
  range: IntegerRange,
  wireType: number,
  write: (output: WireWriter, value: Integer) => void,
  read: (input: WireReader) => Integer,
): Scalar {
  // Numbers up to 2^51 stay exact through the arithmetic of varints, and are much quicker than bigints.
  const [min, max] = [Math.max(Number(range.min), -(2 ** 51)), Math.min(Number(range.max), 2 ** 51)];
  const isSmall = (value: unknown): value is number =>
    Number.isInteger(value) && (value as number) >= min && (value as number) <= max;
  return {
    wireType,
    zero: '0',
    write(output, value) {
      const whole = isSmall(value) ? value : integerIn(value, range);
      if (whole === undefined) throw new Fault(integerFault(range));
      write(output, whole);
    },
    read(input, render) {
      const value: Integer = read(input);
      if (!isSmall(value) && (value < range.min || value > range.max)) throw new Fault(integerFault(range));
      return render ? String(value) : '';
    },
  };
}

function varint(range: IntegerRange): Scalar {
  return integer(
    range,
    WIRE.varint,
    (output, value) => output.varint(value),
    (input) => {
      const value = input.varint();
      return typeof value === 'bigint' && range.min < 0n ? BigInt.asIntN(64, value) : value;
    },
  );
}

function zigzag(range: IntegerRange): Scalar {
  return integer(
    range,
    WIRE.varint,
    (output, value) => {
      if (typeof value === 'bigint') output.varint((value << 1n) ^ (value >> 63n));
      else output.varint(value < 0 ? -2 * value - 1 : 2 * value);
    },
    (input) => {
      const value = input.varint();
      if (typeof value === 'bigint') return (value >> 1n) ^ -(value & 1n);
      return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
    },
  );
}

function fixed32(range: IntegerRange): Scalar {
  return integer(
    range,
    WIRE.fixed32,
    (output, value) => {
      const offset = output.reserve(4);
      output.bytes.writeInt32LE(Number(value) | 0, offset);
    },
    (input) => input.bytes[range.min < 0n ? 'readInt32LE' : 'readUInt32LE'](input.skip(4)),
  );
}

function fixed64(range: IntegerRange): Scalar {
  return integer(
    range,
    WIRE.fixed64,
    (output, value) => {
      const offset = output.reserve(8);
      output.bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)), offset);
    },
    (input) => input.bytes[range.min < 0n ? 'readBigInt64LE' : 'readBigUInt64LE'](input.skip(8)),
  );
}

function float(bits: 32 | 64): Scalar {
  return {
    wireType: bits === 32 ? WIRE.fixed32 : WIRE.fixed64,
    zero: '0',
    write(output, value) {
      const number = floatOf(value, bits);
      if (number === undefined) throw new Fault(floatFault(bits));
      const offset = output.reserve(bits / 8);
      if (bits === 32) output.bytes.writeFloatLE(number, offset);
      else output.bytes.writeDoubleLE(number, offset);
    },
    read(input, render) {
      const offset = input.skip(bits / 8);
      if (!render) return '';
      return renderFloat(
        bits === 32 ? input.bytes.readFloatLE(offset) : input.bytes.readDoubleLE(offset),
        bits,
      );
    },
  };
}

const bool: Scalar = {
  wireType: WIRE.varint,
  zero: 'false',
  write(output, value) {
    if (typeof value !== 'boolean') throw new Fault('must be true or false');
    output.varint(value ? 1 : 0);
  },
  read(input) {
    const value = input.varint();
    if (value > 1) throw new Fault('must be true or false');
    return value === 1 ? 'true' : 'false';
  },
};

const string: Scalar = {
  wireType: WIRE.delimited,
  zero: '""',
  write(output, value) {
    if (typeof value !== 'string') throw new Fault('must be a string');
    if (!value.isWellFormed()) throw new Fault(SURROGATE_FAULT);
    output.text(value);
  },
  read(input, render) {
    const start = input.skip(input.length());
    const { bytes, offset: end } = input;
    // Most strings are short and plain, and need neither a check of their UTF-8 nor escapes.
    let plainEnd = start;
    for (const limit = end - start > 128 ? start : end; plainEnd < limit; plainEnd++) {
      const byte = bytes[plainEnd] as number;
      if (byte < 32 || byte > 127 || byte === 34 || byte === 92) break;
    }
    if (plainEnd === end) return render ? `"${bytes.toString('latin1', start, end)}"` : '';
    if (!isUtf8(bytes.subarray(start, end))) throw new Fault('is not UTF-8 text');
    return render ? JSON.stringify(bytes.toString('utf8', start, end)) : '';
  },
};

const bytes: Scalar = {
  wireType: WIRE.delimited,
  zero: '""',
  write(output, value) {
    const decoded = bytesOf(value);
    if (decoded === undefined) throw new Fault(BASE64_FAULT);
    output.varint(decoded.length);
    const offset = output.reserve(decoded.length);
    output.bytes.set(decoded, offset);
  },
  read(input, render) {
    const start = input.skip(input.length());
    return render ? `"${input.bytes.toString('base64', start, input.offset)}"` : '';
  },
};

export const SCALARS: Record<ScalarType, Scalar> = {
  [ScalarType.DOUBLE]: float(64),
  [ScalarType.FLOAT]: float(32),
  [ScalarType.INT32]: varint(INT32),
  [ScalarType.INT64]: varint(INT64),
  [ScalarType.UINT32]: varint(UINT32),
  [ScalarType.UINT64]: varint(UINT64),
  [ScalarType.SINT32]: zigzag(INT32),
  [ScalarType.SINT64]: zigzag(INT64),
  [ScalarType.FIXED32]: fixed32(UINT32),
  [ScalarType.FIXED64]: fixed64(UINT64),
  [ScalarType.SFIXED32]: fixed32(INT32),
  [ScalarType.SFIXED64]: fixed64(INT64),
  [ScalarType.BOOL]: bool,
  [ScalarType.STRING]: string,
  [ScalarType.BYTES]: bytes,
};

export const NULL_VALUE = 'google.protobuf.NullValue';

/** An open enum also holds numbers that it has no name for, and those are numbers in JSON. */
export function enumScalar(type: DescEnum): Scalar {
  const int32 = SCALARS[ScalarType.INT32];
  const numbers = new Map<unknown, number>(type.values.map(({ name, number }) => [name, number]));
  // Of several names for one number, the first is shown.
  const names = new Map(type.values.toReversed().map(({ name, number }) => [String(number), `"${name}"`]));
  if (type.typeName === NULL_VALUE) {
    numbers.set(null, 0);
    names.set('0', 'null');
  }
  const shown = type.values.slice(0, 10).map(({ name }) => name);
  const fault = `must be one of ${shown.join(', ')}${type.values.length > shown.length ? ', …' : ''}`;
  return {
    wireType: WIRE.varint,
    zero: names.get(String(type.values[0]?.number)) as string,
    write(output, value) {
      const number = numbers.get(value) ?? value;
      if (typeof number !== 'number' || !(type.open || names.has(String(number)))) throw new Fault(fault);
      int32.write(output, number);
    },
    read(input) {
      const number = int32.read(input, true);
      const name = names.get(number);
      if (name === undefined && !type.open) throw new Fault(fault);
      return name ?? number;
    },
  };
}
