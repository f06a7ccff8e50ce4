import type { ConfigEntry } from '@highwater/protocol';
import { describeBrokerConfig } from './describe-config.ts';
import { INERT_TOPIC_SETTINGS } from './inert-topic-settings.ts';
import { SECRET_KEYS } from './secrets.ts';
import { BROKER_SETTINGS, type BrokerConfig, SERVICE_SETTINGS, type Settings } from './settings.ts';
import { TOPIC_SETTINGS } from './topic-config.ts';
import type { ValueKind } from './value-types.ts';

/** Everything that DescribeConfigs tells a Kafka client about a setting. */
export interface ConfigDetail extends ConfigEntry {
  readonly kind: ValueKind | 'secret';
  readonly description: string;
  /** Each source that gives the setting a value, starting with the one in force. */
  readonly synonyms: readonly ConfigEntry[];
}

const SETTINGS: Settings = { ...SERVICE_SETTINGS, ...BROKER_SETTINGS };
const BROKER_KEYS: ReadonlyMap<string, string> = new Map(Object.entries(TOPIC_SETTINGS));

/**
 * Adds each setting's type, description and synonyms to its value. The parts that all topics share are computed
 * once.
 */
export class ConfigDetails {
  readonly broker: readonly ConfigDetail[];
  /** What a topic inherits from this broker, by the topic setting's key. */
  readonly #inherited = new Map<string, ConfigDetail>();

  constructor(config: BrokerConfig) {
    this.broker = describeBrokerConfig(config).map((entry) => detailOf(entry, SETTINGS[entry.key]));
    for (const [key, brokerKey] of BROKER_KEYS)
      this.#inherited.set(key, {
        ...(this.broker.find((own) => own.key === brokerKey) as ConfigDetail),
        key,
      });
    for (const [key, setting] of INERT_TOPIC_SETTINGS)
      this.#inherited.set(key, detailOf({ key, value: setting.default ?? null, source: 'default' }, setting));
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

function detailOf(entry: ConfigEntry, setting: Settings[string] | undefined): ConfigDetail {
  const { key } = entry;
  const synonyms = entry.source === 'default' ? [] : [entry];
  if (setting?.default) synonyms.push({ key, value: setting.default, source: 'default' });
  const kind = SECRET_KEYS.includes(key) ? 'secret' : (setting?.type.kind ?? 'string');
  return { ...entry, kind, description: setting?.description ?? '', synonyms };
}
