import { OPERATIONS, type Operation } from '@highwater/protocol';
import type { Command, Option } from 'commander';
import { addActions, addClusterOptions, type ClusterOptions, oneOf } from '../tool.ts';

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

const ACTIONS = { list: 'print ACLs', add: 'add ACLs', remove: 'remove ACLs' };
export type Action = keyof typeof ACTIONS;

const EXAMPLES = `
Examples:
  highwater acls --add --allow-principal User:shop --producer --topic orders
  highwater acls --add --allow-principal User:billing --consumer --topic orders --group billing
  highwater acls --list --topic orders --resource-pattern-type match`;

const operationOf = oneOf(Object.fromEntries(OPERATIONS.map((name) => [name.toLowerCase(), name])));
const patternTypeOf = oneOf({ literal: 'literal', prefixed: 'prefixed', match: 'match', any: 'any' });

function repeatable(option: Option, parse: (text: string) => string = String): Option {
  return option.argParser((text, earlier: string[] = []) => [...earlier, parse(text)]);
}

export function addAclsCommand(program: Command): void {
  const command = program
    .command('acls')
    .summary('list, add or remove ACLs')
    .description(
      "List, add or remove ACLs, with the flags of Kafka's tool. Give one action. Flags with a value can be repeated.",
    )
    .addHelpText('after', EXAMPLES);
  const { onlyWith, chosen } = addActions(command, ACTIONS);
  const any = (flags: string, help: string): Option => onlyWith(['list', 'add', 'remove'], flags, help);
  const changing = (flags: string, help: string): Option => onlyWith(['add', 'remove'], flags, help);

  addClusterOptions(command)
    .addOption(repeatable(any('--topic <name>', 'a topic, or * for all')))
    .addOption(repeatable(any('--group <name>', 'a group, or *')))
    .addOption(repeatable(any('--transactional-id <id>', 'a transactional id, or *')))
    .addOption(any('--cluster', 'the cluster itself'))
    .addOption(
      any(
        '--resource-pattern-type <type>',
        'literal (default) or prefixed; to list or remove, also match or any',
      ).argParser(patternTypeOf),
    )
    .addOption(repeatable(changing('--allow-principal <User:name>', 'who is allowed')))
    .addOption(repeatable(changing('--deny-principal <User:name>', 'who is denied, whatever allows it')))
    .addOption(repeatable(changing('--allow-host <address>', 'from where it is allowed (default: *)')))
    .addOption(repeatable(changing('--deny-host <address>', 'from where it is denied (default: *)')))
    .addOption(
      repeatable(changing('--operation <name>', `one of ${OPERATIONS.join(', ')} (default: all)`), (text) =>
        operationOf(text.replaceAll('_', '')),
      ).conflicts(['producer', 'consumer']),
    )
    .addOption(
      changing(
        '--producer',
        'write, describe and create on the topics, and write and describe on the transactional ids',
      ),
    )
    .addOption(changing('--consumer', 'read and describe on the topics, and read on the groups'))
    .addOption(repeatable(onlyWith(['list'], '--principal <User:name>', 'whose ACLs to list')))
    .addOption(onlyWith(['remove'], '--force', "with no principal, remove all of the resources' ACLs"))
    .addOption(onlyWith(['list'], '--json', 'print JSON'))
    .action(async (options: AclsOptions) => {
      const action = chosen();
      const fault = action === 'list' ? undefined : faultOf(action, options);
      if (fault) command.error(`error: ${fault}`);
      await (await import('./run.ts')).runAcls(action, options);
    });
}

function faultOf(action: Action, options: AclsOptions): string | undefined {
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
