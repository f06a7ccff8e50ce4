import type { NewTopic } from '@highwater/client';
import { checkTopicName, messageOf } from '@highwater/protocol';
import { MAX_SERVICES_OF_A_KIND } from '@highwater/supervisor';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { integerFrom, overrideOption, repeated } from '../arguments.ts';
import type { StartOptions } from './options.ts';

export function addStartCommand(program: Command): void {
  program
    .command('start')
    .summary('run a whole cluster on this machine')
    .description(
      'Run a cluster on this machine, by default with one process for each service. Ctrl-C stops them all.',
    )
    .option(
      '--brokers <count>',
      'how many brokers (default: as many as last ran in --dir, else 3, or 1 with --single-process)',
      integerFrom(1, MAX_SERVICES_OF_A_KIND),
    )
    .option('--port <port>', "broker 1's port; the others follow it", integerFrom(1, 65_535), 9092)
    .option('--dir <path>', 'where the data goes', './data')
    .addOption(
      new Option('--metadata <url>', 'such as redis://localhost:6379, in place of the store in --dir').env(
        'HIGHWATER_METADATA_URL',
      ),
    )
    .option(
      '--topic <name[:partitions]>',
      'a topic to create if missing; repeat it for more',
      repeated(topic),
    )
    .option(
      '--single-process',
      'run every service in this process, which starts sooner and takes less memory',
    )
    .option('--no-restart', 'leave a process down when it dies')
    .addOption(overrideOption('a setting for every service; repeat it for more'))
    .addHelpText('after', '\nExample:\n  highwater start --topic orders:3 --override log.retention.hours=24')
    .action(async (options: StartOptions) => (await import('./run.ts')).runCluster(options));
}

function topic(text: string): NewTopic {
  const [name = '', ...partitions] = text.split(':');
  try {
    checkTopicName(name);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
  return partitions.length === 0 ? { name } : { name, partitions: integerFrom(1)(partitions.join(':')) };
}
