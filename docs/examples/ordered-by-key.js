// Handles many customers at once, and each customer's orders one after another: node ordered-by-key.js
import { setTimeout as sleep } from 'node:timers/promises';
import { Admin, Worker } from 'highwater/client';

const bootstrap = process.env.BOOTSTRAP ?? 'localhost:9092,localhost:9093,localhost:9094';

const admin = new Admin({ bootstrap });
await admin.alterQueue('charging', { orderByKey: true });
await admin.close();

// An order that is slow, or that fails and waits for its next attempt, holds up only its own customer.
async function charge({ key, value }) {
  await sleep(Math.random() * 10);
  console.log(`${key} paid for order ${value.id}`);
}

const worker = new Worker({
  bootstrap,
  queue: 'charging',
  topics: 'purchases',
  concurrency: 10,
  handler: charge,
});
process.once('SIGINT', () => worker.close());
await worker.run();
