import { checkName } from '@highwater/rpc';
import type { CoordinatorContext } from '../context.ts';
import { checkLimit } from '../limits.ts';
import type { GroupEntry, GroupRecord } from '../log/records.ts';
import type { StoredGroup } from '../log/state.ts';

/** The ids of the topics that the group has read, or that an earlier member subscribed to. */
export function rememberedTopics({ record }: StoredGroup): string[] {
  return [...new Set([...(record?.started ?? []), ...(record?.subscribed ?? [])])];
}

/** Returns undefined in place of an empty object, so that the field is left out of the record. */
function omitTopics(
  times: GroupRecord['idleSinceMs'],
  isUnwanted: (topicId: string) => boolean,
): GroupRecord['idleSinceMs'] {
  const kept = Object.entries(times ?? {}).filter(([id]) => !isUnwanted(id));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/**
 * Keeps each group's own record. The entries of its members and offsets are written through here too, so that the
 * store can tell whether a failover could still undo a change to the group.
 */
export class GroupStore {
  readonly #context: CoordinatorContext;
  /** For each group, the log offset that follows its last write, and the one that follows its last lazy write. */
  readonly #writeEnds = new WeakMap<StoredGroup, number>();
  readonly #lazyWriteEnds = new WeakMap<StoredGroup, number>();

  constructor(context: CoordinatorContext) {
    this.#context = context;
  }

  write(entry: GroupEntry): void {
    const { log, state } = this.#context;
    log.write(entry);
    const group = state.groups.get(entry.key[1]);
    if (group) this.#writeEnds.set(group, log.nextOffset);
  }

  writeLazily(group: StoredGroup, entry: GroupEntry): void {
    this.#context.log.writeLazily(entry);
    this.#lazyWriteEnds.set(group, this.#context.log.nextOffset);
  }

  /** Lazy writes do not count. */
  hasUncommittedWrites(group: StoredGroup): boolean {
    return (this.#writeEnds.get(group) ?? 0) > this.#context.log.committedOffset;
  }

  hasUncommittedLazyWrites(group: StoredGroup): boolean {
    return (this.#lazyWriteEnds.get(group) ?? 0) > this.#context.log.committedOffset;
  }

  /** At the limit, a new group takes the place of the oldest that has neither members nor offsets. */
  getOrCreate(name: string): StoredGroup {
    const { state, config } = this.#context;
    if (!state.groups.has(name)) {
      checkName('group', name);
      if (state.groups.size === config['coordinator.max.groups']) {
        const [blank] = state.blankGroups.values();
        if (blank) this.remove(blank);
      }
      checkLimit(config, 'groups', state.groups.size + 1, 'coordinator.max.groups');
      this.write({ key: ['group', name], value: { started: [] } });
    }
    return state.groups.get(name) as StoredGroup;
  }

  update(group: StoredGroup, change: Partial<GroupRecord>): void {
    this.write({ key: ['group', group.name], value: { started: [], ...group.record, ...change } });
  }

  /** The group must have no members and no offsets left. */
  remove(group: StoredGroup): void {
    this.write({ key: ['group', group.name], value: null });
  }

  /** Stops the timers by which the group, and its offsets in these topics, expire. */
  noteUse(group: StoredGroup, topicIds: readonly string[]): void {
    const { idleSinceMs, blankSinceMs } = group.record ?? {};
    if (blankSinceMs === undefined && !topicIds.some((id) => idleSinceMs?.[id] !== undefined)) return;
    const used = new Set(topicIds);
    this.update(group, {
      blankSinceMs: undefined,
      idleSinceMs: omitTopics(idleSinceMs, (id) => used.has(id)),
    });
  }

  /** The last reader's protocol decides the lag of a partition that has no commit. */
  noteReader(group: StoredGroup, protocol: 'http' | 'kafka'): void {
    const isReadOverHttp = protocol === 'http' || undefined;
    if (group.record?.isReadOverHttp !== isReadOverHttp) this.update(group, { isReadOverHttp });
  }

  /** Notes that the group has begun to read these topics, so a poll's `from` no longer applies to them. */
  markStarted(group: StoredGroup, topicIds: readonly string[]): void {
    const before = group.record?.started ?? [];
    const started = [...new Set([...before, ...topicIds])];
    if (started.length > before.length) this.update(group, { started });
  }

  /** Keeps the topics of a Kafka member that is leaving, so that their lag still shows. */
  rememberSubscription(group: StoredGroup, topicIds: readonly string[]): void {
    this.noteUse(group, topicIds);
    const known = new Set(rememberedTopics(group));
    const added = topicIds.filter((id) => !known.has(id));
    if (added.length > 0) this.update(group, { subscribed: [...(group.record?.subscribed ?? []), ...added] });
  }

  /** The group must have no offsets left in these topics. */
  forgetTopics(group: StoredGroup, isUnwanted: (topicId: string) => boolean): void {
    const { started = [], subscribed, idleSinceMs } = group.record ?? {};
    this.update(group, {
      started: started.filter((id) => !isUnwanted(id)),
      subscribed: subscribed?.filter((id) => !isUnwanted(id)),
      idleSinceMs: omitTopics(idleSinceMs, isUnwanted),
    });
  }
}
