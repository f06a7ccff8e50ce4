import type { CommittedOffset, PartitionKey } from '@highwater/rpc';
import { setOrDelete } from '@highwater/runtime';
import { KeyState } from '../idempotency-keys/key-state.ts';
import type {
  ClassicMemberRecord,
  Entry,
  GroupRecord,
  HttpMemberRecord,
  KeyBlockRecord,
  KeyRecord,
  TransactionRecord,
} from './records.ts';
import { memberBytes, offsetBytes, transactionBytes } from './sizes.ts';

/** All that the log holds of one group, with or without members. */
export interface StoredGroup {
  readonly name: string;
  /** This is missing only midway through a replay, as compaction can leave it after the group's other records. */
  record: GroupRecord | undefined;
  readonly httpMembers: Map<string, HttpMemberRecord>;
  readonly classicMembers: Map<string, ClassicMemberRecord>;
  readonly offsets: Map<PartitionKey, CommittedOffset>;
}

/**
 * The state that the coordinator's log describes. Only `apply` changes it, on the active coordinator and in a
 * replay alike.
 */
export class CoordinatorState {
  readonly groups = new Map<string, StoredGroup>();
  /** The groups with neither members nor offsets, in the order in which they became so. */
  readonly blankGroups = new Map<string, StoredGroup>();
  readonly keys = new KeyState();
  /** By transactional id. */
  readonly transactions = new Map<string, TransactionRecord>();
  offsetCount = 0;
  memberCount = 0;
  /**
   * The size of what clients store here: members' metadata and assignments, offsets' metadata, and open
   * transactions.
   */
  metadataBytes = 0;

  apply({ key, value }: Entry): void {
    if (key[0] === 'active') return;
    if (key[0] === 'pin' || key[0] === 'receipt') {
      this.keys.putKey(key[1], value as KeyRecord | null);
      return;
    }
    if (key[0] === 'key-block') {
      this.keys.putBlock(key[1], value as KeyBlockRecord | null);
      return;
    }
    if (key[0] === 'transaction') {
      const record = value as TransactionRecord | null;
      this.metadataBytes += transactionBytes(record) - transactionBytes(this.transactions.get(key[1]));
      setOrDelete(this.transactions, key[1], record);
      return;
    }
    const group = this.groups.get(key[1]) ?? {
      name: key[1],
      record: undefined,
      httpMembers: new Map(),
      classicMembers: new Map(),
      offsets: new Map(),
    };
    if (key[0] === 'group') group.record = (value as GroupRecord | null) ?? undefined;
    else if (key[0] === 'member')
      this.memberCount += setOrDelete(group.httpMembers, key[2], value as HttpMemberRecord | null);
    else if (key[0] === 'kafka-member') {
      const member = value as ClassicMemberRecord | null;
      this.metadataBytes += memberBytes(member) - memberBytes(group.classicMembers.get(key[2]));
      this.memberCount += setOrDelete(group.classicMembers, key[2], member);
    } else {
      const offset = value as CommittedOffset | null;
      this.metadataBytes += offsetBytes(offset) - offsetBytes(group.offsets.get(key[2]));
      this.offsetCount += setOrDelete(group.offsets, key[2], offset);
    }
    const isBlank = group.httpMembers.size + group.classicMembers.size + group.offsets.size === 0;
    setOrDelete(this.groups, group.name, isBlank && !group.record ? null : group);
    setOrDelete(this.blankGroups, group.name, isBlank && group.record ? group : null);
  }
}
