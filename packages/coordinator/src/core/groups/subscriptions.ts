import { CONSUMER, subscribedTopics } from '../kafka/protocols.ts';
import type { KafkaMemberRecord } from '../log/records.ts';
import type { StoredGroup } from '../log/state.ts';
import type { Ledger } from './ledger.ts';

/** The ids of the topics that the group has read, or that an earlier member subscribed to. */
export function rememberedTopics({ record }: StoredGroup): string[] {
  return [...new Set([...(record?.started ?? []), ...(record?.subscribed ?? [])])];
}

/** The ids of the topics that the group's members read now. */
export function topicsInUse(ledger: Ledger, group: StoredGroup): Set<string> {
  const ids = new Set<string>();
  for (const { settings } of group.members.values()) for (const { id } of settings.topics) ids.add(id);
  for (const member of group.kafkaMembers.values())
    for (const id of topicsOf(ledger, group, member)) ids.add(id);
  return ids;
}

/** Keeps the subscription of a Kafka member that is leaving, so that its topics' lag still shows. */
export function rememberSubscription(ledger: Ledger, group: StoredGroup, member: KafkaMemberRecord): void {
  const ids = topicsOf(ledger, group, member);
  ledger.noteUse(group, ids);
  const known = new Set(rememberedTopics(group));
  const added = ids.filter((id) => !known.has(id));
  if (added.length > 0)
    ledger.updateGroup(group, { subscribed: [...(group.record?.subscribed ?? []), ...added] });
}

/** A member whose subscription cannot be decoded may be reading any of the group's topics. */
function topicsOf(ledger: Ledger, group: StoredGroup, member: KafkaMemberRecord): string[] {
  const { protocolType, protocolName = '' } = group.record?.kafka ?? {};
  const names = protocolType === CONSUMER ? subscribedTopics(member, protocolName) : undefined;
  if (!names) return rememberedTopics(group);
  return [...new Set(names)].flatMap((name) => ledger.topicNamed(name)?.id ?? []);
}
