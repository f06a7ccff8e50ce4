// A parsed Avro schema. A named type is one object wherever it is used, so a recursive schema is a graph with cycles.
// avsc's types are frozen, keep neither properties nor exact defaults, and find a field or a symbol called
// `constructor` in every record and enum, so each would need a table like these beside it.

export const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const;

/** The logical types that change a value's JSON. The others are treated as their underlying types. */
export type Logical = DecimalLogical | { readonly name: 'big-decimal' | 'uuid' | 'date' } | TimestampLogical;

export interface DecimalLogical {
  readonly name: 'decimal';
  readonly precision: number;
  readonly scale: number;
  /** 10^`precision`, which no unscaled value reaches. */
  readonly bound: bigint;
}

export interface TimestampLogical {
  readonly name: 'timestamp';
  readonly fractionDigits: number;
  readonly isLocal: boolean;
}

/** The attributes that the specification leaves to users and to logical types, in the order of the text. */
export type Properties = readonly (readonly [string, unknown])[];

export interface Described {
  readonly name: string;
  readonly doc: string | undefined;
  readonly aliases: readonly string[];
  readonly properties: Properties;
}

export interface PrimitiveType {
  readonly kind: (typeof PRIMITIVES)[number];
  readonly logical: Logical | undefined;
  readonly properties: Properties;
}

/** The name and the aliases of a record, an enum or a fixed are full names. */
export interface RecordType extends Described {
  readonly kind: 'record';
  readonly isError: boolean;
  readonly fields: Field[];
  readonly fieldsByName: Map<string, Field>;
}

export interface Field extends Described {
  readonly type: AvroType;
  readonly order: string;
  /** As the schema has it, or undefined if the field has no default. */
  readonly defaultJson: unknown;
  /** The default in the binary encoding, if it fits the type. It is set once all types are known. */
  defaultBytes: Buffer | undefined;
  /** What comes before the field's value in a record's JSON, such as `,"id":`. */
  readonly label: Buffer;
}

export interface EnumType extends Described {
  readonly kind: 'enum';
  readonly symbols: readonly string[];
  readonly indexes: ReadonlyMap<string, number>;
  readonly defaultSymbol: string | undefined;
}

export interface FixedType extends Described {
  readonly kind: 'fixed';
  readonly size: number;
  readonly logical: Logical | undefined;
}

export interface CollectionType {
  readonly kind: 'array' | 'map';
  readonly items: AvroType;
  readonly properties: Properties;
}

export type JsonKind = 'null' | 'boolean' | 'number' | 'string' | 'array' | 'object';

export interface UnionType {
  readonly kind: 'union';
  readonly branches: readonly AvroType[];
  readonly indexesByName: ReadonlyMap<string, number>;
  readonly indexesByKind: Readonly<Record<JsonKind, readonly number[]>>;
  /** Whether its values, but null, are given as `{"branch": value}`. */
  readonly isWrapped: boolean;
}

export type NamedType = RecordType | EnumType | FixedType;
export type AvroType = PrimitiveType | NamedType | CollectionType | UnionType;

export function isNamed(type: AvroType): type is NamedType {
  return 'name' in type;
}

/** The type, and all that it uses, directly or not. */
export function typesIn(root: AvroType): Set<AvroType> {
  const types = new Set([root]);
  // A set's iterator also visits what is added meanwhile.
  for (const type of types) {
    if (type.kind === 'record') for (const field of type.fields) types.add(field.type);
    else if (type.kind === 'union') for (const branch of type.branches) types.add(branch);
    else if ('items' in type) types.add(type.items);
  }
  return types;
}

export function logicalOf(type: AvroType): Logical | undefined {
  return 'logical' in type ? type.logical : undefined;
}

/** The name by which a union tells this type from its other branches. */
export function nameOf(type: AvroType): string {
  return isNamed(type) ? type.name : type.kind;
}

export function namespaceOf(fullName: string): string {
  return fullName.slice(0, Math.max(fullName.lastIndexOf('.'), 0));
}

export function shortNameOf(fullName: string): string {
  return fullName.slice(fullName.lastIndexOf('.') + 1);
}
