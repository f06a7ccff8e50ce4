// The decision behind registering a schema, which is the only place where ids are given.

import { fingerprintOf } from '@highwater/schemas';
import {
  REGISTRY_LIMITS,
  type Registration,
  type SchemaMetadata,
  type VersionDescription,
  type Visibility,
} from '../api.ts';
import type { SubjectVersion } from '../catalog.ts';
import { nameOf, RegistryError } from '../registry-error.ts';
import type { Decision } from './decision.ts';
import type { Entry, StoredSchema } from './entries.ts';
import { describeVersion, referrersOf, visibleVersions } from './queries.ts';
import type { RegistryState } from './registry-state.ts';
import { checkWritable, modeOf } from './settings.ts';

/** This is more ids than fit in the registry, so it is more than an unclean election can have lost, imports aside. */
const IDS_SKIPPED_AFTER_LOSS = 1_000_000;

/** A schema that has been parsed, and whose references have been resolved. */
export interface ParsedSchema extends Omit<StoredSchema, 'guid'> {
  readonly isNormalized: boolean;
}

export interface RegistrationInput extends Pick<Registration, 'id' | 'version'> {
  readonly subject: string;
  readonly schema: ParsedSchema;
  /** The epoch of the last unclean election of the registry's partition. */
  readonly uncleanEpoch?: number | undefined;
}

/** Finds the subject's latest version of this schema. A schema that is offered without metadata matches any. */
export function findEqual(
  state: RegistryState,
  subject: string,
  schema: ParsedSchema,
  visibility: Visibility,
): SubjectVersion | undefined {
  const field = schema.isNormalized ? 'normalizedFingerprint' : 'fingerprint';
  const metadata = JSON.stringify(schema.metadata);
  return visibleVersions(state, subject, visibility).findLast(({ id }) => {
    const stored = state.schemas.get(id);
    // A schema that was stored normalized is also found by the text that it was made from.
    const isSame = stored?.[field] === schema[field] || stored?.fingerprint === schema.normalizedFingerprint;
    return isSame && (!schema.metadata || JSON.stringify(stored?.metadata) === metadata);
  });
}

/** Adds a version, or finds that the subject has it. The caller checks a new version's compatibility. */
export function register(state: RegistryState, input: RegistrationInput): Decision<VersionDescription> {
  const { subject, schema, id } = input;
  if (id !== undefined) return importVersion(state, input, id);
  const equal = findEqual(state, subject, schema, 'live');
  if (equal && equal.version === (input.version ?? equal.version))
    return { entries: [], result: describeVersion(state, subject, equal) };

  checkWritable(state, subject);
  if (modeOf(state, subject) === 'IMPORT')
    throw new RegistryError(
      'notPermitted',
      `The mode of ${nameOf(subject)} is IMPORT, so a schema needs an id.`,
    );
  const version = nextVersionOf(state, subject);
  if (version !== (input.version ?? version))
    throw new RegistryError(
      'invalidSchema',
      `The next version of ${nameOf(subject)} is ${version}, not ${input.version}.`,
    );
  // As in Confluent's registry, a version that brings no metadata takes that of the one before it.
  const latest = visibleVersions(state, subject, 'live').at(-1);
  const stored = toStored(schema, schema.metadata ?? (latest && state.schemas.get(latest.id)?.metadata));

  const skipped = skipLostIds(state, input.uncleanEpoch);
  const newId = state.idsByGuid.get(stored.guid)?.[0] ?? nextId(state, skipped[0]?.value ?? state.skippedIds);
  const { entries, result } = addVersion(state, { subject, version, id: newId }, stored);
  return { entries: [...entries, ...skipped, ...dropDeletedTwins(state, subject, newId)], result };
}

function importVersion(
  state: RegistryState,
  input: RegistrationInput,
  id: number,
): Decision<VersionDescription> {
  const { subject, schema } = input;
  const mode = modeOf(state, subject);
  if (mode !== 'IMPORT')
    throw new RegistryError(
      'notPermitted',
      `Only an import may give an id, and the mode of ${nameOf(subject)} is ${mode}.`,
    );
  const stored = toStored(schema, schema.metadata);
  if (stored.guid !== (state.guids.get(id) ?? stored.guid))
    throw new RegistryError(
      'notPermitted',
      `The id ${id} has been given to another schema, and is never given twice.`,
    );
  const existing = state
    .versionsOf(subject)
    .findLast((one) => (input.version === undefined ? one.id === id : one.version === input.version));
  if (existing && existing.id !== id)
    throw new RegistryError(
      'notPermitted',
      `There is a ${nameOf(subject, existing.version)}, with the id ${existing.id}.`,
    );
  if (existing && !existing.isDeleted)
    return { entries: [], result: describeVersion(state, subject, existing) };
  return addVersion(state, { subject, version: input.version ?? nextVersionOf(state, subject), id }, stored);
}

function addVersion(
  state: RegistryState,
  { subject, version, id }: { readonly subject: string; readonly version: number; readonly id: number },
  stored: StoredSchema,
): Decision<VersionDescription> {
  const { maxVersionsPerSubject, maxNumber } = REGISTRY_LIMITS;
  if (state.versionsOf(subject).length >= maxVersionsPerSubject || version > maxNumber)
    throw new RegistryError(
      'notPermitted',
      `A subject has at most ${maxVersionsPerSubject} versions, with numbers up to ${maxNumber}. Delete some of ${nameOf(subject)} permanently.`,
    );
  const entries: Entry[] = state.schemas.has(id) ? [] : [{ kind: 'schema', id, value: stored }];
  entries.push({ kind: 'version', subject, version, value: { id, isDeleted: false } });
  return { entries, result: { ...stored, subject, version, id, isDeleted: false } };
}

function toStored(
  { isNormalized: _, ...schema }: ParsedSchema,
  metadata: SchemaMetadata | undefined,
): StoredSchema {
  return { ...schema, metadata, guid: fingerprintOf(schema.fingerprint, metadata) };
}

function nextVersionOf(state: RegistryState, subject: string): number {
  return (state.versionsOf(subject).at(-1)?.version ?? 0) + 1;
}

function nextId(state: RegistryState, skippedIds: RegistryState['skippedIds']): number {
  let id = Math.max(state.highestId, skippedIds?.lastSkipped ?? 0) + 1;
  // An import may have taken the last id, and then the gaps below it are used.
  if (id > REGISTRY_LIMITS.maxNumber) for (id = 1; state.guids.has(id); ) id++;
  return id;
}

/** Records may carry the ids of schemas that an unclean election lost, and must not be read with other schemas. */
function skipLostIds(
  state: RegistryState,
  uncleanEpoch: number | undefined,
): Extract<Entry, { kind: 'skipped-ids' }>[] {
  if (uncleanEpoch === undefined || uncleanEpoch === state.skippedIds?.uncleanEpoch) return [];
  const lastSkipped = Math.max(state.highestId, state.skippedIds?.lastSkipped ?? 0) + IDS_SKIPPED_AFTER_LOSS;
  return [{ kind: 'skipped-ids', value: { lastSkipped, uncleanEpoch } }];
}

/** A schema that is registered again replaces its soft-deleted versions, unless they are referred to. */
function dropDeletedTwins(state: RegistryState, subject: string, id: number): Entry[] {
  return visibleVersions(state, subject, 'deleted')
    .filter((one) => one.id === id && referrersOf(state, subject, new Set([one.version])).length === 0)
    .map(({ version }) => ({ kind: 'version', subject, version, value: null }));
}
