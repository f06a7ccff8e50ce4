import { Connection, checkOptionNames, isAccessFault, stringifyJson } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { Source, SourceBatch, WorkerOptions } from '../types.ts';
import { BatchEncoder } from './batch-encoder.ts';
import { createDeadLetterTopic } from './dead-letters.ts';
import { recordsAt, replay } from './replay.ts';
import { positionsTopicOf, Tenure } from './tenure.ts';
import {
  asStop,
  backOff,
  createTopic,
  describe,
  describeTopic,
  isNamed,
  WORKER_OPTIONS,
  type Worker,
  workerOf,
} from './worker.ts';

/** Small segments, since a new owner reads all that has not been compacted. */
const POSITIONS_CONFIG = { 'cleanup.policy': 'compact', 'segment.bytes': String(4 * 1024 * 1024) };
/** How long a source may take to wind up before the worker goes on without it. */
const WIND_UP_MS = 3_000;

/** Runs a source until it ends or `signal` aborts. Rejects with a `ConnectError` if trying again cannot help. */
export async function runSource<Position>(source: Source<Position>, options: WorkerOptions): Promise<void> {
  checkOptionNames('runSource', options, WORKER_OPTIONS);
  const worker = workerOf(options);
  const connection = new Connection(worker.client);
  try {
    let failures = 0;
    while (!worker.signal.aborted) {
      const tenure = new Tenure(worker, connection);
      let wasLost = false;
      try {
        try {
          return await serve(source, { ...worker, signal: tenure.signal }, connection, tenure, () => {
            failures = 0;
          });
        } finally {
          wasLost = tenure.signal.aborted;
          // Before any pause, since a worker that stands by may do better.
          await tenure.end();
        }
      } catch (error) {
        if (isNamed(error, 'ConnectError')) throw error;
        if (worker.signal.aborted) return;
        if (isAccessFault(error)) throw asStop('The source cannot go on', error);
        if (wasLost) worker.log('warning', 'This worker has lost the source, and joins its group again.');
        else await backOff(worker, 'The source failed', error, failures++);
      }
    }
  } finally {
    await connection.close();
  }
}

async function serve<Position>(
  source: Source<Position>,
  worker: Worker,
  connection: Connection,
  tenure: Tenure,
  onProgress: () => void,
): Promise<void> {
  const { name, signal, log } = worker;
  await createTopic(worker, connection, {
    name: positionsTopicOf(worker),
    partitions: 1,
    config: POSITIONS_CONFIG,
  });
  await createDeadLetterTopic(worker, connection);
  const position = (await tenure.begin()) as Position | undefined;
  log('info', `This worker has the source, and ${position === undefined ? 'starts it' : 'resumes it'}.`);
  const encoder = new BatchEncoder(worker, connection);
  const batches = source.read({
    name,
    signal,
    log,
    position,
    hasDeadLetterTopic: worker.deadLetterTopic !== undefined,
    createTopic: (topic) => createTopic(worker, connection, topic),
    topicIdOf: async (topic) => (await describeTopic(worker, connection, topic)).id,
    partitionCountOf: async (topic) => (await describeTopic(worker, connection, topic)).partitions.length,
    replay: (topic, from) => replay(worker, connection, topic, from),
    recordsAt: (topic, partition, offset) => recordsAt(worker, connection, { topic, partition, offset }),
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
      await tenure.store(await encoder.encode(value.records), value.position);
      if (value.records.length > 0) onProgress();
    }
  } finally {
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(new Error('It ignores its signal.')), WIND_UP_MS);
    await unlessAborted(patience.signal, async () => iterator.return?.()).catch((error) =>
      log('warning', `The source did not close: ${describe(error)}`),
    );
    clearTimeout(timer);
  }
}

function checkBatch(batch: SourceBatch<unknown>): void {
  try {
    checkOptionNames('A batch', batch, { records: true, position: true });
    if (!Array.isArray(batch.records)) throw new Error('It has no list of records.');
    if (stringifyJson(batch.position) === undefined) throw new Error('It has no position.');
  } catch (error) {
    throw new ConnectError(`A source must yield { records, position }. ${describe(error)}`);
  }
}

/** A source that ignores its signal must not keep the worker from stopping. */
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
