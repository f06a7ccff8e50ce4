import { OPERATIONS } from '@highwater/protocol';
import type { Command, Option } from 'commander';
import { oneOf, repeated } from '../arguments.ts';
import { addActions } from '../tool.ts';
import { ACTION_HELP, type AclsOptions, faultOf } from './options.ts';

const EXAMPLES = `
Examples:
  highwater acls --add --allow-principal User:shop --producer --topic orders
  highwater acls --add --allow-principal User:billing --consumer --topic orders --group billing
  highwater acls --list --topic orders --resource-pattern-type match`;

const operationOf = oneOf(Object.fromEntries(OPERATIONS.map((name) => [name.toLowerCase(), name])));
const patternTypeOf = oneOf({ literal: 'literal', prefixed: 'prefixed', match: 'match', any: 'any' });

function repeatable(option: Option, parse: (text: string) => string = String): Option {
  return option.argParser(repeated(parse));
}

export function addAclsCommand(program: Command): void {
  const command = program
    .command('acls')
    .summary('list, add or remove ACLs')
    .description(
      "List, add or remove ACLs, with the flags of Kafka's tool. Give one action. Flags with a value can be repeated.",
    )
    .addHelpText('after', EXAMPLES);
  const { option, optionFor, runChosen } = addActions(command, ACTION_HELP);
  const changing = (flags: string, help: string): Option => optionFor(['add', 'remove'], flags, help);

  repeatable(option('--topic <name>', 'a topic, or * for all'));
  repeatable(option('--group <name>', 'a group, or *'));
  repeatable(option('--transactional-id <id>', 'a transactional id, or *'));
  option('--cluster', 'the cluster itself');
  option(
    '--resource-pattern-type <type>',
    'literal (default) or prefixed; to list or remove, also match or any',
  ).argParser(patternTypeOf);
  repeatable(changing('--allow-principal <User:name>', 'who is allowed'));
  repeatable(changing('--deny-principal <User:name>', 'who is denied, whatever allows it'));
  repeatable(changing('--allow-host <address>', 'from where it is allowed (default: *)'));
  repeatable(changing('--deny-host <address>', 'from where it is denied (default: *)'));
  repeatable(changing('--operation <name>', `one of ${OPERATIONS.join(', ')} (default: all)`), (text) =>
    operationOf(text.replaceAll('_', '')),
  ).conflicts(['producer', 'consumer']);
  changing(
    '--producer',
    'write, describe and create on the topics, and write and describe on the transactional ids',
  );
  changing('--consumer', 'read and describe on the topics, and read on the groups');
  repeatable(optionFor(['list'], '--principal <User:name>', 'whose ACLs to list'));
  optionFor(['remove'], '--force', "with no principal, remove all of the resources' ACLs");
  optionFor(['list'], '--json', 'print JSON');
  command.action((options: AclsOptions) => runChosen(options, faultOf, () => import('./run.ts')));
}
