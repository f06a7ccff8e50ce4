import type { TopicRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import { partitionKey, RedriveDeadLetters } from '@highwater/rpc';
import pLimit from 'p-limit';
import type { OnceJoined } from '../forwarding/context.ts';
import type { QueueApi, ShareGroupApi } from './api.ts';
import type { QueueContext } from './context.ts';
import { describeQueue } from './forwarding/describe.ts';
import { askLeader, CONCURRENT_CALLS } from './forwarding/leaders.ts';
import { QueueAdmin } from './forwarding/queue-admin.ts';
import { Receiver } from './forwarding/receiver.ts';
import { resetPartition, resetQueue } from './forwarding/reset.ts';
import { settle, topicsOfReceipts } from './forwarding/settle.ts';
import { serveSharePartitions } from './leader/routes.ts';
import type { SharePartitions } from './leader/share-partitions.ts';
import { alterationOf } from './settings.ts';
import { targetOf, targetsOf } from './subscriptions.ts';

/** Puts together what each front asks of queues. It adds routes, so it must run before the transport listens. */
export function createQueues(
  queueContext: QueueContext,
  partitions: SharePartitions,
  onceJoined: OnceJoined,
): { queues: QueueApi; shareGroups: ShareGroupApi } {
  const context = { ...queueContext, callLeader: serveSharePartitions(queueContext, partitions) };
  const { metadata, router, subscriptions } = context;
  const admin = new QueueAdmin(context);
  const receiver = new Receiver(context, admin);
  const describe: QueueApi['describe'] = onceJoined(async (name) => describeQueue(context, admin.find(name)));
  const remove: QueueApi['delete'] = onceJoined((name) => admin.delete(name));
  const subscribe: ShareGroupApi['subscribe'] = onceJoined(
    async (name, topics) => admin.findSubscribed(name, topics) ?? admin.subscribe(name, topics, 'kafka'),
  );

  const queues: QueueApi = {
    receive: onceJoined((request, signal) => receiver.receive(request, signal)),
    giveBack: (_queue, deliveries) => receiver.giveBack(deliveries),
    settle: onceJoined((name, settlements) => settle(context, name, settlements)),
    topicsOfReceipts: (settlements) => topicsOfReceipts(context, settlements),
    alter: onceJoined(async (name, change) => {
      const topics = [...new Set(change.topics)].map((topic) => router.topic(topic));
      await admin.alter(name, 'http', alterationOf(change), topics);
      return describe(name);
    }),
    describe,
    list: onceJoined(async () => {
      const all = [...metadata.image.queues.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
      const described = await pLimit(CONCURRENT_CALLS).map(all, (queue) => describeQueue(context, queue));
      return described.map(({ partitions: _, ...summary }) => summary);
    }),
    delete: remove,
    redrive: onceJoined(async (name) => {
      const targets = subscriptions.ofQueue(admin.find(name)).flatMap(targetsOf);
      const replies = await pLimit(CONCURRENT_CALLS).map(targets, (target) =>
        askLeader(context, target, RedriveDeadLetters, { key: target.key }),
      );
      const redriven = replies.reduce((sum, reply) => sum + (reply?.count ?? 0), 0);
      const missing = replies.reduce((sum, reply) => sum + (reply?.missingCount ?? 0), 0);
      return missing > 0 ? { redriven, missing } : { redriven };
    }),
    reset: onceJoined(async (name, reset) => {
      const { topic } = reset;
      const chosen =
        topic === undefined ? subscriptions.ofQueue(admin.find(name)) : [admin.findSubscription(name, topic)];
      return resetQueue(context, chosen, reset);
    }),
    removeTopic: onceJoined(async (name, topic) =>
      admin.delete(name, [admin.findSubscription(name, topic).topic]),
    ),
  };

  const shareGroups: ShareGroupApi = {
    describe,
    delete: remove,
    subscribe,
    unsubscribe: onceJoined((name, topics) => admin.delete(name, topics)),
    alterConfig: onceJoined((name, alteration) => admin.alter(name, 'kafka', alteration)),
    async resetOffset(name, topic, partition, offset) {
      const queue = await subscribe(name, [topic]);
      const stateTopic = metadata.image.stateTopicOf(queue, topic) as TopicRecord;
      const target = targetOf({ queue, topic, stateTopic }, partition);
      await resetPartition(context, { queue: name, target, offset });
    },
    async open(queue, topic, partition, waitMs) {
      const stateTopic = metadata.image.stateTopicOf(queue, topic);
      if (!stateTopic)
        throw new HighwaterError('REQUEST_TIMED_OUT', 'The queue does not read the topic yet.');
      return partitions.open(partitionKey(stateTopic.id, partition), waitMs);
    },
  };
  return { queues, shareGroups };
}
