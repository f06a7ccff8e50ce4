// Takes orders and payments over HTTP. It talks only to PostgreSQL, and so works while the brokers are down.
import './tracing.ts';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { context, propagation, trace } from '@opentelemetry/api';
import type { Topic } from 'highwater/client';
import pg from 'pg';
import { ZodError } from 'zod';
import { Order, orders, Payment, payments } from './topics.ts';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on('error', console.error);

/** Inserts a row and its event in one transaction. A request that is repeated inserts neither. */
function save<Value>(
  insert: string,
  row: unknown[],
  topic: Topic<Value>,
  key: number,
  value: NoInfer<Value>,
) {
  return trace.getTracer('shop').startActiveSpan(`save ${topic.name}`, async (span) => {
    const headers = {};
    propagation.inject(context.active(), headers);
    const db = await pool.connect();
    try {
      await db.query('BEGIN');
      const { rowCount } = await db.query(`${insert} ON CONFLICT DO NOTHING`, row);
      const emit =
        'INSERT INTO outbox (aggregatetype, aggregateid, payload, headers) VALUES ($1, $2, $3, $4)';
      if (rowCount) await db.query(emit, [topic.name, key, JSON.stringify(value), headers]);
      await db.query('COMMIT');
      db.release();
    } catch (error) {
      db.release(true); // Closing the connection rolls the transaction back.
      throw error;
    } finally {
      span.setAttribute('order.id', key).end();
    }
  });
}

async function handle(path: string | undefined, body: unknown) {
  if (path === '/orders') {
    const order = Order.parse(body);
    const row = [order.id, order.customer, order.item];
    await save('INSERT INTO orders VALUES ($1, $2, $3)', row, orders, order.id, order);
  } else if (path === '/payments') {
    const payment = Payment.parse(body);
    const row = [payment.orderId, payment.cents];
    await save('INSERT INTO payments VALUES ($1, $2)', row, payments, payment.orderId, payment);
  } else return 404;
  return 204;
}

createServer(async (request, response) => {
  try {
    response.writeHead(await handle(request.url, await json(request))).end();
  } catch (error) {
    response
      .writeHead(error instanceof ZodError || error instanceof SyntaxError ? 400 : 500)
      .end(`${error}\n`);
  }
}).listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => console.log('The shop is open.'));
