import { HighwaterError, type NewTopic, type TopicDescription } from '@highwater/client';
import {
  type Connection,
  checkNumbers,
  hasCode,
  isRetriable,
  type OptionNames,
  pause,
  topicPath,
} from '@highwater/client/internal';
import { ConnectError, type RetryLaterError } from '../errors.ts';
import type { Log, WorkerOptions } from '../types.ts';

const FIRST_BACKOFF_MS = 100;
const MAX_ASKED_DELAY_MS = 3_600_000;

export const WORKER_OPTIONS: OptionNames<WorkerOptions> = {
  name: true,
  bootstrap: true,
  auth: true,
  tls: true,
  deadLetterTopic: true,
  sessionTimeoutMs: true,
  maxBackoffMs: true,
  signal: true,
  log: true,
};

/** A worker's options, checked and filled in. */
export type Worker = ReturnType<typeof workerOf>;

export function workerOf({
  name,
  bootstrap,
  auth,
  tls,
  deadLetterTopic,
  sessionTimeoutMs = 10_000,
  maxBackoffMs = 30_000,
  signal = new AbortController().signal,
  log = logToStderr,
}: WorkerOptions) {
  const fault = connectorNameFault(name ?? '');
  if (fault) throw new ConnectError(`The connector's name is wrong. ${fault}`);
  checkNumbers(1, { sessionTimeoutMs, maxBackoffMs });
  const group = `connect-${name}`;
  const client = { bootstrap, auth, tls, clientId: group };
  return { name, group, client, deadLetterTopic, sessionTimeoutMs, maxBackoffMs, signal, log };
}

export function connectorNameFault(name: string): string | undefined {
  return /^[\w.-]{1,200}$/.test(name) ? undefined : 'Use 1 to 200 ASCII letters, digits, ".", "_" and "-".';
}

const logToStderr: Log = (level, message) => console.error(`${level}: ${message}`);

/** By name, since a user's module may import another copy of this library. */
export function isNamed(
  error: unknown,
  name: 'ConnectError' | 'BadRecordError' | 'RetryLaterError',
): boolean {
  return error instanceof Error && error.name === name;
}

/** With its cause, which is where `fetch` and sockets put the reason. */
export function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const cause = error instanceof AggregateError ? error.errors[0] : error.cause;
  const reason =
    cause instanceof Error && !error.message.includes(cause.message) ? ` (${cause.message})` : '';
  const kind = /^(Type|Syntax|Range|Reference)Error$/.test(error.name) ? `${error.name}: ` : '';
  return `${kind}${error.message}${reason}`.trim();
}

/** Logs a failure and pauses, for twice as long with each one in a row. */
export function backOff(worker: Worker, what: string, error: unknown, failures: number): Promise<void> {
  const ownMs = Math.min(worker.maxBackoffMs, FIRST_BACKOFF_MS * 2 ** failures) * (0.5 + Math.random() / 2);
  const askedMs = isNamed(error, 'RetryLaterError') ? (error as RetryLaterError).delayMs || 0 : 0;
  const delayMs = Math.ceil(Math.max(ownMs, Math.min(askedMs, MAX_ASKED_DELAY_MS)));
  worker.log('warning', `${what}, and will be tried again in ${delayMs} ms: ${describe(error)}`);
  return pause(delayMs, worker.signal);
}

/** Repeats a request that is safe to repeat, for as long as the cluster is away and the worker runs. */
export async function persist<T>(worker: Worker, request: () => Promise<T>): Promise<T> {
  // Waiting much longer would cost the worker its place in the group.
  const eager = { ...worker, maxBackoffMs: Math.min(worker.maxBackoffMs, worker.sessionTimeoutMs / 4) };
  for (let failures = 0; ; failures++) {
    try {
      return await request();
    } catch (error) {
      if (!isRetriable(error) || worker.signal.aborted) throw error;
      await backOff(eager, 'A request to the cluster failed', error, failures);
    }
  }
}

export async function createTopic(worker: Worker, connection: Connection, topic: NewTopic): Promise<void> {
  try {
    await persist(worker, () =>
      connection.send({ method: 'POST', path: '/v1/topics', body: topic, signal: worker.signal }),
    );
  } catch (error) {
    if (hasCode(error, 'TOPIC_ALREADY_EXISTS')) return;
    // A user who may not create topics can still use one that was made for it.
    if (hasCode(error, 'TOPIC_AUTHORIZATION_FAILED') && (await exists(worker, connection, topic.name)))
      return;
    throw asStop(`Cannot create the topic ${topic.name}`, error);
  }
}

function exists(worker: Worker, connection: Connection, topic: string): Promise<boolean> {
  return describeTopic(worker, connection, topic).then(
    () => true,
    (error) =>
      hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION', 'TOPIC_AUTHORIZATION_FAILED')
        ? false
        : Promise.reject(error),
  );
}

export function describeTopic(
  worker: Worker,
  connection: Connection,
  topic: string,
): Promise<TopicDescription> {
  const { signal } = worker;
  return persist(worker, () =>
    connection.send({ method: 'GET', path: topicPath(topic), field: 'name', signal }),
  );
}

/** The cluster would refuse the same request again, so there is no point in going on. */
export function asStop(what: string, error: unknown): unknown {
  const isFinal =
    error instanceof HighwaterError && !error.retriable && error.code !== 'UNKNOWN_SERVER_ERROR';
  return isFinal ? new ConnectError(`${what}: ${error.message}`, { cause: error }) : error;
}
