import type { Command } from 'commander';
import { integerFrom, keyAndValue, repeated } from '../arguments.ts';
import { addActions } from '../tool.ts';
import { ACTION_HELP, faultOf, type TopicsOptions } from './options.ts';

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

  const { option, optionFor, runChosen } = addActions(command, ACTION_HELP);

  option('--topic <name>', 'the topic; or, except with --create, a regular expression');
  optionFor(['create', 'alter'], '--partitions <count>', 'how many in all').argParser(integerFrom(1));
  optionFor(['create'], '--replication-factor <count>', 'copies of each partition').argParser(integerFrom(1));
  optionFor(['create', 'alter'], '--config <key=value>', 'a topic setting; repeat it for more').argParser(
    repeated(keyAndValue),
  );
  optionFor(['alter'], '--dry-run', 'say which records would be removed, and change nothing');
  optionFor(['create'], '--if-not-exists', 'succeed if the topic is there already');
  optionFor(['describe', 'alter', 'delete'], '--if-exists', 'succeed if there is no such topic');
  optionFor(['describe'], '--under-replicated-partitions', 'only those with a replica out of sync');
  optionFor(['describe'], '--under-min-isr-partitions', 'only those below min.insync.replicas');
  optionFor(['describe'], '--unavailable-partitions', 'only those with no leader');
  optionFor(['list', 'describe', 'alter'], '--json', 'print JSON');
  command.action((options: TopicsOptions) => runChosen(options, faultOf, () => import('./run.ts')));
}
