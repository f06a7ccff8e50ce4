// Runs a left join. It answers a goal with its memory, once it has processed that many records and given that many results.
import { Streams, Topology } from '@highwater/streams';
import { sleep } from '../support/time.ts';
import { ownMemory } from './memory.ts';

const [bootstrap, stateDir, name] = process.argv.slice(2);
const topology = new Topology(name);
// Every record is in one window, until one that has a `time` closes it.
const [orders, payments] = ['orders', 'payments'].map((topic) =>
  topology.stream<{ time?: number }>(`${name}-${topic}`, { timestamp: ({ time = 0 }) => time }),
);
let resultCount = 0;
function pair(order, payment) {
  resultCount++;
  return { order, isPaid: payment !== null };
}
orders
  .leftJoin(payments, pair, { name: 'paid', withinMs: 1000, graceMs: 0, maxIdleMs: Infinity })
  .to(`${name}-out`);
const streams = new Streams(topology, { bootstrap, stateDir });

process.on('disconnect', () => streams.stop());
process.on('message', async ({ processed = 0, restored = 0, results = 0 }) => {
  const startMs = performance.now();
  let peakMb = 0;
  while (streams.stats.processed < processed || streams.stats.restored < restored || resultCount < results) {
    peakMb = Math.max(peakMb, ownMemory().ownMb);
    await sleep(20);
  }
  const seconds = (performance.now() - startMs) / 1000;
  gc();
  process.send({ ...ownMemory(), peakMb, seconds });
});
await streams.run();
