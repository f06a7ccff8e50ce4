// The three kinds of partition that a share partition uses, as this broker reaches them.

import { replicaCountOf, type TopicRecord } from '@highwater/metadata';
import { type Failure, HighwaterError, type Isolation } from '@highwater/protocol';
import { offsetAfterCuts, partitionKey } from '@highwater/rpc';
import type { PartitionId } from '@highwater/storage';
import { deliver } from '../../forwarding/write/deliver.ts';
import { type LeaderPartition, whileLeading } from '../../partition/kafka-requests/leader-partition.ts';
import type { QueueContext } from '../context.ts';
import type { DeadLetterTopics } from '../share-partition/dead-letters.ts';
import type { DataPartition } from '../share-partition/records/record-source.ts';
import type { StatePartition } from '../share-partition/store/state-log.ts';
import type { Subscription } from '../subscriptions.ts';

const DEAD_LETTER_READ_BYTES = 1024 * 1024;

export const NOT_LEADER: Failure = {
  code: 'NOT_LEADER_OR_FOLLOWER',
  message: 'The partition is changing leaders.',
};

export function dataPartition(
  leader: LeaderPartition,
  stateTopic: TopicRecord,
  isolation: Isolation,
): DataPartition {
  const { replica, leadership } = leader;
  const { log } = leadership;
  const orNotLeader = async <Result>(reading: Promise<Result>): Promise<Result> => {
    const result = await whileLeading(leader, reading);
    if (result === undefined) throw HighwaterError.from(NOT_LEADER);
    return result;
  };
  return {
    leaderEpoch: leadership.state.leader_epoch,
    get startOffset() {
      return log.startOffset;
    },
    get readableOffset() {
      return leadership.readableOffset(isolation);
    },
    read: (range) => orNotLeader(leadership.readBatches(range, isolation)),
    offsetAfterCuts: (offset, validInEpoch) =>
      Math.min(log.endOffset, offsetAfterCuts(leadership, offset, validInEpoch)),
    async firstOffset() {
      const { position = 'earliest', partition_count = 0 } = stateTopic.queue_start ?? {};
      if (position === 'earliest' || replica.id.partition >= partition_count) return log.startOffset;
      const latest = leadership.readableOffset(isolation);
      if (position === 'latest') return latest;
      const search = log.findByTimestamp(position.timestampMs).then((found) => found?.offset ?? latest);
      return Math.min(latest, await orNotLeader(search));
    },
    setSettledOffset: (offset) => leadership.settledOffsets.set(stateTopic.id, offset),
    countBytesOut(sizeBytes) {
      replica.traffic.bytesOut += sizeBytes;
    },
  };
}

/** The signal ends the retries of an append, and refuses later ones. */
export function statePartition(context: QueueContext, id: PartitionId, signal: AbortSignal): StatePartition {
  const { reader, forwarder, clock } = context;
  const key = partitionKey(id.topicId, id.partition);
  const destination = { id, target: { key, awaitCommit: true } };
  // Any lasting fault means that the topic is gone, or that another broker has written.
  const asNotLeader = (error: unknown): never => {
    throw error instanceof HighwaterError && !error.retriable ? HighwaterError.from(NOT_LEADER) : error;
  };
  return {
    endOffset: () => reader.readPartition(id, 'latest', 0).then(({ offset }) => offset, asNotLeader),
    read: (offset, maxBytes) =>
      reader.readPartition(id, offset, maxBytes).then(({ batches }) => batches, asNotLeader),
    async append(batch, expectedOffset) {
      if (signal.aborted) throw HighwaterError.from(NOT_LEADER);
      const target = { key, awaitCommit: true, expectedOffset };
      const result = await deliver(context, { id, target }, batch, clock.monotonicMs(), signal);
      if (typeof result !== 'number') asNotLeader(HighwaterError.from(result));
    },
    beforeSending: (send) => forwarder.beforeSending(destination, send),
  };
}

export function deadLetterTopics(
  context: QueueContext,
  { topic: source }: Subscription,
  partition: number,
  signal: AbortSignal,
): DeadLetterTopics {
  const { metadata, router, reader, admin, clock } = context;
  const isDeleted = (topicId: string): boolean => metadata.image.deletions.has(topicId);
  const create = (name: string): Promise<TopicRecord> => {
    const minIsr = source.config['min.insync.replicas'];
    return admin.ensure(name, {
      partitions: 1,
      replicationFactor: replicaCountOf(metadata.image, source),
      config: {
        'cleanup.policy': 'delete',
        'retention.ms': '-1',
        'retention.bytes': '-1',
        'flush.before.ack': 'true',
        ...(minIsr && { 'min.insync.replicas': minIsr }),
      },
    });
  };
  return {
    isDeleted,
    async open(name) {
      const topic = router.findTopic(name) ?? (await create(name));
      return { topic: topic.name, topicId: topic.id, partition: partition % topic.partition_count };
    },
    async append(id, batch) {
      if (signal.aborted) throw HighwaterError.from(NOT_LEADER);
      const target = { key: partitionKey(id.topicId, id.partition), awaitCommit: true };
      const result = await deliver(context, { id, target }, batch, clock.monotonicMs(), signal);
      if (typeof result !== 'number') throw HighwaterError.from(result);
      return result;
    },
    async read({ topic, topicId, partition }, offset, untilOffset) {
      if (isDeleted(topicId)) return Buffer.alloc(0);
      const id = { topic, topicId, partition };
      const { startOffset, highWatermark } = await reader.readPartition(id, 'earliest', 0);
      const position = Math.max(offset, startOffset);
      if (position >= Math.min(untilOffset, highWatermark)) return Buffer.alloc(0);
      return Buffer.concat(
        (await reader.readPartition(id, position, DEAD_LETTER_READ_BYTES, untilOffset)).batches,
      );
    },
  };
}
