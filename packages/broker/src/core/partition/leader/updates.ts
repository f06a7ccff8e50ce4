import { compareStamps, hostsOf, type PartitionState } from '@highwater/metadata';
import type { FetchPosition } from '@highwater/rpc';
import type { FollowerContact } from './follower-progress.ts';
import { advanceHighWatermark } from './high-watermark.ts';
import { reviewIsr } from './isr-changes.ts';
import type { Leadership } from './leadership.ts';
import { startOffsetOf } from './low-watermark.ts';

/** Gives a leader a partition state of its own leader epoch. A newer state settles the open ISR proposal. */
export function updateState(leadership: Leadership, state: PartitionState): void {
  if (compareStamps(state, leadership.state) > 0) leadership.proposal = undefined;
  leadership.state = state;
  const hosts = hostsOf(state);
  for (const id of hosts) if (id !== leadership.context.brokerId) leadership.progressOf(id);
  for (const id of leadership.followers.keys()) if (!hosts.includes(id)) leadership.followers.delete(id);
  advanceHighWatermark(leadership);
  leadership.changed.notify();
}

/**
 * Gives a leader a follower's position, like Kafka's `Partition.updateFollowerFetchState`. The caller has checked that
 * the position is of this leader epoch, and that the follower's log does not diverge from the leader's.
 */
export function updateFollower(
  leadership: Leadership,
  contact: FollowerContact,
  position: FetchPosition,
): void {
  const { clock, config } = leadership.context;
  const { state, log } = leadership;
  const progress = leadership.progressOf(contact.follower);
  const nowMs = clock.monotonicMs();
  const startBefore = startOffsetOf(leadership, contact.follower);
  progress.fetch = { contact, position };
  // A DeleteRecords request may be waiting for the low watermark.
  if (startOffsetOf(leadership, contact.follower) > startBefore) leadership.changed.notify();
  progress.measureLag(state, log.endOffset, nowMs, config['replica.lag.time.max.ms']);
  advanceHighWatermark(leadership);
  if (!state.isr.includes(contact.follower)) reviewIsr(leadership);
}
