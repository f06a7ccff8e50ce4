import type { ConfigSources } from '@highwater/config';
import type { RunningService } from '@highwater/service';
import type { ServiceKind } from '@highwater/supervisor';
import type { Command } from 'commander';
import { overrideOption } from '../arguments.ts';
import { runService } from './run.ts';

interface Service {
  readonly summary: string;
  start(sources: ConfigSources): Promise<RunningService>;
}

const SERVICES: Record<ServiceKind, Service> = {
  broker: {
    summary: 'run one broker, which stores partitions and serves clients',
    start: async (sources) => (await import('./broker.ts')).start(sources),
  },
  controller: {
    summary: 'run one controller, which places replicas and elects leaders',
    start: async (sources) => (await import('./controller.ts')).start(sources),
  },
  coordinator: {
    summary: 'run one coordinator, which keeps consumer groups and their offsets',
    start: async (sources) => (await import('./coordinator.ts')).start(sources),
  },
};

const HELP = `
Settings use Kafka's keys. They come from the file, then from variables such as
HIGHWATER_LOG_DIRS, then from --override; the last one wins. metadata.url names
the cluster's store: redis://host:6379, or file:DIR on a single machine.

SIGTERM or Ctrl-C stops it gracefully, and a second one at once.`;

export function addServiceCommands(program: Command): void {
  for (const [kind, { summary, start }] of Object.entries(SERVICES)) {
    program
      .command(kind)
      .description(summary)
      .argument('[server.properties]', 'a file of settings')
      .addOption(overrideOption('a setting; repeat it for more'))
      .addHelpText('after', HELP)
      .action((file: string | undefined, { override = [] }: { override?: string[] }) =>
        runService(() => start({ file, env: process.env, overrides: override })),
      );
  }
}
