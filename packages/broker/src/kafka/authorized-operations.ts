// There are no ACLs, so a client that asks is told of every operation that the kind of resource has.

const OPERATION = {
  read: 3,
  write: 4,
  create: 5,
  delete: 6,
  alter: 7,
  describe: 8,
  clusterAction: 9,
  describeConfigs: 10,
  alterConfigs: 11,
  idempotentWrite: 12,
} as const;

function bitsOf(...operations: (keyof typeof OPERATION)[]): number {
  return operations.reduce((bits, operation) => bits | (1 << OPERATION[operation]), 0);
}

const ADMINISTRATION = bitsOf('create', 'alter', 'describe', 'describeConfigs', 'alterConfigs');

export const TOPIC_OPERATIONS = ADMINISTRATION | bitsOf('read', 'write', 'delete');
export const GROUP_OPERATIONS = bitsOf('read', 'describe', 'delete', 'describeConfigs', 'alterConfigs');
export const CLUSTER_OPERATIONS = ADMINISTRATION | bitsOf('clusterAction', 'idempotentWrite');
