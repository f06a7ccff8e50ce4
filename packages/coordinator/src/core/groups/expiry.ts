import type { CoordinatorConfig } from '@highwater/config';
import type { StoredGroup } from '../log/state.ts';
import type { Ledger } from './ledger.ts';
import { rememberedTopics, topicsInUse } from './subscriptions.ts';

// Offsets expire as in Kafka (KIP-211, KIP-496), a topic at a time. A sweep stores when it first finds
// something unused, and any use clears that time in the same append. So the clocks outlast a coordinator.

const MINUTE_MS = 60_000;
/** A clock starts at one sweep and is read at a later one, so sweeps come several times in each period. */
const SWEEPS_PER_PERIOD = 10;

export function sweepIntervalMs(config: CoordinatorConfig): number {
  return Math.min(MINUTE_MS, blankRetentionMs(config) / SWEEPS_PER_PERIOD);
}

/** Starts the group's clocks, and drops what has been unused for too long. Returns the topics that lost offsets. */
export function expireGroup(ledger: Ledger, group: StoredGroup): string[] {
  const nowMs = ledger.clock.wallMs();
  if (ledger.state.blankGroups.has(group.name)) {
    const sinceMs = group.record?.blankSinceMs;
    if (sinceMs === undefined) ledger.updateGroup(group, { blankSinceMs: nowMs });
    else if (nowMs - sinceMs >= blankRetentionMs(ledger.config)) ledger.removeGroup(group);
    return [];
  }
  const started = new Set(group.record?.started);
  const hasMembers = group.members.size + group.kafkaMembers.size > 0;
  // A group that runs on without a topic in which it never committed has stopped reading that topic.
  const limitMsOf = (id: string): number =>
    hasMembers && !started.has(id) ? blankRetentionMs(ledger.config) : retentionMs(ledger.config);
  const mortal = rememberedTopics(group).filter((id) => Number.isFinite(limitMsOf(id)));
  if (mortal.length === 0) return [];

  const inUse = topicsInUse(ledger, group);
  ledger.noteUse(group, [...inUse]);
  const idleSinceMs = { ...group.record?.idleSinceMs };
  const idle = mortal.filter((id) => !inUse.has(id));
  const found = idle.filter((id) => idleSinceMs[id] === undefined);
  for (const id of found) idleSinceMs[id] = nowMs;
  if (found.length > 0) ledger.updateGroup(group, { idleSinceMs });

  const expired = new Set(idle.filter((id) => nowMs - (idleSinceMs[id] as number) >= limitMsOf(id)));
  ledger.forgetTopics(group, (id) => expired.has(id));
  if (ledger.state.blankGroups.has(group.name)) ledger.removeGroup(group);
  return [...expired].filter((id) => started.has(id));
}

function retentionMs(config: CoordinatorConfig): number {
  return (config['offsets.retention.minutes'] ?? Number.POSITIVE_INFINITY) * MINUTE_MS;
}

function blankRetentionMs(config: CoordinatorConfig): number {
  return Math.min(config['offsets.retention.check.interval.ms'], retentionMs(config));
}
