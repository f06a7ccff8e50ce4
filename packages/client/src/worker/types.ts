import type { HighwaterError } from '@highwater/protocol/portable';
import type { ConnectionOptions } from '../connection-options.ts';
import type { ConsumedRecord } from '../consumer/types.ts';
import type { AsyncDeserializer } from '../serialization.ts';
import type { Topic, TopicOutput } from '../topic.ts';

/** One delivery of a record to a worker. */
export interface Job<Value = unknown, Key = string> extends ConsumedRecord<Value, Key> {
  /** Counts the deliveries, from 1. */
  attempt: number;
  /**
   * Aborts with a `LockLostError` once the job may go to another worker, or with `REQUEST_TIMED_OUT` after
   * `jobTimeoutMs`. What the handler then does is ignored.
   */
  readonly signal: AbortSignal;
}

/** A job from a typed topic. Among those of several, its `topic` tells the type of its `value`. */
export interface TypedJob<T extends Topic, Key = string> extends Job<TopicOutput<T>, Key> {
  topic: T['name'];
}

export type WorkerTopics = string | Topic | readonly (string | Topic)[];

/** A job from any of these topics. A topic that is not typed has values of `Value`. */
export type JobOf<Topics, Value = unknown, Key = string> = Topics extends readonly (infer T)[]
  ? JobFrom<T, Value, Key>
  : JobFrom<Topics, Value, Key>;

type JobFrom<T, Value, Key> = [T] extends [string]
  ? Job<Value, Key>
  : T extends Topic
    ? TypedJob<T, Key>
    : Job<Value, Key>;

/** A record that is released on its last attempt is dead-lettered, as a rejected one is. */
export type JobOutcome = 'accepted' | 'released' | 'rejected';

export interface WorkerOptions<
  Value = unknown,
  Key = string,
  Topics extends WorkerTopics = string | readonly string[],
> extends ConnectionOptions {
  /** Workers of one queue share its records. A missing queue is created, and starts at the earliest record. */
  queue: string;
  /** With false, a missing queue makes `run()` reject. Default: true. */
  create?: boolean;
  /** A job whose value does not fit its typed topic is dead-lettered at once. */
  topics: Topics;
  /** Returning accepts the job. Throwing releases it for another attempt, unless the error is a `RejectJob`. */
  handler: (job: JobOf<Topics, Value, Key>) => unknown;
  /** The most handlers that run at once. Default: 1. */
  concurrency?: number;
  /** How long a job stays locked after its worker was last heard from. Default: the queue's `lockMs`. */
  lockMs?: number;
  /** After this time, a job's signal aborts, the job is released, and its slot is free. Default: no limit. */
  jobTimeoutMs?: number;
  /** How long a receive waits for records, and so how long `close()` takes on an idle queue. Default: 1,000. */
  maxWaitMs?: number;
  /** Default: `deserializers.text`. */
  keyDeserializer?: AsyncDeserializer<Key>;
  /** Default: `deserializers.json`. */
  valueDeserializer?: AsyncDeserializer<Value>;
  /** Gives `valueDeserializer` the stored bytes of a topic that enforces a schema, and not their JSON. Default: false. */
  wireFormat?: boolean;
  /** Called when the handler or a deserializer throws. Default: `onWarning`. */
  onFailure?: (error: unknown, job: JobOf<Topics, Value, Key>) => void;
  /** Called once the cluster has confirmed a job's outcome. */
  onSettled?: (job: JobOf<Topics, Value, Key>, outcome: JobOutcome) => void;
  /** Called for each lost lock, and for a failure that the worker retries. Default: `process.emitWarning`. */
  onWarning?: (warning: HighwaterError) => void;
}
