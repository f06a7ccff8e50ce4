import { type Command, InvalidArgumentError, Option } from 'commander';
import { integerFrom, repeated } from '../arguments.ts';
import { type AddOption, addActions, addClusterOptions, optionAdder, runTask } from '../tool.ts';
import { parseRate } from '../units.ts';
import {
  type BalanceOptions,
  type DrainOptions,
  faultOf,
  REASSIGN_ACTION_HELP,
  type ReassignOptions,
} from './options.ts';

const REASSIGN_EXAMPLES = `
Examples:
  highwater reassign-partitions --execute --topic orders --replication-factor 2
  highwater reassign-partitions --execute --reassignment-json-file plan.json --throttle 20M
  highwater reassign-partitions --cancel --all

The file is Kafka's: {"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[2,3,4]}]}`;

const DRAIN_EXAMPLES = `
Examples:
  highwater drain --broker 3 --dry-run
  highwater drain --broker 3 --throttle 20M
  highwater drain --broker 3 --remove        once it is drained and stopped`;

/**
 * Stores `--broker-list` as `brokerIds`, since `addClusterOptions` would read `brokerList` as the brokers to
 * connect to.
 */
class BrokerIdsOption extends Option {
  override attributeName(): string {
    return 'brokerIds';
  }
}

export function addMoveCommands(program: Command): void {
  addReassignCommand(program);
  addBalanceCommand(program);
  addDrainCommand(program);
}

function addMovingOptions(option: AddOption): void {
  option('--throttle <bytes/s>', 'the most that a broker sends or takes in, such as 20M').argParser(
    parseRate,
  );
  option('--dry-run', 'show the moves, and change nothing');
  option('--no-wait', 'start the moves, and do not watch them');
}

function addReassignCommand(program: Command): void {
  const command = program
    .command('reassign-partitions')
    .summary('move partitions, or change how many replicas they have')
    .description('Move partitions to other brokers, or change how many replicas they have, while they serve.')
    .addHelpText('after', REASSIGN_EXAMPLES);
  const { option, optionFor, runChosen } = addActions(command, REASSIGN_ACTION_HELP);

  optionFor(
    ['execute', 'verify', 'cancel'],
    '--reassignment-json-file <file>',
    'the partitions, and their replicas',
  );
  optionFor(['execute', 'cancel'], '--topic <name>', 'a whole topic, in place of a file').conflicts(
    'reassignmentJsonFile',
  );
  optionFor(['execute'], '--replication-factor <count>', 'how many replicas --topic should have')
    .argParser(integerFrom(1))
    .conflicts('reassignmentJsonFile');
  optionFor(['cancel'], '--all', 'every move').conflicts(['reassignmentJsonFile', 'topic']);
  optionFor(['generate'], '--topics-to-move-json-file <file>', 'such as {"topics":[{"topic":"orders"}]}');
  command.addOption(
    new BrokerIdsOption('--broker-list <id,…>', 'the brokers that --generate may use').argParser(brokerIds),
  );
  // Scripts written for Kafka pass these flags. They change nothing: moves can always be added, and a throttle
  // ends with its move.
  option('--additional', '').hideHelp();
  option('--preserve-throttles', '').hideHelp();
  addMovingOptions((flags, description) => optionFor(['execute'], flags, description));
  command.action((options: ReassignOptions) => runChosen(options, faultOf, () => import('./reassign.ts')));
}

function brokerIds(text: string): number[] {
  const ids = text.split(',').map((id) => integerFrom(0)(id.trim()));
  if (new Set(ids).size < ids.length) throw new InvalidArgumentError('It names a broker twice.');
  return ids;
}

function addBalanceCommand(program: Command): void {
  const command = program
    .command('balance')
    .summary('spread replicas and leaders evenly over the brokers')
    .description(
      'Spread each partition over the racks, and replicas and leaders evenly over the running brokers.',
    );
  const option = optionAdder(addClusterOptions(command));
  option('--topic <name>', 'only this topic; repeat it for more').argParser(repeated(String));
  addMovingOptions(option);
  command.action(async (options: BalanceOptions) => runTask((await import('./balance.ts')).balance, options));
}

function addDrainCommand(program: Command): void {
  const command = program
    .command('drain')
    .summary('move everything off a broker, or remove it for good')
    .description('Move every replica off a broker, running or dead, and give it no new ones.')
    .addHelpText('after', DRAIN_EXAMPLES);
  const moving = ['throttle', 'dryRun', 'wait'];
  const option = optionAdder(addClusterOptions(command));
  option('--broker <id>', 'the broker').argParser(integerFrom(0)).makeOptionMandatory();
  addMovingOptions(option);
  option('--undo', 'let it take replicas again, and cancel its moves').conflicts([...moving, 'remove']);
  option('--remove', 'forget a broker that is drained and stopped').conflicts(moving);
  command.action(async (options: DrainOptions) => runTask((await import('./drain.ts')).drain, options));
}
