import type {
  BalanceRequest,
  DrainDescription,
  MoveDescription,
  MoveOptions,
  NewTopicBody,
  PlannedMove,
  QueueResetBody,
  Reassignment,
  ResetBody,
  TopicChangeBody,
} from '@highwater/protocol/portable';

export type { BalanceRequest, DrainDescription, MoveDescription, MoveOptions, PlannedMove, Reassignment };

/** The value of a setting. A number past 2^53 needs a bigint or a string. */
export type SettingValue = string | number | bigint | boolean;

export interface TopicChange extends Pick<TopicChangeBody, 'partitions'> {
  /** Null puts a setting back to its default. Settings that are not named stay as they are. */
  config?: Record<string, SettingValue | null>;
}

/** A field that is left out takes the brokers' default. */
export interface NewTopic extends Omit<NewTopicBody, 'config'> {
  config?: Record<string, SettingValue>;
}

export interface OffsetReset extends Omit<ResetBody, 'to'> {
  /** A time is epoch milliseconds, or ISO 8601 with a zone. An offset or a shift past the log stops at its edge. */
  to: 'earliest' | 'latest' | number | { timestamp: number | string } | { shiftBy: number };
}

export interface QueueReset extends Omit<QueueResetBody, 'to'> {
  /** A time is epoch milliseconds, or ISO 8601 with a zone. */
  to: 'earliest' | 'latest' | { timestamp: number | string };
}

export interface TypedTopicOptions extends Omit<NewTopic, 'name'> {
  /** Registers the topic's JSON Schema, and has the brokers refuse every value that does not fit it. Default: false. */
  enforceSchema?: boolean;
}

export interface RegistrationOptions {
  /** Also sets the topic's `value.schema.validation`, so that the brokers refuse what does not fit. Default: false. */
  enforce?: boolean;
}

export interface SchemaRegistration extends RegistrationOptions {
  /** The schema's text, or the bytes of its file. For Avro and JSON Schema it may also be the parsed JSON. */
  schema: string | Uint8Array | object;
  schemaType: 'AVRO' | 'JSON' | 'PROTOBUF';
  references?: readonly { name: string; subject: string; version: number }[];
}
