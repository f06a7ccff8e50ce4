import { type GroupSummary, HighwaterError } from '@highwater/protocol';
import {
  checkName,
  epochOfCommit,
  type GroupReport,
  type KeyedCommit,
  partitionKey,
  type SyncMemberReply,
  type SyncMemberRequest,
  type TopicName,
} from '@highwater/rpc';
import { KafkaGroups } from '../kafka/kafka-groups.ts';
import { reportKafkaMembers } from '../kafka/views.ts';
import type { StoredGroup } from '../log/state.ts';
import { HttpGroup, unknownMember } from './http-group.ts';
import { type Ledger, resumeOffset } from './ledger.ts';
import { rememberedTopics, topicsInUse } from './subscriptions.ts';

/** All groups: those with members run in memory, and the rest are only stored. */
export class Groups {
  readonly kafka: KafkaGroups;
  readonly #ledger: Ledger;
  readonly #running = new Map<string, HttpGroup>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.kafka = new KafkaGroups(ledger);
    for (const group of ledger.state.groups.values()) {
      if (group.members.size > 0) this.#running.set(group.name, new HttpGroup(ledger, group));
    }
  }

  httpGroup(name: string): HttpGroup | undefined {
    return this.#running.get(name);
  }

  /** For a request that only a member may make. */
  httpGroupOf(name: string, member: string): HttpGroup {
    const group = this.httpGroup(name);
    if (!group) throw unknownMember(member);
    return group;
  }

  sync(request: SyncMemberRequest): SyncMemberReply {
    const ledger = this.#ledger;
    checkName('group', request.group);
    checkName('member', request.member);
    ledger.checkSessionTimeout(request.settings.sessionTimeoutMs);
    if (this.kafka.occupied(request.group)) {
      throw new HighwaterError(
        'INCONSISTENT_GROUP_PROTOCOL',
        `Group ${JSON.stringify(request.group)} has Kafka clients as members. HTTP members can join once all of those have left or expired.`,
      );
    }
    const running = this.#occupied(request.group);
    if (!running && request.resumed) return { outcome: 'superseded' };
    if (!running && request.cursor !== undefined) throw unknownMember(request.member);
    if (request.cursor === undefined) ledger.checkRoomForMember();

    const unheard = this.#unheardTopics(request);
    if (unheard.length > 0) return { outcome: 'unheard', topics: unheard };
    const needsLatest = this.#topicsToStart(request).filter(
      (id) => !request.latest.some(([topicId]) => topicId === id),
    );
    if (needsLatest.length > 0) return { outcome: 'needs-latest', topicIds: needsLatest };
    const stored = ledger.ensureGroup(request.group);
    const group = running ?? new HttpGroup(ledger, stored);
    this.#running.set(request.group, group);
    const begin = (): void => {
      ledger.putOffsets(stored, startOffsets(request, stored));
      const topicIds = request.settings.topics.map(({ id }) => id);
      ledger.markStarted(stored, topicIds);
      ledger.noteUse(stored, topicIds);
      ledger.noteReader(stored, 'http');
    };
    return group.sync(request, begin);
  }

  list(): GroupSummary[] {
    return Array.from(this.#ledger.state.groups.keys(), (name) => this.#summaryOf(name)).sort((a, b) =>
      a.name < b.name ? -1 : 1,
    );
  }

  describe(name: string): GroupReport {
    const stored = this.#ledger.state.groups.get(name);
    if (!stored)
      throw new HighwaterError('GROUP_ID_NOT_FOUND', `Group ${JSON.stringify(name)} does not exist.`);
    const offsets = [...stored.offsets.keys()].flatMap((key) => {
      const offset = resumeOffset(stored, key);
      return offset === null
        ? []
        : [[key, { offset, validInEpoch: epochOfCommit(stored.offsets.get(key)) }] as const];
    });
    return {
      ...this.#summaryOf(name),
      ...(this.#occupied(name)?.describe() ?? reportKafkaMembers(this.#ledger, stored)),
      offsets,
      topicIds: [...new Set([...rememberedTopics(stored), ...topicsInUse(this.#ledger, stored)])],
      isReadOverHttp: stored.members.size > 0 || stored.record?.isReadOverHttp === true,
    };
  }

  /** When a member last joined, or this coordinator took over. Undefined for a group with no members. */
  lastJoinMs(name: string): number | undefined {
    return (this.#occupied(name) ?? this.kafka.occupied(name))?.lastJoinMs;
  }

  /** False if there is more to do, after the next append. */
  delete(name: string): boolean {
    this.#checkEmpty(name, 'deleted');
    const stored = this.#ledger.state.groups.get(name);
    return !stored || this.#ledger.removeGroup(stored);
  }

  reset(name: string, offsets: readonly KeyedCommit[], dryRun: boolean): void {
    checkName('group', name);
    this.#checkEmpty(name, 'reset');
    if (!dryRun) this.#ledger.putOffsets(this.#ledger.ensureGroup(name), offsets);
  }

  expireMembers(): void {
    const nowMs = this.#ledger.clock.monotonicMs();
    for (const [name, group] of this.#running) {
      if (this.#ledger.isAppendFull) break;
      group.expire(nowMs);
      if (group.memberCount === 0) this.#running.delete(name);
    }
    this.kafka.expire(nowMs);
  }

  /** For after a time in which members could not have been heard. */
  renewSessions(): void {
    for (const group of this.#running.values()) group.renewSessions();
    this.kafka.renewSessions();
  }

  close(): void {
    for (const group of this.#running.values()) group.close();
    this.kafka.close();
  }

  /** Those that the member asks for and its broker lacks. Either side may be behind, and the broker can tell which. */
  #unheardTopics({ group, member, settings, heardOf }: SyncMemberRequest): TopicName[] {
    const names = new Set([...settings.topics.map(({ name }) => name), ...settings.awaited]);
    const heard = new Set([...settings.topics.map(({ id }) => id), ...heardOf]);
    const stored = this.#ledger.state.groups.get(group)?.members.get(member)?.settings.topics ?? [];
    return [...stored, ...[...names].flatMap((name) => this.#ledger.topicNamed(name) ?? [])]
      .filter(({ name, id }) => names.has(name) && !heard.has(id))
      .map(({ name, id }) => ({ name, id }));
  }

  /** Where `from` is `latest`: the ids of the topics that it applies to. */
  #topicsToStart({ group, from, settings }: SyncMemberRequest): string[] {
    if (from === 'earliest') return [];
    const stored = this.#ledger.state.groups.get(group);
    const unstarted = settings.topics.filter(({ id }) => !stored?.record?.started.includes(id));
    if (unstarted.length === 0) return [];
    // A topic made under a name that some member already asks for starts at its beginning, like a new partition.
    const asked = new Set(
      [...(stored?.members.values() ?? [])].flatMap(({ settings: { topics, awaited } }) => [
        ...topics.map(({ name }) => name),
        ...awaited,
      ]),
    );
    const fresh = unstarted.filter(({ name }) => !asked.has(name));
    if (from === 'none' && fresh[0]) {
      throw new HighwaterError(
        'NO_OFFSET_FOR_PARTITION',
        `The group has no offsets for topic "${fresh[0].name}", and from is "none".`,
      );
    }
    return fresh.map(({ id }) => id);
  }

  #occupied(name: string): HttpGroup | undefined {
    const group = this.#running.get(name);
    return group?.memberCount ? group : undefined;
  }

  #summaryOf(name: string): GroupSummary {
    const group = this.#occupied(name) ?? this.kafka.occupied(name);
    return {
      name,
      state: group?.state ?? 'Empty',
      protocol: group?.protocol ?? null,
      memberCount: group?.memberCount ?? 0,
    };
  }

  #checkEmpty(name: string, action: string): void {
    const count = this.#summaryOf(name).memberCount;
    if (count === 0) return;
    throw new HighwaterError(
      'NON_EMPTY_GROUP',
      `Group ${JSON.stringify(name)} has ${count === 1 ? '1 member' : `${count} members`}. It can be ${action} once all have left or expired.`,
    );
  }
}

/**
 * The first commits of a group that reads from `latest`. A topic that was made after the group asked for it
 * starts at offset 0. That is committed too, or the group could expire and then skip the topic's records.
 */
function startOffsets({ from, latest, settings }: SyncMemberRequest, { record }: StoredGroup): KeyedCommit[] {
  if (from !== 'latest') return [];
  const ends = new Map(latest);
  return settings.topics
    .filter(({ id }) => !record?.started.includes(id))
    .flatMap(({ id, partitionCount }) =>
      (ends.get(id) ?? Array.from({ length: partitionCount }, () => ({ offset: 0 }))).map(
        (commit, partition) => [partitionKey(id, partition), commit] as const,
      ),
    );
}
