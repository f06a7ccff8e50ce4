// Strings and default values, read and written by the library's text format.

import { create, type DescMessage } from '@bufbuild/protobuf';
import { fromText, toText } from '@bufbuild/protobuf/txtpb';
import * as wkt from '@bufbuild/protobuf/wkt';
import { FieldDescriptorProto_Type as Type } from '@bufbuild/protobuf/wkt';
import { renderFloat } from '../../exact-json.ts';
import { refuse, typeKeyword } from './descriptors.ts';

const WRAPPERS: Record<string, DescMessage> = {
  double: wkt.DoubleValueSchema,
  float: wkt.FloatValueSchema,
  int32: wkt.Int32ValueSchema,
  uint32: wkt.UInt32ValueSchema,
  int64: wkt.Int64ValueSchema,
  uint64: wkt.UInt64ValueSchema,
  bool: wkt.BoolValueSchema,
  string: wkt.StringValueSchema,
  bytes: wkt.BytesValueSchema,
};

/** Turns a scalar's literal into the form that a descriptor has for default values. */
export function readLiteral(type: Type, literal: string): string {
  const keyword = typeKeyword(type);
  const wrapper = WRAPPERS[keyword.replace(/^s(int|fixed)/, 'int').replace('fixed', 'uint')] as DescMessage;
  let value: unknown;
  try {
    ({ value } = fromText(wrapper, `value: ${literal}`) as { value?: unknown });
  } catch {
    refuse(literal, `is not a valid ${keyword}`);
  }
  if (value instanceof Uint8Array) return Array.from(value, escapeByte).join('');
  if (typeof value !== 'number' || (type !== Type.FLOAT && type !== Type.DOUBLE)) return String(value);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value > 0 ? 'inf' : '-inf';
  return renderFloat(value, type === Type.FLOAT ? 32 : 64);
}

export const readString = (literal: string): string => readLiteral(Type.STRING, literal);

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
