import type { PartitionOffset } from '@highwater/protocol';
import { ResetSharePartition } from '@highwater/rpc';
import pLimit from 'p-limit';
import type { QueueReset } from '../api.ts';
import { settingsOf } from '../settings.ts';
import { type ShareTarget, type Subscription, targetsOf } from '../subscriptions.ts';
import { askLeader, CONCURRENT_CALLS, type ForwardingContext, unknownQueue } from './leaders.ts';

interface Move {
  readonly queue: string;
  readonly target: ShareTarget;
  readonly offset: number;
}

/** Finds every offset before it moves any, so that a partition which is offline leaves the queue as it was. */
export async function resetQueue(
  context: ForwardingContext,
  subscriptions: readonly Subscription[],
  { to, dryRun }: QueueReset,
): Promise<PartitionOffset[]> {
  const limit = pLimit(CONCURRENT_CALLS);
  const moves = (
    await limit.map(subscriptions, (subscription) => findMoves(context, subscription, to))
  ).flat();
  if (!dryRun) await limit.map(moves, (move) => resetPartition(context, move));
  return moves.map(({ target: { id }, offset }) => ({ topic: id.topic, partition: id.partition, offset }));
}

export async function resetPartition(
  context: ForwardingContext,
  { queue, target, offset }: Move,
): Promise<void> {
  if (!(await askLeader(context, target, ResetSharePartition, { key: target.key, offset })))
    throw unknownQueue(queue);
}

async function findMoves(
  { reader }: ForwardingContext,
  subscription: Subscription,
  to: QueueReset['to'],
): Promise<Move[]> {
  const { queue, topic } = subscription;
  const targets = targetsOf(subscription);
  const partitions = targets.map(({ id }) => id.partition);
  const found = await reader.locate(topic.name, partitions, to, settingsOf(queue).isolation);
  return found.map(({ offset }, index) => ({
    queue: queue.name,
    target: targets[index] as ShareTarget,
    offset,
  }));
}
