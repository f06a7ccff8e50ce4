import type { Deserializer, PartitionOffset, RecordHeader, Serializer } from '@highwater/client';

/** What an operator's function gets after the record's value. */
export interface RecordInfo {
  readonly key: string | null;
  /** The event time, in epoch milliseconds. */
  readonly timestamp: number;
  readonly headers: readonly RecordHeader[];
}

export type Mapper<Value, Result> = (value: Value, record: RecordInfo) => Result;

export interface SourceOptions<Value> {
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
  /** Names the repartition topic, if the stream needs one. Default: from the table's topic. */
  name?: string;
}

export interface Windows {
  sizeMs: number;
  /** How far apart windows start. Default: `sizeMs`, so that they do not overlap. */
  advanceMs?: number;
  /** How long after its end, in stream time, a window still takes records. */
  graceMs: number;
}

/** The total of one window, which covers the times from `start` up to, and not including, `end`. */
export interface Windowed<Value> {
  start: number;
  end: number;
  value: Value;
}

/** A record that came after some of its windows had closed. Its topic, partition and offset are the input record's. */
export interface LateRecord extends PartitionOffset {
  aggregation: string;
  key: string;
  timestamp: number;
  /** How many of the record's windows had closed. The record still counts in its other windows. */
  missedWindows: number;
}
