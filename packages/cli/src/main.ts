import { addAclsCommand } from './acls/command.ts';
import { addConfigsCommand } from './configs/command.ts';
import { addConnectCommand } from './connect/command.ts';
import { addConsoleConsumerCommand } from './console-consumer/command.ts';
import { addConsoleProducerCommand } from './console-producer/command.ts';
import { addConsumerGroupsCommand } from './consumer-groups/command.ts';
import { addDumpLogCommand } from './dump-log.ts';
import { addLeaderElectionCommand } from './leader-election/command.ts';
import { addMoveCommands } from './moves/command.ts';
import { runProgram } from './program.ts';
import { addQueuesCommand } from './queues/command.ts';
import { addServiceCommands } from './service/command.ts';
import { addStartCommand } from './start/command.ts';
import { addTopicsCommand } from './topics/command.ts';
import { addUsersCommand } from './users/command.ts';

// Each command's `command.ts` declares its flags, `options.ts` types and checks them, and `run.ts` does the work.
// The work is imported only when the command runs, so that a process loads only what it needs.
await runProgram([
  addStartCommand,
  addServiceCommands,
  addTopicsCommand,
  addConsoleProducerCommand,
  addConsoleConsumerCommand,
  addConsumerGroupsCommand,
  addQueuesCommand,
  addConfigsCommand,
  addLeaderElectionCommand,
  addMoveCommands,
  addUsersCommand,
  addAclsCommand,
  addConnectCommand,
  addDumpLogCommand,
]);
