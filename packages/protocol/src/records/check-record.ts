import type { Failure } from '../errors.ts';

/** What a topic's settings ask of a record at one moment. */
export interface RecordRules {
  /** `max.message.bytes`, which limits a whole batch. */
  readonly maxBytes: number;
  readonly requireKeys: boolean;
  /** `message.timestamp.after.max.ms`, for the message. */
  readonly maxAheadMs: number;
  /** The latest timestamp that a record may have. This is infinite on a topic with `LogAppendTime`. */
  readonly latestTimestampMs: number;
}

const NEEDS_KEY: Failure = {
  code: 'INVALID_RECORD',
  message: 'The topic is compacted (cleanup.policy), so each record needs a key.',
};

/**
 * Checks one record's key and timestamp, for both fronts. A Kafka client may send -1 for "no timestamp", and an HTTP
 * client may not, so each front gives its own `earliestTimestampMs`.
 */
export function checkRecord(
  hasKey: boolean,
  timestampMs: number,
  earliestTimestampMs: number,
  rules: RecordRules,
): Failure | undefined {
  if (rules.requireKeys && !hasKey) return NEEDS_KEY;
  if (timestampMs >= earliestTimestampMs && timestampMs <= rules.latestTimestampMs) return undefined;
  const message = `The timestamp ${timestampMs} must be in milliseconds since 1970, and at most ${rules.maxAheadMs} ms ahead (message.timestamp.after.max.ms).`;
  return { code: 'INVALID_TIMESTAMP', message };
}

export function checkBatchSize(
  what: 'batch' | 'record',
  sizeBytes: number,
  { maxBytes }: RecordRules,
): Failure | undefined {
  if (sizeBytes <= maxBytes) return undefined;
  const message = `The ${what} takes ${sizeBytes} bytes, and the topic's max.message.bytes is ${maxBytes}.`;
  return { code: 'MESSAGE_TOO_LARGE', message };
}
