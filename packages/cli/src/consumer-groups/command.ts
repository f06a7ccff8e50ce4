import type { OffsetReset } from '@highwater/client';
import { type Command, InvalidArgumentError } from 'commander';
import { integerFrom, repeated } from '../arguments.ts';
import { addActions, addClusterOptions } from '../tool.ts';

type TopicChoice = Pick<OffsetReset, 'topic' | 'partitions'>;

export interface GroupsOptions {
  bootstrapServer: string;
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

const ACTIONS = {
  list: 'print the names of groups',
  describe: "print a group's offsets, lag and members",
  delete: 'delete a group that has no members, and its offsets',
  'reset-offsets': 'move the offsets of a group that has no members',
};
export type Action = keyof typeof ACTIONS;

const EXAMPLES = `
Examples:
  highwater consumer-groups --describe --group billing
  highwater consumer-groups --reset-offsets --group billing --topic orders --to-earliest --execute`;

export function addConsumerGroupsCommand(program: Command): void {
  const command = program
    .command('consumer-groups')
    .summary('list, describe, delete or reset consumer groups')
    .description("Manage consumer groups, with the flags of Kafka's tool. Give one action.")
    .addHelpText('after', EXAMPLES);
  const { onlyWith, chosen } = addActions(command, ACTIONS);
  const withGroups: Action[] = ['describe', 'delete', 'reset-offsets'];
  const forReset = (flags: string, description: string) => onlyWith(['reset-offsets'], flags, description);

  addClusterOptions(command)
    .addOption(
      onlyWith(withGroups, '--group <name>', 'the group; repeat it for more').argParser(repeated(String)),
    )
    .addOption(onlyWith(withGroups, '--all-groups', 'every group').conflicts('group'))
    .addOption(onlyWith(['describe'], '--members', 'print members in place of offsets'))
    .addOption(onlyWith(['list', 'describe'], '--state', "print each group's state").conflicts('members'))
    .addOption(
      forReset('--topic <name[:0,1]>', 'a topic, or some of its partitions; repeat it for more').argParser(
        repeated(parseTopic),
      ),
    )
    .addOption(forReset('--all-topics', 'every topic that the group has offsets for').conflicts('topic'))
    .addOption(forReset('--to-earliest', 'to the oldest record'))
    .addOption(forReset('--to-latest', 'to the end'))
    .addOption(
      forReset('--to-offset <offset>', 'to this offset').argParser(integerFrom(0, Number.MAX_SAFE_INTEGER)),
    )
    .addOption(
      forReset(
        '--to-datetime <time>',
        'to the first record from this ISO 8601 time on; UTC if it has no zone',
      ),
    )
    .addOption(forReset('--shift-by <count>', 'forward or, if negative, back').argParser(parseShift))
    .addOption(forReset('--execute', 'make the change'))
    .addOption(forReset('--dry-run', 'only print it, which is the default').conflicts('execute'))
    .addOption(onlyWith(['list', 'describe', 'reset-offsets'], '--json', 'print JSON'))
    .action(async (options: GroupsOptions) => {
      const action = chosen();
      if (action !== 'list' && !options.group && !options.allGroups)
        command.error(`error: --${action} needs --group or --all-groups.`);
      if (action === 'reset-offsets' && !options.topic && !options.allTopics) {
        command.error('error: --reset-offsets needs --topic or --all-topics.');
      }
      if (action === 'reset-offsets' && targetsOf(options).length !== 1) {
        command.error(
          'error: Give one of --to-earliest, --to-latest, --to-offset, --to-datetime, --shift-by.',
        );
      }
      await (await import('./run.ts')).runConsumerGroups(action, options);
    });
}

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
  if (toDatetime !== undefined) targets.push({ timestamp: toDatetime.replace(/[T ][\d:.,]+$/i, '$&Z') });
  if (shiftBy !== undefined) targets.push({ shiftBy });
  return targets;
}

function parseTopic(text: string): TopicChoice {
  const [, topic, partitions] = /^([^:]+)(?::(\d+(?:,\d+)*))?$/.exec(text) ?? [];
  if (topic === undefined)
    throw new InvalidArgumentError('Use a name, or a name with partitions, such as orders:0,1.');
  return { topic, partitions: partitions?.split(',').map(Number) };
}

function parseShift(text: string): number {
  if (/^[+-]?\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError('Use a whole number between -2^53 and 2^53.');
}
