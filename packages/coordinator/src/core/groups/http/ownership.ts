import type { AssignmentStrategy } from '@highwater/protocol';
import type { PartitionKey, SubscribedTopic } from '@highwater/rpc';
import type { HttpMemberRecord } from '../../log/records.ts';
import { ASSIGNORS, type Assignment } from './assignors.ts';

/** The partitions that the member owns now, which may differ from its target. */
export function ownedBy(member: HttpMemberRecord | undefined): PartitionKey[] {
  return Object.keys(member?.grants ?? {}) as PartitionKey[];
}

/**
 * Tracks which HTTP member owns each partition, and which one should: the target assignment. Only ownership
 * is stored. The target follows from ownership and the subscriptions, so a new coordinator works it out
 * again.
 */
export class Ownership {
  readonly #members: ReadonlyMap<string, HttpMemberRecord>;
  readonly #owners: Assignment = new Map();
  #target: Assignment;
  /** The target by member, or undefined while it has to be computed again. */
  #targetByMember: Map<string, PartitionKey[]> | undefined;

  constructor(members: ReadonlyMap<string, HttpMemberRecord>) {
    this.#members = members;
    for (const [name, member] of members) for (const key of ownedBy(member)) this.#owners.set(key, name);
    this.#target = new Map(this.#owners);
  }

  /** The strategy that most members ask for. */
  get strategy(): AssignmentStrategy {
    const asked = Array.from(this.#members.values(), ({ settings }) => settings.strategy);
    const votes = (strategy: AssignmentStrategy): number =>
      asked.filter((other) => other === strategy).length;
    return (Object.keys(ASSIGNORS) as AssignmentStrategy[]).reduce((best, next) =>
      votes(next) > votes(best) ? next : best,
    );
  }

  /** Must be called after a member's record was written or removed. */
  update(name: string, before: HttpMemberRecord | undefined): void {
    const after = this.#members.get(name);
    for (const key of ownedBy(before)) this.#owners.delete(key);
    for (const key of ownedBy(after)) this.#owners.set(key, name);
    if (before?.settings !== after?.settings) this.#targetByMember = undefined;
  }

  /** What the member would own after a poll now: its target, less what others have yet to give up. */
  available(name: string): PartitionKey[] {
    return this.#targetOf(name).filter((key) => (this.#owners.get(key) ?? name) === name);
  }

  /** Whether a poll now would change what the member owns. */
  mustSync(name: string): boolean {
    return !this.#ownsExactly(name, this.available(name));
  }

  /** Whether the member owns exactly its target. */
  isSettled(name: string): boolean {
    return this.#ownsExactly(name, this.#targetOf(name));
  }

  #ownsExactly(name: string, keys: readonly PartitionKey[]): boolean {
    return (
      keys.length === ownedBy(this.#members.get(name)).length &&
      keys.every((key) => this.#owners.get(key) === name)
    );
  }

  #targetOf(name: string): readonly PartitionKey[] {
    if (!this.#targetByMember) {
      this.#target = this.#assign();
      this.#targetByMember = new Map(Array.from(this.#members.keys(), (member) => [member, []]));
      for (const [key, member] of this.#target) this.#targetByMember.get(member)?.push(key);
    }
    return this.#targetByMember.get(name) ?? [];
  }

  #assign(): Assignment {
    const byName = [...this.#members].sort(([a], [b]) => (a < b ? -1 : 1));
    const members = new Map(
      byName.map(([name, { settings }]) => [name, new Set(settings.topics.map(({ id }) => id))]),
    );
    const topics = new Map<string, number>();
    const subscribed = byName.flatMap(([, { settings }]): readonly SubscribedTopic[] => settings.topics);
    for (const { id, partitionCount } of subscribed.sort((a, b) =>
      a.name < b.name ? -1 : Number(a.name > b.name),
    )) {
      topics.set(id, Math.max(partitionCount, topics.get(id) ?? 0));
    }
    // An owner that has not given a partition up yet may as well keep it.
    const previous = new Map([...this.#target, ...this.#owners]);
    return ASSIGNORS[this.strategy]({ members, topics, previous });
  }
}
