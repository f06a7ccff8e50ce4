import type { CoordinatorConfig } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import { checkName, type KeyedCommit, type PartitionKey, splitPartitionKey } from '@highwater/rpc';
import type { Clock, Random } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import type { Committer } from '../log/committer.ts';
import type { Entry, GroupRecord } from '../log/records.ts';
import { offsetBytes } from '../log/sizes.ts';
import type { CoordinatorState, StoredGroup } from '../log/state.ts';

const MAX_MEMBERS = 100_000;

/** Where an HTTP member would resume. Kafka clients may commit any 64-bit number, and -1 for none. */
export function resumeOffset(group: StoredGroup, key: PartitionKey): number | null {
  const offset = group.offsets.get(key)?.offset ?? -1;
  return offset < 0 ? null : Math.min(offset, Number.MAX_SAFE_INTEGER);
}

/** Undefined if no time is left. */
function omit(
  times: GroupRecord['idleSinceMs'],
  isUnwanted: (topicId: string) => boolean,
): GroupRecord['idleSinceMs'] {
  const kept = Object.entries(times ?? {}).filter(([id]) => !isUnwanted(id));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

type Writer = Pick<Committer, 'write' | 'writeLazily' | 'isFull' | 'nextOffset' | 'committedOffset'>;

/** The stored groups and offsets, as the active coordinator changes them, within its limits. */
export class Ledger {
  readonly state: CoordinatorState;
  readonly config: CoordinatorConfig;
  readonly clock: Clock;
  readonly random: Random;
  /** As far as this coordinator has heard. */
  readonly topicNamed: (name: string) => TopicRecord | undefined;
  readonly #committer: Writer;
  /** The log offsets that follow each group's last change, and its last lazy commit. */
  readonly #changeEnds = new WeakMap<StoredGroup, number>();
  readonly #lazyCommitEnds = new WeakMap<StoredGroup, number>();

  constructor(
    { clock, random }: Pick<Environment, 'clock' | 'random'>,
    config: CoordinatorConfig,
    state: CoordinatorState,
    committer: Writer,
    topicNamed: Ledger['topicNamed'],
  ) {
    this.clock = clock;
    this.random = random;
    this.config = config;
    this.state = state;
    this.topicNamed = topicNamed;
    this.#committer = committer;
  }

  /** Work that has no bound of its own stops here, and goes on after the next append. */
  get isAppendFull(): boolean {
    return this.#committer.isFull;
  }

  write(entry: Entry): void {
    this.#committer.write(entry);
    const { key } = entry;
    if (key[0] !== 'group' && key[0] !== 'member' && key[0] !== 'offset') return;
    const group = this.state.groups.get(key[1]);
    if (group) this.#changeEnds.set(group, this.#committer.nextOffset);
  }

  /** For an entry of no group, which can wait for the next append. */
  writeLazily(entry: Entry): void {
    this.#committer.writeLazily(entry);
  }

  /** Whether a failover could undo a change to the group's members or offsets. Lazy commits do not count. */
  hasPendingChanges(group: StoredGroup): boolean {
    return (this.#changeEnds.get(group) ?? 0) > this.#committer.committedOffset;
  }

  hasPendingLazyCommits(group: StoredGroup): boolean {
    return (this.#lazyCommitEnds.get(group) ?? 0) > this.#committer.committedOffset;
  }

  /** At the limit, a new group takes the place of the oldest that has neither members nor offsets. */
  ensureGroup(name: string): StoredGroup {
    if (!this.state.groups.has(name)) {
      checkName('group', name);
      if (this.state.groups.size === this.config['coordinator.max.groups']) {
        const [blank] = this.state.blankGroups.values();
        if (blank) this.removeGroup(blank);
      }
      this.#checkRoom('groups', this.state.groups.size + 1, 'coordinator.max.groups');
      this.write({ key: ['group', name], value: { started: [] } });
    }
    return this.state.groups.get(name) as StoredGroup;
  }

  updateGroup(group: StoredGroup, change: Partial<GroupRecord>): void {
    this.write({ key: ['group', group.name], value: { started: [], ...group.record, ...change } });
  }

  /** Stops the clocks by which the group, and its offsets in these topics, expire. */
  noteUse(group: StoredGroup, topicIds: readonly string[]): void {
    const { idleSinceMs, blankSinceMs } = group.record ?? {};
    if (blankSinceMs === undefined && !topicIds.some((id) => idleSinceMs?.[id] !== undefined)) return;
    const used = new Set(topicIds);
    this.updateGroup(group, {
      blankSinceMs: undefined,
      idleSinceMs: omit(idleSinceMs, (id) => used.has(id)),
    });
  }

  noteCommits(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    const { idleSinceMs, blankSinceMs } = group.record ?? {};
    if (offsets.length === 0 || (!idleSinceMs && blankSinceMs === undefined)) return;
    this.noteUse(
      group,
      offsets.map(([key]) => splitPartitionKey(key).topicId),
    );
  }

  noteReader(group: StoredGroup, protocol: 'http' | 'kafka'): void {
    const isReadOverHttp = protocol === 'http' || undefined;
    if (group.record?.isReadOverHttp !== isReadOverHttp) this.updateGroup(group, { isReadOverHttp });
  }

  checkSessionTimeout(timeoutMs: number): void {
    const [minMs, maxMs] = [
      this.config['group.min.session.timeout.ms'],
      this.config['group.max.session.timeout.ms'],
    ];
    if (timeoutMs >= minMs && timeoutMs <= maxMs) return;
    throw new HighwaterError(
      'INVALID_SESSION_TIMEOUT',
      `The session timeout is ${timeoutMs} ms. It must be from ${minMs} to ${maxMs}.`,
    );
  }

  checkRoomForMember(): void {
    if (this.state.memberCount < MAX_MEMBERS) return;
    throw new HighwaterError('POLICY_VIOLATION', `The coordinator holds at most ${MAX_MEMBERS} members.`);
  }

  checkRoomForMetadata(addedBytes: number): void {
    if (addedBytes <= 0) return;
    const total = this.state.metadataBytes + addedBytes;
    this.#checkRoom('bytes of metadata', total, 'coordinator.max.metadata.bytes');
  }

  /** Stores all of them or, past the limit, none. Their topics then count as begun. */
  putOffsets(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    this.checkRoomForOffsets(group, offsets);
    this.writeOffsets(group, offsets);
  }

  /**
   * As `putOffsets`, but offsets that only move forwards wait for the next append and do not ask for one.
   * Losing those repeats records. Losing a first commit, or one that goes back to a cut, could skip some.
   */
  putOffsetsLazily(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    const advances = ([key, { offset }]: KeyedCommit): boolean =>
      offset > (resumeOffset(group, key) ?? offset);
    if (offsets.length === 0 || !offsets.every(advances)) {
      this.putOffsets(group, offsets);
      return;
    }
    this.noteCommits(group, offsets);
    for (const [key, value] of offsets)
      this.#committer.writeLazily({ key: ['offset', group.name, key], value });
    this.#lazyCommitEnds.set(group, this.#committer.nextOffset);
  }

  checkRoomForOffsets(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    this.checkRoomForMetadata(
      offsets.reduce(
        (sum, [key, value]) => sum + offsetBytes(value) - offsetBytes(group.offsets.get(key)),
        0,
      ),
    );
    const added = offsets.filter(([key]) => !group.offsets.has(key)).length;
    if (added > 0) this.#checkRoom('offsets', this.state.offsetCount + added, 'coordinator.max.offsets');
  }

  /** Never refuses, so that it can be one step of several that must all be made. */
  writeOffsets(group: StoredGroup, offsets: readonly KeyedCommit[]): void {
    const added = offsets.filter(([key]) => !group.offsets.has(key));
    if (added.length > 0)
      this.markStarted(
        group,
        added.map(([key]) => splitPartitionKey(key).topicId),
      );
    this.noteCommits(group, offsets);
    for (const [key, value] of offsets) this.write({ key: ['offset', group.name, key], value });
  }

  /** A topic that is left with no offsets no longer counts as begun. */
  deleteOffsets(group: StoredGroup, keys: readonly PartitionKey[]): void {
    const emptied = new Set<string>();
    for (const key of keys) {
      if (!group.offsets.has(key)) continue;
      this.write({ key: ['offset', group.name, key], value: null });
      emptied.add(splitPartitionKey(key).topicId);
    }
    for (const key of group.offsets.keys()) emptied.delete(splitPartitionKey(key).topicId);
    this.forgetTopics(group, (id) => emptied.has(id));
  }

  markStarted(group: StoredGroup, topicIds: readonly string[]): void {
    const before = group.record?.started ?? [];
    const started = [...new Set([...before, ...topicIds])];
    if (started.length > before.length) this.updateGroup(group, { started });
  }

  /** Leaves the rest for another call once the append is full. */
  forgetTopics(group: StoredGroup, isUnwanted: (topicId: string) => boolean): void {
    const { started = [], subscribed, idleSinceMs } = group.record ?? {};
    if (!started.some(isUnwanted) && !subscribed?.some(isUnwanted)) return;
    if (!this.#dropOffsets(group, (key) => isUnwanted(splitPartitionKey(key).topicId))) return;
    this.updateGroup(group, {
      started: started.filter((id) => !isUnwanted(id)),
      subscribed: subscribed?.filter((id) => !isUnwanted(id)),
      idleSinceMs: omit(idleSinceMs, isUnwanted),
    });
  }

  /** False if the append filled up first. */
  removeGroup(group: StoredGroup): boolean {
    if (!this.#dropOffsets(group, () => true)) return false;
    this.write({ key: ['group', group.name], value: null });
    return true;
  }

  #dropOffsets({ name, offsets }: StoredGroup, isUnwanted: (key: PartitionKey) => boolean): boolean {
    for (const key of offsets.keys()) {
      if (!isUnwanted(key)) continue;
      if (this.isAppendFull) return false;
      this.write({ key: ['offset', name, key], value: null });
    }
    return true;
  }

  #checkRoom(
    what: string,
    count: number,
    key: `coordinator.max.${'groups' | 'offsets' | 'metadata.bytes'}`,
  ): void {
    if (count <= this.config[key]) return;
    throw new HighwaterError(
      'POLICY_VIOLATION',
      `The coordinator holds at most ${this.config[key]} ${what} (${key}). Delete unused groups, or set offsets.retention.minutes so that they expire.`,
    );
  }
}
