import type { CoordinatorConfig } from '@highwater/config';
import type { GroupCoordinator } from '../groups/group-coordinator.ts';
import { rememberedTopics } from '../groups/group-store.ts';
import type { StoredGroup } from '../log/state.ts';

// Offsets expire as in Kafka (KIP-211, KIP-496), a topic at a time. A sweep stores the time at which it first finds
// a topic or a group unused, and any use clears that time in the same append. So the timers survive a failover.

const MINUTE_MS = 60_000;
/** A timer starts at one sweep and is read at a later one, so sweeps come several times in each period. */
const SWEEPS_PER_PERIOD = 10;

export function sweepIntervalMs(config: CoordinatorConfig): number {
  return Math.min(MINUTE_MS, blankRetentionMs(config) / SWEEPS_PER_PERIOD);
}

/** Drops the offsets of deleted topics, and whatever has expired. Returns false if the append filled up first. */
export function sweepGroups(groups: GroupCoordinator, isDeleted: (topicId: string) => boolean): boolean {
  const { state, offsets, log, logger } = groups.context;
  const inTransactions = offsets.groupsInTransactions();
  for (const group of state.groups.values()) {
    offsets.deleteTopics(group, isDeleted);
    const topicIds = inTransactions.has(group.name) ? [] : expireGroup(groups, group);
    if (topicIds.length > 0)
      logger.info({ group: group.name, topicIds }, 'offsets expired (offsets.retention.minutes)');
    if (log.isFull) return false;
  }
  return true;
}

/** Starts the group's timers, and drops what has been unused for too long. Returns the topics that lost offsets. */
export function expireGroup(groups: GroupCoordinator, group: StoredGroup): string[] {
  const { clock, config, state, groupStore, offsets } = groups.context;
  const nowMs = clock.wallMs();
  if (state.blankGroups.has(group.name)) {
    const sinceMs = group.record?.blankSinceMs;
    if (sinceMs === undefined) groupStore.update(group, { blankSinceMs: nowMs });
    else if (nowMs - sinceMs >= blankRetentionMs(config)) groupStore.remove(group);
    return [];
  }
  const started = new Set(group.record?.started);
  // A group that runs on without a topic in which it never committed has stopped reading that topic.
  const limitMsOf = (id: string): number =>
    groups.get(group.name) && !started.has(id) ? blankRetentionMs(config) : retentionMs(config);
  const expirable = rememberedTopics(group).filter((id) => Number.isFinite(limitMsOf(id)));
  if (expirable.length === 0) return [];

  const inUse = groups.topicsInUse(group);
  groupStore.noteUse(group, [...inUse]);
  const idleSinceMs = { ...group.record?.idleSinceMs };
  const idle = expirable.filter((id) => !inUse.has(id));
  const newlyIdle = idle.filter((id) => idleSinceMs[id] === undefined);
  for (const id of newlyIdle) idleSinceMs[id] = nowMs;
  if (newlyIdle.length > 0) groupStore.update(group, { idleSinceMs });

  const expired = new Set(idle.filter((id) => nowMs - (idleSinceMs[id] as number) >= limitMsOf(id)));
  offsets.deleteTopics(group, (id) => expired.has(id));
  if (state.blankGroups.has(group.name)) groupStore.remove(group);
  return [...expired].filter((id) => started.has(id));
}

function retentionMs(config: CoordinatorConfig): number {
  return (config['offsets.retention.minutes'] ?? Number.POSITIVE_INFINITY) * MINUTE_MS;
}

/** How long a group is kept when it has neither members nor offsets. */
function blankRetentionMs(config: CoordinatorConfig): number {
  return Math.min(config['offsets.retention.check.interval.ms'], retentionMs(config));
}
