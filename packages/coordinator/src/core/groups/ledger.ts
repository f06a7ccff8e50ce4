import { type Clock, HighwaterError } from '@highwater/protocol';
import {
  type CoordinatorConfig,
  checkName,
  type Environment,
  type PartitionKey,
  type Random,
  splitPartitionKey,
} from '@highwater/service';
import type { Committer } from '../log/committer.ts';
import type { Entry, GroupRecord, OffsetRecord } from '../log/records.ts';
import type { CoordinatorState, StoredGroup } from '../log/state.ts';

/** The stored groups and offsets, as the active coordinator changes them, within its limits. */
export class Ledger {
  readonly state: CoordinatorState;
  readonly config: CoordinatorConfig;
  readonly clock: Clock;
  readonly random: Random;
  readonly #committer: Committer;

  constructor(
    { clock, random }: Environment,
    config: CoordinatorConfig,
    state: CoordinatorState,
    committer: Committer,
  ) {
    this.clock = clock;
    this.random = random;
    this.config = config;
    this.state = state;
    this.#committer = committer;
  }

  write(entry: Entry): void {
    this.#committer.write(entry);
  }

  ensureGroup(name: string): StoredGroup {
    if (!this.state.groups.has(name)) {
      checkName('group', name);
      this.#checkRoom('groups', this.state.groups.size + 1, 'coordinator.max.groups');
      this.write({ key: ['group', name], value: { started: [] } });
    }
    return this.state.groups.get(name) as StoredGroup;
  }

  updateGroup(group: StoredGroup, change: Partial<GroupRecord>): void {
    this.write({ key: ['group', group.name], value: { started: [], ...group.record, ...change } });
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

  /** Stores all of them or, past the limit, none. Their topics then count as begun. */
  putOffsets(group: StoredGroup, offsets: readonly (readonly [PartitionKey, OffsetRecord])[]): void {
    const added = offsets.filter(([key]) => !group.offsets.has(key));
    if (added.length > 0) {
      this.#checkRoom('offsets', this.state.offsetCount + added.length, 'coordinator.max.offsets');
      this.markStarted(
        group,
        added.map(([key]) => splitPartitionKey(key).topicId),
      );
    }
    for (const [key, value] of offsets) this.write({ key: ['offset', group.name, key], value });
  }

  markStarted(group: StoredGroup, topicIds: readonly string[]): void {
    const before = group.record?.started ?? [];
    const started = [...new Set([...before, ...topicIds])];
    if (started.length > before.length) this.updateGroup(group, { started });
  }

  /** Returns how many offsets went. */
  forgetTopics(group: StoredGroup, isDeleted: (topicId: string) => boolean): number {
    const started = group.record?.started ?? [];
    if (!started.some(isDeleted)) return 0;
    const keys = [...group.offsets.keys()].filter((key) => isDeleted(splitPartitionKey(key).topicId));
    for (const key of keys) this.write({ key: ['offset', group.name, key], value: null });
    this.updateGroup(group, { started: started.filter((id) => !isDeleted(id)) });
    return keys.length;
  }

  removeGroup({ name, offsets }: StoredGroup): void {
    for (const key of [...offsets.keys()]) this.write({ key: ['offset', name, key], value: null });
    this.write({ key: ['group', name], value: null });
  }

  #checkRoom(what: string, count: number, key: 'coordinator.max.groups' | 'coordinator.max.offsets'): void {
    if (count <= this.config[key]) return;
    throw new HighwaterError(
      'POLICY_VIOLATION',
      `The coordinator holds at most ${this.config[key]} ${what} (${key}). Delete unused groups.`,
    );
  }
}
