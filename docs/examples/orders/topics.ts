// Each topic is declared once. The compiler, the programs and the brokers all hold values to these schemas.
import { defineTopic } from 'highwater/client';
import { z } from 'zod';

export const bootstrap = process.env.BOOTSTRAP ?? 'localhost:9092,localhost:9093,localhost:9094';

export const Order = z.object({ id: z.int32(), customer: z.email(), item: z.string() });
export const Payment = z.object({ orderId: z.int32(), cents: z.int32().positive() });

export const orders = defineTopic('shop.orders', Order);
export const payments = defineTopic('shop.payments', Payment);
export const paidOrders = defineTopic('shop.paid-orders', Order.extend({ cents: Payment.shape.cents }));
export const totals = defineTopic('shop.totals', z.int());
