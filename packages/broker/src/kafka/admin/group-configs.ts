// A group's settings are those of the queue of that name. They can be set before the group has a member.

import { type ConfigDetail, checkQueueConfigKey, QUEUE_SETTINGS } from '@highwater/config';
import { checkName } from '@highwater/rpc';
import type { Alteration } from '../../core/kafka-api.ts';
import type { RequestContext } from '../handler.ts';
import { refuse } from './outcomes.ts';

/** `synonyms` has each source that gives the setting a value, starting with the one in force. */
export interface GroupConfigDetail extends Omit<ConfigDetail, 'source' | 'synonyms'> {
  readonly source: 'group' | 'default';
  readonly synonyms: readonly Pick<GroupConfigDetail, 'key' | 'value' | 'source'>[];
}

export function describeGroupConfig(group: string, { broker }: RequestContext): GroupConfigDetail[] {
  checkGroupName(group);
  const overrides = broker.metadata.image.queues.get(group)?.config ?? {};
  return Object.entries(QUEUE_SETTINGS).map(([key, { type, description, default: value }]) => {
    const fallback = { key, value, source: 'default' } as const;
    const override = overrides[key];
    const own = override === undefined ? undefined : ({ key, value: override, source: 'group' } as const);
    const synonyms = own ? [own, fallback] : [fallback];
    return { ...(own ?? fallback), kind: type.kind ?? 'string', description, synonyms };
  });
}

export async function alterGroupConfig(
  group: string,
  { config = {}, listEdits = [], replaceConfig, validateOnly }: Alteration,
  { broker }: RequestContext,
): Promise<void> {
  checkGroupName(group);
  for (const { key } of listEdits) refuse('INVALID_CONFIG', `${checkQueueConfigKey(key)} is not a list.`);
  const set = Object.entries(config).filter((entry): entry is [string, string] => entry[1] !== null);
  const reset = Object.keys(config).filter((key) => config[key] === null);
  await broker.shareGroups.alterConfig(group, {
    setConfig: Object.fromEntries(set),
    resetConfig: replaceConfig ? 'all' : reset,
    // Removing settings from a name that has none must not create a queue.
    validateOnly: validateOnly || (set.length === 0 && !broker.metadata.image.queues.has(group)),
  });
}

function checkGroupName(group: string): void {
  if (group === '') refuse('INVALID_REQUEST', 'Groups have no common settings. Name one group.');
  checkName('group', group);
}
