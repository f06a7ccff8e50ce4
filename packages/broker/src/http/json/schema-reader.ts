import type { Static, TObject } from 'typebox';
import { oneOf, quote, wholeNumbers } from '../wording.ts';
import { type JsonReader, Names } from './reader.ts';

/** The part of JSON Schema that bodies use. */
interface Shape {
  readonly type?: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean' | 'null';
  /** Each alternative must have a different JSON type, since the type alone chooses between them. */
  readonly anyOf?: readonly Shape[];
  readonly enum?: readonly string[];
  readonly properties?: Readonly<Record<string, Shape>>;
  readonly required?: readonly string[];
  readonly items?: Shape;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly maxLength?: number;
}

type Read = (json: JsonReader) => unknown;

/**
 * Makes a function that reads a whole body by its schema, with refusals that name the field, line and column.
 * An unknown field is refused. An optional field that is null counts as left out, unless its schema allows null.
 */
export function schemaReader<Schema extends TObject>(schema: Schema): (json: JsonReader) => Static<Schema> {
  const read = valueReader(schema);
  return (json) => {
    const body = read(json);
    json.finish();
    return body;
  };
}

/** Like `schemaReader`, for one object inside a larger body. */
export function valueReader<Schema extends TObject>(schema: Schema): (json: JsonReader) => Static<Schema> {
  return readerOf(schema as Shape) as (json: JsonReader) => Static<Schema>;
}

function readerOf(shape: Shape): Read {
  if (shape.anyOf?.some(isNull)) return nullableReader(shape.anyOf.filter((one) => !isNull(one)));
  if (shape.anyOf) return unionReader(shape.anyOf);
  if (shape.enum) {
    const names = new Names(shape.enum);
    return (json) => json.choice(names);
  }
  if (shape.type === 'object') return objectReader(shape);
  if (shape.type === 'array') return arrayReader(shape);
  if (shape.type === 'integer') return (json) => readInteger(json, shape);
  if (shape.type === 'number') return (json) => readNumber(json, shape);
  if (shape.type === 'boolean') return (json) => json.boolean();
  return (json) => readString(json, shape);
}

function isNull({ type }: Shape): boolean {
  return type === 'null';
}

function nullableReader(others: readonly Shape[]): Read {
  const read = others.length === 1 ? readerOf(others[0] as Shape) : unionReader(others);
  return (json) => (json.skipNull() ? null : read(json));
}

function unionReader(shapes: readonly Shape[]): Read {
  const readers = new Map(
    shapes.map((shape) => [shape.type === 'integer' ? 'number' : shape.type, readerOf(shape)]),
  );
  const expected = oneOf([...readers.keys()].map((type) => `${type === 'object' ? 'an' : 'a'} ${type}`));
  return (json) => {
    const type = json.typeAt();
    const read = type === 'null' ? undefined : readers.get(type);
    if (read === undefined) throw json.wrongType(expected);
    return read(json);
  };
}

function objectReader({ properties = {}, required = [] }: Shape): Read {
  const names = new Names(Object.keys(properties));
  const readers = new Map(Object.entries(properties).map(([name, shape]) => [name, readerOf(shape)]));
  const keepsNull = names.all.filter(
    (name) => required.includes(name) || properties[name]?.anyOf?.some(isNull),
  );
  return (json) => {
    const start = json.at;
    const object: Record<string, unknown> = {};
    json.fields(names, (name) => {
      if (keepsNull.includes(name) || !json.skipNull()) object[name] = readers.get(name)?.(json);
    });
    const missing = required.find((name) => object[name] === undefined);
    if (missing !== undefined) throw json.refuse(`the field ${quote(missing)} is missing.`, start);
    return object;
  };
}

function arrayReader({ items = {}, minItems = 0, maxItems }: Shape): Read {
  const read = readerOf(items);
  return (json) => {
    const start = json.at;
    const array: unknown[] = [];
    json.elements(() => {
      if (array.length === maxItems) throw json.refuse(`the list is over the limit of ${maxItems} items.`);
      array.push(read(json));
    });
    if (array.length < minItems) throw json.refuse(`the list needs at least ${minItems}.`, start);
    return array;
  };
}

function readInteger(json: JsonReader, { minimum, maximum }: Shape): number {
  const start = json.at;
  const value = json.integer();
  if (minimum === undefined || (value >= minimum && value <= (maximum ?? value))) return value;
  throw json.refuse(`expected ${wholeNumbers(minimum, maximum)}, but found ${value}.`, start);
}

function readNumber(
  json: JsonReader,
  { minimum = -Number.MAX_VALUE, maximum = Number.MAX_VALUE }: Shape,
): number {
  const start = json.at;
  const value = json.number();
  if (value >= minimum && value <= maximum) return value;
  throw json.refuse(`expected a number from ${minimum} to ${maximum}, but found ${value}.`, start);
}

function readString(json: JsonReader, { maxLength }: Shape): string {
  const start = json.at;
  const text = json.string();
  if (maxLength === undefined || text.length <= maxLength) return text;
  throw json.refuse(`the text is over the limit of ${maxLength} characters.`, start);
}
