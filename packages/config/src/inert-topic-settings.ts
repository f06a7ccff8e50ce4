import { LONG_MAX_TEXT } from '@highwater/protocol';
import type { Setting } from './settings/index.ts';
import { boolean, integer, listOf, MAX_INT32, oneOf, type ValueType } from './value-types.ts';

/**
 * A topic setting of Kafka's that has no effect in Highwater. The setting is still checked, stored and shown.
 * Its default is Kafka's. Keys that Kafka 4 dropped have none, and are shown only when set. Its description says why
 * it can be ignored or, if it has `refuses`, why those values cannot.
 */
export interface InertSetting extends Setting {
  /** The values that promise something that Highwater would not do. */
  readonly refuses?: { readonly values: string; test(value: unknown): boolean };
}

/** Java's Long.MAX_VALUE, which is how Kafka says "never". */
export const NEVER = LONG_MAX_TEXT;

const ANY_LIMIT = {
  values: `any but ${NEVER}`,
  test: (value: unknown): boolean => value !== Number.MAX_SAFE_INTEGER,
};

const matching = (pattern: RegExp, allowed: string): ValueType<string> => ({
  allowed,
  parse: (text) => (pattern.test(text) ? text : undefined),
});

const NOT_RECOMPRESSED = 'Batches are stored and served as their producer compressed them.';
const SYNCED = 'Any limit turns on `flush.before.ack`, which syncs every write.';
const TIERED = 'It applies only to tiered storage.';
const OLD_TIMESTAMPS = 'Records are not refused for being old.';

const THROTTLED_REPLICAS: InertSetting = {
  type: listOf(matching(/^(\*|\d{1,10}:\d{1,10})$/, 'partition:broker, or *')),
  default: '',
  description: 'Every replica that a move is copying is throttled, and no other.',
};

export const INERT_TOPIC_SETTINGS: ReadonlyMap<string, InertSetting> = new Map(
  Object.entries<InertSetting>({
    'compression.gzip.level': { type: integer(-1, 9), default: '-1', description: NOT_RECOMPRESSED },
    'compression.lz4.level': { type: integer(1, 17), default: '9', description: NOT_RECOMPRESSED },
    'compression.type': {
      type: oneOf('producer', 'gzip', 'snappy', 'lz4', 'zstd', 'uncompressed'),
      default: 'producer',
      description: NOT_RECOMPRESSED,
      // A codec only saves space, whereas this promises that readers need none.
      refuses: { values: 'uncompressed', test: (value) => value === 'uncompressed' },
    },
    'compression.zstd.level': { type: integer(-131_072, 22), default: '3', description: NOT_RECOMPRESSED },
    'file.delete.delay.ms': {
      type: integer(0),
      default: '60000',
      description: 'Files are deleted with no delay.',
    },
    'flush.messages': { type: integer(1), default: NEVER, description: SYNCED },
    'flush.ms': { type: integer(0), default: NEVER, description: SYNCED },
    'follower.replication.throttled.replicas': THROTTLED_REPLICAS,
    'leader.replication.throttled.replicas': THROTTLED_REPLICAS,
    'local.retention.bytes': { type: integer(-2), default: '-2', description: TIERED },
    'local.retention.ms': { type: integer(-2), default: '-2', description: TIERED },
    'max.compaction.lag.ms': {
      type: integer(1),
      default: NEVER,
      description: 'Compaction has no deadline, so a replaced or deleted value could stay for longer.',
      refuses: ANY_LIMIT,
    },
    'message.downconversion.enable': { type: boolean, description: 'There is one record format.' },
    'message.format.version': {
      type: matching(/^\d+(\.\d+){1,3}(-IV\d+)?$/, 'a version of Kafka, such as 3.0-IV1'),
      description: 'There is one record format.',
    },
    'message.timestamp.before.max.ms': {
      type: integer(0),
      default: NEVER,
      description: OLD_TIMESTAMPS,
      refuses: ANY_LIMIT,
    },
    'message.timestamp.difference.max.ms': {
      type: integer(0),
      description: `${OLD_TIMESTAMPS} \`message.timestamp.after.max.ms\` limits the future.`,
      refuses: ANY_LIMIT,
    },
    preallocate: { type: boolean, default: 'false', description: 'Segments grow as they are written.' },
    'remote.log.copy.disable': { type: boolean, default: 'false', description: TIERED },
    'remote.log.delete.on.disable': { type: boolean, default: 'false', description: TIERED },
    'remote.storage.enable': {
      type: boolean,
      default: 'false',
      description: "There is no tiered storage, so every record stays on the brokers' disks.",
      refuses: { values: 'true', test: (value) => value === true },
    },
    'segment.index.bytes': {
      type: integer(4, MAX_INT32),
      default: '10485760',
      description: 'An index grows with its segment.',
    },
    'segment.jitter.ms': { type: integer(0), default: '0', description: 'Segments roll with no jitter.' },
  }),
);

/**
 * Returns the key that limits unsynced records, if one is set. Highwater meets any such limit by syncing every
 * write.
 */
export function flushLimitIn(overrides: Readonly<Record<string, string>>): string | undefined {
  return ['flush.messages', 'flush.ms'].find((key) => Number(overrides[key]) < Number.MAX_SAFE_INTEGER);
}
