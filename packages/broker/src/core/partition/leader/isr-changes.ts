import type { FetchPosition, IsrProposal } from '@highwater/rpc';
import type { FollowerContact, FollowerProgress } from './follower-progress.ts';
import type { Leadership } from './leadership.ts';

/**
 * Proposes to remove the followers that lag and to add those that have caught up, as Kafka's `Partition.maybeShrinkIsr`
 * and `maybeExpandIsr` do. Only the controller changes the ISR, and a partition has one open proposal at most. A broker
 * that has caught up for a move is not a replica yet, so the proposal only reports it as `copied`.
 */
export function reviewIsr(leadership: Leadership): void {
  if (leadership.ended || leadership.proposal) return;
  const { state, followers, context } = leadership;
  const nowMs = context.clock.monotonicMs();
  const remove: number[] = [];
  const add: IsrProposal['add'][number][] = [];
  const copied: number[] = [];
  for (const [broker, progress] of followers) {
    if (state.isr.includes(broker)) {
      if (mustLeave(leadership, progress, nowMs)) remove.push(broker);
    } else if (progress.fetch && mayJoin(leadership, progress.fetch.contact, progress.positionUnder(state))) {
      if (state.replicas.includes(broker))
        add.push({ broker, incarnation: progress.fetch.contact.incarnation });
      else if (state.move?.copying.includes(broker)) copied.push(broker);
      progress.caughtUpMs = nowMs;
    }
  }
  const successors = add.length === 0 ? findSuccessors(leadership, remove, nowMs) : [];
  if (remove.length + add.length + copied.length + successors.length === 0) return;
  if (successors.length > 0) leadership.offeredPlaceMs = nowMs;
  leadership.proposal = {
    stamp: { generation: state.generation, version: state.version },
    remove,
    add,
    ...(copied.length > 0 && { copied }),
    ...(successors.length > 0 && { successors }),
  };
  leadership.host.onProposal();
}

function mustLeave(leadership: Leadership, progress: FollowerProgress, nowMs: number): boolean {
  const { state, log, context } = leadership;
  const lagMs = nowMs - progress.refreshCaughtUpMs(state, log.endOffset);
  if (lagMs > context.config['replica.lag.time.max.ms']) return true;
  // A follower that is cut off from this broker alone must hold up writes no longer than a dead one does.
  if (nowMs - progress.lastHeardMs > silenceLimitMs(leadership)) return true;
  return progress.fetch !== undefined && isTooManyBehind(leadership, progress.fetch.position);
}

/** `position` is undefined for a follower that lacks the current partition state. */
function mayJoin(leadership: Leadership, contact: FollowerContact, position?: FetchPosition): boolean {
  const { image } = leadership.context.metadata;
  return (
    position !== undefined &&
    leadership.holdsAllCommitted(position) &&
    position.startOffset >= leadership.log.startOffset &&
    !position.isIncomplete &&
    (!position.diskFull || leadership.state.full_disks !== undefined) &&
    !isTooManyBehind(leadership, position) &&
    image.isLive(contact.follower) &&
    image.brokers.get(contact.follower)?.incarnation === contact.incarnation
  );
}

/**
 * When enough replicas are alive but too few of them fetch, the leader may be the broker that is cut off. Returns the
 * complete replicas that have fallen silent, to which the leader then offers its place.
 */
function findSuccessors(leadership: Leadership, remove: readonly number[], nowMs: number): number[] {
  const { isr, eligible, replicas, min_isr } = leadership.state;
  const { brokerId, metadata } = leadership.context;
  const limitMs = silenceLimitMs(leadership);
  if (isr.length - remove.length >= min_isr || nowMs - leadership.offeredPlaceMs <= limitMs) return [];
  const at = replicas.indexOf(brokerId);
  const others = [...replicas.slice(at + 1), ...replicas.slice(0, at)].filter((id) =>
    metadata.image.isLive(id),
  );
  if (others.length < min_isr) return [];
  return others.filter(
    (id) => [...eligible, ...remove].includes(id) && nowMs - leadership.progressOf(id).lastHeardMs > limitMs,
  );
}

function silenceLimitMs({ context: { config } }: Leadership): number {
  return Math.max(config['broker.session.timeout.ms'], 2 * config['replica.fetch.wait.max.ms']);
}

function isTooManyBehind({ context, log }: Leadership, position: FetchPosition): boolean {
  const maxMessages = context.config['replica.lag.max.messages'];
  return maxMessages !== null && log.endOffset - position.endOffset > maxMessages;
}
