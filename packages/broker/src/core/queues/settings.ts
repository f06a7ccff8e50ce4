import { deadLetterTopicOf, type QueueKey, resolveQueueConfig } from '@highwater/config';
import type { QueueRecord } from '@highwater/metadata';
import type { Backoff, Isolation, QueueChange } from '@highwater/protocol';
import { getOrInsert } from '@highwater/runtime';
import type { QueueAlteration } from './api.ts';

/** A queue's settings in force, under the names that the HTTP API gives them. */
export interface QueueSettings {
  readonly name: string;
  readonly maxAttempts: number;
  readonly backoff: Backoff;
  /** A Kafka client expects a released record back at once, so it gets a back-off only if the queue sets one. */
  readonly backsOffKafkaReleases: boolean;
  readonly lockMs: number;
  readonly maxLocks: number;
  readonly deadLetterTopic: string;
  readonly orderByKey: boolean;
  readonly isolation: Isolation;
}

const RESOLVED = new WeakMap<QueueRecord, QueueSettings>();

export function settingsOf(queue: QueueRecord): QueueSettings {
  return getOrInsert(RESOLVED, queue, () => {
    const config = resolveQueueConfig(queue.config);
    const initialMs = config['queue.backoff.initial.ms'];
    const maxMs = config['queue.backoff.max.ms'];
    return {
      name: queue.name,
      maxAttempts: config['share.delivery.count.limit'],
      backoff: {
        initialMs,
        multiplier: config['queue.backoff.multiplier'],
        // The default maximum must not shorten a first back-off that the user chose.
        maxMs: 'queue.backoff.max.ms' in queue.config ? maxMs : Math.max(maxMs, initialMs),
      },
      backsOffKafkaReleases: 'queue.backoff.initial.ms' in queue.config,
      lockMs: config['share.record.lock.duration.ms'],
      maxLocks: config['share.partition.max.record.locks'],
      deadLetterTopic: deadLetterTopicOf(queue),
      orderByKey: config['queue.order.by.key'],
      isolation: config['share.isolation.level'],
    };
  });
}

/** How long a record waits after its attempt of that number has failed. */
export function backoffMs({ initialMs, multiplier, maxMs }: Backoff, attempt: number): number {
  return initialMs === 0 ? 0 : Math.round(Math.min(maxMs, initialMs * multiplier ** (attempt - 1)));
}

/** Translates the body of a PUT into the names under which settings are stored. */
export function alterationOf({ backoff, ...change }: QueueChange): QueueAlteration {
  const values: Partial<Record<QueueKey, string | number | boolean | null | undefined>> = {
    'share.delivery.count.limit': change.maxAttempts,
    'share.record.lock.duration.ms': change.lockMs,
    'errors.deadletterqueue.topic.name': change.deadLetterTopic,
    'queue.order.by.key': change.orderByKey,
    'queue.backoff.initial.ms': backoff === null ? null : backoff?.initialMs,
    'queue.backoff.multiplier': backoff === null ? null : backoff?.multiplier,
    'queue.backoff.max.ms': backoff === null ? null : backoff?.maxMs,
  };
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return {
    setConfig: Object.fromEntries(
      given.flatMap(([key, value]) => (value === null ? [] : [[key, String(value)]])),
    ),
    resetConfig: given.flatMap(([key, value]) => (value === null ? [key] : [])),
  };
}
