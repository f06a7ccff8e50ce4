import type {
  AssignmentStrategy,
  HighwaterError,
  Isolation,
  OffsetGap,
  StartFrom,
  TopicPartition,
} from '@highwater/protocol/portable';
import type { ConnectionOptions } from '../connection-options.ts';
import type { DeserializationError } from '../errors.ts';
import type { RecordHeader } from '../producer/types.ts';
import type { AsyncDeserializer } from '../serialization.ts';
import type { Topic, TopicOutput } from '../topic.ts';

export type { GroupCommit } from '@highwater/protocol/portable';

export interface ConsumedRecord<Value = unknown, Key = string> {
  topic: string;
  partition: number;
  offset: number;
  /** Epoch milliseconds. */
  timestamp: number;
  key: Key | null;
  /** Null is a tombstone. */
  value: Value | null;
  headers: RecordHeader[];
}

/** A record of a typed topic. Among those of several, its `topic` tells the type of its `value`. */
export interface TypedRecord<T extends Topic, Key = string> extends ConsumedRecord<TopicOutput<T>, Key> {
  topic: T['name'];
}

/** A record of any of these topics. A topic that is not typed has values of `Value`. */
export type RecordOf<T, Value = unknown, Key = string> = T extends Topic
  ? TypedRecord<T, Key>
  : ConsumedRecord<Value, Key>;

/** A time stands for the first record at or after it. */
export type Position = number | 'earliest' | 'latest' | { timestamp: number };

export interface PartitionPosition extends TopicPartition {
  offset: Position;
}

export interface AssignedPartition<T extends string | Topic = string> {
  topic: T;
  partition: number;
  /** Default: the consumer's `from`. */
  offset?: Position;
}

export interface ConsumerOptions<Value = unknown, Key = string> extends ConnectionOptions {
  /** Consumers of one group share its partitions and its committed offsets. With no group, nothing is committed. */
  group?: string;
  /** Default: a random name. A restart under the same name takes its partitions back at once. */
  member?: string;
  /** Where to start with no committed offset. `'none'` is an error instead. Default: `'earliest'`. */
  from?: StartFrom;
  /** `'read_uncommitted'` also reads open and aborted transactions. Default: `'read_committed'`. */
  isolation?: Isolation;
  /** Default: `'sticky'`. */
  strategy?: AssignmentStrategy;
  /** Commit handled records with each poll, and on closing. Default: true. */
  autoCommit?: boolean;
  /** The most records in one of `batches()`, and without `readAhead` in one poll. Default: 500. */
  maxPollRecords?: number;
  /**
   * Lets a quick loop have larger polls, each fetched while it handles the one before. More records then repeat
   * after a crash. Default: true, unless `maxPollRecords` is given.
   */
  readAhead?: boolean;
  /** The most bytes of keys, values and headers in one poll. A larger first record still comes. Default: 1 MiB. */
  maxBytes?: number;
  /** A poll waits up to `maxWaitMs` for this many bytes. Default: 1. */
  minBytes?: number;
  /** How long a poll waits for `minBytes`. Default: 5,000. */
  maxWaitMs?: number;
  /** How long the group waits for a member that it does not hear from. Default: 10,000. */
  sessionTimeoutMs?: number;
  /** How long the group waits for a member that is alive but does not poll. Default: 300,000. */
  maxPollIntervalMs?: number;
  /** Default: `deserializers.text`. */
  keyDeserializer?: AsyncDeserializer<Key>;
  /** Default: `deserializers.json`. */
  valueDeserializer?: AsyncDeserializer<Value>;
  /** Gives `valueDeserializer` the stored bytes of a topic that enforces a schema, and not their JSON. Default: false. */
  wireFormat?: boolean;
  /** Takes the place of the loop's body for a record that cannot be deserialized, and is awaited. Default: the loop throws. */
  onInvalidRecord?: (error: DeserializationError) => unknown;
  /** Called when the consumer's partitions have changed, and awaited before any record of a new one is handed over. */
  onAssignment?: (partitions: TopicPartition[]) => void;
  /** Called when records were removed before they were read. Default: `onWarning`. */
  onGap?: (gap: OffsetGap) => void;
  /** Called for a failure that the consumer retries, such as no broker answering. Default: `process.emitWarning`. */
  onWarning?: (warning: HighwaterError) => void;
}
