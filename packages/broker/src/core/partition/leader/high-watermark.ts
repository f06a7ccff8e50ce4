import type { Leadership } from './leadership.ts';

/**
 * Raises the high watermark to the lowest synced offset in the ISR, the leader's included. This is the only place where
 * records become committed, and Kafka's counterpart is `Partition.maybeIncrementLeaderHW`. It runs when a follower
 * reports progress, when the leader's own sync ends, and when the partition's state changes.
 */
export function advanceHighWatermark(leadership: Leadership): void {
  // Nothing is committed below the minimum, so the replicas that left the ISR last stay complete (KIP-966).
  if (leadership.ended || leadership.cannotCommit) return;
  const { host, state, proposal, followers } = leadership;
  let lowest = host.durableOffset();
  for (const id of state.isr) lowest = Math.min(lowest, syncedOffsetOf(leadership, id));
  // The controller may already have added the proposed followers to the ISR, so they count too (KIP-497).
  for (const { broker, incarnation } of proposal?.add ?? []) {
    // A broker that has restarted may be on another log directory than the one that was proposed.
    const isSame = followers.get(broker)?.fetch?.contact.incarnation === incarnation;
    lowest = Math.min(lowest, isSame ? syncedOffsetOf(leadership, broker) : -1);
  }
  // A leader that is alone in the ISR has had its log compared with no other.
  if (lowest >= leadership.epochStartOffset && state.isr.length > 1) host.onIsrMatched();
  if (lowest <= leadership.highWatermark) return;
  leadership.highWatermark = lowest;
  leadership.log.highWatermark = lowest;
  leadership.changed.notify();
  host.notifyFollowers('high-watermark');
}

/** A follower that has not reported under the current partition state counts as -1, which stops the high watermark. */
function syncedOffsetOf({ context, followers, state }: Leadership, brokerId: number): number {
  if (brokerId === context.brokerId) return Number.POSITIVE_INFINITY;
  return followers.get(brokerId)?.positionUnder(state)?.syncedOffset ?? -1;
}
