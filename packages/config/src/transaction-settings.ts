import { integer, MAX_INT32 } from './value-types.ts';

export const COORDINATOR_TRANSACTION_SETTINGS = {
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
} as const;

export const BROKER_TRANSACTION_SETTINGS = {
  'http.transaction.timeout.ms': {
    type: integer(1, MAX_INT32),
    default: '5000',
    description:
      'How long a transaction over HTTP may stay open, and so how long a dead broker holds readers up. It doubles each time the broker tries again.',
  },
} as const;
