import { type Command, InvalidArgumentError, Option } from 'commander';
import { integerFrom, repeated } from '../arguments.ts';
import { addActions, addClusterOptions, type ClusterOptions } from '../tool.ts';
import { parseRate } from './bytes.ts';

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

const ACTIONS = {
  generate: 'propose where some topics would go on some brokers',
  execute: "move partitions, or change a topic's replication factor",
  verify: "say whether a file's moves are done",
  cancel: 'return moving partitions to where they were',
  list: 'show the moves under way',
  watch: 'show the progress of the moves under way, until they end',
};

export type ReassignAction = keyof typeof ACTIONS;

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

function addMovingOptions(
  command: Command,
  optionOf = (flags: string, description: string): Option => new Option(flags, description),
): Command {
  return command
    .addOption(
      optionOf('--throttle <bytes/s>', 'the most that a broker sends or takes in, such as 20M').argParser(
        parseRate,
      ),
    )
    .addOption(optionOf('--dry-run', 'show the moves, and change nothing'))
    .addOption(optionOf('--no-wait', 'start the moves, and do not watch them'));
}

function addReassignCommand(program: Command): void {
  const command = program
    .command('reassign-partitions')
    .summary('move partitions, or change how many replicas they have')
    .description('Move partitions to other brokers, or change how many replicas they have, while they serve.')
    .addHelpText('after', REASSIGN_EXAMPLES);
  const { onlyWith, chosen } = addActions(command, ACTIONS);

  addClusterOptions(command)
    .addOption(
      onlyWith(
        ['execute', 'verify', 'cancel'],
        '--reassignment-json-file <file>',
        'the partitions, and their replicas',
      ),
    )
    .addOption(
      onlyWith(['execute', 'cancel'], '--topic <name>', 'a whole topic, in place of a file').conflicts(
        'reassignmentJsonFile',
      ),
    )
    .addOption(
      onlyWith(['execute'], '--replication-factor <count>', 'how many replicas --topic should have')
        .argParser(integerFrom(1))
        .conflicts('reassignmentJsonFile'),
    )
    .addOption(onlyWith(['cancel'], '--all', 'every move').conflicts(['reassignmentJsonFile', 'topic']))
    .addOption(
      onlyWith(['generate'], '--topics-to-move-json-file <file>', 'such as {"topics":[{"topic":"orders"}]}'),
    )
    .addOption(
      new BrokerIdsOption('--broker-list <id,…>', 'the brokers that --generate may use').argParser(brokerIds),
    )
    // Scripts written for Kafka pass these flags. They change nothing: moves can always be added, and a throttle
    // ends with its move.
    .addOption(new Option('--additional').hideHelp())
    .addOption(new Option('--preserve-throttles').hideHelp());
  addMovingOptions(command, (flags, description) => onlyWith(['execute'], flags, description)).action(
    async (options: ReassignOptions) => {
      const action = chosen();
      const lacking = whatIsLacking(action, options);
      if (lacking) command.error(`error: --${action} needs ${lacking}.`);
      if (options.brokerIds && action !== 'generate')
        command.error('error: --broker-list is only for --generate.');
      await (await import('./reassign.ts')).runReassign(action, options);
    },
  );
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
  addClusterOptions(command).option(
    '--topic <name>',
    'only this topic; repeat it for more',
    repeated(String),
  );
  addMovingOptions(command).action(async (options: BalanceOptions) =>
    (await import('./balance.ts')).runBalance(options),
  );
}

function addDrainCommand(program: Command): void {
  const command = program
    .command('drain')
    .summary('move everything off a broker, or remove it for good')
    .description('Move every replica off a broker, running or dead, and give it no new ones.')
    .addHelpText('after', DRAIN_EXAMPLES);
  const moving = ['throttle', 'dryRun', 'wait'];
  addClusterOptions(command).requiredOption('--broker <id>', 'the broker', integerFrom(0));
  addMovingOptions(command)
    .addOption(
      new Option('--undo', 'let it take replicas again, and cancel its moves').conflicts([
        ...moving,
        'remove',
      ]),
    )
    .addOption(new Option('--remove', 'forget a broker that is drained and stopped').conflicts(moving))
    .action(async (options: DrainOptions) => (await import('./drain.ts')).runDrain(options));
}
