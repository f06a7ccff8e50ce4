import { type Command, InvalidArgumentError, Option } from 'commander';
import { integerFrom } from '../arguments.ts';
import { addClusterOptions, oneOf, type Properties, propertiesOption, trueOrFalse } from '../tool.ts';

const LINE_PROPERTIES = {
  'parse.key': trueOrFalse,
  'key.separator': (text: string): string => {
    if (text === '') throw new InvalidArgumentError('The separator cannot be empty.');
    return text;
  },
  'ignore.error': trueOrFalse,
  'null.marker': String,
};

const PRODUCER_PROPERTIES = {
  acks: oneOf({ all: 'all', '-1': 'all', 1: 1, 0: 0 }),
  'linger.ms': integerFrom(0),
  'batch.size': integerFrom(0),
  'max.request.size': integerFrom(1),
  'buffer.memory': integerFrom(1),
  'delivery.timeout.ms': integerFrom(1),
  'client.id': String,
};

export type LineProperties = Properties<typeof LINE_PROPERTIES>;

export interface ConsoleProducerOptions {
  bootstrapServer: string;
  topic: string;
  property?: LineProperties;
  producerProperty?: Properties<typeof PRODUCER_PROPERTIES>;
}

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
  addClusterOptions(command, {
    flag: 'producer.config',
    option: 'producerProperty',
    known: PRODUCER_PROPERTIES,
  })
    .addOption(
      new Option('--broker-list <host:port,…>', 'the same as --bootstrap-server').conflicts(
        'bootstrapServer',
      ),
    )
    .requiredOption('--topic <name>', 'the topic')
    .addOption(propertiesOption('property', LINE_PROPERTIES))
    .addOption(propertiesOption('producer-property', PRODUCER_PROPERTIES))
    .action(async (options: ConsoleProducerOptions) =>
      (await import('./run.ts')).runConsoleProducer(options),
    );
}
