import type { ScramCredential, Stamp, UserRecord } from '@highwater/metadata';
import type { Acl, AclFilter, ScramMechanism } from '@highwater/protocol';
import type { Route } from '../transport/contract.ts';
import type { ChangeReply } from './controller.ts';

export interface CredentialChange {
  readonly user: string;
  readonly remove: readonly ScramMechanism[];
  readonly set: readonly ScramCredential[];
}

/** All of it is one transaction. */
export interface AlterAccessRequest {
  readonly credentials?: readonly CredentialChange[];
  readonly createAcls?: readonly Acl[];
  readonly deleteAcls?: readonly AclFilter[];
}

/** For each filter, the ACLs that it deleted. */
export const AlterAccess: Route<AlterAccessRequest, ChangeReply & { readonly deleted: Acl[][] }> = {
  name: 'alter-access',
};

/** The stamps of the users that a broker enforces, or none if its users are still at `knownVersion`. */
export const ListUserStamps: Route<
  { readonly knownVersion: string | undefined },
  { readonly version: string; readonly stamps: readonly (Stamp & { readonly name: string })[] }
> = { name: 'list-user-stamps' };

export const ReadUsers: Route<
  { readonly names: readonly string[] },
  { readonly users: readonly UserRecord[] }
> = {
  name: 'read-users',
};
