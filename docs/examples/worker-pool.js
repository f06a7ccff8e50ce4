// Three workers share a topic's records as a queue: node worker-pool.js
// Run it twice, and the six workers share them. Ctrl-C lets each finish its order.
import { setTimeout as sleep } from 'node:timers/promises';
import { Consumer } from 'highwater/client';

const bootstrap = process.env.BOOTSTRAP ?? 'localhost:9092,localhost:9093,localhost:9094';

async function work(name) {
  const consumer = new Consumer({ bootstrap, group: 'packing', clientId: name }).subscribe('purchases');
  process.once('SIGINT', () => consumer.stop());
  try {
    for await (const { value } of consumer) {
      await sleep(5); // The work. If it throws, or the process dies, the order comes again.
      console.log(`${name} packed order ${value.id}`);
    }
  } finally {
    await consumer.close();
  }
}

await Promise.all(['worker-1', 'worker-2', 'worker-3'].map(work));
