import type { ConfigEntry } from '@highwater/protocol';
import { formatAddress, type Listener } from './addresses.ts';
import { BROKER_SETTINGS, type BrokerConfig, SERVICE_SETTINGS } from './settings.ts';
import { TOPIC_SETTINGS } from './topic-config.ts';

const SETTINGS = { ...SERVICE_SETTINGS, ...BROKER_SETTINGS };

type Key = keyof typeof SETTINGS;

/** It can hold a password. */
const SECRET_KEYS: readonly Key[] = ['metadata.url'];

export function describeBrokerConfig(config: BrokerConfig): ConfigEntry[] {
  return (Object.keys(SETTINGS) as Key[]).sort().map((key) => describe(key, config));
}

export function describeTopicConfig(
  overrides: Readonly<Record<string, string>>,
  broker: BrokerConfig,
): ConfigEntry[] {
  return Object.entries(TOPIC_SETTINGS).map(([key, brokerKey]) => {
    const value = overrides[key];
    return value === undefined ? { ...describe(brokerKey, broker), key } : { key, value, source: 'topic' };
  });
}

function describe(key: Key, config: BrokerConfig): ConfigEntry {
  const setting = SETTINGS[key];
  const value = textOf(config[key]);
  const isDefault = 'default' in setting && textOf(setting.type.parse(setting.default)) === value;
  return { key, value: SECRET_KEYS.includes(key) ? null : value, source: isDefault ? 'default' : 'broker' };
}

function textOf(value: unknown): string | null {
  if (value === null) return null;
  if (Array.isArray(value)) return value.map(textOf).join(',');
  if (typeof value !== 'object') return String(value);
  if (!('port' in value)) return Object.values(value).join(':');
  return ('name' in value ? `${value.name}://` : '') + formatAddress(value as Listener);
}
