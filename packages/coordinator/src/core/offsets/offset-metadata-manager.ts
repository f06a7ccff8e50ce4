import { type KeyedCommit, type PartitionKey, splitPartitionKey } from '@highwater/rpc';
import type { CoordinatorContext } from '../context.ts';
import type { GroupStore } from '../groups/group-store.ts';
import { checkLimit, checkRoomForMetadata } from '../limits.ts';
import { pendingOffsetsOf } from '../log/records.ts';
import { offsetBytes } from '../log/sizes.ts';
import type { StoredGroup } from '../log/state.ts';
import type { TransactionStateManager } from '../transactions/transaction-state-manager.ts';

/** Where an HTTP member would resume. Kafka clients may commit any 64-bit number, and -1 for none. */
export function resumeOffset(group: StoredGroup, key: PartitionKey): number | null {
  const offset = group.offsets.get(key)?.offset ?? -1;
  return offset < 0 ? null : Math.min(offset, Number.MAX_SAFE_INTEGER);
}

function topicIdOf(key: PartitionKey): string {
  return splitPartitionKey(key).topicId;
}

/**
 * Makes every change to committed offsets, like Kafka's class of the same name. An open transaction can hold
 * pending offsets, which its commit would write over later changes. So `reset`, `delete`, `deleteGroup` and
 * `startHttpMember` leave such a transaction able only to abort. An ordinary commit does not.
 */
export class OffsetMetadataManager {
  readonly #context: CoordinatorContext;
  readonly #groupStore: GroupStore;
  readonly #transactions: TransactionStateManager;

  constructor(context: CoordinatorContext, groupStore: GroupStore, transactions: TransactionStateManager) {
    this.#context = context;
    this.#groupStore = groupStore;
    this.#transactions = transactions;
  }

  /** Stores all the offsets or, past a limit, none. */
  commit(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    this.checkRoom(group, offsets);
    this.commitUnchecked(group, offsets);
  }

  /**
   * Commits, but lets offsets that only move forwards wait for the next append. Losing those repeats records.
   * Losing a first commit, or one that goes back after an unclean election, could skip some.
   */
  commitLazily(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    const advances = ([key, { offset }]: KeyedCommit): boolean =>
      offset > (resumeOffset(group, key) ?? offset);
    if (!offsets.every(advances)) {
      this.commit(group, offsets);
      return;
    }
    this.noteCommits(group, offsets);
    for (const [key, value] of offsets)
      this.#groupStore.writeLazily(group, { key: ['offset', group.name, key], value });
  }

  /** Never refuses, so that it can follow a transaction's decision. The caller has called `checkRoom` before. */
  commitUnchecked(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    const startedTopics = offsets.filter(([key]) => !group.offsets.has(key)).map(([key]) => topicIdOf(key));
    if (startedTopics.length > 0) this.#groupStore.markStarted(group, startedTopics);
    this.noteCommits(group, offsets);
    for (const [key, value] of offsets) this.#groupStore.write({ key: ['offset', group.name, key], value });
  }

  checkRoom(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    const { config, state } = this.#context;
    let addedBytes = 0;
    for (const [key, value] of offsets)
      addedBytes += offsetBytes(value) - offsetBytes(group.offsets.get(key));
    checkRoomForMetadata(this.#context, addedBytes);
    const added = offsets.filter(([key]) => !group.offsets.has(key)).length;
    if (added > 0) checkLimit(config, 'offsets', state.offsetCount + added, 'coordinator.max.offsets');
  }

  /** Stops the expiry of the group, and of its offsets in the topics of these commits. */
  noteCommits(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    const { idleSinceMs, blankSinceMs } = group.record ?? {};
    if (offsets.length === 0 || (!idleSinceMs && blankSinceMs === undefined)) return;
    const topicIds = offsets.map(([key]) => topicIdOf(key));
    this.#groupStore.noteUse(group, topicIds);
  }

  /**
   * Commits where an HTTP member starts the topics that are new to its group. A Kafka consumer that joins waits for
   * pending offsets to be decided (KIP-447). An HTTP member does not wait, so its join invalidates them.
   */
  startHttpMember(group: StoredGroup, startOffsets: readonly KeyedCommit[], isJoin: boolean): void {
    this.commit(group, startOffsets);
    if (isJoin) this.#invalidatePending(group.name);
  }

  reset(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    this.commit(group, offsets);
    this.#invalidatePending(group.name, new Set(offsets.map(([key]) => key)));
  }

  /** A topic that is left with no offsets no longer counts as started. */
  delete(group: StoredGroup, keys: readonly PartitionKey[]): void {
    const emptied = new Set<string>();
    for (const key of keys) {
      if (!group.offsets.has(key)) continue;
      this.#groupStore.write({ key: ['offset', group.name, key], value: null });
      emptied.add(topicIdOf(key));
    }
    for (const key of group.offsets.keys()) emptied.delete(topicIdOf(key));
    this.deleteTopics(group, (id) => emptied.has(id));
    this.#invalidatePending(group.name, new Set(keys));
  }

  /**
   * Deletes a group that has no members. Returns false if the append filled up before all its offsets were
   * gone.
   */
  deleteGroup(name: string): boolean {
    this.#invalidatePending(name);
    const group = this.#context.state.groups.get(name);
    if (!group) return true;
    if (!this.#deleteWhere(group, () => true)) return false;
    this.#groupStore.remove(group);
    return true;
  }

  /**
   * Drops the offsets of topics that were deleted or have expired. Once the append is full, the rest awaits
   * another call.
   */
  deleteTopics(group: StoredGroup, isUnwanted: (topicId: string) => boolean): void {
    if (!group.record?.started.some(isUnwanted) && !group.record?.subscribed?.some(isUnwanted)) return;
    if (this.#deleteWhere(group, isUnwanted)) this.#groupStore.forgetTopics(group, isUnwanted);
  }

  /** The partitions in which an open transaction has a pending offset of the group. */
  pendingPartitions(name: string): PartitionKey[] {
    const pending = [...this.#transactions.ongoing()].flatMap(
      ([, record]) => pendingOffsetsOf(record, name) ?? [],
    );
    return [...new Set(pending.map(([key]) => key))];
  }

  /** The names of the groups that open transactions have added. */
  groupsInTransactions(): Set<string> {
    return new Set(
      [...this.#transactions.ongoing()].flatMap(([, { groups }]) => groups.map(([name]) => name)),
    );
  }

  /**
   * Leaves a transaction able only to abort if it has a pending offset of the group in one of `keys`, or with
   * no `keys` in any partition.
   */
  #invalidatePending(name: string, keys?: ReadonlySet<PartitionKey>): void {
    for (const [id, record] of this.#transactions.ongoing()) {
      if (!record.doomed && pendingOffsetsOf(record, name)?.some(([key]) => keys?.has(key) ?? true))
        this.#transactions.markAbortOnly(id);
    }
  }

  /** Returns false if the append filled up first. */
  #deleteWhere({ name, offsets }: StoredGroup, isUnwanted: (topicId: string) => boolean): boolean {
    for (const key of offsets.keys()) {
      if (!isUnwanted(topicIdOf(key))) continue;
      if (this.#context.log.isFull) return false;
      this.#groupStore.write({ key: ['offset', name, key], value: null });
    }
    return true;
  }
}
