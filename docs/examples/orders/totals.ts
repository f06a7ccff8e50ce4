// Pairs each order with its payment, whichever comes first, and sums what each customer has paid.
import './tracing.ts';
import { Streams, Topology } from 'highwater/streams';
import { bootstrap, orders, paidOrders, payments, totals } from './topics.ts';

const HOUR_MS = 3_600_000;

const topology = new Topology('shop');
const paid = topology
  .stream(orders)
  .join(topology.stream(payments), (order, { cents }) => ({ ...order, cents }), {
    name: 'paid',
    withinMs: 24 * HOUR_MS,
    graceMs: HOUR_MS,
  });
paid.to(paidOrders);
paid
  .groupBy((order) => order.customer)
  .aggregate(
    'by-customer',
    () => 0,
    (sum, order) => sum + order.cents,
  )
  .to(totals);

const streams = new Streams(topology, { bootstrap });
process.once('SIGINT', () => streams.stop());
await streams.run();
