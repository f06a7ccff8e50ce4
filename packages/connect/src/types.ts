import type { ConnectionOptions, ConsumedRecord, NewTopic, ProducerRecord } from '@highwater/client';

export type Log = (level: 'info' | 'warning', message: string) => void;

/** A record as it is stored. */
export type RawRecord = ConsumedRecord<Uint8Array, Uint8Array>;

/** A `Uint8Array` value is stored as it is, null as a tombstone, and any other as JSON. */
export interface SourceRecord extends ProducerRecord<unknown, string | Uint8Array> {
  /** Why this input can never be a record. It goes to the dead-letter topic, or else stops the worker. */
  error?: string;
}

/** Stored in one transaction, so it must fit in one request. */
export interface SourceBatch<Position> {
  records: readonly SourceRecord[];
  /** Any JSON that says where to go on after these records. A `bigint` or a `JsonDecimal` in it comes back as one. */
  position: Position;
}

export interface Context {
  /** The connector's name. */
  readonly name: string;
  /** Aborts when the work in hand is no longer wanted. Pass it to whatever waits. */
  readonly signal: AbortSignal;
  readonly log: Log;
}

export interface SourceContext<Position> extends Context {
  /** That of the last stored batch, from any worker. */
  readonly position: Position | undefined;
  readonly hasDeadLetterTopic: boolean;
  /** Leaves a topic that exists as it is. */
  createTopic(topic: NewTopic): Promise<void>;
  /** A topic that is deleted and made again has another id. */
  topicIdOf(topic: string): Promise<string>;
  partitionCountOf(topic: string): Promise<number>;
  /** What a topic holds now, a page at a time. `from` gives the first offset of the partitions that it names. */
  replay(topic: string, from?: ReadonlyMap<number, number>): AsyncIterable<RawRecord[]>;
  /** A few records from an offset that `replay` gave, or none if retention has removed it. */
  recordsAt(topic: string, partition: number, offset: number): Promise<RawRecord[]>;
  /** Whether a record is small enough for its topic. */
  fits(record: SourceRecord): Promise<boolean>;
}

export interface Source<Position = unknown> {
  /**
   * The next batch is asked for only once the cluster has the last. After an error or a change of worker, `read` is
   * called afresh. The worker ends when it returns.
   */
  read(context: SourceContext<Position>): AsyncIterable<SourceBatch<Position>>;
}

export interface Sink<Item = RawRecord> {
  /** Decodes and checks one record, with no I/O. If it throws, the record can never succeed. */
  convert?(record: RawRecord): Item | Promise<Item>;
  /** Resolves once the items are safe. If it throws, it gets them again after a pause. */
  write(items: Item[], context: Context): Promise<void>;
  /** The most items in one `write`. Default: 500. */
  readonly maxBatchRecords?: number;
  close?(): Promise<void>;
}

export interface WorkerOptions extends Pick<ConnectionOptions, 'bootstrap' | 'auth' | 'tls'> {
  /** Workers with one name share the work and the positions. */
  name: string;
  /** Takes the records that can never succeed. With none, such a record stops the worker. */
  deadLetterTopic?: string;
  /** How long a silent worker keeps its work. Default: 10,000. */
  sessionTimeoutMs?: number;
  /** The longest pause between tries. Default: 30,000. */
  maxBackoffMs?: number;
  /** Stops the worker, after the batch in hand. */
  signal?: AbortSignal;
  /** Default: standard error. */
  log?: Log;
}

/**
 * A config file's keys, in any letter case. With no fallback, a key is required. Faults are gathered and reported
 * together, so a wrong value comes back as a placeholder, and the connector is never run.
 */
export interface Settings {
  text(key: string, fallback?: string): string;
  optional(key: string): string | undefined;
  integer(key: string, range: { min: number; max?: number }, fallback?: number): number;
  oneOf<const Choice extends string>(key: string, choices: readonly Choice[], fallback?: Choice): Choice;
  /** Split at the commas that are outside double quotes. */
  list(key: string): string[];
  /** Relative to the config file. */
  path(key: string): string;
  /** Required text that is kept out of the log. */
  secret(key: string): string;
  /** The keys that start with `prefix`, less the prefix. Their values are kept out of the log. */
  secrets(prefix: string): Record<string, string>;
  /** Reports a fault that the other methods cannot see. */
  refuse(key: string, advice: string): void;
}

/** The default export of a module that a config file names. It reads its settings, and opens nothing yet. */
export type Connector = (settings: Settings) => Source<unknown> | Sink<unknown>;
