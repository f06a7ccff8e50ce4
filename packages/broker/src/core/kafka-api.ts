// The only module of core/ that the Kafka front imports.
//
// A Kafka client sends records to each partition's leader itself, and gets an error code for each partition. So this
// interface is closer to the partitions than the HTTP front's `BrokerApi`, which answers for the whole cluster.

import type { ElectionRequest, TopicPartition } from '@highwater/protocol';
import type { ElectionOutcome, KeyedCommit } from '@highwater/rpc';
import type { RequestMemory } from '../memory/request-memory.ts';
import type { MoveAdmin } from './admin/move-admin.ts';
import type { TopicAdmin } from './admin/topic-admin.ts';
import type { BrokerApi } from './api.ts';
import type { ActiveLink } from './membership/active-link.ts';
import type { LocalMetadata } from './membership/local-metadata.ts';
import type { LocalPartitions } from './partition/kafka-requests/local-partitions.ts';
import type { ShareGroupApi } from './queues/api.ts';
import type { BatchAdmission } from './schemas/enforcement/batch-admission.ts';

/** What the Kafka front asks of a broker. */
export interface KafkaBrokerApi
  extends Pick<BrokerApi, 'consumers' | 'createTopic' | 'describeCluster' | 'monitoring'> {
  readonly metadata: Pick<LocalMetadata, 'image' | 'listen'>;
  readonly partitions: LocalPartitions;
  /** Calls the active coordinator, which keeps groups and transactions. */
  readonly coordinator: Pick<ActiveLink, 'call'>;
  readonly admin: Pick<TopicAdmin, 'createWith' | 'alterWith' | 'delete' | 'describeConfig'>;
  readonly moves: Pick<MoveAdmin, 'alter' | 'setCopyRates'>;
  readonly shareGroups: ShareGroupApi;
  readonly batchAdmission: BatchAdmission;
  readonly requestMemory: RequestMemory;
  electLeaders(partitions: readonly TopicPartition[], request: ElectionRequest): Promise<ElectionOutcome[]>;
  rewindCutCommits(commits: readonly KeyedCommit[]): Promise<KeyedCommit[]>;
}

export type { Alteration } from './admin/topic-admin.ts';
export { unknownTopic } from './forwarding/router.ts';
export { isTransient } from './membership/active-link.ts';
// What a handler does with a `LeaderPartition`, once `partitions.findLeader` has found one.
export { DelayedFetch, PartitionFetch, type ReplyReservation } from './partition/kafka-requests/fetch.ts';
export type { LeaderPartition } from './partition/kafka-requests/leader-partition.ts';
export * from './partition/kafka-requests/offsets.ts';
export * from './partition/kafka-requests/produce.ts';
export * from './partition/kafka-requests/refused-batches.ts';
export * from './partition/kafka-requests/verify-transaction.ts';
export type { Leadership } from './partition/leader/leadership.ts';
export { MAY_BE_REPLACED, mayRefuseSequence } from './partition/requests/append.ts';
export { isPaced, whyNotCommitted } from './partition/requests/delayed-produce.ts';
export type * from './queues/api.ts';
