// Reads Avro schemas into types. avsc judges the names and the structure, which also makes sure that the Node.js
// serializers can load them. It is not shown defaults, which it would round, nor aliases, which may be any text.

import { shorten } from '@highwater/protocol/portable';
import avsc from 'avsc';
import { isJsonObject, parseExactJson } from '../exact-json.ts';
import { InvalidValue, invalidSchema } from '../format.ts';
import { quote } from '../quoting.ts';
import { SCHEMA_LIMITS } from '../source.ts';
import { isCount, parseLogical } from './logical-types.ts';
import { renderDefinition, renderSchema } from './text.ts';
import {
  type AvroType,
  type Described,
  type EnumType,
  type Field,
  type FixedType,
  type NamedType,
  namespaceOf,
  PRIMITIVES,
  type Properties,
  type RecordType,
} from './types.ts';
import { unionOf } from './unions.ts';

/** avsc compiles several functions for each named type, with code for each field. */
const MAX_NAMED_TYPES = 2000;
const MAX_TYPE_USES = 30_000;
/** A namespace is repeated in each name within it. */
const MAX_NAME_LENGTH = 1000;

const NAMED_KEYS = ['type', 'name', 'namespace', 'doc', 'aliases'];
const FIELD_KEYS = ['name', 'type', 'doc', 'default', 'order', 'aliases'];

type Json = Record<string, unknown>;

/** Parses a schema after those that it refers to. */
export class Parser {
  readonly named = new Map<string, NamedType>();
  readonly #shownToAvsc = new Map<string, NamedType>();
  readonly #registry: Record<string, avsc.Type> = Object.create(null);
  readonly #definedInText = new Set<string>();
  #typeUses = 0;

  parse(text: string): AvroType {
    this.#definedInText.clear();
    const type = this.#typeOf(parseText(text), '');
    const bare = JSON.parse(renderSchema(type, 'bare', this.#shownToAvsc));
    try {
      avsc.Type.forSchema(bare, { registry: this.#registry, wrapUnions: true, omitRecordMethods: true });
    } catch (error) {
      throw invalidSchema(`The schema is not valid Avro: ${shorten((error as Error).message)}.`);
    }
    return type;
  }

  #typeOf(json: unknown, namespace: string): AvroType {
    if (++this.#typeUses > MAX_TYPE_USES)
      throw invalidSchema(
        `The schema has more than ${MAX_TYPE_USES} fields, branches and other uses of a type.`,
      );
    if (Array.isArray(json)) return unionOf(json.map((branch) => this.#typeOf(branch, namespace)));
    const object = typeof json === 'string' ? { type: json } : json;
    if (!isJsonObject(object) || typeof object.type !== 'string')
      throw invalidSchema(
        `${quote(json)} is not a type. A type is a name, an array, or an object whose "type" is a name.`,
      );
    const kind = object.type;
    const primitive = PRIMITIVES.find((name) => name === kind);
    if (primitive)
      return {
        kind: primitive,
        logical: parseLogical(kind, object),
        properties: propertiesOf(object, ['type']),
      };
    if (object === json) {
      if (kind === 'record' || kind === 'error') return this.#firstOf(this.#recordOf(object, namespace));
      if (kind === 'enum') return this.#firstOf(this.#define(enumOf(object, namespace)));
      if (kind === 'fixed') return this.#firstOf(this.#define(fixedOf(object, namespace)));
      if (kind === 'array' || kind === 'map') {
        const key = kind === 'array' ? 'items' : 'values';
        if (object[key] === undefined) throw invalidSchema(`The type ${quote(json)} needs "${key}".`);
        return {
          kind,
          items: this.#typeOf(object[key], namespace),
          properties: propertiesOf(object, ['type', key]),
        };
      }
    }
    // Like Java's parser, this falls back on the names that have no namespace.
    const named = this.named.get(fullNameOf(kind, namespace)) ?? this.named.get(kind);
    if (!named)
      throw invalidSchema(`The type ${quote(kind)} is not defined before its use, nor by a reference.`);
    return named;
  }

  #define<T extends NamedType>(type: T): T {
    if (this.#definedInText.has(type.name))
      throw invalidSchema(`The type ${quote(type.name)} is defined twice.`);
    this.#definedInText.add(type.name);
    if (this.named.has(type.name)) return type;
    if (this.named.size === MAX_NAMED_TYPES)
      throw invalidSchema(`The schema has more than ${MAX_NAMED_TYPES} named types.`);
    this.named.set(type.name, type);
    return type;
  }

  /** Avro IDL writes a type out in each schema that uses it, so a later text may repeat a definition exactly. */
  #firstOf(type: NamedType): NamedType {
    const first = this.named.get(type.name) as NamedType;
    if (first === type) return type;
    const [earlier, later] = [first, type].map((one) => renderDefinition(one, 'normalized', this.named));
    if (earlier !== later)
      throw invalidSchema(`The type ${quote(type.name)} is defined twice, and the two definitions differ.`);
    return first;
  }

  #recordOf(json: Json, namespace: string): RecordType {
    const record = this.#define<RecordType>({
      kind: 'record',
      ...describeNamed(json, namespace, ['fields']),
      isError: json.type === 'error',
      fields: [],
      fieldsByName: new Map(),
    });
    if (!Array.isArray(json.fields))
      throw invalidSchema(`The record ${quote(record.name)} needs an array of "fields".`);
    for (const item of json.fields) {
      const field = this.#fieldOf(item, record);
      if (record.fieldsByName.has(field.name))
        throw invalidSchema(`The record ${quote(record.name)} has the field ${quote(field.name)} twice.`);
      record.fields.push(field);
      record.fieldsByName.set(field.name, field);
    }
    return record;
  }

  #fieldOf(json: unknown, record: RecordType): Field {
    if (!isJsonObject(json) || typeof json.name !== 'string' || json.type === undefined)
      throw invalidSchema(`The field ${quote(json)} of ${quote(record.name)} needs a "name" and a "type".`);
    return {
      name: json.name,
      doc: optionalText(json, 'doc'),
      aliases: [...new Set(textsOf(json, 'aliases', []))],
      properties: propertiesOf(json, FIELD_KEYS),
      type: this.#typeOf(json.type, namespaceOf(record.name)),
      order: optionalText(json, 'order')?.toLowerCase() ?? 'ascending',
      defaultJson: json.default,
      defaultBytes: undefined,
      label: Buffer.from(`${record.fields.length > 0 ? ',' : ''}"${json.name}":`),
    };
  }
}

function parseText(text: string): unknown {
  try {
    return parseExactJson(Buffer.from(text));
  } catch (error) {
    if (!(error instanceof InvalidValue)) throw error;
    throw invalidSchema(`${error.message.replace('value', 'The schema')}.`);
  }
}

function enumOf(json: Json, namespace: string): EnumType {
  const described = describeNamed(json, namespace, ['symbols', 'default']);
  const symbols = textsOf(json, 'symbols').map(refuseReserved);
  const indexes = new Map(symbols.map((symbol, index) => [symbol, index]));
  const defaultSymbol = optionalText(json, 'default');
  if (defaultSymbol !== undefined && !indexes.has(defaultSymbol))
    throw invalidSchema(`The default ${quote(defaultSymbol)} is not a symbol of ${quote(described.name)}.`);
  return { kind: 'enum', ...described, symbols, indexes, defaultSymbol };
}

function fixedOf(json: Json, namespace: string): FixedType {
  const described = describeNamed(json, namespace, ['size']);
  const { size } = json;
  if (!isCount(size) || size > SCHEMA_LIMITS.maxValueBytes)
    throw invalidSchema(
      `The fixed ${quote(described.name)} needs a "size" from 0 to ${SCHEMA_LIMITS.maxValueBytes}.`,
    );
  return { kind: 'fixed', ...described, size, logical: parseLogical('fixed', json, size) };
}

function describeNamed(json: Json, enclosing: string, ownKeys: readonly string[]): Described {
  if (typeof json.name !== 'string') throw invalidSchema(`The type ${quote(json)} needs a "name".`);
  const name = refuseReserved(fullNameOf(json.name, optionalText(json, 'namespace') ?? enclosing));
  const aliases = textsOf(json, 'aliases', []);
  if (aliases.length > MAX_NAMED_TYPES)
    throw invalidSchema(`The type ${quote(name)} has more than ${MAX_NAMED_TYPES} aliases.`);
  return {
    name,
    doc: optionalText(json, 'doc'),
    aliases: [...new Set(aliases.map((alias) => fullNameOf(alias, namespaceOf(name))))],
    properties: propertiesOf(json, [...NAMED_KEYS, ...ownKeys]),
  };
}

function fullNameOf(name: string, namespace: string): string {
  const fullName = name.includes('.') || namespace === '' ? name.replace(/^\./, '') : `${namespace}.${name}`;
  if (fullName.length > MAX_NAME_LENGTH)
    throw invalidSchema(`The name ${quote(fullName)} has more than ${MAX_NAME_LENGTH} characters.`);
  if (fullName.startsWith('.')) throw invalidSchema(`The name ${quote(fullName)} has an empty part.`);
  return fullName;
}

/** avsc keeps symbols and branches in plain objects, and would call such a name a duplicate. */
function refuseReserved(name: string): string {
  if (name in Object.prototype)
    throw invalidSchema(
      `${quote(name)} cannot name a type or a symbol, since every JavaScript object has it.`,
    );
  return name;
}

function optionalText(json: Json, key: string): string | undefined {
  const value = json[key] ?? undefined;
  if (value === undefined || typeof value === 'string') return value;
  throw invalidSchema(`"${key}" of ${quote(json.name)} must be a string.`);
}

function textsOf(json: Json, key: string, fallback?: string[]): string[] {
  const value = json[key] ?? fallback;
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw invalidSchema(`"${key}" of ${quote(json.name)} must be an array of strings.`);
}

function propertiesOf(json: Json, reservedKeys: readonly string[]): Properties {
  return Object.entries(json).filter(([key]) => !reservedKeys.includes(key));
}
