import type { ClusterOptions } from '../tool.ts';

export const ACTION_HELP = {
  list: 'print the users',
  add: 'create a user, or change its password; the password is asked for, or read from standard input',
  delete: 'delete a user, and end its sessions',
};
export type Action = keyof typeof ACTION_HELP;

export interface UsersOptions extends ClusterOptions {
  user?: string;
  generate?: boolean;
  json?: boolean;
}

/** Says what is wrong with this combination of flags, if anything is. */
export function faultOf(action: Action, { user }: UsersOptions): string | undefined {
  return action !== 'list' && !user ? `--${action} needs --user.` : undefined;
}
