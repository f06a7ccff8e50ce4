import type { ScramCredential, Stamp, UserRecord } from '@highwater/metadata';
import type { Acl, AclFilter, ScramMechanism } from '@highwater/protocol';
import type { Route } from '../transport/contract.ts';
import type { ChangeReply } from './controller.ts';

export interface CredentialChange {
  readonly user: string;
  readonly remove: readonly ScramMechanism[];
  readonly set: readonly ScramCredential[];
}

/** The controller applies all of these changes in one transaction. */
export interface AlterAccessRequest {
  readonly credentials?: readonly CredentialChange[];
  readonly createAcls?: readonly Acl[];
  readonly deleteAcls?: readonly AclFilter[];
}

/** The reply's `deleted` lists, for each filter, the ACLs that it deleted. */
export const AlterAccess: Route<AlterAccessRequest, ChangeReply & { readonly deleted: Acl[][] }> = {
  name: 'alter-access',
};

/**
 * Asks a broker for the stamps of the users that it enforces. The list is empty if they are still at `knownVersion`.
 */
export const ListUserStamps: Route<
  { readonly knownVersion: string | undefined },
  { readonly version: string; readonly stamps: readonly (Stamp & { readonly name: string })[] }
> = { name: 'list-user-stamps' };

/** Asks a broker for its records of these users. */
export const ReadUsers: Route<
  { readonly names: readonly string[] },
  { readonly users: readonly UserRecord[] }
> = {
  name: 'read-users',
};
