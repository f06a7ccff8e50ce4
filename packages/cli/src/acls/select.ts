import type { AclFilter } from '@highwater/client';
import { CLUSTER_RESOURCE, type Operation, type ResourceType, WILDCARD } from '@highwater/protocol';
import type { AclsOptions } from './options.ts';

const PRODUCER: Partial<Record<ResourceType, Operation[]>> = {
  topic: ['write', 'describe', 'create'],
  transactionalId: ['write', 'describe'],
};
const CONSUMER: typeof PRODUCER = { topic: ['read', 'describe'], group: ['read'] };

type Resource = AclFilter & { resourceType: ResourceType };

export function resourcesOf(options: AclsOptions): Resource[] {
  const { resourcePatternType = 'literal', cluster } = options;
  const patternType = resourcePatternType === 'any' ? undefined : resourcePatternType;
  const named = (['topic', 'group', 'transactionalId'] as const).flatMap((resourceType) =>
    (options[resourceType] ?? []).map(
      (resourceName): Resource => ({ resourceType, resourceName, patternType }),
    ),
  );
  return cluster
    ? [...named, { resourceType: 'cluster', resourceName: CLUSTER_RESOURCE, patternType: 'literal' }]
    : named;
}

/**
 * Returns an ACL for every combination of the flags. With no principal, each resource becomes a filter for all its
 * ACLs.
 */
export function aclsOf(options: AclsOptions): AclFilter[] {
  const callers = (['allow', 'deny'] as const).flatMap((permission) =>
    (options[`${permission}Principal`] ?? []).flatMap((principal) =>
      (options[`${permission}Host`] ?? [WILDCARD]).map((host) => ({ principal, host, permission })),
    ),
  );
  if (callers.length === 0) return resourcesOf(options);
  return resourcesOf(options).flatMap((resource) =>
    operationsOn(resource.resourceType, options).flatMap((operation) =>
      callers.map((caller) => ({ ...resource, ...caller, operation })),
    ),
  );
}

function operationsOn(
  type: ResourceType,
  { producer, consumer, operation = ['all'] }: AclsOptions,
): Operation[] {
  if (!producer && !consumer) return operation;
  return [...new Set([producer && PRODUCER[type], consumer && CONSUMER[type]].flatMap((list) => list || []))];
}
