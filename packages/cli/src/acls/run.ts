import { type Acl, HighwaterError } from '@highwater/client';
import { matchesAcl } from '@highwater/protocol';
import { printLines } from '../output.ts';
import type { AdminTask } from '../tool.ts';
import { warnIfOpen } from '../users/run.ts';
import type { AclsOptions, Action } from './options.ts';
import { aclsOf, resourcesOf } from './select.ts';

// These actions print by themselves. A generator would stop when the reader closed the pipe, with ACLs left to remove
// or the warning not given.
export const ACTIONS: Record<Action, AdminTask<AclsOptions>> = {
  async list(admin, options) {
    const resources = resourcesOf(options);
    const acls = (await admin.listAcls()).filter(
      (acl) =>
        (options.principal?.includes(acl.principal) ?? true) &&
        (resources.length === 0 || resources.some((resource) => matchesAcl(resource, acl))),
    );
    await printLines(options.json ? [JSON.stringify({ acls })] : linesOf('Current', acls));
    await warnIfOpen(admin);
    return [];
  },

  async add(admin, options) {
    await printLines(linesOf('Added', await admin.createAcls(aclsOf(options) as Acl[])));
    await warnIfOpen(admin);
    return [];
  },

  async remove(admin, options) {
    let count = 0;
    for (const filter of aclsOf(options)) {
      const removed = await admin.deleteAcls(filter);
      count += removed.length;
      await printLines(linesOf('Removed', removed));
    }
    // Removing nothing is an error, so that nobody believes that a right is gone while it is still there.
    if (count === 0)
      throw new HighwaterError(
        'RESOURCE_NOT_FOUND',
        'No ACL fits, so none was removed. The operation, host and pattern type must be those that --list shows.',
      );
    await warnIfOpen(admin);
    return [];
  },
};

/** Formats ACLs as `kafka-acls.sh` does. */
function linesOf(heading: string, acls: readonly Acl[]): string[] {
  const upper = (name: string): string => name.replace(/[A-Z]/g, '_$&').toUpperCase();
  const byResource = new Map<string, string[]>();
  for (const { resourceType, resourceName, patternType, principal, host, operation, permission } of acls) {
    const name = resourceName.replace(/\p{Cc}/gu, '?');
    const resource = `ResourcePattern(resourceType=${upper(resourceType)}, name=${name}, patternType=${upper(patternType)})`;
    const lines = byResource.get(resource) ?? [`${heading} ACLs for resource \`${resource}\`:`];
    lines.push(
      `\t(principal=${principal}, host=${host}, operation=${upper(operation)}, permissionType=${upper(permission)})`,
    );
    byResource.set(resource, lines);
  }
  return [...byResource.values()].flat();
}
