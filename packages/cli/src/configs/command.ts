import { type Command, Option } from 'commander';
import { keyAndValue } from '../arguments.ts';
import { addActions, addClusterOptions } from '../tool.ts';

export interface ConfigsOptions {
  bootstrapServer: string;
  entityType?: 'topics' | 'brokers';
  entityName?: string;
  addConfig?: [key: string, value: string][];
  deleteConfig?: string[];
  dryRun?: boolean;
  all?: boolean;
  json?: boolean;
}

const ACTIONS = {
  describe: 'print the settings of topics or brokers',
  alter: "change a topic's settings",
};
export type Action = keyof typeof ACTIONS;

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
  const { onlyWith, chosen } = addActions(command, ACTIONS);

  addClusterOptions(command)
    .addOption(new Option('--entity-type <type>', 'what has the settings').choices(['topics', 'brokers']))
    .option('--entity-name <name>', "a topic's name or a broker's id; with --describe, all if left out")
    .addOption(
      new Option('--topic <name>', 'short for --entity-type topics --entity-name').conflicts([
        'entityType',
        'entityName',
        'broker',
      ]),
    )
    .addOption(
      new Option('--broker <id>', 'short for --entity-type brokers --entity-name').conflicts([
        'entityType',
        'entityName',
      ]),
    )
    .addOption(
      onlyWith(
        ['alter'],
        '--add-config <key=value,…>',
        'settings to set; a list goes in [brackets]',
      ).argParser(parseAdditions),
    )
    .addOption(
      onlyWith(['alter'], '--delete-config <key,…>', 'settings to put back to their defaults').argParser(
        parseKeys,
      ),
    )
    .addOption(onlyWith(['alter'], '--dry-run', 'say which records would be removed, and change nothing'))
    .addOption(onlyWith(['describe'], '--all', 'include the defaults'))
    .addOption(onlyWith(['describe', 'alter'], '--json', 'print JSON'))
    .action(async ({ topic, broker, ...options }: ConfigsOptions & { topic?: string; broker?: string }) => {
      const action = chosen();
      if (topic !== undefined) Object.assign(options, { entityType: 'topics', entityName: topic });
      if (broker !== undefined) Object.assign(options, { entityType: 'brokers', entityName: broker });
      const fault = faultOf(action, options);
      if (fault) command.error(`error: ${fault}`);
      await (await import('./run.ts')).runConfigs(action, options);
    });
}

function faultOf(
  action: Action,
  { entityType, entityName, addConfig, deleteConfig, dryRun, json }: ConfigsOptions,
): string | undefined {
  if (!entityType) return 'Give --entity-type topics or --entity-type brokers.';
  if (entityType === 'brokers' && action === 'alter') {
    return "A broker's settings cannot be altered while it runs. Change its properties file, HIGHWATER_* variables or --override, and restart it.";
  }
  if (entityType === 'brokers' && !/^\d+$/.test(entityName ?? '0'))
    return "A broker's --entity-name is its id, such as 1.";
  if (action === 'describe') return undefined;
  if (entityName === undefined) return '--alter needs --entity-name.';
  if (json && !dryRun) return 'With --alter, --json needs --dry-run.';
  if (!addConfig && !deleteConfig?.length) return '--alter needs --add-config or --delete-config.';
  const both = addConfig?.find(([key]) => deleteConfig?.includes(key));
  return both && `${both[0]} is in both --add-config and --delete-config.`;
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
