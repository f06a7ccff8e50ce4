import type { Command } from 'commander';
import { propertiesOption } from '../arguments.ts';
import { addClusterOptions, optionAdder } from '../tool.ts';
import { type ConsoleProducerOptions, LINE_PROPERTIES, PRODUCER_PROPERTIES } from './options.ts';

const EXAMPLE = `
Example:
  echo 'ada:{"total":12}' | highwater console-producer --topic orders --property parse.key=true --property key.separator=:`;

export function addConsoleProducerCommand(program: Command): void {
  const command = program
    .command('console-producer')
    .summary('write lines to a topic')
    .description(
      'Write each line of standard input as a record. Exit code 0 means that all are acknowledged.',
    )
    .addHelpText('after', EXAMPLE);
  const option = optionAdder(addClusterOptions(command, { client: 'producer', known: PRODUCER_PROPERTIES }));
  option('--broker-list <host:port,…>', 'the same as --bootstrap-server').conflicts('bootstrapServer');
  option('--topic <name>', 'the topic').makeOptionMandatory();
  command
    .addOption(propertiesOption('property', LINE_PROPERTIES))
    .addOption(propertiesOption('producer-property', PRODUCER_PROPERTIES))
    .action(async (options: ConsoleProducerOptions) =>
      (await import('./run.ts')).runConsoleProducer(options),
    );
}
