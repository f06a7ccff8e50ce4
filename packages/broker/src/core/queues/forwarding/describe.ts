import type { QueueRecord } from '@highwater/metadata';
import {
  type Failure,
  type QueueDescription,
  type QueuePartition,
  toFailure,
  type UnavailablePartition,
} from '@highwater/protocol';
import { DescribeSharePartitions, type PartitionKey, type SharePartitionSummary } from '@highwater/rpc';
import { ELECTING } from '../../forwarding/router.ts';
import { settingsOf } from '../settings.ts';
import { type ShareTarget, targetsOf } from '../subscriptions.ts';
import { type ForwardingContext, whyHopeless } from './leaders.ts';

const REPLY_TIMEOUT_MS = 4000;
/** How long a description waits for partitions that are loading or changing leaders. */
const MAX_WAIT_MS = 3000;

/** Adds up the counts of a queue's leaders. */
export async function describeQueue(
  context: ForwardingContext,
  queue: QueueRecord,
): Promise<QueueDescription> {
  const subscriptions = context.subscriptions.ofQueue(queue);
  const targets = subscriptions.flatMap(targetsOf);
  const answers = await askLeaders(context, queue, targets);
  const partitions: QueuePartition[] = [];
  const unavailable: UnavailablePartition[] = [];
  for (const target of targets) {
    const { topic, partition } = target.id;
    const answer = answers.get(target.key) ?? ELECTING;
    if ('code' in answer) {
      const { code, message } = whyHopeless(context, target) ?? answer;
      unavailable.push({ topic, partition, code, detail: message });
    } else partitions.push({ topic, partition, ...answer });
  }
  const sum = (count: 'waiting' | 'delayed' | 'locked' | 'dead'): number =>
    partitions.reduce((total, partition) => total + partition[count], 0);
  const oldestAgeMs = partitions.reduce((oldest, { oldestAgeMs }) => Math.max(oldest, oldestAgeMs ?? -1), -1);
  const { name, maxAttempts, backoff, lockMs, deadLetterTopic, orderByKey } = settingsOf(queue);
  return {
    name,
    topics: subscriptions.map(({ topic }) => topic.name),
    maxAttempts,
    backoff,
    lockMs,
    deadLetterTopic,
    orderByKey,
    waiting: sum('waiting'),
    delayed: sum('delayed'),
    locked: sum('locked'),
    dead: sum('dead'),
    oldestAgeMs: oldestAgeMs < 0 ? null : oldestAgeMs,
    ...(unavailable.length > 0 && { unavailable }),
    partitions,
  };
}

async function askLeaders(
  context: ForwardingContext,
  { generation, version }: QueueRecord,
  targets: readonly ShareTarget[],
): Promise<Map<PartitionKey, SharePartitionSummary | Failure>> {
  const { router, clock, callLeader, subscriptions } = context;
  const answers = new Map<PartitionKey, SharePartitionSummary | Failure>();
  const deadlineMs = clock.monotonicMs() + MAX_WAIT_MS;
  for (let attempt = 0, open = targets; ; attempt++) {
    const asking = Array.from(router.groupByLeader(open), async ([leader, led]) => {
      if (leader === null) return;
      const keys = led.map(({ key }) => key);
      const request = { keys, stamp: { generation, version } };
      const reply = await callLeader(leader, DescribeSharePartitions, request, REPLY_TIMEOUT_MS).catch(
        toFailure,
      );
      for (const [index, key] of keys.entries())
        answers.set(key, 'code' in reply ? reply : (reply.partitions[index] ?? ELECTING));
    });
    await Promise.all(asking);
    open = open.filter(
      (target) =>
        'code' in (answers.get(target.key) ?? ELECTING) &&
        subscriptions.find(target.key) &&
        !whyHopeless(context, target),
    );
    if (open.length === 0 || clock.monotonicMs() >= deadlineMs) return answers;
    await router.backOff(attempt);
  }
}
