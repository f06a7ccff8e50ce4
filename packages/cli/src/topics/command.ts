import type { Command } from 'commander';
import { integerFrom, keyAndValue, repeated } from '../arguments.ts';
import { addActions, addClusterOptions } from '../tool.ts';

export interface TopicsOptions {
  bootstrapServer: string;
  topic?: string;
  partitions?: number;
  replicationFactor?: number;
  config?: [key: string, value: string][];
  dryRun?: boolean;
  ifNotExists?: boolean;
  ifExists?: boolean;
  underReplicatedPartitions?: boolean;
  underMinIsrPartitions?: boolean;
  unavailablePartitions?: boolean;
  json?: boolean;
}

const ACTIONS = {
  create: 'create a topic',
  list: 'print the names of topics',
  describe: "print topics with each partition's leader, replicas and ISR",
  alter: 'add partitions to a topic, or change its settings',
  delete: 'delete a topic and its records',
};
export type Action = keyof typeof ACTIONS;

const EXAMPLES = `
Examples:
  highwater topics --create --topic orders --partitions 3 --config retention.ms=86400000
  highwater topics --describe --under-replicated-partitions`;

export function addTopicsCommand(program: Command): void {
  const command = program
    .command('topics')
    .summary('create, list, describe, alter or delete topics')
    .description("Manage topics, with the flags of Kafka's tool. Give one action.")
    .addHelpText('after', EXAMPLES);

  const { onlyWith, chosen } = addActions(command, ACTIONS);

  addClusterOptions(command)
    .option('--topic <name>', 'the topic; or, except with --create, a regular expression')
    .addOption(
      onlyWith(['create', 'alter'], '--partitions <count>', 'how many in all').argParser(integerFrom(1)),
    )
    .addOption(
      onlyWith(['create'], '--replication-factor <count>', 'copies of each partition').argParser(
        integerFrom(1),
      ),
    )
    .addOption(
      onlyWith(['create', 'alter'], '--config <key=value>', 'a topic setting; repeat it for more').argParser(
        repeated(keyAndValue),
      ),
    )
    .addOption(onlyWith(['alter'], '--dry-run', 'say which records would be removed, and change nothing'))
    .addOption(onlyWith(['create'], '--if-not-exists', 'succeed if the topic is there already'))
    .addOption(onlyWith(['describe', 'alter', 'delete'], '--if-exists', 'succeed if there is no such topic'))
    .addOption(
      onlyWith(['describe'], '--under-replicated-partitions', 'only those with a replica out of sync'),
    )
    .addOption(onlyWith(['describe'], '--under-min-isr-partitions', 'only those below min.insync.replicas'))
    .addOption(onlyWith(['describe'], '--unavailable-partitions', 'only those with no leader'))
    .addOption(onlyWith(['list', 'describe', 'alter'], '--json', 'print JSON'))
    .action(async (options: TopicsOptions) => {
      const action = chosen();
      if (options.topic === undefined && action !== 'list' && action !== 'describe') {
        command.error(`error: --${action} needs --topic.`);
      }
      if (action === 'alter' && !options.partitions && !options.config) {
        command.error('error: --alter needs --partitions or --config.');
      }
      if (action === 'alter' && options.json && !options.dryRun) {
        command.error('error: With --alter, --json needs --dry-run.');
      }
      await (await import('./run.ts')).runTopics(action, options);
    });
}
