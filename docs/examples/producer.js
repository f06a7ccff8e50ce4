// Writes orders, each with its customer as the key: node producer.js [count]
import { Admin, Producer } from 'highwater/client';

const bootstrap = process.env.BOOTSTRAP ?? 'localhost:9092,localhost:9093,localhost:9094';
const count = Number(process.argv[2] ?? 100);
const customers = ['ada', 'grace', 'edsger', 'barbara', 'leslie', 'donald'];

const admin = new Admin({ bootstrap });
await admin.createTopic({ name: 'purchases', partitions: 6 }).catch((error) => {
  if (error.code !== 'TOPIC_ALREADY_EXISTS') throw error;
});
await admin.close();

const producer = new Producer({ bootstrap, clientId: 'shop' });
let stored = 0;
for (let id = 1; id <= count; id++) {
  // Waiting for room, and not for each answer, lets records share a batch.
  await producer.ready();
  producer.send({ topic: 'purchases', key: customers[id % customers.length], value: { id } }).then(
    () => stored++,
    (error) => {
      console.error(`Order ${id} failed: ${error.message}`);
      process.exitCode = 1;
    },
  );
}
await producer.close();
console.log(`Stored ${stored} orders.`);
