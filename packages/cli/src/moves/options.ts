import type { ClusterOptions } from '../tool.ts';

export interface MovingOptions extends ClusterOptions {
  throttle?: number;
  dryRun?: boolean;
  wait: boolean;
}

export interface ReassignOptions extends MovingOptions {
  reassignmentJsonFile?: string;
  topicsToMoveJsonFile?: string;
  brokerIds?: number[];
  topic?: string;
  replicationFactor?: number;
  all?: boolean;
}

export interface BalanceOptions extends MovingOptions {
  topic?: string[];
}

export interface DrainOptions extends MovingOptions {
  broker: number;
  undo?: boolean;
  remove?: boolean;
}

export const REASSIGN_ACTION_HELP = {
  generate: 'propose where some topics would go on some brokers',
  execute: "move partitions, or change a topic's replication factor",
  verify: "say whether a file's moves are done",
  cancel: 'return moving partitions to where they were',
  list: 'show the moves under way',
  watch: 'show the progress of the moves under way, until they end',
};

export type ReassignAction = keyof typeof REASSIGN_ACTION_HELP;

/** Says what is wrong with this combination of flags, if anything is. */
export function faultOf(action: ReassignAction, options: ReassignOptions): string | undefined {
  const lacking = whatIsLacking(action, options);
  if (lacking) return `--${action} needs ${lacking}.`;
  return options.brokerIds && action !== 'generate' ? '--broker-list is only for --generate.' : undefined;
}

function whatIsLacking(action: ReassignAction, options: ReassignOptions): string | undefined {
  const { reassignmentJsonFile: file, topic } = options;
  if (action === 'generate' && !(options.topicsToMoveJsonFile && options.brokerIds))
    return '--topics-to-move-json-file and --broker-list';
  if (action === 'execute' && !file && !(topic && options.replicationFactor))
    return '--reassignment-json-file, or --topic and --replication-factor';
  if (action === 'verify' && !file) return '--reassignment-json-file';
  if (action === 'cancel' && !file && !topic && !options.all)
    return '--reassignment-json-file, --topic or --all';
  return undefined;
}
