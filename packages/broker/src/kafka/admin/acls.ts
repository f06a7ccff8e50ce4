import { type Acl, type AclFilter, OPERATIONS, RESOURCE_TYPES } from '@highwater/protocol';
import { type CreateAcls, type DescribeAcls, KAFKA_ERRORS, type RequestOf } from '@highwater/protocol/kafka';
import { refuse, type Status } from './outcomes.ts';

type WireAcl = RequestOf<typeof CreateAcls>['creations'][number];

/** Each of Kafka's ACL enums has UNKNOWN at 0 and ANY at 1. The real values follow. */
const ANY = 1;
const FIRST = 2;
const PATTERN_TYPES = ['match', 'literal', 'prefixed'] as const;
const PERMISSIONS = ['deny', 'allow'] as const;

/** The answer of a Kafka broker with no authorizer. It keeps an operator from relying on an ACL that is not enforced. */
export const NOT_ENFORCED: Status = {
  errorCode: KAFKA_ERRORS.SECURITY_DISABLED,
  errorMessage: 'This broker has no SASL listener, and so enforces no ACLs.',
};

export function filterOf(wire: RequestOf<typeof DescribeAcls>): AclFilter {
  return {
    principal: wire.principal ?? undefined,
    host: wire.host ?? undefined,
    resourceType: named(RESOURCE_TYPES, wire.resourceType, 'resource type'),
    resourceName: wire.resourceName ?? undefined,
    patternType: named(PATTERN_TYPES, wire.patternType, 'pattern type'),
    operation: named(OPERATIONS, wire.operation, 'operation'),
    permission: named(PERMISSIONS, wire.permissionType, 'permission type'),
  };
}

export function aclOf(wire: WireAcl): Acl {
  const filter = filterOf(wire);
  if (filter.patternType === 'match' || Object.values(filter).some((field) => field === undefined))
    refuse('INVALID_REQUEST', 'ANY and MATCH are for filters, not for ACLs.');
  return filter as Acl;
}

export function wireAclOf({ principal, host, resourceName, ...acl }: Acl): WireAcl {
  return {
    principal,
    host,
    resourceName,
    resourceType: FIRST + RESOURCE_TYPES.indexOf(acl.resourceType),
    patternType: FIRST + PATTERN_TYPES.indexOf(acl.patternType),
    operation: FIRST + OPERATIONS.indexOf(acl.operation),
    permissionType: FIRST + PERMISSIONS.indexOf(acl.permission),
  };
}

function named<Name extends string>(names: readonly Name[], code: number, kind: string): Name | undefined {
  if (code === ANY) return undefined;
  return (
    names[code - FIRST] ?? refuse('INVALID_REQUEST', `The ${kind} ${code} is not one of ${names.join(', ')}.`)
  );
}
