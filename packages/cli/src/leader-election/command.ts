import type { Command } from 'commander';
import { integerFrom, oneOf } from '../arguments.ts';
import { addClusterOptions, optionAdder, runTask } from '../tool.ts';
import type { ElectionOptions } from './options.ts';

const EXAMPLES = `
Examples:
  highwater leader-election --election-type preferred --all-topic-partitions
  highwater leader-election --election-type unclean --topic orders --partition 0`;

export function addLeaderElectionCommand(program: Command): void {
  const command = program
    .command('leader-election')
    .summary("elect partitions' leaders")
    .description(
      'Give partitions back to their first replicas (preferred), or give one that waits for a lost broker to a replica that may lack records (unclean).',
    )
    .addHelpText('after', EXAMPLES);

  const option = optionAdder(addClusterOptions(command));
  option('--election-type <type>', 'preferred or unclean')
    .argParser(oneOf({ preferred: 'preferred', unclean: 'unclean' }))
    .makeOptionMandatory();
  option('--topic <name>', 'the topic, with --partition');
  option('--partition <number>', 'the partition, with --topic').argParser(integerFrom(0));
  option('--all-topic-partitions', 'every partition that needs it').conflicts(['topic', 'partition']);
  option('--execute', 'carry out an unclean election, rather than say what it would lose');
  command.action(async (options: ElectionOptions) => {
    if (!options.allTopicPartitions && (options.topic === undefined || options.partition === undefined))
      command.error('error: Give --topic and --partition, or --all-topic-partitions.');
    await runTask((await import('./run.ts')).electAll, options);
  });
}
