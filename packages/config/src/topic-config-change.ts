import { checkTopicConfig, invalidConfig, topicValueType } from './topic-config.ts';
import { itemsOf } from './value-types.ts';

/** An APPEND or SUBTRACT operation of IncrementalAlterConfigs (KIP-339). */
export interface ListEdit {
  readonly key: string;
  readonly operation: 'append' | 'subtract';
  /** The items, separated by commas. */
  readonly items: string;
}

/**
 * A change to a topic's overrides, whose keys have been checked. Applying a change twice has the same effect as
 * once.
 */
export interface ConfigChange {
  readonly setConfig: Readonly<Record<string, string>>;
  /** The overrides to drop. */
  readonly resetConfig: readonly string[] | 'all';
  /** `inherited` is the list to edit if the topic does not override it. */
  readonly listEdits?: readonly (ListEdit & { readonly inherited: string })[] | undefined;
}

export function applyConfigChange(
  overrides: Readonly<Record<string, string>>,
  { setConfig, resetConfig, listEdits = [] }: ConfigChange,
): Record<string, string> {
  const kept = Object.entries(overrides).filter(
    ([key]) => resetConfig !== 'all' && !resetConfig.includes(key),
  );
  const next = { ...Object.fromEntries(kept), ...setConfig };
  for (const { key, operation, items, inherited } of listEdits) {
    if (topicValueType(key).kind !== 'list')
      throw invalidConfig(`${key} is not a list, so it can only be set or deleted.`);
    const list = new Set(itemsOf((next[key] ?? inherited).toLowerCase()));
    for (const item of itemsOf(items.toLowerCase())) {
      if (operation === 'append') list.add(item);
      else list.delete(item);
    }
    next[key] = [...list].join(',');
  }
  return checkTopicConfig(next);
}
