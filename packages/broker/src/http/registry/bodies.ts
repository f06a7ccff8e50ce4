// The bodies of the registry's requests. As in Confluent's API, a field that is null or unknown is ignored. A field
// that Confluent's registry would act on, and this one would not, is refused.

import { SCHEMA_LIMITS, SCHEMA_TYPES, type SchemaType } from '@highwater/schemas';
import {
  COMPATIBILITY_LEVELS,
  type CompatibilityLevel,
  MODES,
  type Mode,
  type OfferedSchema,
  REGISTRY_LIMITS,
  type Registration,
  type SchemaMetadata,
  type SubjectConfig,
} from '../../core/schemas/api.ts';
import { type REGISTRY_ERRORS, RegistryError } from '../../core/schemas/registry-error.ts';
import type { JsonReader } from '../json/reader.ts';
import { oneOf, quote, wholeNumbers } from '../wording.ts';
import { readSubject, readVersion } from './parameters.ts';

type Reason = keyof typeof REGISTRY_ERRORS;
type Readers = Readonly<Record<string, (json: JsonReader, name: string) => unknown>>;
type Fields<Known extends Readers> = { [Name in keyof Known]?: ReturnType<Known[Name]> };

const MAX_REFERENCE_NAME_LENGTH = 1000;
/** No value that has only empty fields is longer. */
const MAX_EMPTY_LENGTH = 1000;

const readString = (json: JsonReader): string => json.string();

export function readRegistration(json: JsonReader): Registration {
  const { schema, schemaType, references, metadata, id, version } = readFields(json, {
    schema: readString,
    schemaType: (): SchemaType => readChoice(json, SCHEMA_TYPES, 'invalidSchema', 'schema type'),
    references: readReferences,
    metadata: readMetadata,
    id: readOptionalNumber,
    version: readOptionalNumber,
    ruleSet: unsupported('invalidRuleSet'),
    schemaTagsToAdd: unsupported('notPermitted'),
    schemaTagsToRemove: unsupported('notPermitted'),
  });
  if (!schema?.trim())
    throw new RegistryError(
      'invalidSchema',
      'The body needs the field "schema", with the schema as a string.',
    );
  return { type: schemaType ?? 'AVRO', text: schema, references: references ?? [], metadata, id, version };
}

export function readConfig(json: JsonReader): SubjectConfig {
  const readLevel = (): CompatibilityLevel =>
    readChoice(json, COMPATIBILITY_LEVELS, 'invalidCompatibility', 'compatibility level');
  const refuse = unsupported('notPermitted');
  const fields = readFields(json, {
    compatibility: readLevel,
    compatibilityLevel: readLevel,
    normalize: () => json.boolean(),
    alias: refuse,
    aliasForDeks: refuse,
    compatibilityGroup: refuse,
    compatibilityPolicy: refuse,
    validateFields: refuse,
    validateRules: refuse,
    defaultMetadata: refuse,
    overrideMetadata: refuse,
    defaultRuleSet: unsupported('invalidRuleSet'),
    overrideRuleSet: unsupported('invalidRuleSet'),
  });
  const { compatibility = fields.compatibilityLevel, normalize } = fields;
  if (compatibility === undefined && normalize === undefined)
    throw new RegistryError(
      'invalidCompatibility',
      'The body needs the field "compatibility" or "normalize".',
    );
  return { compatibility, normalize };
}

export function readMode(json: JsonReader): Mode {
  const { mode } = readFields(json, { mode: () => readChoice(json, MODES, 'invalidMode', 'mode') });
  if (!mode) throw new RegistryError('invalidMode', 'The body needs the field "mode".');
  return mode;
}

function readFields<Known extends Readers>(json: JsonReader, readers: Known): Fields<Known> {
  const fields: Record<string, unknown> = {};
  json.members((name) => {
    if (json.skipNull()) return;
    if (Object.hasOwn(readers, name)) fields[name] = readers[name]?.(json, name);
    else json.skip();
  });
  return fields as Fields<Known>;
}

function readChoice<Choice extends string>(
  json: JsonReader,
  choices: readonly Choice[],
  reason: Reason,
  noun: string,
): Choice {
  const text = json.string();
  const choice = choices.find((one) => one === text.toUpperCase());
  if (choice) return choice;
  throw new RegistryError(reason, `${quote(text)} is not a ${noun}. Use ${oneOf(choices)}.`);
}

/** Clients send 0 or -1 for an id or a version that they leave to the registry. */
function readOptionalNumber(json: JsonReader): number | undefined {
  const start = json.at;
  const value = json.integer();
  if (value > REGISTRY_LIMITS.maxNumber)
    throw json.refuse(`expected ${wholeNumbers(1, REGISTRY_LIMITS.maxNumber)}.`, start);
  return value > 0 ? value : undefined;
}

function readReferences(json: JsonReader): NonNullable<OfferedSchema['references']> {
  const references: NonNullable<OfferedSchema['references']>[number][] = [];
  json.elements(() => {
    if (references.length === SCHEMA_LIMITS.maxReferences)
      throw new RegistryError(
        'schemaTooLarge',
        `A schema has at most ${SCHEMA_LIMITS.maxReferences} references.`,
      );
    const { name, subject, version } = readFields(json, {
      name: readString,
      subject: () => readSubject(json.string()),
      version: () => readVersion(json.scalarText()),
    });
    if (!name || name.length > MAX_REFERENCE_NAME_LENGTH || !subject || !version)
      throw new RegistryError(
        'invalidSchema',
        `A reference needs a subject, a version, and a name of at most ${MAX_REFERENCE_NAME_LENGTH} characters.`,
      );
    references.push({ name, subject, version });
  });
  return references;
}

function readMetadata(json: JsonReader): SchemaMetadata | undefined {
  const start = json.at;
  if (json.skip() - start > REGISTRY_LIMITS.maxMetadataBytes)
    throw new RegistryError(
      'schemaTooLarge',
      `The metadata is over the limit of ${REGISTRY_LIMITS.maxMetadataBytes} bytes.`,
    );
  json.at = start;
  const readTags = (): string[] => {
    const tags = new Set<string>();
    json.elements(() => tags.add(json.string()));
    return [...tags].sort();
  };
  const { tags, properties } = readFields(json, {
    tags: () => readMap(json, readTags),
    properties: () => readMap(json, () => json.scalarText()),
    // Confluent's registry encrypts the properties that are listed here.
    sensitive: unsupported('notPermitted'),
  });
  return tags || properties ? { tags, properties } : undefined;
}

/** The names are sorted, so that equal metadata gives the same guid. */
function readMap<Value>(json: JsonReader, readValue: () => Value): Record<string, Value> | undefined {
  const entries: [string, Value][] = [];
  json.members((name) => entries.push([name, readValue()]));
  return entries.length > 0 ? Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1))) : undefined;
}

/** Clients send such a field in an empty form when it is not in use, and that is let through. */
function unsupported(reason: Reason): (json: JsonReader, name: string) => void {
  return (json, name) => {
    const text = json.bytes.toString('utf8', json.at, json.skip());
    if (text.length > MAX_EMPTY_LENGTH || text.replace(/"\w*"\s*:|null|false|""|[\s,[\]{}]/g, '') !== '')
      throw new RegistryError(reason, `This registry does not support "${name}", and so refuses it.`);
  };
}
