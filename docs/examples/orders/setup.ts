// Creates the tables and the topics. Run it once.
import { Admin } from 'highwater/client';
import pg from 'pg';
import { bootstrap, orders, paidOrders, payments, totals } from './topics.ts';

const db = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await db.query(`
  CREATE TABLE orders (id int PRIMARY KEY, customer text NOT NULL, item text NOT NULL);
  CREATE TABLE payments (order_id int PRIMARY KEY, cents int NOT NULL);
  CREATE TABLE outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    aggregatetype text NOT NULL,
    aggregateid text NOT NULL,
    payload jsonb NOT NULL,
    headers jsonb
  )`);
await db.end();

const admin = new Admin({ bootstrap });
const options = { partitions: 3, enforceSchema: true };
for (const topic of [orders, payments, paidOrders]) await admin.createTopic(topic, options);
await admin.createTopic(totals, { ...options, config: { 'cleanup.policy': 'compact' } });
await admin.close();
