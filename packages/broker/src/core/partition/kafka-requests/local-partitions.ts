import type { TopicRecord } from '@highwater/metadata';
import { type PartitionKey, partitionKey } from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { ClusterContext } from '../../forwarding/context.ts';
import { type DeleteOptions, deleteRecordsAtLeader } from '../requests/delete-records.ts';
import type { LeaderPartition } from './leader-partition.ts';

export type NotLeaderCode =
  'UNKNOWN_TOPIC_OR_PARTITION' | 'NOT_LEADER_OR_FOLLOWER' | 'FENCED_LEADER_EPOCH' | 'UNKNOWN_LEADER_EPOCH';

/** This broker's own replicas, as the Kafka front sees them. Nothing here is forwarded to another broker. */
export class LocalPartitions {
  readonly #context: ClusterContext;

  constructor(context: ClusterContext) {
    this.#context = context;
  }

  /** Whether any log is waiting to be opened. */
  get isOpeningLogs(): boolean {
    return !this.#context.replicas.folders.isIdle;
  }

  /** Finds a partition that this broker leads, or gives Kafka's code for why not. A negative `leaderEpoch` is not checked. */
  findLeader(
    topic: TopicRecord | undefined,
    partition: number,
    leaderEpoch = -1,
  ): LeaderPartition | NotLeaderCode {
    if (!topic || partition < 0 || partition >= topic.partition_count) return 'UNKNOWN_TOPIC_OR_PARTITION';
    const replica = this.#context.replicas.get(partitionKey(topic.id, partition));
    if (!replica) return 'NOT_LEADER_OR_FOLLOWER';
    if (leaderEpoch >= 0 && leaderEpoch !== replica.state.leader_epoch)
      return leaderEpoch < replica.state.leader_epoch ? 'FENCED_LEADER_EPOCH' : 'UNKNOWN_LEADER_EPOCH';
    const { leadership } = replica;
    return leadership ? { replica, leadership } : 'NOT_LEADER_OR_FOLLOWER';
  }

  /**
   * The metadata names a new partition's leader before that broker has opened the log. This moves such logs to the front
   * of the queue, and resolves once they are open or at the timeout. Returns undefined if there is nothing to wait for.
   */
  openFirst(keys: readonly PartitionKey[], timeoutMs: number): Promise<void> | undefined {
    const { replicas, brokerId, clock } = this.#context;
    const opening = [...new Set(keys)].flatMap((key) => {
      const replica = replicas.get(key);
      const isAwaited = replica?.state.leader === brokerId && !replica.storage.log;
      return (isAwaited && replicas.folders.prioritize(replica.id)) || [];
    });
    if (opening.length === 0) return undefined;
    const opened = new Notifier(clock);
    void Promise.all(opening).then(() => opened.notify());
    return opened.wait(timeoutMs);
  }

  /** Undefined if this broker has no open log of the partition. */
  sizeBytesOf(key: PartitionKey): number | undefined {
    return this.#context.replicas.get(key)?.storage.log?.sizeBytes;
  }

  deleteRecords(
    key: PartitionKey,
    below: number | 'high-watermark',
    options: DeleteOptions,
  ): Promise<number> {
    return deleteRecordsAtLeader(this.#context.replicas.get(key), below, options);
  }
}
