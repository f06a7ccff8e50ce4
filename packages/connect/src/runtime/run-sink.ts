import {
  Consumer,
  DeliveryError,
  deserializers,
  HighwaterError,
  Producer,
  serializers,
} from '@highwater/client';
import { checkNumbers, checkOptionNames, hasCode } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { Sink, WorkerOptions } from '../types.ts';
import { createDeadLetterTopic } from './dead-letters.ts';
import { SinkDelivery } from './sink-delivery.ts';
import { asFatal, backOff, describe, isNamed, openWorker, WORKER_OPTIONS, type Worker } from './worker.ts';

/** The largest `maxPollIntervalMs`, so that a sink that is down keeps its partitions while its worker lives. */
const NO_POLL_DEADLINE_MS = 2 ** 31 - 1;
const MAX_REQUEST_BYTES = 16 * 1024 * 1024;

export interface SinkOptions extends WorkerOptions {
  topics: readonly string[];
  /** Where to start a topic that this connector has never read. Default: `'earliest'`. */
  from?: 'earliest' | 'latest';
}

/** Runs a sink until `signal` aborts. Rejects with a `ConnectError` if trying again cannot help. */
export async function runSink<Item>(sink: Sink<Item>, options: SinkOptions): Promise<void> {
  checkOptionNames('runSink', options, { ...WORKER_OPTIONS, topics: true, from: true });
  if (!Array.isArray(options.topics)) throw new ConnectError('runSink needs topics, a list of names.');
  checkNumbers(1, { maxBatchRecords: sink.maxBatchRecords ?? 1 });
  if (options.topics.some((topic) => topic === options.deadLetterTopic))
    throw new ConnectError('A sink cannot read its own dead-letter topic.');
  const worker = openWorker(options);
  try {
    let failures = 0;
    while (!worker.signal.aborted) {
      try {
        await createDeadLetterTopic(worker);
        await serve(sink, worker, options, () => {
          failures = 0;
        });
      } catch (error) {
        const isTransient =
          hasCode(error, 'UNKNOWN_MEMBER_ID', 'FENCED_INSTANCE_ID') ||
          (error instanceof DeliveryError && error.maybeStored);
        const classified = isTransient ? error : asFatal('The sink cannot go on', error);
        if (isNamed(classified, 'ConnectError')) throw classified;
        if (!worker.signal.aborted) await backOff(worker, 'Reading for the sink failed', error, failures++);
        else if (error instanceof HighwaterError)
          worker.log('warning', `The last records may be written again: ${describe(error)}`);
      }
    }
  } finally {
    await worker.connection.close();
    await sink.close?.();
  }
}

/** Joins the sink's group and delivers records, until the worker stops or something fails. */
async function serve<Item>(
  sink: Sink<Item>,
  worker: Worker,
  { topics, from }: SinkOptions,
  onProgress: () => void,
): Promise<void> {
  const { client, group, sessionTimeoutMs, signal, log } = worker;
  signal.throwIfAborted();
  const deadLetters = new Producer<Uint8Array, string | Uint8Array>({
    ...client,
    maxRequestSize: MAX_REQUEST_BYTES,
    keySerializer: (key) => key,
    valueSerializer: serializers.bytes,
    onWarning: ({ message }) => log('warning', message),
  });
  const consumer = new Consumer({
    ...client,
    group,
    from,
    sessionTimeoutMs,
    autoCommit: false,
    maxPollIntervalMs: NO_POLL_DEADLINE_MS,
    keyDeserializer: deserializers.bytes,
    valueDeserializer: deserializers.bytes,
    onAssignment: ({ length }) => log('info', `This worker has ${length} of the sink's partitions.`),
    onWarning: ({ message }) => log('warning', message),
  });
  const stop = (): void => consumer.stop();
  signal.addEventListener('abort', stop);
  try {
    const delivery = new SinkDelivery(sink, worker, consumer, deadLetters);
    for await (const records of consumer.subscribe(topics).batches()) {
      await delivery.deliver(records);
      onProgress();
    }
  } finally {
    signal.removeEventListener('abort', stop);
    await Promise.all([consumer.close(), deadLetters.close()]);
  }
}
