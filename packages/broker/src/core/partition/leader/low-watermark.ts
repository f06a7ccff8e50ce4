import type { Leadership } from './leadership.ts';

/** The offset below which no replica that could be elected holds a record (KIP-107). It is -1 while that is unknown. */
export function lowWatermarkOf(leadership: Leadership): number {
  if (leadership.cannotCommit) return -1;
  const joining = leadership.proposal?.add.map(({ broker }) => broker) ?? [];
  return Math.min(...[...leadership.state.isr, ...joining].map((id) => startOffsetOf(leadership, id)));
}

/** A replica's log start offset. A follower that has not reported under the current partition state counts as -1. */
export function startOffsetOf({ context, followers, state, log }: Leadership, brokerId: number): number {
  if (brokerId === context.brokerId) return log.startOffset;
  return followers.get(brokerId)?.positionUnder(state)?.startOffset ?? -1;
}
