// Handles many customers at once, and each customer's orders one after another: node ordered-by-key.js
import { setTimeout as sleep } from 'node:timers/promises';
import { Consumer } from 'highwater/client';

const bootstrap = process.env.BOOTSTRAP ?? 'localhost:9092,localhost:9093,localhost:9094';

async function charge({ key, value }) {
  await sleep(Math.random() * 10);
  console.log(`${key} paid for order ${value.id}`);
}

const consumer = new Consumer({ bootstrap, group: 'charging' }).subscribe('purchases');
process.once('SIGINT', () => consumer.stop());
try {
  for await (const records of consumer.batches()) {
    const lastOfKey = new Map();
    for (const record of records) {
      const earlier = lastOfKey.get(record.key) ?? Promise.resolve();
      lastOfKey.set(
        record.key,
        earlier.then(() => charge(record)),
      );
    }
    // The batch is committed only after this, when the loop comes back for the next one.
    await Promise.all(lastOfKey.values());
  }
} finally {
  await consumer.close();
}
