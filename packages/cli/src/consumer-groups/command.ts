import { type Command, InvalidArgumentError } from 'commander';
import { integerFrom, repeated } from '../arguments.ts';
import { addActions } from '../tool.ts';
import { ACTION_HELP, type Action, faultOf, type GroupsOptions, type TopicChoice } from './options.ts';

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
  const { optionFor, runChosen } = addActions(command, ACTION_HELP);
  const withGroups: Action[] = ['describe', 'delete', 'reset-offsets'];
  const forReset = (flags: string, description: string) => optionFor(['reset-offsets'], flags, description);

  optionFor(withGroups, '--group <name>', 'the group; repeat it for more').argParser(repeated(String));
  optionFor(withGroups, '--all-groups', 'every group').conflicts('group');
  optionFor(['describe'], '--members', 'print members in place of offsets');
  optionFor(['list', 'describe'], '--state', "print each group's state").conflicts('members');
  forReset('--topic <name[:0,1]>', 'a topic, or some of its partitions; repeat it for more').argParser(
    repeated(parseTopic),
  );
  forReset('--all-topics', 'every topic that the group has offsets for').conflicts('topic');
  forReset('--to-earliest', 'to the oldest record');
  forReset('--to-latest', 'to the end');
  forReset('--to-offset <offset>', 'to this offset').argParser(integerFrom(0, Number.MAX_SAFE_INTEGER));
  forReset('--to-datetime <time>', 'to the first record from this ISO 8601 time on; UTC if it has no zone');
  forReset('--shift-by <count>', 'forward or, if negative, back').argParser(parseShift);
  forReset('--execute', 'make the change');
  forReset('--dry-run', 'only print it, which is the default').conflicts('execute');
  optionFor(['list', 'describe', 'reset-offsets'], '--json', 'print JSON');
  command.action((options: GroupsOptions) => runChosen(options, faultOf, () => import('./run.ts')));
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
