import type { Command } from 'commander';
import { keyAndValue } from '../arguments.ts';
import { addActions } from '../tool.ts';
import { ACTION_HELP, type ConfigsOptions, faultOf } from './options.ts';

const EXAMPLES = `
Examples:
  highwater configs --alter --entity-type topics --entity-name orders --add-config retention.ms=86400000
  highwater configs --describe --entity-type brokers --entity-name 1 --all`;

export function addConfigsCommand(program: Command): void {
  const command = program
    .command('configs')
    .summary('describe or alter settings')
    .description("Describe or alter settings, with the flags of Kafka's tool. Give one action.")
    .addHelpText('after', EXAMPLES);
  const { option, optionFor, runChosen } = addActions(command, ACTION_HELP);

  option('--entity-type <type>', 'what has the settings').choices(['topics', 'brokers']);
  option('--entity-name <name>', "a topic's name or a broker's id; with --describe, all if left out");
  option('--topic <name>', 'short for --entity-type topics --entity-name').conflicts([
    'entityType',
    'entityName',
    'broker',
  ]);
  option('--broker <id>', 'short for --entity-type brokers --entity-name').conflicts([
    'entityType',
    'entityName',
  ]);
  optionFor(['alter'], '--add-config <key=value,…>', 'settings to set; a list goes in [brackets]').argParser(
    parseAdditions,
  );
  optionFor(['alter'], '--delete-config <key,…>', 'settings to put back to their defaults').argParser(
    parseKeys,
  );
  optionFor(['alter'], '--dry-run', 'say which records would be removed, and change nothing');
  optionFor(['describe'], '--all', 'include the defaults');
  optionFor(['describe', 'alter'], '--json', 'print JSON');
  command.action(({ topic, broker, ...options }: ConfigsOptions & { topic?: string; broker?: string }) => {
    if (topic !== undefined) Object.assign(options, { entityType: 'topics', entityName: topic });
    if (broker !== undefined) Object.assign(options, { entityType: 'brokers', entityName: broker });
    return runChosen(options, faultOf, () => import('./run.ts'));
  });
}

/** A comma starts a new setting only where a key and `=` follow, so a list needs no brackets. */
function parseAdditions(text: string, earlier: [string, string][] = []): [string, string][] {
  const pairs = text.split(/,(?=[^,=\]]+=)/).map(keyAndValue);
  return [
    ...earlier,
    ...pairs.map(([key, value]): [string, string] => [key, value.trim().replace(/^\[(.*)\]$/, '$1')]),
  ];
}

function parseKeys(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[,\s]+/).filter(Boolean)];
}
