import { randomBytes } from 'node:crypto';
import { Admin } from '@highwater/client';
import { printLines } from '../output.ts';
import { connectionOf } from '../tool.ts';
import type { Action, UsersOptions } from './command.ts';
import { readPassword } from './password.ts';

const GENERATED_BYTES = 24;

export async function runUsers(action: Action, options: UsersOptions): Promise<void> {
  const { user = '', generate, json } = options;
  await using admin = new Admin(connectionOf(options));
  if (action === 'list') {
    const users = await admin.listUsers();
    await printLines(json ? [JSON.stringify({ users })] : users.map(({ name }) => name));
  } else if (action === 'delete') {
    // The change is the last call, here and below, since changing the caller's own user ends its login.
    const { length } = await admin.listAcls({ principal: `User:${user}` });
    await admin.deleteUser(user);
    const rest = length > 0 ? ' Its ACLs stay, and would apply to a new user of that name.' : '';
    await printLines([`Deleted user ${user}.${rest}`]);
  } else {
    await warnIfOpen(admin);
    const password = generate ? randomBytes(GENERATED_BYTES).toString('hex') : await readPassword(user);
    await admin.setPassword(user, password);
    // A generated password is printed alone, so that a script can capture it.
    await printLines([generate ? password : `Set the password of user ${user}.`]);
  }
}

export async function warnIfOpen(admin: Admin): Promise<void> {
  if ((await admin.whoAmI()).enforcesAcls) return;
  console.error('warning: This broker has no SASL listener, so it asks for no login and enforces no ACL.');
}
