// Turns each transfer into a debit and a credit, exactly once: node transfer.js
import { Consumer, Producer } from 'highwater/client';

const bootstrap = process.env.BOOTSTRAP ?? 'localhost:9092,localhost:9093,localhost:9094';
const producer = new Producer({ bootstrap });
const consumer = new Consumer({ bootstrap, group: 'tellers', autoCommit: false });
process.once('SIGINT', () => consumer.stop());

for await (const transfers of consumer.subscribe('transfers').batches()) {
  const entries = transfers.flatMap(({ value: { from, to, cents } }) => [
    { topic: 'ledger', key: from, value: -cents },
    { topic: 'ledger', key: to, value: cents },
  ]);
  try {
    await producer.transact(entries, { consumer });
  } catch (error) {
    // The consumer goes back to the committed offsets, so nothing is lost or repeated.
    if (error.code !== 'STALE_CURSOR' && !error.retriable) throw error;
  }
}
await consumer.close();
await producer.close();
