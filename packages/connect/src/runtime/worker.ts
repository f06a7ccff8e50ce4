import { HighwaterError, type NewTopic, type TopicDescription } from '@highwater/client';
import {
  Connection,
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

/** A running worker: its options with the defaults filled in, and its connection to the cluster. */
export type Worker = ReturnType<typeof openWorker>;

/** Checks the options and makes the connection, which the caller must close. */
export function openWorker({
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
  const connection = new Connection(client);
  return { name, group, client, connection, deadLetterTopic, sessionTimeoutMs, maxBackoffMs, signal, log };
}

export function connectorNameFault(name: string): string | undefined {
  return /^[\w.-]{1,200}$/.test(name) ? undefined : 'Use 1 to 200 ASCII letters, digits, ".", "_" and "-".';
}

const logToStderr: Log = (level, message) => console.error(`${level}: ${message}`);

/** Tests an error's class by its name, since a user's module may import another copy of this library. */
export function isNamed(
  error: unknown,
  name: 'ConnectError' | 'BadRecordError' | 'RetryLaterError',
): boolean {
  return error instanceof Error && error.name === name;
}

/** Describes an error together with its cause, which is where `fetch` and sockets put the reason. */
export function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const cause = error instanceof AggregateError ? error.errors[0] : error.cause;
  const reason =
    cause instanceof Error && !error.message.includes(cause.message) ? ` (${cause.message})` : '';
  const kind = /^(Type|Syntax|Range|Reference)Error$/.test(error.name) ? `${error.name}: ` : '';
  return `${kind}${error.message}${reason}`.trim();
}

/** Logs a failure and pauses. The pause doubles with each failure in a row, and obeys a `RetryLaterError`. */
export function backOff(worker: Worker, what: string, error: unknown, failures: number): Promise<void> {
  const ownMs = Math.min(worker.maxBackoffMs, FIRST_BACKOFF_MS * 2 ** failures) * (0.5 + Math.random() / 2);
  const askedMs = isNamed(error, 'RetryLaterError') ? (error as RetryLaterError).delayMs || 0 : 0;
  const delayMs = Math.ceil(Math.max(ownMs, Math.min(askedMs, MAX_ASKED_DELAY_MS)));
  worker.log('warning', `${what}, and will be tried again in ${delayMs} ms: ${describe(error)}`);
  return pause(delayMs, worker.signal);
}

/** Retries a request that is safe to repeat, for as long as the cluster is unavailable and the worker runs. */
export async function retrying<T>(worker: Worker, request: () => Promise<T>): Promise<T> {
  // A much longer pause would let the worker's session in its group expire.
  const impatient = { ...worker, maxBackoffMs: Math.min(worker.maxBackoffMs, worker.sessionTimeoutMs / 4) };
  for (let failures = 0; ; failures++) {
    try {
      return await request();
    } catch (error) {
      if (!isRetriable(error) || worker.signal.aborted) throw error;
      await backOff(impatient, 'A request to the cluster failed', error, failures);
    }
  }
}

/** Sends a request that is safe to repeat, with retries, until the worker stops. */
export function send<Reply>(worker: Worker, request: Parameters<Connection['send']>[0]): Promise<Reply> {
  return retrying(worker, () => worker.connection.send<Reply>({ ...request, signal: worker.signal }));
}

/** Creates a topic, unless it exists. */
export async function createTopic(worker: Worker, topic: NewTopic): Promise<void> {
  try {
    await send(worker, { method: 'POST', path: '/v1/topics', body: topic });
  } catch (error) {
    if (hasCode(error, 'TOPIC_ALREADY_EXISTS')) return;
    // A user who may not create topics can still use one that was made for it.
    if (hasCode(error, 'TOPIC_AUTHORIZATION_FAILED') && (await exists(worker, topic.name))) return;
    throw asFatal(`Cannot create the topic ${topic.name}`, error);
  }
}

async function exists(worker: Worker, topic: string): Promise<boolean> {
  try {
    await describeTopic(worker, topic);
    return true;
  } catch (error) {
    if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION', 'TOPIC_AUTHORIZATION_FAILED')) return false;
    throw error;
  }
}

export function describeTopic(worker: Worker, topic: string): Promise<TopicDescription> {
  return send(worker, { method: 'GET', path: topicPath(topic), field: 'name' });
}

/** Turns a refusal that the cluster would only repeat into a `ConnectError`, and returns any other error as it is. */
export function asFatal(what: string, error: unknown): unknown {
  const isFinal =
    error instanceof HighwaterError && !error.retriable && error.code !== 'UNKNOWN_SERVER_ERROR';
  return isFinal ? new ConnectError(`${what}: ${error.message}`, { cause: error }) : error;
}
