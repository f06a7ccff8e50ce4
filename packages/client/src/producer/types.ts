import type { HighwaterError } from '@highwater/protocol/portable';
import type { ConnectionOptions } from '../connection-options.ts';
import type { AsyncSerializer } from '../serialization.ts';
import type { Topic, TopicInput, Validator } from '../topic.ts';

export type HeaderValue = string | Uint8Array | null;

export interface RecordHeader {
  key: string;
  /** A consumer gets a string, or bytes if the value is not UTF-8. */
  value: HeaderValue;
}

export interface ProducerRecord<Value = unknown, Key = string> {
  topic: string;
  /** Null is a tombstone. */
  value: Value | null;
  key?: Key | null;
  headers?:
    | readonly RecordHeader[]
    | Readonly<Record<string, HeaderValue>>
    | ReadonlyMap<string, HeaderValue>;
  /** Default: the partitioner's choice, else the key's hash, else round-robin. */
  partition?: number;
  /** Epoch milliseconds. Default: the broker's time. */
  timestamp?: number;
  /** Holds the record back from queues for this long, by the sender's clock. Consumers see it at once. */
  delayMs?: number;
  /** Holds the record back from queues until this time: a `Date`, or epoch milliseconds. */
  deliverAt?: number | Date;
}

/** A record for a typed topic, whose schema gives the value's type. */
export interface TypedProducerRecord<T extends Topic, Key = string>
  extends Omit<ProducerRecord<TopicInput<T>, Key>, 'topic'> {
  topic: T;
}

type RecordFor<T, Value, Key> = T extends Topic ? TypedProducerRecord<T, Key> : ProducerRecord<Value, Key>;

/** The records of a transaction. Each value has the type of its own topic, or else the producer's. */
export type TransactionRecords<Topics extends readonly (string | Topic)[], Value = unknown, Key = string> = {
  [Index in keyof Topics]: { topic: Topics[Index] } & RecordFor<Topics[Index], Value, Key>;
};

type TopicWith<Schema> = { readonly name: string; readonly schema: Schema };

/** A record whose value is the input of its typed topic's schema, or of `Schema`'s default if the topic is a name. */
export interface RecordOfAnyTopic<Schema extends Validator, Key = string>
  extends Omit<TypedProducerRecord<TopicWith<Schema>, Key>, 'topic'> {
  topic: string | TopicWith<Schema>;
}

/**
 * A record for the typed topic that has this schema, or with no schema a `ProducerRecord`. The last overloads of `send`
 * and `transact` take this. So a mock of them still takes a `ProducerRecord`, and their error, which is the only one
 * that TypeScript 7 shows, is about the value.
 */
export type RecordWith<Schema, Value = unknown, Key = string> = Schema extends Validator
  ? TypedProducerRecord<TopicWith<Schema>, Key>
  : ProducerRecord<Value, Key>;

export interface SentRecord {
  topic: string;
  partition: number;
  /** The offset is -1 with `acks: 0`. */
  offset: number;
}

/** Chooses a record's partition. Returning undefined leaves the choice to the default. */
export type Partitioner<Value = unknown, Key = string> = (
  record: ProducerRecord<Value, Key>,
  partitionCount: number,
) => number | undefined;

export interface ProducerOptions<Value = unknown, Key = string> extends ConnectionOptions {
  /** Who must have a record before its promise resolves. Default: `'all'`, every in-sync replica. */
  acks?: 'all' | 1 | 0;
  /** How long a record waits for others to join its batch. Default: 0. */
  lingerMs?: number;
  /** The most bytes in a partition's batch. A larger record goes alone. Default: 256 KiB. */
  batchSize?: number;
  /** The most bytes in a request's body. A larger record is refused. Default: 8 MiB. */
  maxRequestSize?: number;
  /** The most bytes of records that await an answer. Default: 64 MiB. */
  bufferMemory?: number;
  /** How long after `send` a record is given up. Default: 120,000. */
  deliveryTimeoutMs?: number;
  /** How soon added partitions are noticed. Default: 30,000. */
  metadataMaxAgeMs?: number;
  /** Default: `serializers.text`. */
  keySerializer?: AsyncSerializer<Key>;
  /** Default: `serializers.json`. */
  valueSerializer?: AsyncSerializer<Value>;
  partitioner?: Partitioner<Value, Key>;
  /**
   * Called when records have waited a second or more and are still being tried, as when no broker answers. Default:
   * `process.emitWarning`.
   */
  onWarning?: (warning: HighwaterError) => void;
}
