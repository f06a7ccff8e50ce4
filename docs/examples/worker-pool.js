// Packs ten orders at a time, as jobs of a queue: node worker-pool.js
// Run it as often as you like, and the processes share the orders. Ctrl-C lets the orders in hand finish.
import { setTimeout as sleep } from 'node:timers/promises';
import { RejectJob, Worker } from 'highwater/client';

const bootstrap = process.env.BOOTSTRAP ?? 'localhost:9092,localhost:9093,localhost:9094';

async function pack({ value, signal }) {
  // No retry would mend this order, so it goes straight to the topic packing.dead-letters.
  if (value?.id === undefined) throw new RejectJob('The order has no id.');
  await sleep(5, undefined, { signal }); // The work. If it throws, or the process dies, the order comes again.
  console.log(`worker-${process.pid} packed order ${value.id}`);
}

const worker = new Worker({
  bootstrap,
  queue: 'packing',
  topics: 'purchases',
  concurrency: 10,
  handler: pack,
});
process.once('SIGINT', () => worker.close());
await worker.run();
