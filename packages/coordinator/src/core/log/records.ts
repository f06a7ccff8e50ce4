import { type GroupState, type KeyRetention, StartupError } from '@highwater/protocol';
import type {
  Base64,
  CommittedOffset,
  JoinSettings,
  KeyBinding,
  KeyedCommit,
  MemberSettings,
  NumberedTransaction,
  PartitionKey,
  Producer,
  TransactionState,
} from '@highwater/rpc';

// These types mirror the JSON in the `__coordinator` partition, so no field or key may be renamed.

/** A record's key is a JSON array, and its value a JSON object with this `version`, or a tombstone. */
const FORMAT_VERSION = 2;

export interface GroupRecord {
  /** The ids of the topics that the group has begun to read, after which a poll's `from` no longer applies. */
  readonly started: readonly string[];
  /** The state of the classic protocol, once the group has had Kafka members. */
  readonly kafka?: GenerationRecord;
  /**
   * Set while the group's last reader was an HTTP member, which starts a partition with no commit at the
   * log's start.
   */
  readonly isReadOverHttp?: true | undefined;
  /** The ids of the topics that Kafka members subscribed to and left with no commit. */
  readonly subscribed?: readonly string[] | undefined;
  /** By topic id, the wall-clock time at which a topic that can expire was first found to have no reader. */
  readonly idleSinceMs?: Readonly<Record<string, number>> | undefined;
  /** The wall-clock time at which the group was first found to have neither members nor offsets. */
  readonly blankSinceMs?: number | undefined;
}

/** A classic group's state and current generation. */
export interface GenerationRecord {
  readonly state: GroupState;
  readonly generation: number;
  readonly protocolType: string;
  /** The protocol and the leader are as of the generation's start. Both are empty if it had no members. */
  readonly protocolName: string;
  readonly leader: string;
}

export interface ClassicMemberRecord extends JoinSettings {
  readonly instanceId: string | null;
  /** The ids of the member's last few joins, with the latest first. */
  readonly joinIds: readonly string[];
  /**
   * The generation that the member's latest join is answered with. While it is ahead of the group's, the join
   * is parked.
   */
  readonly generation: number;
  /** The id that a static member had before, if its latest join replaced that id with no rebalance. */
  readonly formerId?: string | undefined;
  readonly assignment: Base64;
}

export interface HttpMemberRecord {
  readonly session: string;
  /** Signs the session's cursors. */
  readonly secret: string;
  readonly settings: MemberSettings;
  readonly host: string;
  /** The partitions that the member owns, each with its assignment epoch. */
  readonly grants: Readonly<Record<PartitionKey, number>>;
  /** The member's latest assignment epoch. */
  readonly grantCount: number;
  /** This session's last cursor that served a committed transaction. `turn` is the cursor's sequence number. */
  readonly usedCursor?: { readonly turn: number; readonly digest: string } | undefined;
}

export interface StoredKey {
  readonly fingerprint: string;
  readonly createdMs: number;
  /** Absent from the keys that format 1 stored, whose retention is `full`. */
  readonly retention?: KeyRetention | undefined;
}

/** A write's key binding, which is stored under the record key `pin`. */
export interface KeyBindingRecord extends StoredKey, KeyBinding {}

/** What a repeat of a committed transaction's `Idempotency-Key` is told. */
export interface ReceiptRecord extends StoredKey, NumberedTransaction {
  readonly receipt: string;
}

export type KeyRecord = KeyBindingRecord | ReceiptRecord;

/** A block holds many idempotency keys in one record. A replay reads only their digests. */
export interface KeyBlockRecord {
  readonly retention: KeyRetention;
  readonly newestMs: number;
  /** The keys' digests, joined with nothing between them. */
  readonly digests: string;
  /** A JSON array with a `KeyRecord` for each digest, deflated. */
  readonly records: Base64;
}

/** A transactional id's producer, and its latest transaction. */
export interface TransactionRecord extends Producer {
  /** Counts the id's transactions, so that a delayed marker or request cannot touch a later one. */
  readonly number: number;
  readonly state: TransactionState;
  readonly timeoutMs: number;
  /** When the latest transaction began, or -1 before the first. */
  readonly startedMs: number;
  readonly updatedMs: number;
  readonly partitions: readonly PartitionKey[];
  /** The groups that a Kafka producer has added to the open transaction, each with its pending offsets. */
  readonly groups: readonly (readonly [group: string, offsets: readonly KeyedCommit[]])[];
  /** Counts this producer's accepted TxnOffsetCommit requests, so that one which was overtaken is refused. */
  readonly stagings?: number | undefined;
  /** The transaction is abort-only: its offsets were refused, or a change to their group invalidated them. */
  readonly doomed?: true | undefined;
  /**
   * The producer that may still ask for the current epoch, because its reply was lost or its transaction
   * timed out.
   */
  readonly previous?: Producer | undefined;
}

/** Returns undefined if the transaction has not added the group. */
export function pendingOffsetsOf(
  record: TransactionRecord,
  group: string,
): readonly KeyedCommit[] | undefined {
  return record.groups.find(([name]) => name === group)?.[1];
}

/** An entry that belongs to one group. */
export type GroupEntry =
  | { readonly key: readonly ['group', group: string]; readonly value: GroupRecord | null }
  | {
      readonly key: readonly ['member', group: string, member: string];
      readonly value: HttpMemberRecord | null;
    }
  | {
      readonly key: readonly ['kafka-member', group: string, memberId: string];
      readonly value: ClassicMemberRecord | null;
    }
  | {
      readonly key: readonly ['offset', group: string, partition: PartitionKey];
      readonly value: CommittedOffset | null;
    };

/** One change to the coordinator's state, which is one record of its log. A null value removes. */
export type Entry =
  | GroupEntry
  | { readonly key: readonly ['active']; readonly value: { readonly coordinator: string } }
  | { readonly key: readonly ['pin', keyDigest: string]; readonly value: KeyBindingRecord | null }
  | { readonly key: readonly ['receipt', keyDigest: string]; readonly value: ReceiptRecord | null }
  | { readonly key: readonly ['key-block', ownOffset: number]; readonly value: KeyBlockRecord | null }
  | { readonly key: readonly ['transaction', id: string]; readonly value: TransactionRecord | null };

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
