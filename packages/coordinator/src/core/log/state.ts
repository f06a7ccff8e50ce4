import type { PartitionKey } from '@highwater/service';
import type { Entry, GroupRecord, MemberRecord, OffsetRecord, PinRecord } from './records.ts';

export interface StoredGroup {
  readonly name: string;
  /** Missing only midway through a replay, as compaction can leave it after the group's other records. */
  record: GroupRecord | undefined;
  readonly members: Map<string, MemberRecord>;
  readonly offsets: Map<PartitionKey, OffsetRecord>;
}

/** What the coordinator's partition adds up to. Only `apply` changes it, live and in a replay alike. */
export class CoordinatorState {
  readonly groups = new Map<string, StoredGroup>();
  /** Oldest first. */
  readonly pins = new Map<string, PinRecord>();
  offsetCount = 0;
  memberCount = 0;

  apply({ key, value }: Entry): void {
    if (key[0] === 'active') return;
    if (key[0] === 'pin') {
      put(this.pins, key[1], value as PinRecord | null);
      return;
    }
    const group = this.groups.get(key[1]) ?? {
      name: key[1],
      record: undefined,
      members: new Map(),
      offsets: new Map(),
    };
    if (key[0] === 'group') group.record = (value as GroupRecord | null) ?? undefined;
    else if (key[0] === 'member')
      this.memberCount += put(group.members, key[2], value as MemberRecord | null);
    else this.offsetCount += put(group.offsets, key[2], value as OffsetRecord | null);
    const isGone = !group.record && group.members.size === 0 && group.offsets.size === 0;
    put(this.groups, group.name, isGone ? null : group);
  }
}

/** Returns by how much the map grew. */
function put<Key, Value>(map: Map<Key, Value>, key: Key, value: Value | null): number {
  const sizeBefore = map.size;
  if (value === null) map.delete(key);
  else map.set(key, value);
  return map.size - sizeBefore;
}
