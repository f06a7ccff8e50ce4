import { type Acl, type ScramMechanism, USER_PREFIX } from '@highwater/protocol';
import type { Stamp } from './records.ts';

/** What SCRAM keeps in place of a password (RFC 5802). The bytes are in base64. */
export interface ScramCredential {
  readonly mechanism: ScramMechanism;
  readonly iterations: number;
  readonly salt: string;
  readonly stored_key: string;
  readonly server_key: string;
  /**
   * Set if both mechanisms' credentials were made from one password. A new password for either then removes the
   * other.
   */
  readonly paired?: true;
}

export interface StoredAcl {
  readonly host: string;
  readonly resource_type: Acl['resourceType'];
  readonly resource_name: string;
  readonly pattern_type: Acl['patternType'];
  readonly operation: Acl['operation'];
  readonly permission: Acl['permission'];
}

/**
 * One user's credentials and ACLs. A deleted user's record is emptied and kept, so that an older copy cannot bring
 * the user back.
 */
export interface UserRecord extends Stamp {
  readonly name: string;
  readonly credentials: readonly ScramCredential[];
  readonly acls: readonly StoredAcl[];
}

export function toStoredAcl(acl: Acl): StoredAcl {
  return {
    host: acl.host,
    resource_type: acl.resourceType,
    resource_name: acl.resourceName,
    pattern_type: acl.patternType,
    operation: acl.operation,
    permission: acl.permission,
  };
}

export function aclsOf({ name, acls }: Pick<UserRecord, 'name' | 'acls'>): Acl[] {
  return acls.map((acl) => ({
    principal: USER_PREFIX + name,
    host: acl.host,
    resourceType: acl.resource_type,
    resourceName: acl.resource_name,
    patternType: acl.pattern_type,
    operation: acl.operation,
    permission: acl.permission,
  }));
}
