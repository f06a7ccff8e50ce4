// The entry point of the commands that run a whole cluster in one process. They need nearly all the code, so they
// are bundled as one CommonJS script whose compiled form can be cached. Node.js 20 cannot do that for ES modules.
import { SHARED_COMMAND } from '@highwater/supervisor';
import type { Command } from 'commander';
import { runProgram } from '../program.ts';
import { runService } from '../service/run.ts';
import { SharedProcess } from '../service/shared-process.ts';
import { addStartCommand } from '../start/command.ts';

/** Adds the hidden command that `startCluster({ singleProcess: true })` runs. */
function addSharedCommand(program: Command): void {
  program
    .command(SHARED_COMMAND, { hidden: true })
    .argument('<services>', 'a JSON list of the services to run in this process')
    .action((services: string) =>
      runService(async () => {
        const shared = new SharedProcess(JSON.parse(services), process.env);
        await shared.start().catch(async (error: unknown) => {
          await shared.stop();
          throw error;
        });
        return shared;
      }),
    );
}

void runProgram([addStartCommand, addSharedCommand]);
