import type { Command } from 'commander';

const HELP = `
The file names the connector and holds its settings, for example:
  name=orders-to-file
  connector=file-sink
  topics=orders
  file=orders.ndjson

connector is postgres-source, file-source, file-sink, http-sink, or the path of
a module of your own. \${env:NAME} in a value stands for that variable.

Run the same file again to add a worker. SIGTERM or Ctrl-C stops a worker after
the batch in hand, and a second one at once.`;

export function addConnectCommand(program: Command): void {
  program
    .command('connect')
    .summary('run a source or a sink')
    .description('Run a worker that copies records between topics and another system.')
    .argument('<connector.properties>', "a file of the connector's settings")
    .option('--check', 'check the file, and connect to nothing')
    .addHelpText('after', HELP)
    .action(async (file: string, { check = false }: { check?: boolean }) =>
      (await import('./run.ts')).runConnect(file, check),
    );
}
