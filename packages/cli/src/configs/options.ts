import type { ClusterOptions } from '../tool.ts';

export const ACTION_HELP = {
  describe: 'print the settings of topics or brokers',
  alter: "change a topic's settings",
};
export type Action = keyof typeof ACTION_HELP;

export interface ConfigsOptions extends ClusterOptions {
  entityType?: 'topics' | 'brokers';
  entityName?: string;
  addConfig?: [key: string, value: string][];
  deleteConfig?: string[];
  dryRun?: boolean;
  all?: boolean;
  json?: boolean;
}

/** Says what is wrong with this combination of flags, if anything is. */
export function faultOf(
  action: Action,
  { entityType, entityName, addConfig, deleteConfig, dryRun, json }: ConfigsOptions,
): string | undefined {
  if (!entityType) return 'Give --entity-type topics or --entity-type brokers.';
  if (entityType === 'brokers' && action === 'alter') {
    return "A broker's settings cannot be altered while it runs. Change its properties file, HIGHWATER_* variables or --override, and restart it.";
  }
  if (entityType === 'brokers' && !/^\d+$/.test(entityName ?? '0'))
    return "A broker's --entity-name is its id, such as 1.";
  if (action === 'describe') return undefined;
  if (entityName === undefined) return '--alter needs --entity-name.';
  if (json && !dryRun) return 'With --alter, --json needs --dry-run.';
  if (!addConfig && !deleteConfig?.length) return '--alter needs --add-config or --delete-config.';
  const both = addConfig?.find(([key]) => deleteConfig?.includes(key));
  return both && `${both[0]} is in both --add-config and --delete-config.`;
}
