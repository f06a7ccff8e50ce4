import { getOrInsert, setOrDelete } from '@highwater/runtime';
import type { SchemaSource } from '@highwater/schemas';
import type { Mode, Scope, SubjectConfig } from '../api.ts';
import type { CatalogView, SubjectVersion } from '../catalog.ts';
import { type Entry, keyOf, type SkippedIds, type StoredSchema, sizeOf } from './entries.ts';
import { withReferences } from './references.ts';

const NO_VERSIONS: readonly SubjectVersion[] = [];
const MAX_CACHED_SOURCES = 1000;

/**
 * The registry as its log describes it. The state depends only on the last entry of each key, and not on the entries'
 * order, so a replay of the compacted log gives the same one.
 */
export class RegistryState implements CatalogView {
  readonly schemas = new Map<number, StoredSchema>();
  /** The guid of every id that was ever given, also if its schema has been deleted permanently. */
  readonly guids = new Map<number, string>();
  /** An import can give one schema several ids. */
  readonly idsByGuid = new Map<string, number[]>();
  readonly subjects = new Map<string, readonly SubjectVersion[]>();
  /** The subjects that have a version with the id, soft-deleted or not. */
  readonly subjectsById = new Map<number, Set<string>>();
  readonly configs = new Map<Scope, SubjectConfig>();
  readonly modes = new Map<Scope, Mode>();
  /** The id of each broker's last change. */
  readonly lastChanges = new Map<number, string>();
  skippedIds: SkippedIds | undefined;
  highestId = 0;
  sizeBytes = 0;
  readonly #sizes = new Map<string, number>();
  readonly #sources = new Map<number, SchemaSource>();

  versionsOf(subject: string): readonly SubjectVersion[] {
    return this.subjects.get(subject) ?? NO_VERSIONS;
  }

  sourceOf(id: number): SchemaSource | undefined {
    const schema = this.schemas.get(id);
    if (!schema) return undefined;
    if (this.#sources.size >= MAX_CACHED_SOURCES && !this.#sources.has(id)) this.#sources.clear();
    return getOrInsert(this.#sources, id, () => withReferences(this.schemas, schema));
  }

  /** By how much the entries, whose keys differ, would raise `sizeBytes`. */
  growthOf(entries: readonly Entry[]): number {
    return entries.reduce((sum, entry) => sum + sizeOf(entry) - (this.#sizes.get(keyOf(entry)) ?? 0), 0);
  }

  apply(entries: Iterable<Entry>): void {
    // Each subject's list is rebuilt once, however many of its versions change.
    const changed = new Map<string, Map<number, SubjectVersion>>();
    for (const entry of entries) {
      const [key, sizeBytes] = [keyOf(entry), sizeOf(entry)];
      this.sizeBytes += sizeBytes - (this.#sizes.get(key) ?? 0);
      setOrDelete(this.#sizes, key, sizeBytes || undefined);
      if (entry.kind === 'version') {
        const { subject, version, value } = entry;
        const listed = (): Map<number, SubjectVersion> =>
          new Map(this.versionsOf(subject).map((one) => [one.version, one]));
        setOrDelete(getOrInsert(changed, subject, listed), version, value && { version, ...value });
      } else if (entry.kind === 'schema') this.#putSchema(entry);
      else if (entry.kind === 'config') setOrDelete(this.configs, entry.subject, entry.value);
      else if (entry.kind === 'mode') setOrDelete(this.modes, entry.subject, entry.value?.mode);
      else if (entry.kind === 'skipped-ids') this.skippedIds = entry.value;
      else if (entry.kind === 'writer') this.lastChanges.set(entry.broker, entry.value.changeId);
    }
    for (const [subject, versions] of changed)
      this.#putSubject(
        subject,
        [...versions.values()].sort((a, b) => a.version - b.version),
      );
  }

  #putSchema({ id, value }: Extract<Entry, { kind: 'schema' }>): void {
    if (!this.guids.has(id)) {
      this.guids.set(id, value.guid);
      const ids = [...(this.idsByGuid.get(value.guid) ?? []), id].sort((a, b) => a - b);
      this.idsByGuid.set(value.guid, ids);
      this.highestId = Math.max(this.highestId, id);
    }
    setOrDelete(this.schemas, id, 'text' in value ? value : undefined);
    this.#sources.delete(id);
  }

  #putSubject(subject: string, versions: readonly SubjectVersion[]): void {
    for (const { id } of this.versionsOf(subject)) {
      const subjects = this.subjectsById.get(id);
      subjects?.delete(subject);
      if (subjects?.size === 0) this.subjectsById.delete(id);
    }
    for (const { id } of versions) getOrInsert(this.subjectsById, id, () => new Set()).add(subject);
    setOrDelete(this.subjects, subject, versions.length > 0 ? versions : undefined);
  }
}
