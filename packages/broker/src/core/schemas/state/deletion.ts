// The decisions behind deleting versions. A soft deletion hides a version, and its id still resolves.

import type { VersionChoice } from '../api.ts';
import type { SubjectVersion } from '../catalog.ts';
import { nameOf, RegistryError } from '../registry-error.ts';
import type { Decision } from './decision.ts';
import type { Entry } from './entries.ts';
import { findVersion, referrersOf, requireVersions } from './queries.ts';
import type { RegistryState } from './registry-state.ts';
import { checkWritable } from './settings.ts';

export interface Deletion {
  readonly subject: string;
  readonly isPermanent: boolean;
  /** Whether brokers decode a topic's records with the subject's schemas. */
  readonly decodesRecords: boolean;
}

const SOFT_FIRST = 'Delete it without permanent=true first.';
const NOW_PERMANENT = 'Add permanent=true to delete it permanently.';

export function deleteVersion(
  state: RegistryState,
  deletion: Deletion,
  choice: VersionChoice,
): Decision<number> {
  const { subject, isPermanent } = deletion;
  checkWritable(state, subject);
  const found = findVersion(state, subject, choice, choice === 'latest' && !isPermanent ? 'live' : 'all');
  const name = nameOf(subject, found.version);
  if (isPermanent && !found.isDeleted)
    throw new RegistryError(
      'versionNotSoftDeleted',
      `There has been no soft deletion of ${name}. ${SOFT_FIRST}`,
    );
  if (!isPermanent && found.isDeleted)
    throw new RegistryError(
      'versionSoftDeleted',
      `There has been a soft deletion of ${name}. ${NOW_PERMANENT}`,
    );
  return { entries: remove(state, deletion, [found]), result: found.version };
}

/** The subject's own config and mode go with it. */
export function deleteSubject(state: RegistryState, deletion: Deletion): Decision<number[]> {
  const { subject, isPermanent } = deletion;
  checkWritable(state, subject);
  const all = requireVersions(state, subject, 'all');
  const live = all.filter(({ isDeleted }) => !isDeleted);
  const name = nameOf(subject);
  if (isPermanent && live.length > 0)
    throw new RegistryError(
      'subjectNotSoftDeleted',
      `There has been no soft deletion of ${name}. ${SOFT_FIRST}`,
    );
  if (!isPermanent && live.length === 0)
    throw new RegistryError(
      'subjectSoftDeleted',
      `There has been a soft deletion of ${name}. ${NOW_PERMANENT}`,
    );
  const versions = isPermanent ? all : live;
  const entries = remove(state, deletion, versions);
  if (state.configs.has(subject)) entries.push({ kind: 'config', subject, value: null });
  if (state.modes.has(subject)) entries.push({ kind: 'mode', subject, value: null });
  return { entries, result: versions.map(({ version }) => version) };
}

function remove(state: RegistryState, deletion: Deletion, versions: readonly SubjectVersion[]): Entry[] {
  const { subject, isPermanent, decodesRecords } = deletion;
  if (isPermanent && decodesRecords)
    throw new RegistryError(
      'notPermitted',
      `The topic of ${nameOf(subject)} has the setting value.schema.validation, and its records could no longer be read. Remove that setting, or delete the topic, first.`,
    );
  const numbers = new Set(versions.map(({ version }) => version));
  checkUnreferenced(state, deletion, numbers);
  const entries = versions.map(
    ({ version, id }): Entry => ({
      kind: 'version',
      subject,
      version,
      value: isPermanent ? null : { id, isDeleted: true },
    }),
  );
  if (!isPermanent) return entries;
  const keptIds = new Set(
    state.versionsOf(subject).flatMap(({ version, id }) => (numbers.has(version) ? [] : id)),
  );
  for (const id of new Set(versions.map((one) => one.id))) {
    if (keptIds.has(id) || state.subjectsById.get(id)?.size !== 1) continue;
    entries.push({ kind: 'schema', id, value: { guid: state.guids.get(id) as string } });
  }
  return entries;
}

/** A soft-deleted version can still be read, so what it refers to cannot be deleted permanently. */
function checkUnreferenced(
  state: RegistryState,
  { subject, isPermanent }: Deletion,
  versions: ReadonlySet<number>,
): void {
  const referrer = referrersOf(state, subject, versions).find(
    (other) =>
      (isPermanent || !other.isDeleted) && !(other.subject === subject && versions.has(other.version)),
  );
  if (!referrer) return;
  // The message leaves out the referrer's subject, which the caller may have no right to see.
  throw new RegistryError(
    'referenceExists',
    `Schema ${referrer.id} has a reference to what would be deleted of ${nameOf(subject)}. Delete that schema's versions ${isPermanent ? 'permanently ' : ''}first.`,
  );
}
