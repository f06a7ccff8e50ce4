import type { Operation, ResourceType } from '@highwater/protocol';
import { BITS } from '../access/acl-index.ts';
import type { RequestContext } from './handler.ts';

function bitsOf(...operations: Operation[]): number {
  return operations.reduce((bits, operation) => bits | BITS[operation], 0);
}

const ADMINISTRATION = bitsOf('create', 'alter', 'describe', 'describeConfigs', 'alterConfigs');

/** The operations that each kind of resource has. */
const POSSIBLE = {
  topic: ADMINISTRATION | bitsOf('read', 'write', 'delete'),
  group: bitsOf('read', 'describe', 'delete', 'describeConfigs', 'alterConfigs'),
  cluster: ADMINISTRATION | bitsOf('clusterAction', 'idempotentWrite'),
} satisfies Partial<Record<ResourceType, number>>;

/** What the caller may do with a resource (KIP-430). A caller that may not describe the resource is told nothing. */
export function authorizedOperations(
  { login }: RequestContext,
  type: keyof typeof POSSIBLE,
  name?: string,
): number {
  const operations = login.caller.operationsOn(type, name);
  return operations & BITS.describe ? operations & POSSIBLE[type] : 0;
}
