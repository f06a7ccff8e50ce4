import {
  boolean,
  cleanupPolicy,
  directory,
  fraction,
  integer,
  MAX_INT32,
  oneOf,
  optional,
  plainText,
} from '../value-types.ts';
import { ACCESS_SETTINGS } from './access.ts';
import { HTTP_SETTINGS, LISTENER_SETTINGS } from './listener.ts';
import { HOUR_MS, MIB, MINUTE_MS, type Settings } from './setting.ts';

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
  'log.dirs': {
    type: optional(directory),
    default: '',
    synonym: 'log.dir',
    description: 'Where the broker keeps its records. Unset, it is `data/broker-<broker.id>`.',
  },
  'log.dirs.min.free.bytes': {
    type: optional(integer(0)),
    default: '',
    description:
      'The free space below which the broker refuses records. Unset, it is the smaller of 64 MiB and 5% of the file system.',
  },
  'log.scrub.bytes.per.second': {
    type: integer(0),
    default: `${MIB}`,
    description: 'How fast the broker reads its logs in the background to find damage. 0 turns that off.',
  },
  ...LISTENER_SETTINGS,
  ...ACCESS_SETTINGS,
  'replica.move.bytes.per.second': {
    type: integer(1),
    default: `${50 * MIB}`,
    description:
      'The most that the broker sends, and the most that it takes in, for moves that were given no throttle.',
  },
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
      'The most memory for requests in progress, over HTTP and from Kafka clients together. Each kind of request may pass it by one request.',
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
  'log.retention.wait.for.queues': {
    type: boolean,
    default: 'true',
    description: 'Whether retention and compaction wait for the records that a queue has not settled.',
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
  'http.transaction.timeout.ms': {
    type: integer(1, MAX_INT32),
    default: '5000',
    description:
      'How long a transaction over HTTP may stay open, and so how long a dead broker holds readers up. It doubles each time the broker tries again.',
  },
  ...HTTP_SETTINGS,
} as const satisfies Settings;
