import type { Command } from 'commander';
import { addActions } from '../tool.ts';
import { ACTION_HELP, faultOf, type UsersOptions } from './options.ts';

const EXAMPLES = `
Examples:
  highwater users --add --user ada
  highwater users --add --user billing --generate
  highwater users --add --user billing < password.txt`;

export function addUsersCommand(program: Command): void {
  const command = program
    .command('users')
    .summary('list, add or delete users')
    .description('List, add or delete the users who log in with SASL or HTTP Basic. Give one action.')
    .addHelpText('after', EXAMPLES);
  const { optionFor, runChosen } = addActions(command, ACTION_HELP);
  optionFor(['add', 'delete'], '--user <name>', "the user's name");
  optionFor(['add'], '--generate', 'make a random password, and print it');
  optionFor(['list'], '--json', 'print JSON');
  command.action((options: UsersOptions) => runChosen(options, faultOf, () => import('./run.ts')));
}
