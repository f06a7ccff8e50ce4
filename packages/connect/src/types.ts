import type { ConnectionOptions, ConsumedRecord, NewTopic, ProducerRecord } from '@highwater/client';

export type Log = (level: 'info' | 'warning', message: string) => void;

/** A record with its key and value as the bytes that are stored. */
export type RawRecord = ConsumedRecord<Uint8Array, Uint8Array>;

/** A `Uint8Array` value is stored as it is, null as a tombstone, and any other as JSON. */
export interface SourceRecord extends ProducerRecord<unknown, string | Uint8Array> {
  /**
   * Why this input can never be a record. With an error, the record goes to the dead-letter topic or stops the worker.
   */
  error?: string;
  /** Names the input as the subject of a sentence, such as `Line 7`, in case the record can never succeed. */
  origin?: string;
}

/** A batch's records and position are stored in one transaction, so the batch must fit in one request. */
export interface SourceBatch<Position> {
  records: readonly SourceRecord[];
  /**
   * The source offset: any JSON that says where to go on after these records. A `bigint` or a `JsonDecimal` in it comes
   * back with the same type.
   */
  position: Position;
  /** Gives the position to store in its place, if a topic refuses some of the records and they become dead letters. */
  positionWithout?(refused: ReadonlySet<SourceRecord>): Position | Promise<Position>;
}

export interface Context {
  /** The connector's name. */
  readonly name: string;
  /** Aborts when the current work is no longer wanted. Pass it to whatever waits. */
  readonly signal: AbortSignal;
  readonly log: Log;
}

export interface SourceContext<Position> extends Context {
  /** The position of the last batch that any worker stored, or undefined if there has been none. */
  readonly position: Position | undefined;
  readonly hasDeadLetterTopic: boolean;
  /**
   * The compacted topic that holds the position under the key `position`. What is too large for a position can go in
   * records with other keys, in partition 0.
   */
  readonly positionsTopic: string;
  /** Creates a topic, unless it exists. */
  createTopic(topic: NewTopic): Promise<void>;
  /** Gives a topic's id, which changes if the topic is deleted and created again. */
  topicIdOf(topic: string): Promise<string>;
  partitionCountOf(topic: string): Promise<number>;
  /** Reads what a topic holds now, a page at a time. `from` gives the first offset of the partitions that it names. */
  replay(topic: string, from?: ReadonlyMap<number, number>): AsyncIterable<RawRecord[]>;
  /** Reads a few records from an offset that `replay` gave, or none if retention has removed that offset. */
  recordsAt(topic: string, partition: number, offset: number): Promise<RawRecord[]>;
  /** Whether a record is small enough for its topic. */
  fits(record: SourceRecord): Promise<boolean>;
}

/** Reads another system, like a `SourceTask` in Kafka Connect. */
export interface Source<Position = unknown> {
  /**
   * Yields batches. The worker asks for the next batch only once the cluster has stored the last. After an error or a
   * change of worker, `read` is called again. When `read` returns, the worker ends.
   */
  read(context: SourceContext<Position>): AsyncIterable<SourceBatch<Position>>;
}

export interface SinkContext extends Context {
  /** Runs `work` in a span of the record's own trace. Without an OpenTelemetry SDK, it only calls `work`. */
  trace<Result>(record: RawRecord, work: () => Result): Result;
}

/** Writes to another system, like a `SinkTask` in Kafka Connect. */
export interface Sink<Item = RawRecord> {
  /** Decodes and checks one record, with no I/O. If it throws, the record can never succeed. */
  convert?(record: RawRecord): Item | Promise<Item>;
  /** Resolves once the items are safe. If it throws, it is called again with the same items after a pause. */
  write(items: Item[], context: SinkContext): Promise<void>;
  /** The most items in one `write`. Default: 500. */
  readonly maxBatchRecords?: number;
  close?(): Promise<void>;
}

export interface WorkerOptions extends Pick<ConnectionOptions, 'bootstrap' | 'auth' | 'tls'> {
  /** The connector's name. Workers with one name share the work and the positions. */
  name: string;
  /** The topic for records that can never succeed. Without one, such a record stops the worker. */
  deadLetterTopic?: string;
  /** How long a silent worker keeps its work. Default: 10,000. */
  sessionTimeoutMs?: number;
  /** The longest pause between tries. Default: 30,000. */
  maxBackoffMs?: number;
  /** Stops the worker after its current batch. */
  signal?: AbortSignal;
  /** Default: standard error. */
  log?: Log;
}

/**
 * The keys of a properties file, in any letter case. A key with no fallback is required. Faults are gathered and
 * reported together, so a method returns a placeholder for a wrong value, and the connector is then never run.
 */
export interface Settings {
  text(key: string, fallback?: string): string;
  optional(key: string): string | undefined;
  integer(key: string, range: { min: number; max?: number }, fallback?: number): number;
  oneOf<const Choice extends string>(key: string, choices: readonly Choice[], fallback?: Choice): Choice;
  /** Splits the value at the commas that are outside double quotes. */
  list(key: string): string[];
  /** Resolves the value as a path relative to the properties file. */
  path(key: string): string;
  /** Gives required text, and keeps it out of the log. */
  secret(key: string): string;
  /** Gives the keys that start with `prefix`, without the prefix, and keeps their values out of the log. */
  secrets(prefix: string): Record<string, string>;
  /** Reports a fault that the other methods cannot see. */
  refuse(key: string, advice: string): void;
}

/** The default export of a module that a properties file names. It reads its settings, and opens nothing yet. */
export type Connector = (settings: Settings) => Source<unknown> | Sink<unknown>;
