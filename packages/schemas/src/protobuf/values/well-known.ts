// The messages whose JSON is not an object of their fields. The library knows no decimals, and would round the numbers
// in wrappers and structs, so it converts only times, durations and masks.

import { create, type DescMessage, fromJson, toJsonString } from '@bufbuild/protobuf';
import {
  DurationSchema,
  FieldMaskSchema,
  FieldDescriptorProto_Label as Label,
  TimestampSchema,
} from '@bufbuild/protobuf/wkt';
import { ExactNumber, INT32, isJsonObject } from '../../exact-json.ts';
import { typeKeyword } from '../language/descriptors.ts';
import { Fault, fail } from './fault.ts';

export interface WellKnown {
  /** Turns a JSON value into the message's fields. */
  toFields(value: unknown): Record<string, unknown>;
  /** Takes the JSON of each field, in order. Only a member of a oneof can be missing. */
  toJson(fields: readonly string[]): string;
  /** Whether `toJson` makes checks of its own, for which it needs the fields' JSON. */
  readonly checks: boolean;
}

const MAX_DECIMAL_DIGITS = 1000;

const match = (pattern: RegExp, value: unknown) => (typeof value === 'string' && pattern.exec(value)) || [];

/** A message that the library turns into a string and back. `isExact` refuses the strings that the library would bend. */
function inText(type: DescMessage, fault: string, isExact: (text: string) => boolean): WellKnown {
  const attempt = <T>(convert: () => T | false): T => {
    try {
      return convert() || fail(fault);
    } catch {
      return fail(fault);
    }
  };
  return {
    checks: true,
    toFields(value) {
      const message = attempt(() => typeof value === 'string' && isExact(value) && fromJson(type, value));
      const { seconds, nanos, paths } = message as Record<string, unknown>;
      return paths ? { paths } : { seconds: Number(seconds), nanos };
    },
    toJson: ([first = '', nanos]) =>
      attempt(() => {
        const paths: string[] | undefined = nanos === undefined ? JSON.parse(first) : undefined;
        const fields = paths ? { paths } : { seconds: BigInt(first), nanos: Number(nanos) };
        return !paths?.some((path) => /^$|[^\w.]/.test(path)) && toJsonString(type, create(type, fields));
      }),
  };
}

const timestamp = inText(
  TimestampSchema,
  'must be a time in the years 1 to 9999, such as "2030-01-31T12:00:00.5Z"',
  // The library takes 30 February for a day in March.
  (text) => new Date(text.slice(0, 10)).getUTCDate() === Number(text.slice(8, 10)),
);

const duration = inText(
  DurationSchema,
  'must be a duration of at most 10,000 years, such as "1.5s"',
  (text) => /^[-\d.]+s$/.test(text),
);

const fieldMask = inText(
  FieldMaskSchema,
  'must be paths with commas between them, such as "user.displayName,photo"',
  (text) => !/[^\w.,]|^,|,,|,$/.test(text),
);

/** A message whose JSON is that of its only field. */
const container = (name: string): WellKnown => ({
  checks: false,
  toFields(value) {
    if (value === null) throw new Fault('must not be null');
    return { [name]: value };
  },
  toJson: ([json]) => json as string,
});

const anyJson: WellKnown = {
  checks: true,
  toFields(value) {
    if (value === null) return { null_value: null };
    if (
      value instanceof ExactNumber &&
      /^-?\d+$/.test(value.text) &&
      String(Number(value.text)) !== value.text
    ) {
      throw new Fault('is an integer that a double cannot hold, and so must be sent as a string');
    }
    if (typeof value === 'string') return { string_value: value };
    if (typeof value === 'boolean') return { bool_value: value };
    if (Array.isArray(value)) return { list_value: value };
    return isJsonObject(value) ? { struct_value: value } : { number_value: value };
  },
  toJson(fields) {
    if (fields[1]?.startsWith('"')) throw new Fault('must be a finite number');
    return fields.find((json) => json !== undefined) ?? 'null';
  },
};

const DECIMAL_FAULT = `must be a number of at most ${MAX_DECIMAL_DIGITS} digits`;

/** The bytes are the unscaled number in two's complement, with the highest byte first. */
const decimal: WellKnown = {
  checks: true,
  toFields(value) {
    const text =
      value instanceof ExactNumber ? value.text : typeof value === 'number' ? String(value) : value;
    const [, minus, whole, fraction = '', exponent = '0'] = match(
      /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/,
      text,
    );
    const digits = `${whole}${fraction}`.replace(/^0+(?=\d)/, '');
    const scale = fraction.length - Number(exponent);
    if (whole === undefined || digits.length > MAX_DECIMAL_DIGITS || scale < INT32.min || scale > INT32.max) {
      throw new Fault(DECIMAL_FAULT);
    }
    const unscaled = BigInt(minus + digits);
    const byteCount = ((unscaled < 0n ? ~unscaled : unscaled).toString(2).length >> 3) + 1;
    const hex = BigInt.asUintN(8 * byteCount, unscaled).toString(16);
    const bytes = Buffer.from(hex.padStart(2 * byteCount, '0'), 'hex');
    return { value: bytes.toString('base64'), precision: digits.length, scale };
  },
  toJson(fields) {
    const bytes = Buffer.from((fields[0] as string).slice(1, -1), 'base64');
    if (bytes.length > MAX_DECIMAL_DIGITS) throw new Fault(DECIMAL_FAULT);
    const unscaled = BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString('hex')}`));
    const [sign, digits] = unscaled < 0n ? ['-', String(-unscaled)] : ['', String(unscaled)];
    if (digits.length > MAX_DECIMAL_DIGITS) throw new Fault(DECIMAL_FAULT);
    const scale = Number(fields[2]);
    if (scale === 0) return sign + digits;
    if (scale < 0 || scale > digits.length + 20) return `${sign}${digits}e${-scale}`;
    const padded = digits.padStart(scale + 1, '0');
    return `${sign}${padded.slice(0, -scale)}.${padded.slice(-scale)}`;
  },
};

const WRAPPED = ['Double', 'Float', 'Int64', 'UInt64', 'Int32', 'UInt32', 'Bool', 'String', 'Bytes'];

/** A schema may declare a message of its own under one of these names, so the fields must match too. */
const BY_SIGNATURE = new Map<string, WellKnown>([
  ['google.protobuf.Timestamp(int64 seconds=1,int32 nanos=2)', timestamp],
  ['google.protobuf.Duration(int64 seconds=1,int32 nanos=2)', duration],
  ['google.protobuf.FieldMask(string[] paths=1)', fieldMask],
  ['google.protobuf.Struct(.google.protobuf.Struct.FieldsEntry[] fields=1)', container('fields')],
  ['google.protobuf.ListValue(.google.protobuf.Value[] values=1)', container('values')],
  [
    'google.protobuf.Value(.google.protobuf.NullValue null_value=1,double number_value=2,' +
      'string string_value=3,bool bool_value=4,' +
      '.google.protobuf.Struct struct_value=5,.google.protobuf.ListValue list_value=6)',
    anyJson,
  ],
  ['confluent.type.Decimal(bytes value=1,uint32 precision=2,int32 scale=3)', decimal],
  ...WRAPPED.map(
    (type) => [`google.protobuf.${type}Value(${type.toLowerCase()} value=1)`, container('value')] as const,
  ),
]);

function signature(message: DescMessage): string {
  if (message.file.proto.syntax !== 'proto3' || !/^(google|confluent)\./.test(message.typeName)) return '';
  const fields = message.fields.map(({ proto, oneof }) => {
    const hasPresence = proto.proto3Optional || (oneof !== undefined && message.name !== 'Value');
    const suffix = proto.label === Label.REPEATED ? '[]' : hasPresence ? '?' : '';
    return `${proto.typeName || typeKeyword(proto.type)}${suffix} ${proto.name}=${proto.number}`;
  });
  return `${message.typeName}(${fields.join()})`;
}

export const wellKnown = (message: DescMessage): WellKnown | undefined =>
  BY_SIGNATURE.get(signature(message));

export const isAny = (message: DescMessage): boolean =>
  signature(message) === 'google.protobuf.Any(string type_url=1,bytes value=2)';
