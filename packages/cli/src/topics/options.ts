import type { ClusterOptions } from '../tool.ts';

export const ACTION_HELP = {
  create: 'create a topic',
  list: 'print the names of topics',
  describe: "print topics with each partition's leader, replicas and ISR",
  alter: 'add partitions to a topic, or change its settings',
  delete: 'delete a topic and its records',
};
export type Action = keyof typeof ACTION_HELP;

export interface TopicsOptions extends ClusterOptions {
  topic?: string;
  partitions?: number;
  replicationFactor?: number;
  config?: [key: string, value: string][];
  dryRun?: boolean;
  ifNotExists?: boolean;
  ifExists?: boolean;
  underReplicatedPartitions?: boolean;
  underMinIsrPartitions?: boolean;
  unavailablePartitions?: boolean;
  json?: boolean;
}

/** Says what is wrong with this combination of flags, if anything is. */
export function faultOf(action: Action, options: TopicsOptions): string | undefined {
  if (options.topic === undefined && action !== 'list' && action !== 'describe')
    return `--${action} needs --topic.`;
  if (action !== 'alter') return undefined;
  if (!options.partitions && !options.config) return '--alter needs --partitions or --config.';
  return options.json && !options.dryRun ? 'With --alter, --json needs --dry-run.' : undefined;
}
