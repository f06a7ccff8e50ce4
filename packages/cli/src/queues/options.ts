import type { QueueChange } from '@highwater/client';
import type { ClusterOptions } from '../tool.ts';

export const ACTION_HELP = {
  list: 'print the queues, with their counts',
  describe: "print a queue's settings, and its counts in each partition",
  create: 'create a queue, which starts at the earliest record',
  alter: "change a queue's settings, or add topics",
  delete: 'delete a queue, and all that it knows of its records',
  redrive: "send a queue's dead letters back to it",
};
export type Action = keyof typeof ACTION_HELP;

/** Null stands for the word `default`. It is boxed, since Commander turns a parser's null into empty text. */
export type Setting<Value> = { value: Value | null };

export interface QueuesOptions extends ClusterOptions {
  queue?: string[];
  allQueues?: boolean;
  topic?: string[];
  maxAttempts?: Setting<number>;
  lockMs?: Setting<number>;
  backoffInitialMs?: number;
  backoffMultiplier?: number;
  backoffMaxMs?: number;
  defaultBackoff?: boolean;
  deadLetterTopic?: Setting<string>;
  orderByKey?: Setting<boolean>;
  ifNotExists?: boolean;
  json?: boolean;
}

/** Says what is wrong with this combination of flags, if anything is. */
export function faultOf(action: Action, options: QueuesOptions): string | undefined {
  if (action !== 'list' && !options.queue && !options.allQueues)
    return `--${action} needs --queue${action === 'describe' ? ' or --all-queues' : ''}.`;
  if (action === 'alter' && Object.values(changeOf(options)).every((value) => value === undefined))
    return '--alter needs a setting to change, or --topic.';
  return undefined;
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
