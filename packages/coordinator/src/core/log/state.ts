import type { PartitionKey } from '@highwater/rpc';
import { KeyState } from '../keys/key-state.ts';
import type {
  Entry,
  GroupRecord,
  KafkaMemberRecord,
  KeyBlockRecord,
  KeyRecord,
  MemberRecord,
  OffsetRecord,
  TransactionRecord,
} from './records.ts';
import { memberBytes, offsetBytes, transactionBytes } from './sizes.ts';

export interface StoredGroup {
  readonly name: string;
  /** Missing only midway through a replay, as compaction can leave it after the group's other records. */
  record: GroupRecord | undefined;
  readonly members: Map<string, MemberRecord>;
  readonly kafkaMembers: Map<string, KafkaMemberRecord>;
  readonly offsets: Map<PartitionKey, OffsetRecord>;
}

/** What the coordinator's partition adds up to. Only `apply` changes it, live and in a replay alike. */
export class CoordinatorState {
  readonly groups = new Map<string, StoredGroup>();
  /** The groups with neither members nor offsets, in the order in which they became so. */
  readonly blankGroups = new Map<string, StoredGroup>();
  readonly keys = new KeyState();
  /** By transactional id. */
  readonly transactions = new Map<string, TransactionRecord>();
  offsetCount = 0;
  memberCount = 0;
  /** Of what Kafka clients store here for themselves. */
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
      put(this.transactions, key[1], record);
      return;
    }
    const group = this.groups.get(key[1]) ?? {
      name: key[1],
      record: undefined,
      members: new Map(),
      kafkaMembers: new Map(),
      offsets: new Map(),
    };
    if (key[0] === 'group') group.record = (value as GroupRecord | null) ?? undefined;
    else if (key[0] === 'member')
      this.memberCount += put(group.members, key[2], value as MemberRecord | null);
    else if (key[0] === 'kafka-member') {
      const member = value as KafkaMemberRecord | null;
      this.metadataBytes += memberBytes(member) - memberBytes(group.kafkaMembers.get(key[2]));
      this.memberCount += put(group.kafkaMembers, key[2], member);
    } else {
      const offset = value as OffsetRecord | null;
      this.metadataBytes += offsetBytes(offset) - offsetBytes(group.offsets.get(key[2]));
      this.offsetCount += put(group.offsets, key[2], offset);
    }
    const isBlank = group.members.size + group.kafkaMembers.size + group.offsets.size === 0;
    put(this.groups, group.name, isBlank && !group.record ? null : group);
    put(this.blankGroups, group.name, isBlank && group.record ? group : null);
  }
}

/** Returns by how much the map grew. */
function put<Key, Value>(map: Map<Key, Value>, key: Key, value: Value | null): number {
  const sizeBefore = map.size;
  if (value === null) map.delete(key);
  else map.set(key, value);
  return map.size - sizeBefore;
}
