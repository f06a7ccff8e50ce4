import { checkOptionNames, isAccessFault, stringifyJson } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { Source, SourceBatch, WorkerOptions } from '../types.ts';
import { BatchEncoder } from './batch-encoder.ts';
import { createDeadLetterTopic } from './dead-letters.ts';
import { recordsAt, replay } from './replay.ts';
import { positionsTopicOf, SourceMembership } from './source-membership.ts';
import { storeBatch } from './store-batch.ts';
import {
  asFatal,
  backOff,
  createTopic,
  describe,
  describeTopic,
  isNamed,
  openWorker,
  WORKER_OPTIONS,
  type Worker,
} from './worker.ts';

/** The positions topic has small segments, since a worker that takes over reads all that has not been compacted. */
const POSITIONS_CONFIG = { 'cleanup.policy': 'compact', 'segment.bytes': String(4 * 1024 * 1024) };
/** How long a source's generator may take to finish before the worker goes on without it. */
const CLOSE_TIMEOUT_MS = 3_000;

/** Runs a source until it ends or `signal` aborts. Rejects with a `ConnectError` if trying again cannot help. */
export async function runSource<Position>(source: Source<Position>, options: WorkerOptions): Promise<void> {
  checkOptionNames('runSource', options, WORKER_OPTIONS);
  const worker = openWorker(options);
  try {
    let failures = 0;
    while (!worker.signal.aborted) {
      const membership = new SourceMembership(worker);
      let wasLost = false;
      try {
        try {
          return await serve(source, { ...worker, signal: membership.signal }, membership, () => {
            failures = 0;
          });
        } finally {
          wasLost = membership.signal.aborted;
          // The worker leaves its group before it backs off, so that a standby worker can try at once.
          await membership.leave();
        }
      } catch (error) {
        if (isNamed(error, 'ConnectError')) throw error;
        if (worker.signal.aborted) return;
        if (isAccessFault(error)) throw asFatal('The source cannot go on', error);
        if (wasLost) worker.log('warning', 'This worker has lost the source, and joins its group again.');
        else await backOff(worker, 'The source failed', error, failures++);
      }
    }
  } finally {
    await worker.connection.close();
  }
}

/** Waits to become the source's active worker, and then stores its batches until it ends or something fails. */
async function serve<Position>(
  source: Source<Position>,
  worker: Worker,
  membership: SourceMembership,
  onProgress: () => void,
): Promise<void> {
  const { name, signal, log } = worker;
  await createTopic(worker, { name: positionsTopicOf(worker), partitions: 1, config: POSITIONS_CONFIG });
  await createDeadLetterTopic(worker);
  const position = (await membership.becomeActive()) as Position | undefined;
  log('info', `This worker has the source, and ${position === undefined ? 'starts it' : 'resumes it'}.`);
  const encoder = new BatchEncoder(worker);
  const batches = source.read({
    name,
    signal,
    log,
    position,
    hasDeadLetterTopic: worker.deadLetterTopic !== undefined,
    positionsTopic: positionsTopicOf(worker),
    createTopic: (topic) => createTopic(worker, topic),
    topicIdOf: async (topic) => (await describeTopic(worker, topic)).id,
    partitionCountOf: async (topic) => (await describeTopic(worker, topic)).partitions.length,
    replay: (topic, from) => replay(worker, topic, from),
    recordsAt: (topic, partition, offset) => recordsAt(worker, { topic, partition, offset }),
    fits: (record) => encoder.fits(record),
  });
  if (!batches?.[Symbol.asyncIterator])
    throw new ConnectError("A source's read must be an async generator: async *read(context) { … }");

  const iterator = batches[Symbol.asyncIterator]();
  try {
    for (;;) {
      const { done, value } = await unlessAborted(signal, () => iterator.next());
      signal.throwIfAborted();
      if (done) return log('info', 'The source has ended.');
      checkBatch(value);
      await storeBatch(value, encoder, membership);
      if (value.records.length > 0) onProgress();
    }
  } finally {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(new Error('It ignores its signal.')), CLOSE_TIMEOUT_MS);
    await unlessAborted(deadline.signal, async () => iterator.return?.()).catch((error) =>
      log('warning', `The source did not close: ${describe(error)}`),
    );
    clearTimeout(timer);
  }
}

function checkBatch(batch: SourceBatch<unknown>): void {
  try {
    checkOptionNames('A batch', batch, { records: true, position: true, positionWithout: true });
    if (!Array.isArray(batch.records)) throw new Error('It has no list of records.');
    if (stringifyJson(batch.position) === undefined) throw new Error('It has no position.');
  } catch (error) {
    throw new ConnectError(`A source must yield { records, position }. ${describe(error)}`);
  }
}

/** Rejects as soon as the signal aborts, so that a source that ignores its signal cannot keep the worker running. */
function unlessAborted<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}
