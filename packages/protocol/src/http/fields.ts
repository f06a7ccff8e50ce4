// Shorthands for the kinds of field that most schemas have.

import * as Type from 'typebox';

export const optional = Type.Optional;

export function string(description?: string): Type.TString {
  return Type.String(described(description));
}

export function integer(description?: string): Type.TInteger {
  return Type.Integer(described(description));
}

/** An integer from 0 up. */
export function wholeNumber(description?: string): Type.TInteger {
  return Type.Integer({ minimum: 0, ...described(description) });
}

export function boolean(description?: string): Type.TBoolean {
  return Type.Boolean(described(description));
}

export function nullable<Schema extends Type.TSchema>(
  schema: Schema,
  description?: string,
): Type.TUnion<[Schema, Type.TNull]> {
  return Type.Union([schema, Type.Null()], described(description));
}

/** An object that a request may carry. The broker refuses any field that the object does not list. */
export function closed<Fields extends Type.TProperties>(
  fields: Fields,
  description?: string,
): Type.TObject<Fields> {
  return Type.Object(fields, { additionalProperties: false, ...described(description) });
}

/** An object with any keys, whose values all fit one schema. */
export function mapOf<Value extends Type.TSchema>(
  value: Value,
  description?: string,
): Type.TUnsafe<Record<string, Type.Static<Value>>> {
  return Type.Unsafe(Type.Object({}, { additionalProperties: value, ...described(description) }));
}

function described(description: string | undefined): Type.TSchemaOptions {
  return description === undefined ? {} : { description };
}
