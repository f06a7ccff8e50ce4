import {
  HighwaterError,
  type Isolation,
  isTopicName,
  murmur2,
  nearestKey,
  QUEUE_LIMITS,
} from '@highwater/protocol';
import { quote } from './entries.ts';
import type { Setting, Settings, ValuesOf } from './settings/setting.ts';
import { adviceFor, boolean, integer, MAX_INT32, oneOf, optional, type ValueType } from './value-types.ts';

const DEAD_LETTER_SUFFIX = '.dead-letters';
const MAX_DEAD_LETTER_STEM_LENGTH = 200;
const MAX_SESSION_TIMEOUT_MS = 1_800_000;
const NO_ASSIGNOR = 'It has no effect, since every Kafka member is assigned every partition of its topics.';
const DURATION = /^by_duration:P(?=.)(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/i;
const DURATION_UNITS_MS = [86_400_000, 3_600_000, 60_000, 1000];

export type OffsetReset = 'earliest' | 'latest' | { readonly agoMs: number };

const offsetReset: ValueType<OffsetReset> = {
  allowed: 'earliest, latest, or by_duration: and an ISO 8601 duration, such as by_duration:PT1H',
  parse(text) {
    const parts = DURATION.exec(text)?.slice(1);
    if (!parts) return oneOf('earliest', 'latest').parse(text);
    const agoMs = DURATION_UNITS_MS.reduce(
      (sum, unitMs, index) => sum + unitMs * Number(parts[index] ?? 0),
      0,
    );
    return { agoMs: Math.round(agoMs) };
  },
};

const topicName: ValueType<string> = {
  allowed: 'a topic name that does not start with __',
  parse: (text) => (isTopicName(text) && !text.startsWith('__') ? text : undefined),
};

const delayMs: ValueType<number> = { ...integer(0, QUEUE_LIMITS.maxDelayMs), kind: 'long' };

const multiplier: ValueType<number> = {
  kind: 'double',
  allowed: `a number from 1 to ${QUEUE_LIMITS.maxMultiplier}`,
  parse: (text) =>
    /^\d+(\.\d+)?$/.test(text) && Number(text) >= 1 && Number(text) <= QUEUE_LIMITS.maxMultiplier
      ? Number(text)
      : undefined,
};

/** A queue's settings, under the names of Kafka's group configs where Kafka has them. */
export const QUEUE_SETTINGS = {
  'share.auto.offset.reset': {
    type: offsetReset,
    default: 'latest',
    description: 'Where the queue starts a topic that it has never read.',
  },
  'share.delivery.count.limit': {
    type: integer(1, QUEUE_LIMITS.maxAttempts),
    default: '5',
    description: 'How many attempts a record gets before it is dead-lettered.',
  },
  'share.record.lock.duration.ms': {
    type: integer(QUEUE_LIMITS.minLockMs, QUEUE_LIMITS.maxLockMs),
    default: '30000',
    description: 'How long a worker holds a record, unless it renews the lock.',
  },
  'share.partition.max.record.locks': {
    type: integer(1, 50_000),
    default: '20000',
    description: 'The most records of one partition that are locked at once.',
  },
  'share.isolation.level': {
    type: oneOf<Isolation>('read_committed', 'read_uncommitted'),
    default: 'read_committed',
    description: 'Whether the queue leaves out the records of open and aborted transactions.',
  },
  'share.heartbeat.interval.ms': {
    type: integer(100, MAX_SESSION_TIMEOUT_MS),
    default: '5000',
    description: 'How often Kafka members send a heartbeat. They send at least three in a session timeout.',
  },
  'share.session.timeout.ms': {
    type: integer(1000, MAX_SESSION_TIMEOUT_MS),
    default: '45000',
    description: 'How long a Kafka member stays in the group without a heartbeat.',
  },
  'share.renew.acknowledge.enable': {
    type: boolean,
    default: 'true',
    description: 'Whether Kafka members may renew their locks.',
  },
  'share.assignment.interval.ms': {
    type: integer(0, MAX_INT32),
    default: '1000',
    description: NO_ASSIGNOR,
  },
  'share.assignor.offload.enable': { type: boolean, default: 'true', description: NO_ASSIGNOR },
  'errors.deadletterqueue.copy.record.enable': {
    // A user who sets false expects that no record's contents reach the other topic.
    type: { ...oneOf('true'), kind: 'boolean' },
    default: 'true',
    description: "A dead letter always has its record's key, value and headers.",
  },
  'errors.deadletterqueue.topic.name': {
    type: optional(topicName),
    default: '',
    description: `Where dead letters go. If it is empty, they go to the queue's name and ${DEAD_LETTER_SUFFIX}.`,
  },
  'queue.backoff.initial.ms': {
    type: delayMs,
    default: '1000',
    description: 'How long a released record waits after its first attempt.',
  },
  'queue.backoff.multiplier': {
    type: multiplier,
    default: '2',
    description: 'How many times longer a released record waits after each further attempt.',
  },
  'queue.backoff.max.ms': {
    type: delayMs,
    default: '3600000',
    description: 'The longest that a back-off grows to.',
  },
  'queue.order.by.key': {
    type: boolean,
    default: 'false',
    description: "Whether a key's records go out one at a time, in order.",
  },
} as const satisfies Settings;

export type QueueKey = keyof typeof QUEUE_SETTINGS;

/** A queue's settings in force, like Kafka's `GroupConfig`. */
export type QueueConfig = ValuesOf<typeof QUEUE_SETTINGS>;

const QUEUE_KEYS = Object.keys(QUEUE_SETTINGS) as QueueKey[];

export function checkQueueConfigKey(given: string): QueueKey {
  const name = given.trim().toLowerCase().slice(0, 200);
  if (Object.hasOwn(QUEUE_SETTINGS, name)) return name as QueueKey;
  const meant = nearestKey(name, QUEUE_KEYS);
  const advice = meant ? `Did you mean ${meant}?` : `Allowed: ${QUEUE_KEYS.join(', ')}.`;
  throw new HighwaterError('INVALID_CONFIG', `${quote(given)} is not a queue setting. ${advice}`);
}

/** Checks a queue's overrides, and returns them as they are stored. */
export function checkQueueConfig(values: Readonly<Record<string, string>>): Record<string, string> {
  const checked: Record<string, string> = {};
  for (const [given, text] of Object.entries(values)) {
    const key = checkQueueConfigKey(given);
    const value = parseQueueValue(key, text);
    checked[key] = typeof value === 'object' ? text.trim() : String(value);
  }
  return checked;
}

/** Fills in the defaults. The overrides must come from `checkQueueConfig`. */
export function resolveQueueConfig(overrides: Readonly<Record<string, string>>): QueueConfig {
  const values = QUEUE_KEYS.map((key) => [
    key,
    parseQueueValue(key, overrides[key] ?? QUEUE_SETTINGS[key].default),
  ]);
  return Object.fromEntries(values) as QueueConfig;
}

/** A queue's name is any text. One that cannot start a topic's name is cleaned, and a hash keeps it apart from others. */
export function deadLetterTopicOf(queue: { name: string; config: Readonly<Record<string, string>> }): string {
  const chosen = queue.config['errors.deadletterqueue.topic.name'];
  if (chosen) return chosen;
  const stem = queue.name
    .replace(/[^\w.-]+/g, '-')
    .replace(/^_+/, '')
    .slice(0, MAX_DEAD_LETTER_STEM_LENGTH);
  const hash = stem === queue.name ? '' : `-${(murmur2(Buffer.from(queue.name)) >>> 0).toString(36)}`;
  return stem + hash + DEAD_LETTER_SUFFIX;
}

function parseQueueValue(key: QueueKey, text: string): unknown {
  const { type }: Setting = QUEUE_SETTINGS[key];
  const value = type.parse(text.trim());
  if (value !== undefined) return value;
  throw new HighwaterError(
    'INVALID_CONFIG',
    `${key} cannot be ${quote(text)}. ${adviceFor(type, text.trim())}`,
  );
}
