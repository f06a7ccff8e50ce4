import { ACCESS_SETTINGS } from './access-settings.ts';
import { endpoint, type Listener, reachableHost, type SecurityProtocol } from './addresses.ts';
import { DISK_SETTINGS } from './disk-settings.ts';
import { HTTP_SETTINGS, LISTENER_SETTINGS } from './listener-settings.ts';
import { METRICS_SETTINGS } from './metrics-settings.ts';
import { MOVE_SETTINGS } from './move-settings.ts';
import { TLS_SETTINGS } from './tls-settings.ts';
import { BROKER_TRANSACTION_SETTINGS, COORDINATOR_TRANSACTION_SETTINGS } from './transaction-settings.ts';
import {
  boolean,
  cleanupPolicy,
  fraction,
  integer,
  MAX_INT32,
  oneOf,
  optional,
  plainText,
  storeUrl,
  type ValueType,
} from './value-types.ts';

/**
 * The declaration of one setting, like a key of Kafka's `ConfigDef`. The tables in docs/configuration.md are
 * generated from these.
 */
export interface Setting<T = unknown> {
  readonly type: ValueType<T>;
  /** The default, as it would be written in a file. A setting without a default is required. */
  readonly default?: string;
  readonly description: string;
  readonly synonym?: string;
  /** Keys that give the same time in a larger unit, finest first, with that unit in milliseconds. */
  readonly coarser?: Readonly<Record<string, number>>;
}

export type Settings = Readonly<Record<string, Setting>>;

export type ValuesOf<Table extends Settings> = {
  readonly [Key in keyof Table]: Table[Key] extends Setting<infer T> ? T : never;
};

const MIB = 1024 * 1024;
const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

export const SERVICE_SETTINGS = {
  'metadata.url': {
    type: storeUrl,
    description: 'The metadata store. Every service of a cluster names the same one.',
  },
  'internal.listener': {
    type: endpoint,
    default: '127.0.0.1:0',
    description: 'Where other services call this one. Port 0 picks a free port.',
  },
  'internal.advertised.host': {
    type: optional(reachableHost),
    default: '',
    description:
      "The host that other services are told to call. Unset, it is the host of `internal.listener` or, for a wildcard, this machine's first non-loopback address.",
  },
  ...METRICS_SETTINGS,
  ...TLS_SETTINGS,
  'broker.session.timeout.ms': {
    type: integer(100, MAX_INT32),
    default: '4000',
    description: 'How long a silent service keeps its lease in the metadata store.',
  },
  'log.level': {
    type: oneOf('debug', 'info', 'warn', 'error', 'silent'),
    default: 'info',
    description: 'The least severe messages that the service prints.',
  },
  'delete.topic.enable': {
    type: boolean,
    default: 'true',
    description: 'Whether topics can be deleted.',
  },
  'unclean.leader.election.enable': {
    type: boolean,
    default: 'false',
    description:
      'Whether an out-of-sync replica may lead when no other can. That loses acknowledged records.',
  },
} as const satisfies Settings;

export const CONTROLLER_SETTINGS = {
  'auto.leader.rebalance.enable': {
    type: boolean,
    default: 'true',
    description: "Whether leadership returns to each partition's first replica.",
  },
  'leader.imbalance.check.interval.seconds': {
    type: integer(1, 86_400),
    default: '5',
    description: 'How often the controller looks for leaderships to return.',
  },
} as const satisfies Settings;

export const COORDINATOR_SETTINGS = {
  'group.max.size': {
    type: integer(1, MAX_INT32),
    default: '1000',
    description: 'The most members of one group.',
  },
  'group.min.session.timeout.ms': {
    type: integer(1, MAX_INT32),
    default: '1000',
    description: 'The shortest session timeout that a member may ask for.',
  },
  'group.max.session.timeout.ms': {
    type: integer(1, MAX_INT32),
    default: `${30 * MINUTE_MS}`,
    description: 'The longest session timeout that a member may ask for.',
  },
  'group.initial.rebalance.delay.ms': {
    type: integer(0, MAX_INT32),
    default: '0',
    description: 'How long an empty group waits for more Kafka members after each one that joins.',
  },
  'offset.metadata.max.bytes': {
    type: integer(0, 32_767),
    default: '4096',
    description: 'The longest metadata that a Kafka client may commit with an offset.',
  },
  'offsets.retention.minutes': {
    type: optional(integer(1, MAX_INT32)),
    default: '',
    description:
      "How long a group's offsets in a topic are kept once no member reads it and nobody commits in it. Unset, they never expire.",
  },
  'offsets.retention.check.interval.ms': {
    type: integer(1, MAX_INT32),
    default: `${10 * MINUTE_MS}`,
    description:
      'How long a group with no members and no offsets is kept. Expiry is checked ten times as often, and at least once a minute.',
  },
  'coordinator.max.metadata.bytes': {
    type: integer(1),
    default: `${256 * 1024 * 1024}`,
    description:
      "The most bytes of Kafka clients' member metadata, assignments and offset metadata, over all groups.",
  },
  'coordinator.max.groups': {
    type: integer(1),
    default: '100000',
    description:
      'The most groups. Beyond it, a new one replaces one that has no members and no offsets, or is refused.',
  },
  'coordinator.max.offsets': {
    type: integer(1),
    default: '2000000',
    description: 'The most committed offsets, over all groups. New ones are refused beyond it.',
  },
  'idempotency.key.retention.ms': {
    type: integer(1),
    default: `${24 * HOUR_MS}`,
    description: 'How long an `Idempotency-Key` is remembered. Keep `producer.id.expiration.ms` as long.',
  },
  'idempotency.max.keys': {
    type: integer(1),
    default: '10000000',
    description: 'The most keys remembered, over all users and topics. New ones get 429 beyond it.',
  },
  ...COORDINATOR_TRANSACTION_SETTINGS,
} as const satisfies Settings;

export const BROKER_SETTINGS = {
  'broker.id': {
    type: integer(0, MAX_INT32),
    synonym: 'node.id',
    description: "The broker's number, unique in the cluster.",
  },
  'broker.rack': {
    type: optional(plainText),
    default: '',
    description: "The broker's rack or zone. A partition's replicas are spread over racks.",
  },
  ...DISK_SETTINGS,
  ...LISTENER_SETTINGS,
  ...ACCESS_SETTINGS,
  ...MOVE_SETTINGS,
  'num.partitions': {
    type: integer(1, MAX_INT32),
    default: '1',
    description: 'The partition count of a topic created without one.',
  },
  'default.replication.factor': {
    type: integer(1, 32_767),
    default: '3',
    description: 'The replica count of a topic created without one.',
  },
  'min.insync.replicas': {
    type: optional(integer(1, 32_767)),
    default: '',
    description:
      'The fewest in-sync replicas that `acks=all` needs. Unset, it is half the replicas, rounded up.',
  },
  'auto.create.topics.enable': {
    type: boolean,
    default: 'true',
    description: 'Whether a write to a missing topic creates it.',
  },
  'flush.before.ack': {
    type: boolean,
    default: 'true',
    description: 'Whether a replica syncs a record to disk before the record counts as held.',
  },
  'replica.lag.time.max.ms': {
    type: integer(1, MAX_INT32),
    default: '10000',
    description: 'A follower that has not caught up for this long is no longer in sync.',
  },
  'replica.lag.max.messages': {
    type: optional(integer(1)),
    default: '',
    description:
      'A follower this many records behind is no longer in sync. A burst of writes can trigger it.',
  },
  'replica.fetch.wait.max.ms': {
    type: integer(1, MAX_INT32),
    default: '500',
    description: "How long a follower's fetch waits for records. At most `replica.lag.time.max.ms`.",
  },
  'replica.fetch.max.bytes': {
    type: integer(1, 64 * MIB),
    default: `${MIB}`,
    description:
      'The most that a follower fetches of one partition at a time. A larger batch still gets through.',
  },
  'replica.fetch.response.max.bytes': {
    // With a batch of the largest size on top, a reply still fits the internal transport's limit.
    type: integer(1, 48 * MIB),
    default: `${10 * MIB}`,
    description:
      'The most that a follower fetches from one leader at a time. A larger batch still gets through.',
  },
  'request.timeout.ms': {
    type: integer(1, MAX_INT32),
    default: '30000',
    description: 'How long the broker works on a request, retries included.',
  },
  'queued.max.request.bytes': {
    type: integer(1),
    default: `${64 * MIB}`,
    description:
      'The most bytes of writes that the broker holds in progress, over HTTP and again for Kafka clients.',
  },
  'queued.max.response.bytes': {
    type: integer(1),
    default: `${64 * MIB}`,
    description:
      'Bytes of replies that the broker holds for Kafka clients to read. Small ones get a quarter more.',
  },
  'socket.request.max.bytes': {
    // Above this limit, the first byte of a frame's length could be mistaken for the start of an HTTP request.
    type: integer(1, 128 * MIB),
    default: `${100 * MIB}`,
    description: "The largest request from a Kafka client. A larger one closes the client's connection.",
  },
  'fetch.max.bytes': {
    type: integer(1024, MAX_INT32),
    default: `${16 * MIB}`,
    description: "The most records in a reply to a Kafka client's fetch. A larger batch still gets through.",
  },
  'message.max.bytes': {
    type: integer(1, 64 * MIB),
    default: '1048588',
    description: 'The largest record batch.',
  },
  'log.segment.bytes': {
    type: integer(64, MAX_INT32),
    default: `${1024 * MIB}`,
    description: 'The size at which a new segment file starts.',
  },
  'log.roll.ms': {
    type: integer(1),
    default: `${168 * HOUR_MS}`,
    coarser: { 'log.roll.hours': HOUR_MS },
    description: 'The age at which a new segment file starts.',
  },
  'log.index.interval.bytes': {
    type: integer(0, MAX_INT32),
    default: '4096',
    description: 'The bytes of log between index entries.',
  },
  'log.cleanup.policy': {
    type: cleanupPolicy,
    default: 'delete',
    description: '`delete` removes old segments. `compact` keeps the last record of each key.',
  },
  'log.cleaner.delete.retention.ms': {
    type: integer(0),
    default: `${24 * HOUR_MS}`,
    description: 'How long compaction keeps a tombstone, so that slow readers still see it.',
  },
  'log.cleaner.min.compaction.lag.ms': {
    type: integer(0),
    default: '0',
    description: 'How long a record is safe from compaction.',
  },
  'log.cleaner.min.cleanable.ratio': {
    type: fraction,
    default: '0.5',
    description: 'The share of a log that must be new before it is compacted again.',
  },
  'log.cleaner.backoff.ms': {
    type: integer(1, MAX_INT32),
    default: '2000',
    description: 'How often the broker looks for logs to compact.',
  },
  'log.retention.ms': {
    type: integer(-1),
    default: `${168 * HOUR_MS}`,
    coarser: { 'log.retention.minutes': MINUTE_MS, 'log.retention.hours': HOUR_MS },
    description:
      'How long records are kept, from the later of their timestamp and their storing. -1 keeps them for ever.',
  },
  'log.retention.bytes': {
    type: integer(-1),
    default: '-1',
    description: "The size above which a partition's oldest segments are deleted. -1 sets no limit.",
  },
  'log.retention.check.interval.ms': {
    type: integer(1, MAX_INT32),
    default: '30000',
    description: 'How often the broker looks for segments to delete.',
  },
  'log.message.timestamp.after.max.ms': {
    type: integer(0),
    default: `${HOUR_MS}`,
    description: "How far ahead of the broker's clock a record's timestamp may be.",
  },
  'log.message.timestamp.type': {
    type: oneOf('CreateTime', 'LogAppendTime'),
    default: 'CreateTime',
    description:
      "Whether a record keeps its writer's timestamp, or gets the time at which its leader appends it.",
  },
  'producer.id.expiration.ms': {
    type: integer(1),
    default: `${24 * HOUR_MS}`,
    description: "How long an idle producer's last batches are remembered, so that a retry is stored once.",
  },
  ...BROKER_TRANSACTION_SETTINGS,
  ...HTTP_SETTINGS,
} as const satisfies Settings;

type With<Values, Derived> = Omit<Values, keyof Derived> & Readonly<Derived>;

export type ServiceConfig = With<ValuesOf<typeof SERVICE_SETTINGS>, { 'internal.advertised.host': string }>;

export type ControllerConfig = ServiceConfig & ValuesOf<typeof CONTROLLER_SETTINGS>;

export type CoordinatorConfig = ServiceConfig & ValuesOf<typeof COORDINATOR_SETTINGS>;

export type BrokerConfig = ServiceConfig &
  With<
    ValuesOf<typeof BROKER_SETTINGS>,
    {
      'log.dirs': string;
      /** Each listener's security protocol, by its name. */
      listenerProtocols: ReadonlyMap<string, SecurityProtocol>;
      /** The settings that the operator gave a value, under any of their names. */
      givenKeys: readonly string[];
      /** The exact digits of the settings that are too large for a JavaScript number. */
      largeValues: Readonly<Record<string, string>>;
      /** An address for each of `listeners`, in the same order. Port 0 stands for the port that the system picks. */
      'advertised.listeners': readonly Listener[];
    }
  >;

/** Returns the key and then its other names, in order of precedence. */
export function namesOf(key: string, setting: Setting): string[] {
  return [key, ...(setting.synonym ? [setting.synonym] : []), ...Object.keys(setting.coarser ?? {})];
}
