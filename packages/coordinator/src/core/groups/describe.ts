import { type GroupSummary, HighwaterError } from '@highwater/protocol';
import { epochOfCommit, type GroupReport, type KafkaListing, type KafkaView } from '@highwater/rpc';
import type { StoredGroup } from '../log/state.ts';
import { resumeOffset } from '../offsets/offset-metadata-manager.ts';
import type { GroupCoordinator } from './group-coordinator.ts';
import { rememberedTopics } from './group-store.ts';

// The HTTP API and Kafka's tools can each list and describe a group of any type, with or without members.

export function listForHttp(groups: GroupCoordinator, name: string): GroupSummary {
  const { state = 'Empty', protocol = null, memberCount = 0 } = groups.get(name) ?? {};
  return { name, state, protocol, memberCount };
}

export function describeForHttp(groups: GroupCoordinator, name: string): GroupReport {
  const stored = groups.context.state.groups.get(name);
  if (!stored)
    throw new HighwaterError('GROUP_ID_NOT_FOUND', `Group ${JSON.stringify(name)} does not exist.`);
  const offsets = [...stored.offsets].flatMap(([key, commit]) => {
    const offset = resumeOffset(stored, key);
    return offset === null ? [] : [[key, { offset, validInEpoch: epochOfCommit(commit) }] as const];
  });
  return {
    ...listForHttp(groups, name),
    ...(groups.get(name)?.describeForHttp() ?? { strategy: null, members: [] }),
    offsets,
    topicIds: [...new Set([...rememberedTopics(stored), ...groups.topicsInUse(stored)])],
    isReadOverHttp: stored.httpMembers.size > 0 || stored.record?.isReadOverHttp === true,
  };
}

/** A group with no members shows the protocol type of its last Kafka members. */
export function listForKafka(groups: GroupCoordinator, { name, record }: StoredGroup): KafkaListing {
  const { state = 'Empty', protocolType = record?.kafka?.protocolType ?? '' } = groups.get(name) ?? {};
  return { name, state, protocolType };
}

export function describeForKafka(groups: GroupCoordinator, name: string): KafkaView {
  const stored = groups.context.state.groups.get(name);
  const description = groups.get(name)?.describeForKafka() ?? { protocolName: '', members: [] };
  if (!stored) return { name, state: 'Dead', protocolType: '', ...description };
  return { ...listForKafka(groups, stored), ...description };
}
