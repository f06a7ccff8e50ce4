import { type ReferencedSchema, SCHEMA_LIMITS, type SchemaSource } from '@highwater/schemas';
import { RegistryError } from '../registry-error.ts';
import type { ResolvedReference, StoredSchema } from './entries.ts';

/** Gathers the text of all that a schema refers to. */
export function withReferences(
  schemas: ReadonlyMap<number, StoredSchema>,
  { type, text, references: direct }: Pick<StoredSchema, 'type' | 'text' | 'references'>,
): SchemaSource {
  const chosen = chooseVersions(schemas, direct);
  const references: ReferencedSchema[] = [];
  const visit = ({ name }: ResolvedReference): void => {
    const schema = schemas.get(chosen.get(name)?.id ?? -1);
    if (!schema) return;
    chosen.delete(name);
    schema.references.forEach(visit);
    references.push({ name, text: schema.text });
  };
  direct.forEach(visit);
  return { type, text, references };
}

/** Two imports may bring different versions of one file. The later version counts, since it has what both need. */
function chooseVersions(
  schemas: ReadonlyMap<number, StoredSchema>,
  direct: readonly ResolvedReference[],
): Map<string, ResolvedReference> {
  const chosen = new Map<string, ResolvedReference>();
  const visit = (reference: ResolvedReference): void => {
    const known = chosen.get(reference.name);
    if (known && (known.subject !== reference.subject || known.version >= reference.version)) return;
    if (chosen.set(reference.name, reference).size > SCHEMA_LIMITS.maxReferences)
      throw new RegistryError(
        'schemaTooLarge',
        `The schema refers to more than ${SCHEMA_LIMITS.maxReferences} others, directly or not.`,
      );
    schemas.get(reference.id)?.references.forEach(visit);
  };
  direct.forEach(visit);
  return chosen;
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
