export const SCHEMA_TYPES = ['AVRO', 'JSON', 'PROTOBUF'] as const;
export type SchemaType = (typeof SCHEMA_TYPES)[number];

/** A schema that another one refers to, under the name that the reference gives it. */
export interface ReferencedSchema {
  readonly name: string;
  readonly text: string;
}

/** All the text that is needed to parse a schema. */
export interface SchemaSource {
  readonly type: SchemaType;
  readonly text: string;
  /** The references and their own references. Each name comes once, and after the names that it needs. */
  readonly references: readonly ReferencedSchema[];
}

/** The limits on users' schemas, and on the values that are checked against them. */
export const SCHEMA_LIMITS = {
  maxTextBytes: 1024 * 1024,
  /** These two count a schema together with all that it refers to, directly or not. */
  maxSourceBytes: 4 * 1024 * 1024,
  maxReferences: 200,
  /** The levels of nesting in a schema's text, and in a value. */
  maxDepth: 100,
  /** The most bytes of one value after it has been encoded or decoded. */
  maxValueBytes: 16 * 1024 * 1024,
} as const;
