import type { ConfigEntry } from '@highwater/protocol';
import { formatAddress, type Listener } from './addresses.ts';
import { SECRET_KEYS } from './secrets.ts';
import { BROKER_SETTINGS, type BrokerConfig, SERVICE_SETTINGS } from './settings.ts';
import { TOPIC_SETTINGS, withImplied } from './topic-config.ts';

const SETTINGS = { ...SERVICE_SETTINGS, ...BROKER_SETTINGS };

type Key = keyof typeof SETTINGS;

export function describeBrokerConfig(config: BrokerConfig): ConfigEntry[] {
  return (Object.keys(SETTINGS) as Key[]).sort().map((key) => describe(key, config));
}

export function describeTopicConfig(
  overrides: Readonly<Record<string, string>>,
  broker: BrokerConfig,
): ConfigEntry[] {
  const entries = new Map<string, ConfigEntry>();
  for (const [key, brokerKey] of Object.entries(TOPIC_SETTINGS))
    entries.set(key, { ...describe(brokerKey, broker), key });
  for (const [key, value] of Object.entries(withImplied(overrides)))
    entries.set(key, { key, value, source: 'topic' });
  return [...entries.values()];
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
