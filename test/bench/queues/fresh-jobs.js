import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { orderOf } from '../orders.js';

const CONCURRENCY = 100;
const TIMEOUT_MS = 60_000;
/** Lets the worker go back to waiting. */
const REST_MS = 5;

/** Starts an idle worker on a queue of libraries.js, and times single jobs through it. */
export async function startJobTimer(queue) {
  const confirmations = new EventEmitter();
  const handledAtMs = new Map();
  const worker = queue.work({
    concurrency: CONCURRENCY,
    handler: ({ id }) => handledAtMs.set(id, performance.now()),
    onConfirmed: ({ id }) => confirmations.emit(id),
  });

  /** The times from the call to the job's handler, and to its confirmed acceptance. */
  async function timeJob({ keyed = false } = {}) {
    const id = randomUUID();
    const startMs = performance.now();
    await Promise.all([
      once(confirmations, id, { signal: AbortSignal.timeout(TIMEOUT_MS) }),
      queue.add({ key: keyed ? id : undefined, value: { ...orderOf(0).value, id } }),
    ]);
    const times = { handledMs: handledAtMs.get(id) - startMs, confirmedMs: performance.now() - startMs };
    handledAtMs.delete(id);
    await delay(REST_MS);
    return times;
  }

  // The first job waits for the connections.
  await timeJob();
  return {
    timeJob,
    /** The times to the handler of jobs that come one after another. */
    async timeJobs(seconds, options) {
      const timesMs = [];
      for (const endMs = performance.now() + seconds * 1000; performance.now() < endMs; )
        timesMs.push((await timeJob(options)).handledMs);
      return timesMs;
    },
    close: () => worker.close(),
  };
}
