import type { AssignmentStrategy } from '@highwater/protocol';
import type { PartitionKey, SubscribedTopic } from '@highwater/rpc';
import type { MemberRecord } from '../log/records.ts';
import { ASSIGNORS, type Assignment } from './assignors.ts';

export function ownedBy(member: MemberRecord | undefined): PartitionKey[] {
  return Object.keys(member?.grants ?? {}) as PartitionKey[];
}

/**
 * Who owns each partition of a group of HTTP members, and who should. Only ownership is stored: the
 * target follows from it and the subscriptions, so a new coordinator works it out again.
 */
export class Ownership {
  readonly #members: ReadonlyMap<string, MemberRecord>;
  readonly #owners: Assignment = new Map();
  #target: Assignment;
  #wanted: Map<string, PartitionKey[]> | undefined;

  constructor(members: ReadonlyMap<string, MemberRecord>) {
    this.#members = members;
    for (const [name, member] of members) for (const key of ownedBy(member)) this.#owners.set(key, name);
    this.#target = new Map(this.#owners);
  }

  /** The one that most members ask for. */
  get strategy(): AssignmentStrategy {
    const asked = Array.from(this.#members.values(), ({ settings }) => settings.strategy);
    const votes = (strategy: AssignmentStrategy): number =>
      asked.filter((other) => other === strategy).length;
    return (Object.keys(ASSIGNORS) as AssignmentStrategy[]).reduce((best, next) =>
      votes(next) > votes(best) ? next : best,
    );
  }

  /** After a member's record was written or removed. */
  update(name: string, before: MemberRecord | undefined): void {
    const after = this.#members.get(name);
    for (const key of ownedBy(before)) this.#owners.delete(key);
    for (const key of ownedBy(after)) this.#owners.set(key, name);
    if (before?.settings !== after?.settings) this.#wanted = undefined;
  }

  /** What the member would own after a poll now: its target, less what others have yet to give up. */
  available(name: string): PartitionKey[] {
    return this.#wantedBy(name).filter((key) => (this.#owners.get(key) ?? name) === name);
  }

  mustSync(name: string): boolean {
    return !this.#ownsExactly(name, this.available(name));
  }

  isSettled(name: string): boolean {
    return this.#ownsExactly(name, this.#wantedBy(name));
  }

  #ownsExactly(name: string, keys: readonly PartitionKey[]): boolean {
    return (
      keys.length === ownedBy(this.#members.get(name)).length &&
      keys.every((key) => this.#owners.get(key) === name)
    );
  }

  #wantedBy(name: string): readonly PartitionKey[] {
    if (!this.#wanted) {
      this.#target = this.#assign();
      this.#wanted = new Map(Array.from(this.#members.keys(), (member) => [member, []]));
      for (const [key, member] of this.#target) this.#wanted.get(member)?.push(key);
    }
    return this.#wanted.get(name) ?? [];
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
