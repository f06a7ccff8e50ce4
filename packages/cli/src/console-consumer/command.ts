import { type Command, InvalidArgumentError } from 'commander';
import { integerFrom, propertiesOption } from '../arguments.ts';
import { addClusterOptions, optionAdder } from '../tool.ts';
import { CONSUMER_PROPERTIES, type ConsoleConsumerOptions, FORMAT_PROPERTIES } from './options.ts';

const EXAMPLE = `
Example:
  highwater console-consumer --topic orders --from-beginning --property print.key=true`;

export function addConsoleConsumerCommand(program: Command): void {
  const command = program
    .command('console-consumer')
    .summary("print a topic's records")
    .description("Print a topic's new records, one to a line, until Ctrl-C.")
    .addHelpText('after', EXAMPLE);
  const option = optionAdder(addClusterOptions(command, { client: 'consumer', known: CONSUMER_PROPERTIES }));
  option('--topic <name>', 'the topic').makeOptionMandatory();
  option('--from-beginning', 'start at the oldest record, unless the group has an offset');
  option('--group <name>', 'read in this group, and commit what is printed');
  option('--partition <number>', 'read only this one').argParser(integerFrom(0)).conflicts('group');
  option('--offset <offset>', 'with --partition: a number, earliest or latest')
    .argParser(parseOffset)
    .conflicts('fromBeginning');
  option('--max-messages <count>', 'exit after this many').argParser(integerFrom(1));
  option('--timeout-ms <ms>', 'exit when none has come for this long').argParser(integerFrom(1));
  command
    .addOption(propertiesOption('property', FORMAT_PROPERTIES))
    .addOption(propertiesOption('consumer-property', CONSUMER_PROPERTIES))
    .action(async (options: ConsoleConsumerOptions) => {
      if (options.offset !== undefined && options.partition === undefined)
        command.error('error: --offset needs --partition.');
      await (await import('./run.ts')).runConsoleConsumer(options);
    });
}

function parseOffset(text: string): ConsoleConsumerOptions['offset'] {
  const word = text.toLowerCase();
  if (word === 'earliest' || word === 'latest') return word;
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError('Use earliest, latest or a whole number from 0 up and below 2^53.');
}
