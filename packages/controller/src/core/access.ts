import { aclsOf, type ClusterImage, KEYS, toStoredAcl, type UserRecord } from '@highwater/metadata';
import { type Acl, HighwaterError, matchesAcl, USER_PREFIX } from '@highwater/protocol';
import type { AlterAccessRequest } from '@highwater/rpc';
import { groupBy } from '@highwater/runtime';
import { checkHalfAreUp } from './recovery/broker-quorum.ts';
import type { StoreTransaction, Unstamped } from './store-transaction.ts';

const MAX_USERS = 10_000;
const MAX_ACLS_PER_USER = 5000;
const MAX_ACLS = 100_000;

type User = Unstamped<UserRecord>;

/** Changes users' credentials and ACLs, all or nothing. `deleted` lists, for each filter, the ACLs that it matched. */
export function alterAccess(
  image: ClusterImage,
  request: AlterAccessRequest,
  txn: StoreTransaction,
): { deleted: Acl[][] } {
  checkHalfAreUp(image, 'Users and ACLs can be changed');
  const changed = new Map<string, User>();
  const find = (name: string): User =>
    changed.get(name) ?? image.users.get(name) ?? { name, credentials: [], acls: [] };

  for (const { user: name, remove, set } of request.credentials ?? []) {
    const user = find(name);
    const replaced = [...remove, ...set.map(({ mechanism }) => mechanism)];
    const kept = user.credentials.filter(
      ({ mechanism, paired }) => !replaced.includes(mechanism) && !(paired && set.length > 0),
    );
    // The record is written even if it is unchanged. Its new stamp outranks any change that the store lost and that
    // an absent broker may still report.
    changed.set(name, { ...user, credentials: [...kept, ...set] });
  }

  const filters = request.deleteAcls ?? [];
  const deleted = filters.map((): Acl[] => []);
  const isDeleted = (acl: Acl): boolean => {
    const lists = deleted.filter((_, index) => matchesAcl(filters[index] ?? {}, acl));
    for (const list of lists) list.push(acl);
    return lists.length > 0;
  };
  for (const name of filters.length > 0 ? image.users.keys() : []) {
    const user = find(name);
    const kept = aclsOf(user).filter((acl) => !isDeleted(acl));
    const isNamed = filters.some(({ principal }) => principal === USER_PREFIX + name);
    if (isNamed || kept.length < user.acls.length)
      changed.set(name, { ...user, acls: kept.map(toStoredAcl) });
  }

  const created = groupBy(request.createAcls ?? [], ({ principal }) => principal.slice(USER_PREFIX.length));
  for (const [name, acls] of created) {
    const user = find(name);
    const all = new Map([...user.acls, ...acls.map(toStoredAcl)].map((acl) => [JSON.stringify(acl), acl]));
    if (all.size > MAX_ACLS_PER_USER) throw tooMany(`A user has at most ${MAX_ACLS_PER_USER} ACLs.`);
    if (all.size > user.acls.length) changed.set(name, { ...user, acls: [...all.values()] });
  }

  checkRoom([...new Map<string, User>([...image.users, ...changed]).values()]);
  for (const user of changed.values()) txn.put(KEYS.user(user.name), { ...user, ...txn.stamp });
  if (changed.size > 0) txn.log('info', { users: [...changed.keys()].slice(0, 20) }, 'access changed');
  return { deleted };
}

function checkRoom(users: readonly User[]): void {
  if (users.filter(({ credentials, acls }) => credentials.length + acls.length > 0).length > MAX_USERS)
    throw tooMany(`A cluster has at most ${MAX_USERS} users.`);
  if (users.reduce((sum, { acls }) => sum + acls.length, 0) > MAX_ACLS)
    throw tooMany(`A cluster has at most ${MAX_ACLS} ACLs.`);
}

function tooMany(limit: string): HighwaterError {
  return new HighwaterError('POLICY_VIOLATION', `${limit} Nothing was changed.`);
}
