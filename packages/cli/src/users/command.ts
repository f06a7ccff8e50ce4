import type { Command } from 'commander';
import { addActions, addClusterOptions, type ClusterOptions } from '../tool.ts';

export interface UsersOptions extends ClusterOptions {
  user?: string;
  generate?: boolean;
  json?: boolean;
}

const ACTIONS = {
  list: 'print the users',
  add: 'create a user, or change its password; the password is asked for, or read from standard input',
  delete: 'delete a user, and end its sessions',
};
export type Action = keyof typeof ACTIONS;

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
  const { onlyWith, chosen } = addActions(command, ACTIONS);
  addClusterOptions(command)
    .addOption(onlyWith(['add', 'delete'], '--user <name>', "the user's name"))
    .addOption(onlyWith(['add'], '--generate', 'make a random password, and print it'))
    .addOption(onlyWith(['list'], '--json', 'print JSON'))
    .action(async (options: UsersOptions) => {
      const action = chosen();
      if (action !== 'list' && !options.user) command.error(`error: --${action} needs --user.`);
      await (await import('./run.ts')).runUsers(action, options);
    });
}
