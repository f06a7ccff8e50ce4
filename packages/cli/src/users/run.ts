import { randomBytes } from 'node:crypto';
import type { Admin } from '@highwater/client';
import type { AdminTask } from '../tool.ts';
import type { Action, UsersOptions } from './options.ts';
import { readPassword } from './password.ts';

const GENERATED_BYTES = 24;

// A change is each action's last call, since changing the caller's own user ends its login.
export const ACTIONS: Record<Action, AdminTask<UsersOptions>> = {
  async list(admin, { json }) {
    const users = await admin.listUsers();
    return json ? [JSON.stringify({ users })] : users.map(({ name }) => name);
  },

  async add(admin, { user = '', generate }) {
    await warnIfOpen(admin);
    const password = generate ? randomBytes(GENERATED_BYTES).toString('hex') : await readPassword(user);
    await admin.setPassword(user, password);
    // A generated password is printed alone, so that a script can capture it.
    return [generate ? password : `Set the password of user ${user}.`];
  },

  async delete(admin, { user = '' }) {
    const { length } = await admin.listAcls({ principal: `User:${user}` });
    await admin.deleteUser(user);
    const rest = length > 0 ? ' Its ACLs stay, and would apply to a new user of that name.' : '';
    return [`Deleted user ${user}.${rest}`];
  },
};

/** Warns that users and ACLs have no effect, if the broker asks for no login. */
export async function warnIfOpen(admin: Admin): Promise<void> {
  if ((await admin.whoAmI()).enforcesAcls) return;
  console.error('warning: This broker has no SASL listener, so it asks for no login and enforces no ACL.');
}
