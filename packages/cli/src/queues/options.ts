import type { QueueChange, QueueReset } from '@highwater/client';
import { withZone } from '../arguments.ts';
import type { ClusterOptions } from '../tool.ts';

export const ACTION_HELP = {
  list: 'print the queues, with their counts',
  describe: "print a queue's settings, and its counts in each partition",
  create: 'create a queue, which starts at the earliest record',
  alter: "change a queue's settings, or add or remove topics",
  delete: 'delete a queue, and all that it knows of its records',
  redrive: "send a queue's dead letters back to it",
  reset: 'purge or rewind a queue',
};
export type Action = keyof typeof ACTION_HELP;

/** Null stands for the word `default`. It is boxed, since Commander turns a parser's null into empty text. */
export type Setting<Value> = { value: Value | null };

export interface QueuesOptions extends ClusterOptions {
  queue?: string[];
  allQueues?: boolean;
  topic?: string[];
  removeTopic?: string[];
  maxAttempts?: Setting<number>;
  lockMs?: Setting<number>;
  backoffInitialMs?: number;
  backoffMultiplier?: number;
  backoffMaxMs?: number;
  defaultBackoff?: boolean;
  deadLetterTopic?: Setting<string>;
  orderByKey?: Setting<boolean>;
  ifNotExists?: boolean;
  toEarliest?: boolean;
  toLatest?: boolean;
  toDatetime?: string;
  execute?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** Says what is wrong with this combination of flags, if anything is. */
export function faultOf(action: Action, options: QueuesOptions): string | undefined {
  if (action !== 'list' && !options.queue && !options.allQueues)
    return `--${action} needs --queue${action === 'describe' ? ' or --all-queues' : ''}.`;
  if (action === 'alter' && !hasChange(options) && !options.removeTopic)
    return '--alter needs a setting to change, --topic or --remove-topic.';
  if (options.removeTopic?.some((topic) => options.topic?.includes(topic)))
    return '--topic and --remove-topic name the same topic.';
  if (action === 'reset' && positionsOf(options).length !== 1)
    return '--reset needs one of --to-earliest, --to-latest and --to-datetime.';
  return undefined;
}

export function hasChange(options: QueuesOptions): boolean {
  return Object.values(changeOf(options)).some((value) => value !== undefined);
}

export function positionsOf({ toEarliest, toLatest, toDatetime }: QueuesOptions): QueueReset['to'][] {
  const positions: QueueReset['to'][] = [];
  if (toEarliest) positions.push('earliest');
  if (toLatest) positions.push('latest');
  if (toDatetime !== undefined) positions.push({ timestamp: withZone(toDatetime) });
  return positions;
}

export function changeOf(options: QueuesOptions): QueueChange {
  const { backoffInitialMs: initialMs, backoffMultiplier: multiplier, backoffMaxMs: maxMs } = options;
  const backoff =
    (initialMs ?? multiplier ?? maxMs) === undefined ? undefined : { initialMs, multiplier, maxMs };
  return {
    topics: options.topic,
    maxAttempts: options.maxAttempts?.value,
    lockMs: options.lockMs?.value,
    backoff: options.defaultBackoff ? null : backoff,
    deadLetterTopic: options.deadLetterTopic?.value,
    orderByKey: options.orderByKey?.value,
  };
}
