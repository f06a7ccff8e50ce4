import type { Operation } from '@highwater/protocol';
import type { ClusterOptions } from '../tool.ts';

export const ACTION_HELP = { list: 'print ACLs', add: 'add ACLs', remove: 'remove ACLs' };
export type Action = keyof typeof ACTION_HELP;

export interface AclsOptions extends ClusterOptions {
  topic?: string[];
  group?: string[];
  transactionalId?: string[];
  cluster?: boolean;
  resourcePatternType?: 'literal' | 'prefixed' | 'match' | 'any';
  allowPrincipal?: string[];
  denyPrincipal?: string[];
  allowHost?: string[];
  denyHost?: string[];
  operation?: Operation[];
  producer?: boolean;
  consumer?: boolean;
  principal?: string[];
  force?: boolean;
  json?: boolean;
}

/** Says what is wrong with this combination of flags, if anything is. */
export function faultOf(action: Action, options: AclsOptions): string | undefined {
  if (action === 'list') return undefined;
  const { topic, group, transactionalId, cluster, producer, consumer, allowPrincipal, denyPrincipal } =
    options;
  if (!topic && !group && !transactionalId && !cluster)
    return 'Give --topic, --group, --transactional-id or --cluster.';
  if (producer && !topic) return '--producer needs --topic.';
  if (consumer && !(topic && group)) return '--consumer needs --topic and --group.';
  if ((producer || consumer) && (cluster || (group && !consumer) || (transactionalId && !producer)))
    return '--producer goes with --topic and --transactional-id, and --consumer with --topic and --group.';
  if ((producer || consumer) && denyPrincipal) return 'With --deny-principal, name each --operation.';
  if (options.allowHost && !allowPrincipal) return '--allow-host needs --allow-principal.';
  if (options.denyHost && !denyPrincipal) return '--deny-host needs --deny-principal.';
  if (action === 'add' && /match|any/.test(options.resourcePatternType ?? ''))
    return 'An ACL is literal or prefixed.';
  if (allowPrincipal || denyPrincipal) return undefined;
  if (action === 'add' || options.operation || producer || consumer)
    return 'Give --allow-principal or --deny-principal.';
  return options.force
    ? undefined
    : "With no principal, that removes all of the resources' ACLs. Add --force to do so.";
}
