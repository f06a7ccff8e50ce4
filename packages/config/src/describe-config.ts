import type { ConfigEntry } from '@highwater/protocol';
import { formatAddress, type Listener } from './addresses.ts';
import { INERT_TOPIC_SETTINGS } from './inert-topic-settings.ts';
import { SECRET_KEYS } from './secrets.ts';
import { ALL_BROKER_SETTINGS, type BrokerConfig, type Setting, type Settings } from './settings/index.ts';
import { TOPIC_ONLY_SETTINGS, TOPIC_SETTINGS, withImplied } from './topic-config.ts';
import type { ValueKind } from './value-types.ts';

// Describes the settings in force, for the HTTP API and for Kafka's DescribeConfigs.

type Key = keyof typeof ALL_BROKER_SETTINGS;

export function describeBrokerConfig(config: BrokerConfig): ConfigEntry[] {
  return (Object.keys(ALL_BROKER_SETTINGS) as Key[]).sort().map((key) => describe(key, config));
}

export function describeTopicConfig(
  overrides: Readonly<Record<string, string>>,
  broker: BrokerConfig,
): ConfigEntry[] {
  const entries = new Map<string, ConfigEntry>();
  for (const [key, brokerKey] of Object.entries(TOPIC_SETTINGS))
    entries.set(key, { ...describe(brokerKey, broker), key });
  for (const [key, setting] of TOPIC_ONLY_SETTINGS) entries.set(key, defaultEntry(key, setting));
  for (const [key, value] of Object.entries(withImplied(overrides)))
    entries.set(key, { key, value, source: 'topic' });
  return [...entries.values()];
}

function defaultEntry(key: string, setting: Setting): ConfigEntry {
  return { key, value: setting.default ?? null, source: 'default' };
}

function describe(key: Key, config: BrokerConfig): ConfigEntry {
  const value = SECRET_KEYS.includes(key) ? null : (config.largeValues[key] ?? textOf(config[key]));
  return { key, value, source: config.givenKeys.includes(key) ? 'broker' : 'default' };
}

function textOf(value: unknown): string | null {
  if (value === null) return null;
  if (Array.isArray(value)) return value.map(textOf).join(',');
  if (typeof value !== 'object') return String(value);
  if (!('port' in value)) return Object.values(value).join(':');
  return ('name' in value ? `${value.name}://` : '') + formatAddress(value as Listener);
}

/** Everything that DescribeConfigs tells a Kafka client about a setting. */
export interface ConfigDetail extends ConfigEntry {
  readonly kind: ValueKind | 'secret';
  readonly description: string;
  /** Each source that gives the setting a value, starting with the one in force. */
  readonly synonyms: readonly ConfigEntry[];
}

/**
 * Adds each setting's type, description and synonyms to its value. The parts that all topics share are computed
 * once.
 */
export class ConfigDetails {
  readonly broker: readonly ConfigDetail[];
  /** What a topic inherits from this broker, by the topic setting's key. */
  readonly #inherited = new Map<string, ConfigDetail>();

  constructor(config: BrokerConfig) {
    this.broker = describeBrokerConfig(config).map((entry) =>
      detailOf(entry, (ALL_BROKER_SETTINGS as Settings)[entry.key]),
    );
    for (const [key, brokerKey] of Object.entries(TOPIC_SETTINGS))
      this.#inherited.set(key, {
        ...(this.broker.find((own) => own.key === brokerKey) as ConfigDetail),
        key,
      });
    for (const [key, setting] of [...TOPIC_ONLY_SETTINGS, ...INERT_TOPIC_SETTINGS])
      this.#inherited.set(key, detailOf(defaultEntry(key, setting), setting));
  }

  /** Kafka's settings that have no effect here are listed too, since tools look them up. */
  topic(entries: readonly ConfigEntry[]): ConfigDetail[] {
    const own = new Map(entries.map((entry) => [entry.key, entry]));
    return [...this.#inherited.values()].flatMap((inherited) => {
      const entry = own.get(inherited.key);
      if (!entry) return inherited.value === null ? [] : inherited;
      const synonyms = entry.source === 'topic' ? [entry, ...inherited.synonyms] : inherited.synonyms;
      return { ...inherited, ...entry, synonyms };
    });
  }
}

function detailOf(entry: ConfigEntry, setting: Setting | undefined): ConfigDetail {
  const { key } = entry;
  const synonyms = entry.source === 'default' ? [] : [entry];
  if (setting?.default) synonyms.push({ key, value: setting.default, source: 'default' });
  const kind = SECRET_KEYS.includes(key) ? 'secret' : (setting?.type.kind ?? 'string');
  return { ...entry, kind, description: setting?.description ?? '', synonyms };
}
