// LIBRARY BOOTSTRAP. Runs one library in a process of its own, and answers each job with its records and seconds.
import { randomUUID } from 'node:crypto';
import { LIBRARIES } from './libraries.js';

const RECORDS_PER_LOOK_AT_THE_CLOCK = 1000;

const [name, bootstrap] = process.argv.slice(2);
const library = await LIBRARIES[name](bootstrap);

async function write({ topic, seconds }) {
  const startMs = performance.now();
  const records = await library.write(topic, () => performance.now() - startMs >= seconds * 1000);
  return { records, seconds: (performance.now() - startMs) / 1000 };
}

/** Reads from the start in a new group, for `seconds` or up to `limit` records. The time to join is left out. */
async function read({ topic, seconds, limit }) {
  let [records, startMs, elapsedMs] = [0, 0, 0];
  await library.read(topic, `bench-${randomUUID()}`, (key, value) => {
    if (elapsedMs > 0) return false;
    if (typeof key !== 'string' || typeof value.id !== 'number') throw new Error('A record was not parsed.');
    if (records++ === 0) startMs = performance.now();
    const isLate =
      records % RECORDS_PER_LOOK_AT_THE_CLOCK === 0 && performance.now() - startMs >= seconds * 1000;
    if (isLate || records >= limit) elapsedMs = performance.now() - startMs;
    return elapsedMs === 0;
  });
  return { records, seconds: elapsedMs / 1000 };
}

process.on('message', async (job) => process.send(await { write, read }[job.kind](job)));
process.on('disconnect', () => process.exit());
process.send('ready');
