import type { ServiceKind } from '@highwater/supervisor';
import type { Command } from 'commander';
import { overrideOption } from '../arguments.ts';
import { runService } from './run.ts';

const SUMMARIES: Record<ServiceKind, string> = {
  broker: 'run one broker, which stores partitions and serves clients',
  controller: 'run one controller, which places replicas and elects leaders',
  coordinator: 'run one coordinator, which keeps consumer groups and their offsets',
};

const HELP = `
Settings use Kafka's keys. They come from the file, then from variables such as
HIGHWATER_LOG_DIRS, then from --override; the last one wins. metadata.url names
the cluster's store: redis://host:6379, or file:DIR on a single machine.

SIGTERM or Ctrl-C stops it gracefully, and a second one at once.`;

export function addServiceCommands(program: Command): void {
  for (const kind of Object.keys(SUMMARIES) as ServiceKind[]) {
    program
      .command(kind)
      .description(SUMMARIES[kind])
      .argument('[server.properties]', 'a file of settings')
      .addOption(overrideOption('a setting; repeat it for more'))
      .addHelpText('after', HELP)
      .action((file: string | undefined, { override = [] }: { override?: string[] }) =>
        runService(async () =>
          (await import('./start.ts')).startService(kind, { file, env: process.env, overrides: override }),
        ),
      );
  }
}
