import type { ConfigDetail } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import { checkTopicName, LONG_MAX, LONG_MAX_TEXT } from '@highwater/protocol';
import { type Alteration, unknownTopic } from '../../core/kafka-api.ts';
import type { RequestContext } from '../handler.ts';
import { alterGroupConfig, type GroupConfigDetail } from './group-configs.ts';
import { answerEach, refuse, type Status } from './outcomes.ts';

export const RESOURCE_TYPES = { topic: 2, broker: 4, group: 32 } as const;

export const CONFIG_SOURCES = { topic: 1, broker: 4, default: 5, group: 8 } as const;

/** The broker settings by which Kafka's tools throttle moves, and the only ones that change while it runs. */
export const COPY_RATE_KEYS = {
  'leader.replication.throttled.rate': 'leader',
  'follower.replication.throttled.rate': 'follower',
} as const;

export interface Resource {
  readonly resourceType: number;
  readonly resourceName: string;
}

interface ResourceChange extends Resource {
  readonly configs: readonly { readonly name: string }[];
}

export function keyOfResource({ resourceType, resourceName }: Resource): string {
  return `${resourceType}/${resourceName}`;
}

/** `cluster` is the broker with an empty name, where Kafka keeps overrides for all brokers. */
export function findResource(
  { resourceType, resourceName }: Resource,
  { topics, config }: RequestContext,
): TopicRecord | 'broker' | 'cluster' | 'group' {
  if (resourceType === RESOURCE_TYPES.group) return 'group';
  if (resourceType === RESOURCE_TYPES.topic) {
    checkTopicName(resourceName);
    const topic = topics.byName(resourceName);
    if (!topic) throw unknownTopic(resourceName);
    return topic;
  }
  if (resourceType !== RESOURCE_TYPES.broker)
    refuse(
      'INVALID_REQUEST',
      `Only topics, brokers and groups have settings, not resource type ${resourceType}.`,
    );
  if (resourceName === '') return 'cluster';
  if (resourceName === `${config['broker.id']}`) return 'broker';
  refuse('INVALID_REQUEST', `This is broker ${config['broker.id']}, not ${JSON.stringify(resourceName)}.`);
}

export function wireConfigOf(
  { key, value, source, kind }: ConfigDetail | GroupConfigDetail,
  readOnly: boolean,
): {
  name: string;
  value: string | null;
  readOnly: boolean;
  configSource: number;
  isSensitive: boolean;
} {
  return { name: key, value, readOnly, configSource: CONFIG_SOURCES[source], isSensitive: kind === 'secret' };
}

/** What AlterConfigs and IncrementalAlterConfigs share. Each resource's change is atomic. */
export async function alterResources<Change extends ResourceChange>(
  { resources, validateOnly }: { readonly resources: readonly Change[]; readonly validateOnly: boolean },
  alterationOf: (configs: Change['configs']) => Alteration,
  context: RequestContext,
): Promise<(Resource & Status)[]> {
  const work = async (resource: Change): Promise<undefined> => {
    const { configs } = resource;
    if (new Set(configs.map(({ name }) => name.trim().toLowerCase())).size < configs.length)
      refuse('INVALID_REQUEST', 'The request names a setting more than once.');
    const alteration = alterationOf(configs);
    const found = findResource(resource, context);
    if (typeof found === 'object')
      await context.broker.admin.alterWith(found.name, { ...alteration, validateOnly });
    else if (found === 'group')
      await alterGroupConfig(resource.resourceName, { ...alteration, validateOnly }, context);
    else await alterBroker(found, { ...alteration, validateOnly }, context);
  };
  const answers = await answerEach({ items: resources, keyOf: keyOfResource, work }, context);
  return answers.map(([{ resourceType, resourceName }, status]) => ({
    resourceType,
    resourceName,
    ...status,
  }));
}

/** Only the two throttles can be set. Deleting any other setting succeeds and does nothing, as Kafka's reassignment tool expects. */
async function alterBroker(
  found: 'broker' | 'cluster',
  { config = {}, listEdits = [], replaceConfig, validateOnly }: Alteration,
  context: RequestContext,
): Promise<void> {
  const isRate = (key: string): boolean => found === 'broker' && Object.hasOwn(COPY_RATE_KEYS, key);
  const key = Object.keys(config).find((name) => config[name] !== null && !isRate(name)) ?? listEdits[0]?.key;
  if (key !== undefined) {
    refuse(
      'INVALID_REQUEST',
      `A broker's settings cannot be altered while it runs. Change its properties file, HIGHWATER_* variables or --override, and restart it. Refused: ${key}.`,
    );
  }
  const rates = Object.entries(COPY_RATE_KEYS).flatMap(([name, side]) => {
    const value = config[name] ?? null;
    return isRate(name) && (replaceConfig || name in config)
      ? [[side, value === null ? null : parseRate(name, value)] as const]
      : [];
  });
  if (rates.length > 0 && !validateOnly)
    await context.broker.moves.setCopyRates({
      broker: context.config['broker.id'],
      rates: Object.fromEntries(rates),
    });
}

function parseRate(key: string, text: string): number {
  if (text.trim() === LONG_MAX_TEXT) return LONG_MAX;
  if (!/^\d+$/.test(text.trim()) || Number(text) < 1 || !Number.isSafeInteger(Number(text)))
    refuse(
      'INVALID_CONFIG',
      `${key} must be a whole number of bytes a second, 1 or more and below 2^53, or ${LONG_MAX_TEXT} for no limit.`,
    );
  return Number(text);
}
