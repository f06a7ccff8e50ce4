// The types and modifiers with which the files in ../apis declare their fields. This entry of Kafka's JSON schemas:
//   { "type": "string", "versions": "3+", "nullableVersions": "3+", "default": "null" }
// is written here as `string.since(3).nullable().or(null)`.

export type Primitive =
  'bool' | 'int8' | 'int16' | 'int32' | 'int64' | 'uuid' | 'string' | 'bytes' | 'records';

export type FieldType =
  | { readonly kind: Primitive }
  | { readonly kind: 'array'; readonly element: FieldSpec }
  | { readonly kind: 'struct'; readonly fields: Shape };

export interface FieldSpec {
  readonly type: FieldType;
  readonly since: number;
  readonly until: number;
  readonly nullableSince: number;
  readonly tag?: number;
  /** The field's default. If this is unset, the default is the type's empty value. */
  readonly fallback?: number | boolean | null;
}

/** A field that decodes to `Out` and encodes from `In`. `In` includes `undefined` if the field may be left out. */
export class Field<Out, In = Out> {
  declare readonly decoded: Out;
  declare readonly encodable: In;
  readonly spec: FieldSpec;

  constructor(spec: FieldSpec) {
    this.spec = spec;
  }

  /** The field exists from this version on. */
  since(version: number): Field<Out, In | undefined> {
    return new Field({ ...this.spec, since: version });
  }

  /** The field exists up to and including this version. */
  until(version: number): Field<Out, In | undefined> {
    return new Field({ ...this.spec, until: version });
  }

  /** The field may be null from version `since` on. In earlier versions, null is written as the empty value. */
  nullable(since = 0): Field<Out | null, In | null> {
    return new Field({ ...this.spec, nullableSince: since });
  }

  /** Sets the default, which applies when a version lacks the field or the sender leaves it out. */
  or(fallback: Extract<Out, FieldSpec['fallback']>): Field<Out, In | undefined> {
    return new Field({ ...this.spec, fallback });
  }

  /** Makes this a tagged field (KIP-482), which is sent only when it differs from its default. */
  tagged(tag: number): Field<Out, In | undefined> {
    return new Field({ ...this.spec, tag });
  }
}

/** The fields of a message or a struct, in wire order. */
export type Shape = Readonly<Record<string, Field<unknown, unknown>>>;

export type Decoded<S extends Shape> = { [K in keyof S]: S[K]['decoded'] } & {};

type OptionalKey<S extends Shape> = {
  [K in keyof S]: undefined extends S[K]['encodable'] ? K : never;
}[keyof S];
type Merged<T> = { [K in keyof T]: T[K] } & {};

export type Encodable<S extends Shape> = Merged<
  { readonly [K in Exclude<keyof S, OptionalKey<S>>]: S[K]['encodable'] } & {
    readonly [K in OptionalKey<S>]?: S[K]['encodable'];
  }
>;

/** A version that no API reaches. */
export const NEVER = Number.POSITIVE_INFINITY;

/** Kafka's "no id". A UUID is held as 22 characters of base64url, as Kafka prints it. */
export const ZERO_UUID = 'AAAAAAAAAAAAAAAAAAAAAA';

function field<Out, In = Out>(type: FieldType): Field<Out, In> {
  return new Field({ type, since: 0, until: NEVER, nullableSince: NEVER });
}

export const bool = field<boolean>({ kind: 'bool' });
export const int8 = field<number>({ kind: 'int8' });
export const int16 = field<number>({ kind: 'int16' });
export const int32 = field<number>({ kind: 'int32' });
/**
 * An int64 decodes exactly within ±2^53, and for Java's Long.MAX_VALUE and Long.MIN_VALUE. Other values are
 * rounded, but still compare correctly with every exact one. So a handler may compare any value, and may store one
 * only if `isExactInt64`.
 */
export const int64 = field<number>({ kind: 'int64' });
export const uuid = field<string>({ kind: 'uuid' });
export const string = field<string>({ kind: 'string' });
/** Bytes decode to a copy, so that keeping them does not keep the whole frame in memory. */
export const bytes = field<Buffer>({ kind: 'bytes' });
/** Record batches are never copied: they decode to a view of the frame, and are encoded by reference. */
export const records = field<Buffer, Buffer | readonly Buffer[]>({ kind: 'records' });

export function struct<S extends Shape>(fields: S): Field<Decoded<S>, Encodable<S>> {
  return field({ kind: 'struct', fields });
}

export function array<Out, In>(element: Field<Out, In>): Field<Out[], readonly In[]> {
  return field({ kind: 'array', element: element.spec });
}

/** An array of structs. */
export function structs<S extends Shape>(fields: S): Field<Decoded<S>[], readonly Encodable<S>[]> {
  return array(struct(fields));
}
