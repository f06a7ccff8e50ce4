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

/** A record's key is a JSON array, and its value a JSON object with this `version`, or a tombstone. */
const FORMAT_VERSION = 2;

export interface GroupRecord {
  /** The ids of the topics that it has begun to read, after which `from` no longer applies. */
  readonly started: readonly string[];
  /** Once it has had Kafka members. */
  readonly kafka?: GenerationRecord;
  /** Set while its last reader was an HTTP member, which starts a partition with no commit at the log's start. */
  readonly isReadOverHttp?: true | undefined;
  /** The ids of the topics that Kafka members subscribed to and left with no commit. */
  readonly subscribed?: readonly string[] | undefined;
  /** By topic id, the wall-clock time at which a topic that can expire was first found to have no reader. */
  readonly idleSinceMs?: Readonly<Record<string, number>> | undefined;
  /** The wall-clock time at which it was first found to have neither members nor offsets. */
  readonly blankSinceMs?: number | undefined;
}

export interface GenerationRecord {
  readonly state: GroupState;
  readonly generation: number;
  readonly protocolType: string;
  /** These two are as of the generation's start, and empty if it had no members. */
  readonly protocolName: string;
  readonly leader: string;
}

export interface KafkaMemberRecord extends JoinSettings {
  readonly instanceId: string | null;
  /** Of its last few joins, the latest first. */
  readonly joinIds: readonly string[];
  /** What its latest join is answered with. While that is ahead of the group's, the join is parked. */
  readonly generation: number;
  /** Set if its latest join took this member's place with no rebalance. */
  readonly formerId?: string | undefined;
  readonly assignment: Base64;
}

export interface MemberRecord {
  readonly session: string;
  readonly secret: string;
  readonly settings: MemberSettings;
  readonly host: string;
  /** The partitions that it owns, each with the number of the grant. */
  readonly grants: Readonly<Record<PartitionKey, number>>;
  readonly grantCount: number;
  /** This session's last cursor that served a committed transaction. */
  readonly usedCursor?: { readonly turn: number; readonly digest: string } | undefined;
}

export type OffsetRecord = CommittedOffset;

interface StoredKey {
  readonly fingerprint: string;
  readonly createdMs: number;
  /** Absent from the keys that format 1 stored, whose retention is `full`. */
  readonly retention?: KeyRetention | undefined;
}

export interface PinRecord extends StoredKey, KeyBinding {}

/** What a repeat of a committed transaction's `Idempotency-Key` is told. */
export interface ReceiptRecord extends StoredKey, NumberedTransaction {
  readonly receipt: string;
}

export type KeyRecord = PinRecord | ReceiptRecord;

/** Many keys in one record. A replay reads only their digests. */
export interface KeyBlockRecord {
  readonly retention: KeyRetention;
  readonly newestMs: number;
  /** Joined with nothing between them. */
  readonly digests: string;
  /** A JSON array with a `KeyRecord` for each digest, deflated. */
  readonly records: Base64;
}

/** A transactional id's producer, and its latest transaction. */
export interface TransactionRecord extends Producer {
  readonly number: number;
  readonly state: TransactionState;
  readonly timeoutMs: number;
  /** -1 before its first transaction. */
  readonly startedMs: number;
  readonly updatedMs: number;
  readonly partitions: readonly PartitionKey[];
  /** While it is open: the groups that a Kafka producer has added, with the offsets that a commit will store. */
  readonly groups: readonly (readonly [group: string, offsets: readonly KeyedCommit[]])[];
  /** Counts the times that this producer has been given offsets. */
  readonly stagings?: number | undefined;
  /** Its offsets are of a stale generation, or the group has since moved on without them, so it can only abort. */
  readonly doomed?: true | undefined;
  /** Who may ask for this epoch: again after a lost reply, or after its transaction timed out. */
  readonly previous?: Producer | undefined;
}

/** One change to the coordinator's state. Null removes. */
export type Entry =
  | { readonly key: readonly ['active']; readonly value: { readonly coordinator: string } }
  | { readonly key: readonly ['group', group: string]; readonly value: GroupRecord | null }
  | { readonly key: readonly ['member', group: string, member: string]; readonly value: MemberRecord | null }
  | {
      readonly key: readonly ['kafka-member', group: string, memberId: string];
      readonly value: KafkaMemberRecord | null;
    }
  | {
      readonly key: readonly ['offset', group: string, partition: PartitionKey];
      readonly value: OffsetRecord | null;
    }
  | { readonly key: readonly ['pin', keyDigest: string]; readonly value: PinRecord | null }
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
