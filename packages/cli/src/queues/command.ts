import { QUEUE_LIMITS } from '@highwater/protocol';
import { type Command, InvalidArgumentError } from 'commander';
import { integerFrom, repeated, trueOrFalse } from '../arguments.ts';
import { addActions } from '../tool.ts';
import { ACTION_HELP, faultOf, type QueuesOptions, type Setting } from './options.ts';

const EXAMPLES = `
The word "default" puts --max-attempts, --lock-ms, --dead-letter-topic or --order-by-key back to its default.

Examples:
  highwater queues --create --queue packing --topic orders --max-attempts 10
  highwater queues --describe --queue packing
  highwater queues --redrive --queue packing
  highwater queues --reset --queue packing --to-latest --execute`;

export function addQueuesCommand(program: Command): void {
  const command = program
    .command('queues')
    .summary('list, describe, create, alter, delete, redrive or reset queues')
    .description('Manage queues. Give one action.')
    .addHelpText('after', EXAMPLES);
  const { optionFor, runChosen } = addActions(command, ACTION_HELP);
  const setting = (flags: string, description: string) => optionFor(['create', 'alter'], flags, description);
  const { maxAttempts, minLockMs, maxLockMs, maxDelayMs } = QUEUE_LIMITS;

  optionFor(
    ['describe', 'create', 'alter', 'delete', 'redrive', 'reset'],
    '--queue <name>',
    'the queue; repeat it for more',
  ).argParser(repeated(String));
  optionFor(['describe'], '--all-queues', 'every queue').conflicts('queue');
  optionFor(
    ['create', 'alter', 'reset'],
    '--topic <name>',
    'a topic to start reading now, or to reset; repeat it for more',
  ).argParser(repeated(String));
  optionFor(
    ['alter'],
    '--remove-topic <name>',
    'a topic to stop reading, once its workers have stopped; repeat it for more',
  ).argParser(repeated(String));
  setting('--max-attempts <count>', 'attempts before a record is dead-lettered').argParser(
    orDefault(integerFrom(1, maxAttempts)),
  );
  setting('--lock-ms <ms>', 'how long a lock lasts unless it is renewed').argParser(
    orDefault(integerFrom(minLockMs, maxLockMs)),
  );
  setting('--backoff-initial-ms <ms>', 'the wait after a first attempt').argParser(
    integerFrom(0, maxDelayMs),
  );
  setting('--backoff-multiplier <number>', 'how much each further wait grows').argParser(parseMultiplier);
  setting('--backoff-max-ms <ms>', 'the longest wait').argParser(integerFrom(0, maxDelayMs));
  optionFor(['alter'], '--default-backoff', 'put the back-off back to its defaults').conflicts([
    'backoffInitialMs',
    'backoffMultiplier',
    'backoffMaxMs',
  ]);
  setting('--dead-letter-topic <name>', 'where dead letters go').argParser(orDefault(String));
  setting('--order-by-key <true|false>', "hand out a key's records one at a time").argParser(
    orDefault(trueOrFalse),
  );
  optionFor(['create'], '--if-not-exists', 'succeed, and change nothing, if the queue is there already');
  optionFor(['reset'], '--to-earliest', 'deliver every record again');
  optionFor(['reset'], '--to-latest', 'drop every job');
  optionFor(['reset'], '--to-datetime <time>', 'go on from this ISO 8601 time; UTC if it has no zone');
  optionFor(['reset'], '--execute', 'make the change');
  optionFor(['reset'], '--dry-run', 'only print it, which is the default').conflicts('execute');
  optionFor(['list', 'describe', 'reset'], '--json', 'print JSON');
  command.action((options: QueuesOptions) => runChosen(options, faultOf, () => import('./run.ts')));
}

function orDefault<Value>(parse: (text: string) => Value): (text: string) => Setting<Value> {
  return (text) => ({ value: text === 'default' ? null : parse(text) });
}

function parseMultiplier(text: string): number {
  const multiplier = /^\d+(\.\d+)?$/.test(text) ? Number(text) : 0;
  if (multiplier >= 1 && multiplier <= QUEUE_LIMITS.maxMultiplier) return multiplier;
  throw new InvalidArgumentError(`Use a number from 1 to ${QUEUE_LIMITS.maxMultiplier}.`);
}
