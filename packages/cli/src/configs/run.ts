import type { Admin, ConfigEntry } from '@highwater/client';
import type { AdminTask } from '../tool.ts';
import { describePreviews } from '../topics/preview.ts';
import type { Action, ConfigsOptions } from './options.ts';

const SOURCES: Record<ConfigEntry['source'], string> = {
  topic: 'DYNAMIC_TOPIC_CONFIG',
  broker: 'STATIC_BROKER_CONFIG',
  default: 'DEFAULT_CONFIG',
};

export const ACTIONS: Record<Action, AdminTask<ConfigsOptions>> = { describe, alter };

async function alter(
  admin: Admin,
  { entityName = '', addConfig = [], deleteConfig = [], dryRun, json }: ConfigsOptions,
): Promise<string[]> {
  const config = Object.fromEntries([...addConfig, ...deleteConfig.map((key) => [key, null])]);
  if (dryRun) return describePreviews([await admin.alterTopic(entityName, { config, dryRun })], json);
  await admin.alterTopic(entityName, { config });
  return [`Completed updating config for topic ${entityName}.`];
}

async function describe(
  admin: Admin,
  { entityType, entityName, all, json }: ConfigsOptions,
): Promise<string[]> {
  const type = entityType === 'topics' ? 'topic' : 'broker';
  const entities: { type: string; name: string; config: ConfigEntry[] }[] = [];
  for (const name of entityName === undefined ? await namesOf(admin, type) : [entityName]) {
    const config = await (type === 'topic'
      ? admin.describeTopicConfig(name)
      : admin.describeBrokerConfig(Number(name)));
    entities.push({ type, name, config: config.filter(({ source }) => all || source === type) });
  }
  if (json) return [JSON.stringify({ entities })];
  const own = type === 'topic' ? 'Dynamic' : 'Static';
  return entities.flatMap(({ name, config }) => [
    `${all ? 'All' : own} configs for ${type} ${name} are:`,
    ...config.map(lineOf),
  ]);
}

async function namesOf(admin: Admin, type: 'topic' | 'broker'): Promise<string[]> {
  if (type === 'topic') return (await admin.listTopics()).map(({ name }) => name).sort();
  return (await admin.describeCluster()).brokers.filter(({ live }) => live).map(({ id }) => `${id}`);
}

function lineOf({ key, value, source }: ConfigEntry): string {
  const isSecret = value === null && source !== 'default';
  return `  ${key}=${value} sensitive=${isSecret} synonyms={${SOURCES[source]}:${key}=${value}}`;
}
