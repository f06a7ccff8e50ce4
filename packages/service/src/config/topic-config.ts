import { HighwaterError } from '@highwater/protocol';
import { quote } from './entries.ts';
import { nearestKey } from './nearest-key.ts';
import { BROKER_SETTINGS, type BrokerConfig, SERVICE_SETTINGS } from './settings.ts';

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
  'min.insync.replicas': 'min.insync.replicas',
  'retention.bytes': 'log.retention.bytes',
  'retention.ms': 'log.retention.ms',
  'segment.bytes': 'log.segment.bytes',
  'segment.ms': 'log.roll.ms',
  'unclean.leader.election.enable': 'unclean.leader.election.enable',
} as const satisfies Record<string, keyof BrokerConfig>;

type TopicKey = keyof typeof TOPIC_SETTINGS;

export type TopicConfig = { readonly [Key in TopicKey]: BrokerConfig[(typeof TOPIC_SETTINGS)[Key]] };

const TOPIC_KEYS = Object.keys(TOPIC_SETTINGS) as TopicKey[];
const SOURCES = { ...SERVICE_SETTINGS, ...BROKER_SETTINGS };

/** Gives the same settings in the one spelling that is stored. */
export function checkTopicConfig(values: Readonly<Record<string, string>>): Record<string, string> {
  const checked: Record<string, string> = {};
  for (const [given, text] of Object.entries(values)) {
    const key = checkTopicConfigKey(given);
    const value = String(parseTopicValue(key, text));
    if ((checked[key] ?? value) !== value) {
      throw new HighwaterError(
        'INVALID_CONFIG',
        `${key} is given twice, as ${checked[key]} and as ${value}.`,
      );
    }
    checked[key] = value;
  }
  return checked;
}

/** Takes overrides that `checkTopicConfig` gave. */
export function resolveTopicConfig(
  overrides: Readonly<Record<string, string>>,
  broker: BrokerConfig,
): TopicConfig {
  const values = TOPIC_KEYS.map((key) => {
    const text = overrides[key];
    return [key, text === undefined ? broker[TOPIC_SETTINGS[key]] : parseTopicValue(key, text)];
  });
  return Object.fromEntries(values) as TopicConfig;
}

export function checkTopicConfigKey(given: string): TopicKey {
  const name = given.trim().toLowerCase().slice(0, 200);
  const key = TOPIC_KEYS.find((known) => known === name);
  if (key) return key;
  const meant = TOPIC_KEYS.find((known) => TOPIC_SETTINGS[known] === name) ?? nearestKey(name, TOPIC_KEYS);
  const advice = meant ? `Did you mean ${meant}?` : `Allowed: ${TOPIC_KEYS.join(', ')}.`;
  throw new HighwaterError('INVALID_CONFIG', `${quote(given)} is not a topic setting. ${advice}`);
}

function parseTopicValue(key: TopicKey, text: string): number | boolean | string {
  const { type } = SOURCES[TOPIC_SETTINGS[key]];
  const value = type.parse(text.trim());
  if (value !== undefined && value !== null) return value;
  throw new HighwaterError('INVALID_CONFIG', `${key} cannot be ${quote(text)}. Allowed: ${type.allowed}.`);
}
