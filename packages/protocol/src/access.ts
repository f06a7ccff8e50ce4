// The names that users and ACLs are made of. The HTTP API, the clients and the metadata all spell them this way.

export const SCRAM_MECHANISMS = ['SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
export type ScramMechanism = (typeof SCRAM_MECHANISMS)[number];

export const RESOURCE_TYPES = ['topic', 'group', 'cluster', 'transactionalId'] as const;
export type ResourceType = (typeof RESOURCE_TYPES)[number];

/** The operations are in the order of their codes in Kafka's `AclOperation`, which start at 2. */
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

/** The wildcard stands for every user, every host or every resource of a type. */
export const WILDCARD = '*';

export const USER_PREFIX = 'User:';
