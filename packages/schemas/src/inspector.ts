import type { SchemaSource } from './source.ts';

/**
 * What the registry asks about schemas. A call rejects with `INVALID_SCHEMA` if a schema cannot be parsed or takes too
 * long, and with a retriable error if too many calls are waiting.
 */
export interface SchemaInspector {
  /** Resolves to the forms that `Schema` describes. */
  parse(source: SchemaSource): Promise<{ readonly text: string; readonly normalizedText: string }>;
  /** For Protobuf, the file's descriptor in base64. For the other types, the text. */
  serialize(source: SchemaSource): Promise<string>;
  /** Does what `Schema.whyCannotRead` does. Schemas of two types are never compatible. */
  whyCannotRead(reader: SchemaSource, writer: SchemaSource, forJson?: boolean): Promise<string[]>;
}
