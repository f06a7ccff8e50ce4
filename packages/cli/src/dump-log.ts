import { HighwaterError, messageOf } from '@highwater/protocol';
import type { Command } from 'commander';
import { printLines, reportError } from './output.ts';

interface DumpLogOptions {
  files: string[];
  printDataLog?: boolean;
}

export function addDumpLogCommand(program: Command): void {
  program
    .command('dump-log')
    .summary("print a partition's files")
    .description('Print .log, .index and .timeindex files. It needs no cluster, and changes nothing.')
    .requiredOption('--files <paths...>', 'the files, with commas or spaces between them')
    .option('--print-data-log', 'print each record, not only each batch')
    .addHelpText(
      'after',
      '\nExample:\n  highwater dump-log --print-data-log --files data/broker-1/orders-0/*.log',
    )
    .action((options: DumpLogOptions) => printLines(dump(options)));
}

async function* dump({ files, printDataLog = false }: DumpLogOptions): AsyncIterable<string> {
  const { dumpFile } = await import('@highwater/storage');
  for (const path of files.flatMap((list) => list.split(',')).filter(Boolean)) {
    try {
      yield* dumpFile(path, { printDataLog });
    } catch (error) {
      // A refusal names the file already.
      const isRefusal = error instanceof HighwaterError && error.code === 'INVALID_REQUEST';
      reportError(isRefusal ? error.message : `Cannot dump ${path}: ${messageOf(error)}`);
    }
  }
}
