// What reads and decisions ask of the registry's state. A function throws if what it is asked for does not exist.

import type { SchemaDescription, SchemaUse, VersionChoice, VersionDescription, Visibility } from '../api.ts';
import type { SubjectVersion } from '../catalog.ts';
import { nameOf, RegistryError, subjectNotFound } from '../registry-error.ts';
import type { RegistryState } from './registry-state.ts';

export function visibleVersions(
  state: RegistryState,
  subject: string,
  visibility: Visibility,
): SubjectVersion[] {
  return state
    .versionsOf(subject)
    .filter(({ isDeleted }) => visibility === 'all' || isDeleted === (visibility === 'deleted'));
}

export function requireVersions(
  state: RegistryState,
  subject: string,
  visibility: Visibility,
): SubjectVersion[] {
  const versions = visibleVersions(state, subject, visibility);
  if (versions.length === 0 && (visibility !== 'deleted' || !state.subjects.has(subject)))
    throw subjectNotFound(subject);
  return versions;
}

export function pickVersion(
  versions: readonly SubjectVersion[],
  choice: VersionChoice,
): SubjectVersion | undefined {
  return choice === 'latest' ? versions.at(-1) : versions.find(({ version }) => version === choice);
}

export function findVersion(
  state: RegistryState,
  subject: string,
  choice: VersionChoice,
  visibility: Visibility,
): SubjectVersion {
  const found = pickVersion(requireVersions(state, subject, visibility), choice);
  if (found) return found;
  throw new RegistryError('versionNotFound', `There is no ${nameOf(subject, choice)}.`);
}

/** A subject counts as soft-deleted once all its versions are. */
export function listSubjects(state: RegistryState, prefix: string, visibility: Visibility): string[] {
  const subjects: string[] = [];
  for (const [subject, versions] of state.subjects) {
    if (!subject.startsWith(prefix)) continue;
    if (visibility === 'all' || versions.every(({ isDeleted }) => isDeleted) === (visibility === 'deleted'))
      subjects.push(subject);
  }
  return subjects.sort();
}

export function describeSchema(state: RegistryState, id: number): SchemaDescription {
  const schema = state.schemas.get(id);
  if (!schema) throw schemaNotFound(id);
  const { guid, type, text, references, metadata } = schema;
  return { id, guid, type, text, references, metadata };
}

export function describeVersion(
  state: RegistryState,
  subject: string,
  version: SubjectVersion,
): VersionDescription {
  return { subject, ...version, ...describeSchema(state, version.id) };
}

/** Takes an id or a guid. */
export function findSchemaId(state: RegistryState, id: number | string): number | undefined {
  const ids = typeof id === 'number' ? [id] : state.idsByGuid.get(id);
  return ids?.find((one) => state.schemas.has(one));
}

export function schemaNotFound(id: number | string): RegistryError {
  return new RegistryError('schemaNotFound', `There is no schema ${id}.`);
}

export function usesOf(state: RegistryState, id: number): SchemaUse[] {
  return [...(state.subjectsById.get(id) ?? [])].sort().flatMap((subject) =>
    state
      .versionsOf(subject)
      .filter((one) => one.id === id)
      .map(({ version, isDeleted }) => ({ subject, version, isDeleted })),
  );
}

/** Lists the versions, soft-deleted or not, that refer to one of the subject's given versions. */
export function referrersOf(
  state: RegistryState,
  subject: string,
  versions: ReadonlySet<number>,
): (SchemaUse & SubjectVersion)[] {
  const ids = new Set<number>();
  for (const [id, { references }] of state.schemas)
    if (references.some((reference) => reference.subject === subject && versions.has(reference.version)))
      ids.add(id);
  const subjects = new Set([...ids].flatMap((id) => [...(state.subjectsById.get(id) ?? [])]));
  return [...subjects]
    .flatMap((other) =>
      state.versionsOf(other).flatMap((one) => (ids.has(one.id) ? { subject: other, ...one } : [])),
    )
    .sort((a, b) => a.id - b.id);
}
