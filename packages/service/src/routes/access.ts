import type { ScramCredential } from '@highwater/metadata';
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
