import { HighwaterError, nearestKey } from '@highwater/protocol';
import { quote } from './entries.ts';
import { flushLimitIn, INERT_TOPIC_SETTINGS } from './inert-topic-settings.ts';
import { ALL_BROKER_SETTINGS, type BrokerConfig, type Setting } from './settings/index.ts';
import { adviceFor, boolean, exactText, type ValueType } from './value-types.ts';

/** Each topic setting, and the broker's setting that gives its type and its default. */
export const TOPIC_SETTINGS = {
  'cleanup.policy': 'log.cleanup.policy',
  'delete.retention.ms': 'log.cleaner.delete.retention.ms',
  'flush.before.ack': 'flush.before.ack',
  'index.interval.bytes': 'log.index.interval.bytes',
  'max.message.bytes': 'message.max.bytes',
  'message.timestamp.after.max.ms': 'log.message.timestamp.after.max.ms',
  'min.cleanable.dirty.ratio': 'log.cleaner.min.cleanable.ratio',
  'min.compaction.lag.ms': 'log.cleaner.min.compaction.lag.ms',
  'message.timestamp.type': 'log.message.timestamp.type',
  'min.insync.replicas': 'min.insync.replicas',
  'retention.bytes': 'log.retention.bytes',
  'retention.ms': 'log.retention.ms',
  'retention.wait.for.queues': 'log.retention.wait.for.queues',
  'segment.bytes': 'log.segment.bytes',
  'segment.ms': 'log.roll.ms',
  'unclean.leader.election.enable': 'unclean.leader.election.enable',
} as const satisfies Record<string, keyof BrokerConfig>;

type TopicKey = keyof typeof TOPIC_SETTINGS;

/** A topic's settings in force, like Kafka's `LogConfig`. */
export type TopicConfig = { readonly [Key in TopicKey]: BrokerConfig[(typeof TOPIC_SETTINGS)[Key]] };

export const SCHEMA_VALIDATION_KEY = 'value.schema.validation';

/** The topic settings for which a broker has no default, since one would apply to topics that cannot take it. */
export const TOPIC_ONLY_SETTINGS: ReadonlyMap<string, Setting> = new Map([
  [
    SCHEMA_VALIDATION_KEY,
    {
      type: boolean,
      default: 'false',
      description: 'Whether each value must fit a schema of the subject `<topic>-value`.',
    },
  ],
]);

const TOPIC_KEYS = Object.keys(TOPIC_SETTINGS) as TopicKey[];
const EFFECTIVE_KEYS = [...TOPIC_KEYS, ...TOPIC_ONLY_SETTINGS.keys()];

/** Whether the topic refuses values that do not fit its schema. */
export function enforcesSchema(topic: { readonly config: Readonly<Record<string, string>> }): boolean {
  return topic.config[SCHEMA_VALIDATION_KEY] === 'true';
}

/**
 * Whether HTTP readers get the topic's values as JSON. That goes on when the setting becomes false, so that pausing the
 * checks does not break the readers of what is already stored.
 */
export function decodesValues(topic: { readonly config: Readonly<Record<string, string>> }): boolean {
  return topic.config[SCHEMA_VALIDATION_KEY] !== undefined;
}

/** Checks a topic's overrides, and returns them in the canonical spelling in which they are stored. */
export function checkTopicConfig(values: Readonly<Record<string, string>>): Record<string, string> {
  const checked: Record<string, string> = {};
  for (const [given, text] of Object.entries(values)) {
    const key = checkTopicConfigKey(given);
    const value = exactText(parseTopicValue(key, text), text);
    if ((checked[key] ?? value) !== value) {
      throw invalidConfig(`${key} is given twice, as ${checked[key]} and as ${value}.`);
    }
    checked[key] = value;
  }
  const flushLimit = flushLimitIn(checked);
  if (flushLimit && checked['flush.before.ack'] === 'false') {
    throw invalidConfig(
      `${flushLimit} cannot be kept with flush.before.ack=false, as Highwater syncs either every write or none. Remove one of them.`,
    );
  }
  return checked;
}

/** Returns the overrides, together with the settings that they imply. */
export function withImplied(overrides: Readonly<Record<string, string>>): Readonly<Record<string, string>> {
  return flushLimitIn(overrides) ? { ...overrides, 'flush.before.ack': 'true' } : overrides;
}

/** Fills in the broker's defaults. The overrides must come from `checkTopicConfig`. */
export function resolveTopicConfig(
  overrides: Readonly<Record<string, string>>,
  broker: BrokerConfig,
): TopicConfig {
  const own = withImplied(overrides);
  const values = TOPIC_KEYS.map((key) => {
    const text = own[key];
    return [key, text === undefined ? broker[TOPIC_SETTINGS[key]] : parseTopicValue(key, text)];
  });
  return Object.fromEntries(values) as TopicConfig;
}

export function checkTopicConfigKey(given: string): string {
  const name = given.trim().toLowerCase().slice(0, 200);
  if (EFFECTIVE_KEYS.includes(name) || INERT_TOPIC_SETTINGS.has(name)) return name;
  const meant =
    TOPIC_KEYS.find((known) => TOPIC_SETTINGS[known] === name) ??
    EFFECTIVE_KEYS.find((known) => `confluent.${known}` === name) ??
    nearestKey(name, [...EFFECTIVE_KEYS, ...INERT_TOPIC_SETTINGS.keys()]);
  const advice = meant ? `Did you mean ${meant}?` : `Allowed: ${EFFECTIVE_KEYS.join(', ')}.`;
  throw invalidConfig(`${quote(given)} is not a topic setting. ${advice}`);
}

/** The key must come from `checkTopicConfigKey`. */
export function topicValueType(key: string): ValueType<unknown> {
  const own = INERT_TOPIC_SETTINGS.get(key) ?? TOPIC_ONLY_SETTINGS.get(key);
  return (own ?? ALL_BROKER_SETTINGS[TOPIC_SETTINGS[key as TopicKey]]).type;
}

function parseTopicValue(key: string, text: string): unknown {
  const type = topicValueType(key);
  const value = type.parse(text.trim());
  const inert = INERT_TOPIC_SETTINGS.get(key);
  if (value !== undefined && inert?.refuses?.test(value))
    throw invalidConfig(`${key} cannot be ${quote(text)}. ${inert.description}`);
  if (value !== undefined && value !== null) return value;
  throw invalidConfig(`${key} cannot be ${quote(text)}. ${adviceFor(type, text.trim())}`);
}

export function invalidConfig(message: string): HighwaterError {
  return new HighwaterError('INVALID_CONFIG', message);
}
