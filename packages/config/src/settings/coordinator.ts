import { integer, MAX_INT32, optional } from '../value-types.ts';
import { HOUR_MS, MIB, MINUTE_MS, type Settings } from './setting.ts';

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
    default: `${256 * MIB}`,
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
  'transaction.max.timeout.ms': {
    type: integer(1, MAX_INT32),
    default: '900000',
    description: 'The longest transaction timeout that a Kafka producer may ask for.',
  },
  'transactional.id.expiration.ms': {
    type: integer(1),
    default: '604800000',
    description: 'How long a transactional id with no open transaction is remembered.',
  },
  'coordinator.max.transactional.ids': {
    type: integer(1),
    default: '100000',
    description: 'The most transactional ids. New ones are refused beyond it.',
  },
} as const satisfies Settings;
