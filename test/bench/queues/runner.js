// LIBRARY. Runs one library in a process of its own, and answers each request with what it measured.
import { randomBytes } from 'node:crypto';
import { orderOf } from '../orders.js';
import { startJobTimer } from './fresh-jobs.js';
import { LIBRARIES } from './libraries.js';

const STALL_MS = 60_000;

const library = process.argv[2];

/** Keeps `callsAtOnce` calls in flight, until `seconds` have passed or `limit` jobs are added. */
async function add(queue, { callsAtOnce, jobsPerCall, extraBytes, keyed, seconds, limit }) {
  const attachment = extraBytes && randomBytes(extraBytes).toString('base64').slice(0, extraBytes);
  let records = 0;
  function nextJob() {
    const { key, value } = orderOf(records++);
    return { key: keyed ? key : undefined, value: attachment ? { ...value, attachment } : value };
  }
  const startMs = performance.now();
  const endMs = seconds ? startMs + seconds * 1000 : Number.POSITIVE_INFINITY;
  async function addInTurn() {
    while (records < limit && performance.now() < endMs) {
      if (jobsPerCall === 1) await queue.add(nextJob());
      else await queue.addBulk(Array.from({ length: Math.min(jobsPerCall, limit - records) }, nextJob));
    }
  }
  await Promise.all(Array.from({ length: callsAtOnce }, addInTurn));
  return { records, seconds: (performance.now() - startMs) / 1000 };
}

/** Works the `records` jobs that wait. The time runs from the first handler to the last confirmation. */
async function work(queue, { concurrency, removeOnComplete, records }) {
  let [handled, confirmed, startMs] = [0, 0, 0];
  let worker;
  let watch;
  const endMs = await new Promise((resolve, reject) => {
    let confirmedBefore = 0;
    watch = setInterval(() => {
      if (confirmed === confirmedBefore)
        reject(new Error(`The work stalled at ${confirmed} of ${records} jobs.`));
      confirmedBefore = confirmed;
    }, STALL_MS);
    worker = queue.work({
      concurrency,
      removeOnComplete,
      handler(value) {
        if (typeof value.id !== 'number') reject(new Error('A job was not parsed.'));
        if (handled++ === 0) startMs = performance.now();
      },
      onConfirmed: () => ++confirmed === records && resolve(performance.now()),
    });
  });
  clearInterval(watch);
  await worker.close();
  if (handled !== records) throw new Error(`The handler ran ${handled} times for ${records} jobs.`);
  return { records, seconds: (endMs - startMs) / 1000 };
}

async function time(queue, { seconds }) {
  const timer = await startJobTimer(queue);
  const timesMs = await timer.timeJobs(seconds);
  await timer.close();
  return timesMs;
}

process.on('message', async (request) => {
  const queue = await LIBRARIES[library](request.address, request.name);
  const result = await { add, work, time }[request.kind](queue, request);
  await queue.close();
  process.send(result);
});
process.on('disconnect', () => process.exit());
process.send('ready');
