// What the two fronts ask of queues. Refusals are `HighwaterError`s with messages for users.

import type { QueueRecord, TopicRecord } from '@highwater/metadata';
import type {
  PartitionOffset,
  QueueChange,
  QueueDescription,
  QueueSummary,
  RedriveReply,
  SettleBody,
  SettleReply,
  TopicPartition,
} from '@highwater/protocol';
import type { Acquired, AlterQueueRequest } from '@highwater/rpc';
import type { Notifier } from '@highwater/runtime';

export type { Acquired };

export interface ReceiveRequest {
  readonly queue: string;
  readonly topics: readonly string[];
  readonly maxRecords: number;
  /** Counts the records' stored bytes. The first record comes whatever its size. */
  readonly maxBytes: number;
  readonly waitMs: number;
  /** With false, a queue that does not exist is an error. */
  readonly create?: boolean | undefined;
  readonly lockMs?: number | undefined;
}

/** The records of one partition that a receive has locked. */
export interface Delivery extends TopicPartition {
  /** Uncompressed batches, one to a buffer, that hold exactly the locked records, in order of offset. */
  readonly batches: readonly Buffer[];
  /** This list and the next have one item for each record. */
  readonly receipts: readonly string[];
  readonly attempts: readonly number[];
}

export interface ReceiveResult {
  readonly deliveries: readonly Delivery[];
  readonly lockMs: number;
  /** Whether as many records again are known to be available. */
  readonly hasMore: boolean;
  /** The topics that do not exist. A receive waits for them to be created, as a poll does. */
  readonly missingTopics: readonly string[];
}

export interface QueueReset {
  readonly to: 'earliest' | 'latest' | { readonly timestampMs: number };
  /** Every topic that the queue reads, if undefined. */
  readonly topic?: string | undefined;
  readonly dryRun?: boolean | undefined;
}

/** Queues as the HTTP front sees them. Any broker answers for the whole cluster. */
export interface QueueApi {
  /** Creates the queue, and starts it on a topic, at first use. An aborted receive resolves to no records. */
  receive(request: ReceiveRequest, signal?: AbortSignal): Promise<ReceiveResult>;
  /** Unlocks records that never reached their worker, and does not count their attempt. It never rejects. */
  giveBack(queue: string, deliveries: readonly Delivery[]): Promise<void>;
  /** Resolves once the settlements are replicated. After a rejection, some of them may have taken effect. */
  settle(queue: string, settlements: SettleBody): Promise<SettleReply>;
  /** The topics that the receipts belong to, as far as this broker knows. */
  topicsOfReceipts(settlements: SettleBody): string[];
  /** Creates the queue if it is missing. */
  alter(queue: string, change: QueueChange): Promise<QueueDescription>;
  describe(queue: string): Promise<QueueDescription>;
  list(): Promise<QueueSummary[]>;
  delete(queue: string): Promise<void>;
  /** Sends the queue's dead letters back to it. */
  redrive(queue: string): Promise<RedriveReply>;
  /** Forgets the delivery state, with its locks, and resolves to the offsets that the queue goes on from. */
  reset(queue: string, reset: QueueReset): Promise<PartitionOffset[]>;
  /** Stops reading the topic, and forgets its delivery state. */
  removeTopic(queue: string, topic: string): Promise<void>;
}

export interface AcquireOptions {
  readonly maxRecords: number;
  /** The first record comes whatever its size. */
  readonly maxBytes: number;
  /** The queue's own if undefined. */
  readonly lockMs?: number | undefined;
  /** The Kafka member that holds the lock, or the id of an HTTP receive. */
  readonly member: string;
  /** Passes `maxRecords` to reach the end of a batch, as Kafka's `batch_optimized` mode does (KIP-1206). */
  readonly wholeBatches?: boolean | undefined;
  /**
   * A record on its last attempt goes out alone, as in Kafka. A consumer that crashes on a record releases all that it
   * holds, so the others would otherwise be dead-lettered with it.
   */
  readonly isolatesLastAttempts?: boolean | undefined;
}

/** `gap` says that the member found no record at the offset. */
export type AcknowledgeType = 'gap' | 'accept' | 'release' | 'reject' | 'renew';

export interface AcknowledgementBatch {
  readonly firstOffset: number;
  readonly lastOffset: number;
  /** One type for the whole range, or one for each offset. */
  readonly types: readonly AcknowledgeType[];
}

/**
 * One queue's view of one partition, at the partition's leader. Each method changes the state before its first wait,
 * and resolves once the change is replicated. Calls that are made in the same tick share one write.
 */
export interface SharePartitionApi {
  /** How many records `acquire` could lock now. It is at least 1 if there are any, but may be too low. */
  readonly availableCount: number;
  /** An ended share partition refuses every call with a retriable error. Open the partition again. */
  readonly ended: boolean;
  /** Is notified when records become available, and at the end. */
  readonly changed: Notifier;
  /** Does not wait for new records. */
  acquire(options: AcquireOptions): Promise<Acquired>;
  /** Changes nothing, and rejects with `INVALID_RECORD_STATE`, unless the member holds every record. */
  acknowledge(member: string, batches: readonly AcknowledgementBatch[]): Promise<void>;
  /** Releases all that the member holds, when its share session closes. */
  releaseAll(member: string): Promise<void>;
  /** Unlocks records that never reached their member, and does not count their attempt. */
  giveBack(acquired: Acquired): Promise<void>;
}

export type QueueAlteration = Pick<AlterQueueRequest, 'setConfig' | 'resetConfig' | 'validateOnly'>;

/** Queues as the Kafka front sees them. The queues' own records are in the broker's metadata image. */
export interface ShareGroupApi extends Pick<QueueApi, 'describe' | 'delete'> {
  /** Creates the queue and its state topics where they are missing, and waits until this broker's image has them. */
  subscribe(queue: string, topics: readonly TopicRecord[]): Promise<QueueRecord>;
  /** Forgets the queue's state for these topics. */
  unsubscribe(queue: string, topics: readonly TopicRecord[]): Promise<void>;
  /** Checks the keys and the values. It creates the queue if it is missing. */
  alterConfig(queue: string, alteration: QueueAlteration): Promise<void>;
  /** Forgets the partition's delivery state at its leader, and goes on from the offset. It subscribes if it must. */
  resetOffset(queue: string, topic: TopicRecord, partition: number, offset: number): Promise<void>;
  /**
   * Finds the share partition of a partition that this broker leads, and waits up to `waitMs` for its state to load.
   * Rejects with `NOT_LEADER_OR_FOLLOWER`, or with `REQUEST_TIMED_OUT` while it loads or the queue is not subscribed.
   */
  open(queue: QueueRecord, topic: TopicRecord, partition: number, waitMs: number): Promise<SharePartitionApi>;
}
