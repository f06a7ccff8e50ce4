// The records of the `__schema_registry` partition. These types mirror stored JSON, so no field may be renamed.
// The partition is compacted: an entry replaces the last one with the same key, and a null value removes it.

import { HighwaterError, type NewRecord, NO_HEADERS, SCHEMA_REGISTRY_TOPIC } from '@highwater/protocol';
import type { Mode, SchemaDescription, SchemaReference, Scope, SubjectConfig } from '../api.ts';

const FORMAT_VERSION = 1;
/** The order is fixed, since compaction compares keys as bytes. */
const KEY_FIELDS = ['kind', 'id', 'subject', 'version', 'broker'];
/** Roughly what an object and its place in the indexes take in memory. */
const OVERHEAD_BYTES = 256;

/** A reference keeps the id that it resolved to, so that a schema means the same for as long as it exists. */
export interface ResolvedReference extends SchemaReference {
  readonly id: number;
}

export interface StoredSchema extends Omit<SchemaDescription, 'id'> {
  readonly references: readonly ResolvedReference[];
  /** A hash of the type, the text and the references. Unlike the guid, it leaves out the metadata. */
  readonly fingerprint: string;
  /** The same, of the normalized text. */
  readonly normalizedFingerprint: string;
}

/** What is kept of a schema that no version has any more, so that its id is never given to another. */
export interface RetiredSchema {
  readonly guid: string;
}

/** Ids up to `lastSkipped` are not given out, since they may be those of records that an unclean election lost. */
export interface SkippedIds {
  readonly lastSkipped: number;
  readonly uncleanEpoch: number;
}

export type Entry =
  | { readonly kind: 'schema'; readonly id: number; readonly value: StoredSchema | RetiredSchema }
  | {
      readonly kind: 'version';
      readonly subject: string;
      readonly version: number;
      readonly value: { readonly id: number; readonly isDeleted: boolean } | null;
    }
  | { readonly kind: 'config'; readonly subject: Scope; readonly value: SubjectConfig | null }
  | { readonly kind: 'mode'; readonly subject: Scope; readonly value: { readonly mode: Mode } | null }
  | { readonly kind: 'skipped-ids'; readonly value: SkippedIds }
  /** Each batch names its change, so that its broker can tell from the log whether an append was stored. */
  | { readonly kind: 'writer'; readonly broker: number; readonly value: { readonly changeId: string } };

export function keyOf(entry: Entry): string {
  return JSON.stringify(entry, KEY_FIELDS);
}

export function encodeEntry(entry: Entry, timestampMs: number): NewRecord {
  const value = entry.value && Buffer.from(JSON.stringify({ format: FORMAT_VERSION, value: entry.value }));
  return { key: Buffer.from(keyOf(entry)), value, headers: NO_HEADERS, timestampMs };
}

export function decodeEntry(record: Pick<NewRecord, 'key' | 'value'>): Entry {
  const key = parseObject(record.key);
  const body = record.value ? parseObject(record.value) : { format: FORMAT_VERSION, value: null };
  if (key?.kind !== undefined && body?.format === FORMAT_VERSION)
    return { ...key, value: body.value } as Entry;
  throw new HighwaterError(
    'UNKNOWN_SERVER_ERROR',
    `${SCHEMA_REGISTRY_TOPIC} has a record that this release cannot read. A later release may have written it.`,
  );
}

/** What an entry counts for against the registry's limit. */
export function sizeOf(entry: Entry): number {
  if (entry.value === null || entry.kind === 'writer' || entry.kind === 'skipped-ids') return 0;
  if (entry.kind !== 'schema') return OVERHEAD_BYTES + Buffer.byteLength(entry.subject ?? '');
  if (!('text' in entry.value)) return OVERHEAD_BYTES;
  const { text, references, metadata } = entry.value;
  return (
    2 * OVERHEAD_BYTES + Buffer.byteLength(text) + Buffer.byteLength(JSON.stringify([references, metadata]))
  );
}

function parseObject(bytes: NewRecord['key']): Record<string, unknown> | undefined {
  try {
    return JSON.parse(String(bytes));
  } catch {
    return undefined;
  }
}
