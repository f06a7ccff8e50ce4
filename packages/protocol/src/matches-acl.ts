import { WILDCARD } from './access.ts';
import type { Acl, AclFilter } from './http/index.ts';

const PLAIN_FIELDS = ['principal', 'host', 'resourceType', 'operation', 'permission'] as const;

/** Whether a filter selects an ACL, as Kafka's `AclBindingFilter` decides it. */
export function matchesAcl(filter: AclFilter, acl: Acl): boolean {
  if (PLAIN_FIELDS.some((field) => (filter[field] ?? acl[field]) !== acl[field])) return false;
  const { patternType = acl.patternType, resourceName: name = acl.resourceName } = filter;
  if (patternType !== 'match') return patternType === acl.patternType && name === acl.resourceName;
  if (acl.patternType === 'prefixed') return name.startsWith(acl.resourceName);
  return acl.resourceName === name || acl.resourceName === WILDCARD;
}
