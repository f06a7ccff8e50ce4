import * as contract from '@highwater/protocol/http';

/** The part of JSON Schema that the HTTP contract uses. */
interface Schema {
  readonly type?: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean' | 'null';
  readonly description?: string;
  readonly const?: unknown;
  readonly enum?: readonly string[];
  readonly anyOf?: readonly Schema[];
  readonly items?: Schema;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: Schema | false;
  readonly '~immutable'?: true;
}

const SCHEMAS = (Object.entries(contract) as [string, Schema][]).filter(([, schema]) => shapeOf(schema));
const NAMES_BY_SHAPE = new Map(SCHEMAS.map(([name, schema]) => [shapeOf(schema), name]));

/**
 * Declares the HTTP contract's objects and enums as plain TypeScript, with their descriptions as comments. Users get
 * these declarations in place of the types that TypeBox derives, which are hard to read and need TypeBox installed.
 */
export function declareContract(): string {
  return SCHEMAS.map(([name, schema]) => {
    const type = spellOut(schema);
    const declaration = schema.properties ? `interface ${name} ${type}` : `type ${name} = ${type};`;
    return `${commentOn(schema)}export ${declaration}\n`;
  }).join('');
}

/** TypeBox copies a schema to make it optional, so a named object or enum is recognised by its content. */
function shapeOf(schema: Schema): string | undefined {
  return JSON.stringify(schema.enum ?? (schema.properties && [schema.properties, schema.required]));
}

function typeOf(schema: Schema): string {
  return NAMES_BY_SHAPE.get(shapeOf(schema)) ?? spellOut(schema);
}

function spellOut(schema: Schema): string {
  const { type, anyOf, items, additionalProperties } = schema;
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (schema.enum) return schema.enum.map((value) => `'${value}'`).join(' | ');
  if (anyOf) return anyOf.map(typeOf).join(' | ');
  if (items) {
    const item = items.anyOf || items.enum ? `(${typeOf(items)})` : typeOf(items);
    return `${schema['~immutable'] ? 'readonly ' : ''}${item}[]`;
  }
  if (additionalProperties) return `Record<string, ${typeOf(additionalProperties)}>`;
  if (type === 'object') return `{\n${fieldsOf(schema).replace(/^(?=.)/gm, '    ')}}`;
  return type === 'integer' ? 'number' : (type ?? 'unknown');
}

function fieldsOf({ properties = {}, required = [], additionalProperties }: Schema): string {
  // A closed object is one that users send. JSON leaves out a field that is undefined, so they may pass that too.
  const orUndefined = additionalProperties === false ? ' | undefined' : '';
  const fields = Object.entries(properties).map(([name, field]) => {
    const type = required.includes(name) ? `: ${typeOf(field)}` : `?: ${typeOf(field)}${orUndefined}`;
    return `${commentOn(field)}${name}${type};\n`;
  });
  return fields.join('');
}

function commentOn({ description }: Schema): string {
  return description ? `/** ${description} */\n` : '';
}
