import type { Deserializer, PartitionOffset, RecordHeader, Serializer } from '@highwater/client';

/** What an operator's function gets after the record's value. */
export interface RecordInfo {
  readonly key: string | null;
  /** The event time, in epoch milliseconds. */
  readonly timestamp: number;
  readonly headers: readonly RecordHeader[];
}

export type Mapper<Value, Result> = (value: Value, record: RecordInfo) => Result;

export type Joiner<Left, Right, Result> = (left: Left, right: Right, record: RecordInfo) => Result;

/** Whether a tombstone comes as a value of null, is left out, or fails its record. */
export type Tombstones = 'keep' | 'skip' | 'fail';

export interface SourceOptions<Value> {
  /** Default: `'fail'` for a typed topic, and `'keep'` for a topic's name. */
  tombstones?: Tombstones;
  /** Gives the event time, in epoch milliseconds. Default: the record's timestamp. */
  timestamp?: Mapper<Value, number>;
  /** How far ahead of this machine's clock `timestamp` may be. Default: 3,600,000. */
  maxFutureMs?: number;
  /** Default: `deserializers.text`. */
  keyDeserializer?: Deserializer<string>;
  /** Default: `deserializers.json`. */
  valueDeserializer?: Deserializer<Value>;
}

export interface TableOptions<Value> {
  /** Turns a stream's key into the bytes of the table's key, if those are not text. */
  keySerializer?: Serializer<string>;
  /** Default: `deserializers.json`. */
  valueDeserializer?: Deserializer<Value>;
}

export interface SinkOptions<Value> {
  /** Default: the bytes that the key was read from, and text for a new key or a group's. */
  keySerializer?: Serializer<string>;
  /** Default: the bytes that the value was read from, and `serializers.json` for a new or changed value. */
  valueSerializer?: Serializer<NonNullable<Value>>;
}

export interface JoinOptions {
  /** Names the join in `stats`, and its repartition topic if it needs one. Default: `join-` and the table's name. */
  name?: string;
}

/** Give either `withinMs`, or one or both of `beforeMs` and `afterMs`. The bounds are included. */
export type StreamJoinOptions = StreamJoinSettings &
  ({ withinMs: number } | { beforeMs: number } | { afterMs: number });

interface StreamJoinSettings {
  /** Names the join's internal topics, so it must stay the same from run to run. */
  name: string;
  /** How far apart the event times of a pair may be. */
  withinMs?: number;
  /** How long before the left record the right one may be. Default: 0. */
  beforeMs?: number;
  /** How long after the left record the right one may be. Default: 0. */
  afterMs?: number;
  /** How far a record may be behind its own side's stream time, and not be late. */
  graceMs: number;
  /**
   * How long a side must be read to its end and silent, before it takes the other side's time. Default: `Infinity` for
   * `join`, and otherwise `graceMs` or one minute, whichever is longer.
   */
  maxIdleMs?: number;
}

/** Whether a windowed aggregation gives a result for every record, or one for each window when that closes. */
export type Emit = 'updates' | 'final';

interface WindowOptions {
  /** How long after its end, in stream time, a window still takes records. */
  graceMs: number;
  /** Default: `'updates'`. */
  emit?: Emit;
  /**
   * How long a merged input must be read to its end and silent, before windows close without it. Default: `graceMs` or
   * one minute, whichever is longer.
   */
  maxIdleMs?: number;
}

export interface Windows extends WindowOptions {
  sizeMs: number;
  /** How far apart windows start. Default: `sizeMs`, so that they do not overlap. */
  advanceMs?: number;
}

export interface SessionWindows extends WindowOptions {
  /** The longest pause between two records of one session. */
  gapMs: number;
}

/** The total of one session. `start` and `end` are the event times of its first record and of its last. */
export interface Session<Value> {
  start: number;
  end: number;
  value: Value;
}

/** The total of one window, which covers the times from `start` up to, and not including, `end`. */
export interface Windowed<Value> {
  start: number;
  end: number;
  value: Value;
}

/** A record that came after some of its windows had closed. Its topic, partition and offset are the input record's. */
export interface LateRecord extends PartitionOffset {
  /** The name of the aggregation, or of the join. */
  aggregation: string;
  key: string;
  timestamp: number;
  /** How many of the record's windows had closed. The record still counts in its other windows. */
  missedWindows: number;
}
