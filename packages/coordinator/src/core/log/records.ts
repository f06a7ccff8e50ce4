import { StartupError } from '@highwater/protocol';
import type { MemberSettings, PartitionKey, Pin } from '@highwater/service';

/** A record's key is a JSON array, and its value a JSON object with this `version`, or a tombstone. */
const FORMAT_VERSION = 1;

export interface GroupRecord {
  /** The ids of the topics that it has begun to read, after which `from` no longer applies. */
  readonly started: readonly string[];
}

export interface MemberRecord {
  readonly session: string;
  readonly secret: string;
  readonly settings: MemberSettings;
  readonly host: string;
  /** The partitions that it owns, each with the number of the grant. */
  readonly grants: Readonly<Record<PartitionKey, number>>;
  readonly grantCount: number;
}

export interface OffsetRecord {
  readonly offset: number;
}

export interface PinRecord extends Pin {
  readonly createdMs: number;
}

/** One change to the coordinator's state. Null removes. */
export type Entry =
  | { readonly key: readonly ['active']; readonly value: { readonly coordinator: string } }
  | { readonly key: readonly ['group', group: string]; readonly value: GroupRecord | null }
  | { readonly key: readonly ['member', group: string, member: string]; readonly value: MemberRecord | null }
  | {
      readonly key: readonly ['offset', group: string, partition: PartitionKey];
      readonly value: OffsetRecord | null;
    }
  | { readonly key: readonly ['pin', keyDigest: string]; readonly value: PinRecord | null };

export interface EntryBytes {
  readonly key: Buffer | null;
  readonly value: Buffer | null;
}

export function encodeEntry({ key, value }: Entry): EntryBytes {
  return {
    key: Buffer.from(JSON.stringify(key)),
    value: value && Buffer.from(JSON.stringify({ version: FORMAT_VERSION, ...value })),
  };
}

export function decodeEntry(bytes: EntryBytes): Entry {
  const key = JSON.parse(String(bytes.key));
  if (bytes.value === null) return { key, value: null };
  const { version, ...value } = JSON.parse(String(bytes.value));
  if (version > FORMAT_VERSION) {
    throw new StartupError(
      `The coordinator's records have format version ${version}, and this release reads up to ${FORMAT_VERSION}. Upgrade Highwater.`,
    );
  }
  return { key, value };
}
