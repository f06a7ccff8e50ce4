import { type ReferencedSchema, SCHEMA_LIMITS, type SchemaSource } from '@highwater/schemas';
import { RegistryError } from '../registry-error.ts';
import type { ResolvedReference, StoredSchema } from './entries.ts';

/** Gathers the text of all that a schema refers to. As in Confluent's clients, the first reference of a name counts. */
export function withReferences(
  schemas: ReadonlyMap<number, StoredSchema>,
  { type, text, references: direct }: Pick<StoredSchema, 'type' | 'text' | 'references'>,
): SchemaSource {
  const names = new Set<string>();
  const references: ReferencedSchema[] = [];
  const visit = ({ name, id }: ResolvedReference): void => {
    const schema = schemas.get(id);
    if (!schema || names.has(name)) return;
    if (names.add(name).size > SCHEMA_LIMITS.maxReferences)
      throw new RegistryError(
        'schemaTooLarge',
        `The schema refers to more than ${SCHEMA_LIMITS.maxReferences} others, directly or not.`,
      );
    schema.references.forEach(visit);
    references.push({ name, text: schema.text });
  };
  direct.forEach(visit);
  return { type, text, references };
}

export function checkSourceSize({ text, references }: SchemaSource): void {
  const { maxTextBytes, maxSourceBytes } = SCHEMA_LIMITS;
  const textBytes = Buffer.byteLength(text);
  if (textBytes > maxTextBytes)
    throw new RegistryError(
      'schemaTooLarge',
      `The schema has ${textBytes} bytes, and the limit is ${maxTextBytes}.`,
    );
  const sourceBytes = references.reduce((sum, other) => sum + Buffer.byteLength(other.text), textBytes);
  if (sourceBytes > maxSourceBytes)
    throw new RegistryError(
      'schemaTooLarge',
      `The schema and its references have ${sourceBytes} bytes, and the limit is ${maxSourceBytes}.`,
    );
}
