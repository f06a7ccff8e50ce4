// Mails a receipt for each paid order, through the service at MAIL_URL. Without one, it prints the mail.
import './tracing.ts';
import { trace } from '@opentelemetry/api';
import { Worker } from 'highwater/client';
import { bootstrap, paidOrders } from './topics.ts';

const worker = new Worker({
  bootstrap,
  queue: 'shop-mailer',
  topics: paidOrders,
  concurrency: 10,
  lockMs: 5_000,
  async handler({ value: order, signal }) {
    if (order === null) return; // Any topic can hold a tombstone.
    trace.getActiveSpan()?.setAttribute('order.id', order.id);
    const mail = { to: order.customer, text: `You paid ${order.cents} cents for ${order.item}.` };
    if (!process.env.MAIL_URL) return console.log(mail);
    // A job can run twice, as after a crash. The mail service sends one mail for each key.
    const headers = { 'Content-Type': 'application/json', 'Idempotency-Key': `receipt-${order.id}` };
    const body = JSON.stringify(mail);
    const { ok, status } = await fetch(process.env.MAIL_URL, { method: 'POST', headers, body, signal });
    if (!ok) throw new Error(`The mail service answered ${status}.`);
  },
});
process.once('SIGINT', () => worker.close());
await worker.run();
