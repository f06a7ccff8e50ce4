import { HighwaterError, StartupError } from '@highwater/protocol';
import { program } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { addAclsCommand } from './acls/command.ts';
import { addConfigsCommand } from './configs/command.ts';
import { addConnectCommand } from './connect/command.ts';
import { addConsoleConsumerCommand } from './console-consumer/command.ts';
import { addConsoleProducerCommand } from './console-producer/command.ts';
import { addConsumerGroupsCommand } from './consumer-groups/command.ts';
import { addDumpLogCommand } from './dump-log.ts';
import { addLeaderElectionCommand } from './leader-election/command.ts';
import { addMoveCommands } from './moves/command.ts';
import { addServiceCommands } from './service/command.ts';
import { addStartCommand } from './start/command.ts';
import { addTopicsCommand } from './topics/command.ts';
import { addUsersCommand } from './users/command.ts';

program
  .name('highwater')
  .description(`${manifest.description}.`)
  .version(manifest.version)
  .showHelpAfterError('Add --help for usage.');

// Each command imports its work when it runs, so that a process loads only what it needs.
addStartCommand(program);
addServiceCommands(program);
addTopicsCommand(program);
addConsoleProducerCommand(program);
addConsoleConsumerCommand(program);
addConsumerGroupsCommand(program);
addConfigsCommand(program);
addLeaderElectionCommand(program);
addMoveCommands(program);
addUsersCommand(program);
addAclsCommand(program);
addConnectCommand(program);
addDumpLogCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  // Any other error is a bug, and its stack is wanted.
  if (!(error instanceof StartupError || error instanceof HighwaterError)) throw error;
  process.stderr.write(`error: ${error.message}\n`, () => process.exit(1));
}
