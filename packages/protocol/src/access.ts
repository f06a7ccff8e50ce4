// Users and ACLs, as the HTTP API, the clients and the metadata spell them.

export const SCRAM_MECHANISMS = ['SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
export type ScramMechanism = (typeof SCRAM_MECHANISMS)[number];

export interface UserDescription {
  name: string;
  credentials: { mechanism: ScramMechanism; iterations: number }[];
}

export interface CallerDescription {
  /** `User:ANONYMOUS` on a listener with no login. */
  principal: string;
  loggedIn: boolean;
  /** False on a broker that has no listener with a login. */
  enforcesAcls: boolean;
}

export const RESOURCE_TYPES = ['topic', 'group', 'cluster', 'transactionalId'] as const;
export type ResourceType = (typeof RESOURCE_TYPES)[number];

/** In the order of Kafka's numbers for them, which start at 2. */
export const OPERATIONS = [
  'all',
  'read',
  'write',
  'create',
  'delete',
  'alter',
  'describe',
  'clusterAction',
  'describeConfigs',
  'alterConfigs',
  'idempotentWrite',
] as const;
export type Operation = (typeof OPERATIONS)[number];

/** The name that the cluster has as a resource. */
export const CLUSTER_RESOURCE = 'kafka-cluster';

/** As a user's name, a host or a literal resource name, it stands for all. */
export const WILDCARD = '*';

export interface Acl {
  /** `User:` and a name, or `User:*`. */
  principal: string;
  /** An IP address, or `*`. */
  host: string;
  resourceType: ResourceType;
  resourceName: string;
  patternType: 'literal' | 'prefixed';
  operation: Operation;
  permission: 'allow' | 'deny';
}

/** By default it allows, from any host, on a literal name. Only the cluster needs no name. */
export type NewAcl = Partial<Acl> & Pick<Acl, 'principal' | 'resourceType' | 'operation'>;

/** What is left out matches anything. `match` finds every pattern that covers the name. */
export type AclFilter = { [Key in Exclude<keyof Acl, 'patternType'>]?: Acl[Key] | undefined } & {
  patternType?: Acl['patternType'] | 'match' | undefined;
};

const PLAIN_FIELDS = ['principal', 'host', 'resourceType', 'operation', 'permission'] as const;

export function matchesAcl(filter: AclFilter, acl: Acl): boolean {
  if (PLAIN_FIELDS.some((field) => (filter[field] ?? acl[field]) !== acl[field])) return false;
  const { patternType = acl.patternType, resourceName: name = acl.resourceName } = filter;
  if (patternType !== 'match') return patternType === acl.patternType && name === acl.resourceName;
  if (acl.patternType === 'prefixed') return name.startsWith(acl.resourceName);
  return acl.resourceName === name || acl.resourceName === WILDCARD;
}

export const USER_PREFIX = 'User:';
