import type {
  BalanceRequest,
  ClusterDescription,
  ConfigEntry,
  DrainDescription,
  ElectionRequest,
  ElectionResult,
  Failure,
  KeyRetention,
  MoveDescription,
  MoveOptions,
  NewRecord,
  PlannedMove,
  Reassignment,
  TopicChangePreview,
  TopicDescription,
  TopicPartition,
  TopicSummary,
  ValuePreview,
  WriteTarget,
} from '@highwater/protocol';
import type { LeaderReadReply, LeaderReadRequest, ReadPosition } from '@highwater/rpc';
import type { ConsumerApi } from './consumer-api.ts';
import type { MonitoringApi } from './monitoring/api.ts';
import type { QueueApi } from './queues/api.ts';
import type { SchemaRegistryApi } from './schemas/api.ts';
import type { TransactionRequest, TransactionResult } from './transactions/api.ts';

export type { ReadPosition };

export type Acks = 'all' | 1 | 0;

export interface RecordToWrite extends NewRecord {
  /** If this is undefined, the key picks the partition. A record without a key goes round-robin. */
  readonly partition: number | undefined;
  /** The record as the request had it, if the broker has encoded its value or added a trace context. */
  readonly asSent?: NewRecord;
}

/** A request's `Idempotency-Key`. */
export interface KeyIdentity {
  readonly kind: 'key';
  /** The key, without the quotes and escapes of a structured field. */
  readonly key: string;
  /** The header as it was sent, if that differs. */
  readonly spelling?: string | undefined;
  /** The principal that the key belongs to, on a broker with logins. */
  readonly user?: string | undefined;
  /** `full` if undefined. */
  readonly retention?: KeyRetention | undefined;
  /** A hash of all in the request that decides what is stored. */
  readonly fingerprint: string;
}

/** What makes a client's own retry of a write safe. */
export type WriteIdentity =
  | KeyIdentity
  | {
      /**
       * The client numbers its batches as a Kafka producer does. Each record names its partition, and each
       * partition's records are one batch.
       */
      readonly kind: 'sequence';
      readonly producerId: number;
      readonly partitions: ReadonlyMap<
        number,
        { readonly producerEpoch: number; readonly baseSequence: number }
      >;
    };

export interface WriteFailure extends Failure {
  /** `rejected` is surely not stored; `unknown` may be. */
  readonly outcome: 'rejected' | 'unknown';
}

/** Each array is in the order of the records. */
export interface WriteResult {
  readonly partitions: number[];
  /** An offset is -1 with `acks=0`, and for a record that failed. */
  readonly offsets: number[];
  /** Present when some record failed, with holes for those that were stored. */
  readonly failures?: (WriteFailure | undefined)[];
}

/** A read of one partition, which any broker takes to the leader. */
export interface ReadRequest extends Omit<LeaderReadRequest, 'key' | 'readerCount'> {
  readonly topic: string;
  /** Refuses the read unless the topic has this id. */
  readonly topicId?: string | undefined;
  readonly partition: number;
  readonly minBytes: number;
}

export interface ReadResult extends Omit<LeaderReadReply, 'batches'> {
  readonly topicId: string;
  /** Whole, committed batches, back to back. Under `read_committed`, aborted ones have no records. */
  readonly batches: Buffer;
}

export interface NewTopic {
  readonly name: string;
  readonly partitions?: number | undefined;
  readonly replicationFactor?: number | undefined;
  readonly config?: Readonly<Record<string, string>> | undefined;
}

export interface TopicChange {
  readonly partitions?: number | undefined;
  /** Null returns a key to its default; keys left out stay as they are. */
  readonly config?: Readonly<Record<string, string | null>> | undefined;
}

/** A change resolves once half of the brokers have it on disk. The controller then carries its moves out. */
export interface MovesApi {
  list(): Promise<MoveDescription[]>;
  /** If one reassignment is refused, none starts. */
  reassign(partitions: readonly Reassignment[], options?: MoveOptions): Promise<PlannedMove[]>;
  setReplicationFactor(
    topic: string,
    replicationFactor: number,
    options?: MoveOptions,
  ): Promise<PlannedMove[]>;
  balance(request?: BalanceRequest): Promise<PlannedMove[]>;
  /** Without `partitions`, this and `throttle` apply to every move. */
  cancel(partitions?: readonly TopicPartition[]): Promise<PlannedMove[]>;
  throttle(bytesPerSecond: number, partitions?: readonly TopicPartition[]): Promise<PlannedMove[]>;
  drain(broker: number, options?: MoveOptions): Promise<PlannedMove[]>;
  undoDrain(broker: number): Promise<PlannedMove[]>;
  describeDrain(broker: number): Promise<DrainDescription>;
  /** The broker must be down, and hold no replica. */
  removeBroker(broker: number): Promise<void>;
}

/**
 * What the public fronts ask of a broker. Any broker answers for the whole cluster, and waits through
 * a failover for up to `request.timeout.ms`. Refusals are `HighwaterError`s with messages for users;
 * names, settings, partitions, record sizes and timestamps are all checked here.
 */
export interface BrokerApi {
  readonly consumers: ConsumerApi;
  readonly monitoring: MonitoringApi;
  readonly moves: MovesApi;
  readonly queues: QueueApi;
  readonly schemas: SchemaRegistryApi;

  /**
   * Why this broker cannot serve now, or undefined if it can. Callers without a login read the text, so it names
   * no path, errno or address.
   */
  whyNotReady(): string | undefined;
  /** Brokers' hosts and ports are those of the named listener. */
  describeCluster(listenerName: string): ClusterDescription;

  listTopics(): Promise<TopicSummary[]>;
  describeTopic(name: string): Promise<TopicDescription>;
  /** Resolves once the topic takes writes. */
  createTopic(topic: NewTopic): Promise<TopicDescription>;
  alterTopic(name: string, change: TopicChange): Promise<TopicDescription>;
  /** Checks the change as `alterTopic` does, and says which records it would remove. It changes nothing. */
  previewTopicChange(name: string, change: TopicChange): Promise<TopicChangePreview>;
  deleteTopic(name: string): Promise<void>;
  /** Elections work for the internal topic too. */
  electLeader(topic: string, partition: number, request: ElectionRequest): Promise<ElectionResult>;
  /** Every setting as it applies, with where its value comes from. */
  describeTopicConfig(name: string): Promise<ConfigEntry[]>;
  describeBrokerConfig(brokerId: number): Promise<ConfigEntry[]>;

  /** What a producer needs to place and batch records itself. It creates a missing topic as a write would. */
  prepareWrites(topic: string): Promise<WriteTarget>;
  /** What HTTP readers would get for these JSON texts. It stores nothing, and creates no topic. */
  previewValues(topic: string, values: readonly string[]): Promise<ValuePreview>;

  /**
   * Rejects only if nothing was stored; a bad record is an `InvalidRecordError`. With `acks=0` it
   * resolves once the records are queued, or once they are stored if the request memory has no room for them.
   * With `topicId`, it writes to no other topic of that name, and creates none.
   */
  write(
    topic: string,
    records: readonly RecordToWrite[],
    acks: Acks,
    identity?: WriteIdentity,
    topicId?: string,
  ): Promise<WriteResult>;
  /** Resolves once readers can see it. Any rejection but a `TransactionError` that says otherwise committed nothing. */
  transact(request: TransactionRequest): Promise<TransactionResult>;
  /** An aborted read stops waiting, and resolves with what there is. */
  read(request: ReadRequest, signal?: AbortSignal): Promise<ReadResult>;
}
