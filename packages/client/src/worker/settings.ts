import { HighwaterError, MAX_WAIT_MS, QUEUE_LIMITS, type QueueChange } from '@highwater/protocol/portable';
import { platform } from '#platform';
import { checkFunctions, checkNumbers, invalidConfig, isThenable, shown } from '../checks.ts';
import { valueFormatOf } from '../consumer/settings.ts';
import { CONNECTION_OPTIONS, checkOptionNames, type OptionNames } from '../option-names.ts';
import { queuePath, topicPath } from '../paths.ts';
import { type AsyncDeserializer, deserializers } from '../serialization.ts';
import { type Topic, topicNameOf } from '../topic.ts';
import { type ValueDeserializers, valueDeserializersOf } from '../typed/value-deserializers.ts';
import { throttled, type Warn } from '../warnings.ts';
import { nameOf } from './held-job.ts';
import { reasonOf } from './reasons.ts';
import type { Job, JobOutcome, WorkerOptions } from './types.ts';
import { RetryJob } from './verdicts.ts';

const WORKER_OPTIONS: OptionNames<WorkerOptions> = {
  ...CONNECTION_OPTIONS,
  queue: true,
  create: true,
  topics: true,
  handler: true,
  concurrency: true,
  lockMs: true,
  jobTimeoutMs: true,
  maxWaitMs: true,
  keyDeserializer: true,
  valueDeserializer: true,
  wireFormat: true,
  onFailure: true,
  onSettled: true,
  onWarning: true,
};

const QUEUE_SETTINGS = ['maxAttempts', 'backoff', 'orderByKey', 'deadLetterTopic'] as const;

type AnyJob = Job<unknown, unknown>;

/** A worker's options, checked and with their defaults. Of the functions, only the first three can throw. */
export interface WorkerSettings {
  readonly handler: (job: AnyJob) => unknown;
  readonly keyDeserializer: AsyncDeserializer<unknown>;
  readonly valueDeserializers: ValueDeserializers;
  readonly valueFormat: 'text' | 'base64';
  readonly queue: string;
  readonly path: string;
  readonly create: boolean;
  readonly topics: readonly string[];
  readonly concurrency: number;
  readonly lockMs: number | undefined;
  readonly jobTimeoutMs: number | undefined;
  readonly maxWaitMs: number;
  readonly onFailure: (error: unknown, job: AnyJob) => void;
  readonly onSettled: ((job: AnyJob, outcome: JobOutcome) => void) | undefined;
  readonly onLockLost: Warn;
  readonly warn: Warn;
}

export function workerSettings(options: WorkerOptions<unknown, unknown>): WorkerSettings {
  checkNoQueueSettings(options);
  checkOptionNames('Worker', options, WORKER_OPTIONS);
  const {
    queue,
    create = true,
    handler,
    concurrency = 1,
    lockMs,
    jobTimeoutMs,
    maxWaitMs = 1_000,
    onFailure,
    onSettled,
    onWarning,
  } = options;
  const { keyDeserializer = deserializers.text, valueDeserializer = deserializers.json } = options;
  if (typeof queue !== 'string') throw invalidConfig(`queue is ${shown(queue)}. Use the queue's name.`);
  if (handler === undefined) throw invalidConfig('A Worker needs a handler, the function that does a job.');
  checkFunctions({ handler, keyDeserializer, valueDeserializer, onFailure, onSettled, onWarning });
  checkNumbers(1, { concurrency });
  checkNumbers(1, { maxWaitMs }, MAX_WAIT_MS);
  if (lockMs !== undefined) checkNumbers(QUEUE_LIMITS.minLockMs, { lockMs }, QUEUE_LIMITS.maxLockMs);
  if (jobTimeoutMs !== undefined) checkNumbers(1, { jobTimeoutMs });
  if (typeof create !== 'boolean') throw invalidConfig(`create is ${shown(create)}. Use true or false.`);
  const topics = [options.topics ?? []].flat();
  const onEachWarning = onWarning && guarded('onWarning', onWarning);
  const warn = throttled(onEachWarning ?? platform.warn);
  return {
    handler,
    keyDeserializer,
    valueDeserializers: valueDeserializersOf(topics, valueDeserializer),
    valueFormat: valueFormatOf(options),
    queue,
    path: queuePath(queue),
    create,
    topics: namesOf(topics),
    concurrency,
    lockMs,
    jobTimeoutMs,
    maxWaitMs,
    onFailure: onFailure ? guarded('onFailure', onFailure) : (error, job) => warnOfFailure(warn, error, job),
    onSettled: onSettled && guarded('onSettled', onSettled),
    onLockLost: onEachWarning ?? warn,
    warn,
  };
}

function checkNoQueueSettings(options: object | undefined): void {
  const given = QUEUE_SETTINGS.find((name) => (options as QueueChange | undefined)?.[name] !== undefined);
  if (given === undefined) return;
  throw invalidConfig(
    `Worker does not take "${given}", which is a setting of the whole queue. Use admin.alterQueue(queue, { ${given} }).`,
  );
}

function namesOf(given: readonly (string | Topic)[]): string[] {
  const topics = [...new Set(given.map(topicNameOf<string>))];
  if (topics.length === 0 || topics.length > QUEUE_LIMITS.maxTopics)
    throw invalidConfig(`topics takes a name, or a list of 1 to ${QUEUE_LIMITS.maxTopics} names.`);
  for (const topic of topics) topicPath(topic);
  return topics;
}

function warnOfFailure(warn: Warn, error: unknown, job: AnyJob): void {
  if (error instanceof RetryJob) return;
  const message = `Attempt ${job.attempt} of ${nameOf(job)} failed: ${reasonOf(error)}`;
  warn(new HighwaterError('INVALID_RECORD', message, { cause: error }));
}

/** A callback that throws or rejects gives a warning, so that a fault in reporting costs no job its settlement. */
function guarded<Args extends unknown[]>(
  name: string,
  callback: (...args: Args) => unknown,
): (...args: Args) => void {
  const warn = throttled(platform.warn);
  const report = (cause: unknown): void =>
    warn(new HighwaterError('INVALID_CONFIG', `The worker's ${name} threw: ${reasonOf(cause)}`, { cause }));
  return (...args) => {
    try {
      const result = callback(...args);
      if (isThenable(result)) result.then(undefined, report);
    } catch (error) {
      report(error);
    }
  };
}
