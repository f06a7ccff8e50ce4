import type { OffsetReset } from '@highwater/client';
import { withZone } from '../arguments.ts';
import type { ClusterOptions } from '../tool.ts';

export const ACTION_HELP = {
  list: 'print the names of groups',
  describe: "print a group's offsets, lag and members",
  delete: 'delete a group that has no members, and its offsets',
  'reset-offsets': 'move the offsets of a group that has no members',
};
export type Action = keyof typeof ACTION_HELP;

export type TopicChoice = Pick<OffsetReset, 'topic' | 'partitions'>;

export interface GroupsOptions extends ClusterOptions {
  group?: string[];
  allGroups?: boolean;
  members?: boolean;
  state?: boolean;
  topic?: TopicChoice[];
  allTopics?: boolean;
  toEarliest?: boolean;
  toLatest?: boolean;
  toOffset?: number;
  toDatetime?: string;
  shiftBy?: number;
  execute?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** Says what is wrong with this combination of flags, if anything is. */
export function faultOf(action: Action, options: GroupsOptions): string | undefined {
  if (action !== 'list' && !options.group && !options.allGroups)
    return `--${action} needs --group or --all-groups.`;
  if (action !== 'reset-offsets') return undefined;
  if (!options.topic && !options.allTopics) return '--reset-offsets needs --topic or --all-topics.';
  if (/^\d{4}-\d\d-\d\d$/.test(options.toDatetime ?? ''))
    return `--to-datetime needs a time of day too, as in ${options.toDatetime}T00:00:00.`;
  if (targetsOf(options).length === 1) return undefined;
  return 'Give one of --to-earliest, --to-latest, --to-offset, --to-datetime, --shift-by.';
}

/** Lists the positions that the flags ask a reset to go to. Exactly one is valid. */
export function targetsOf({
  toEarliest,
  toLatest,
  toOffset,
  toDatetime,
  shiftBy,
}: GroupsOptions): OffsetReset['to'][] {
  const targets: OffsetReset['to'][] = [];
  if (toEarliest) targets.push('earliest');
  if (toLatest) targets.push('latest');
  if (toOffset !== undefined) targets.push(toOffset);
  if (toDatetime !== undefined) targets.push({ timestamp: withZone(toDatetime) });
  if (shiftBy !== undefined) targets.push({ shiftBy });
  return targets;
}
