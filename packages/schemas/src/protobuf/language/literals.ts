// Strings and default values, read and written by the library's text format.

import { create, type DescMessage } from '@bufbuild/protobuf';
import { fromText, toText } from '@bufbuild/protobuf/txtpb';
import * as wkt from '@bufbuild/protobuf/wkt';
import { FieldDescriptorProto_Type as Type } from '@bufbuild/protobuf/wkt';
import { renderFloat } from '../../exact-json.ts';

const WRAPPERS: Partial<Record<Type, DescMessage>> = {
  [Type.DOUBLE]: wkt.DoubleValueSchema,
  [Type.FLOAT]: wkt.FloatValueSchema,
  [Type.INT32]: wkt.Int32ValueSchema,
  [Type.SINT32]: wkt.Int32ValueSchema,
  [Type.SFIXED32]: wkt.Int32ValueSchema,
  [Type.UINT32]: wkt.UInt32ValueSchema,
  [Type.FIXED32]: wkt.UInt32ValueSchema,
  [Type.INT64]: wkt.Int64ValueSchema,
  [Type.SINT64]: wkt.Int64ValueSchema,
  [Type.SFIXED64]: wkt.Int64ValueSchema,
  [Type.UINT64]: wkt.UInt64ValueSchema,
  [Type.FIXED64]: wkt.UInt64ValueSchema,
  [Type.STRING]: wkt.StringValueSchema,
  [Type.BYTES]: wkt.BytesValueSchema,
};

/** Turns a scalar's literal into the form that a descriptor has for default values, or throws. */
export function readLiteral(type: Type, literal: string): string {
  const wrapper = WRAPPERS[type];
  if (wrapper === undefined) {
    if (literal !== 'true' && literal !== 'false') throw new Error('not a boolean');
    return literal;
  }
  // The text format, unlike .proto source, has no floats in hexadecimal.
  const isFloat = type === Type.FLOAT || type === Type.DOUBLE;
  const text = isFloat
    ? literal.replace(/^(-?)(0x[\da-f]{1,16})$/i, (_, sign, hex) => sign + BigInt(hex))
    : literal;
  const { value } = fromText(wrapper, `value: ${text}`) as { value?: unknown };
  if (value instanceof Uint8Array) return Array.from(value, escapeByte).join('');
  if (typeof value !== 'number') return String(value);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value > 0 ? 'inf' : '-inf';
  if (!isFloat) return String(value);
  return renderFloat(value, type === Type.FLOAT ? 32 : 64);
}

function escapeByte(byte: number): string {
  const char = String.fromCharCode(byte);
  if (char === "'") return "\\'";
  if (/["\\\n\r\t]/.test(char)) return JSON.stringify(char).slice(1, -1);
  return byte < 32 || byte > 126 ? `\\${byte.toString(8).padStart(3, '0')}` : char;
}

export function quote(value: string): string {
  const text = toText(wkt.StringValueSchema, create(wkt.StringValueSchema, { value }));
  return value === '' ? '""' : text.slice('value: '.length, -1);
}
