// The packaging tests compile this program against the installed package's declarations. It is never run.

import {
  type Admin,
  type ConsumedRecord,
  Consumer,
  defineTopic,
  type Job,
  Producer,
  type ProducerRecord,
  type Topic,
  type TopicInput,
  Worker,
  type WorkerOptions,
} from '@highwater/client';
import { type } from 'arktype';
import * as v from 'valibot';
import { z } from 'zod';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<Actual>(value: Actual): { is<Expected>(proof: Same<Actual, Expected>): void };

const bootstrap = 'a:1';
const orders = defineTopic(
  'orders',
  z.object({ kind: z.enum(['new', 'paid']), at: z.string().transform(Number) }),
);
const payments = defineTopic('payments', v.object({ cents: v.number() }));
const mails = defineTopic('mails', type({ to: 'string' }));
type Order = { kind: 'new' | 'paid'; at: number };

export function write(producer: Producer, admin: Admin, cents: number[]) {
  producer.send({ topic: orders, key: 'k', value: { kind: 'new', at: '1' } });
  producer.send({ topic: mails, value: null });
  // @ts-expect-error A payment is no order.
  producer.send({ topic: orders, value: { cents: 1 } });
  // @ts-expect-error A writer gives the input, and not the output.
  producer.send({ topic: orders, value: { kind: 'new', at: 1 } });
  // @ts-expect-error A field has its type.
  new Producer({ bootstrap }).send({ topic: payments, value: { cents: '1' } });
  // @ts-expect-error A misspelt field is unknown.
  producer.send({ topic: mails, value: { to: 'a', too: 'b' } });
  producer.transact([
    { topic: orders, value: { kind: 'paid', at: '1' } },
    { topic: payments, value: { cents: 1 } },
    { topic: 'plain', value: 1 },
  ]);
  const [order, payment] = [{ kind: 'new', at: '1' } as const, { cents: 1 }];
  const first = { topic: orders, value: order };
  // @ts-expect-error Each record has the type of its own topic.
  producer.transact([first, { topic: payments, value: order }]);
  producer.transact([
    { topic: orders, value: order },
    ...cents.map((cents) => ({ topic: payments, value: { cents } })),
  ]);
  const right = [
    { topic: orders, value: order },
    { topic: payments, value: payment },
  ];
  const swapped = [
    { topic: orders, value: payment },
    { topic: payments, value: order },
  ];
  producer.transact(right);
  // @ts-expect-error So has each record of a list that was made before.
  producer.transact(swapped);
  admin.createTopic(orders, { partitions: 3, enforceSchema: true });
  admin.registerSchema(orders, { enforce: true });
  admin.registerSchema('a', { schema: { type: 'string' }, schemaType: 'AVRO' });
  admin.registerSchema(orders, { schema: new Uint8Array(), schemaType: 'PROTOBUF' });
  // @ts-expect-error A schema needs its type.
  admin.registerSchema('a', { schema: '{}' });
  // @ts-expect-error So does one for a typed topic.
  admin.registerSchema(orders, { schema: '{}' });
  // @ts-expect-error A name has no schema of its own.
  admin.registerSchema('a');
  admin.resetOffsets('g', { topic: orders, to: 'earliest' });
  admin.alterQueue('q', { topics: [orders] });
}

export async function read(producer: Producer) {
  const consumer = new Consumer({ bootstrap }).subscribe([orders, payments, mails]);
  for await (const record of consumer) {
    if (record.topic === 'orders') typeOf(record.value).is<Order | null>(true);
    else if (record.topic === payments.name) typeOf(record.value).is<{ cents: number } | null>(true);
    else typeOf(record.value).is<{ to: string } | null>(true);
    typeOf(consumer.trace(record, async () => 1)).is<Promise<number>>(true);
    consumer.seek({ topic: orders, partition: 0, offset: 0 });
    producer.transact([], { consumer });
  }
  for await (const batch of new Consumer({ bootstrap }).assign([{ topic: orders, partition: 0 }]).batches())
    for (const { value } of batch) typeOf(value).is<Order | null>(true);
  for await (const { value } of new Consumer({ bootstrap }).subscribe(orders))
    typeOf(value).is<Order | null>(true);
  const queue = { bootstrap, queue: 'q' };
  new Worker({ ...queue, topics: orders, handler: ({ value }) => typeOf(value).is<Order | null>(true) });
  new Worker({
    ...queue,
    topics: [orders, mails],
    handler: (job) => job.topic === 'mails' && typeOf(job.value).is<{ to: string } | null>(true),
  });
  // @ts-expect-error A handler takes the topic's type.
  new Worker({ ...queue, topics: orders, handler: (job: Job<number>) => job });
}

export async function untyped<Value, Name extends string>(
  options: WorkerOptions<Value>,
  name: Name,
  records: ProducerRecord<Value>[],
) {
  const workers: Worker<Value>[] = [new Worker(options), new Worker<Value, string>(options)];
  const queue = { bootstrap, queue: 'q' };
  new Worker({ ...queue, topics: name, handler: (job) => job.attempt + job.topic.length });
  new Worker({ ...queue, topics: ['a', 'b'], handler: (job: Job<number>) => job });
  new Worker({
    ...queue,
    topics: 'a',
    valueDeserializer: (bytes: Uint8Array) => bytes.length,
    handler: ({ value }) => typeOf(value).is<number | null>(true),
  });
  new Worker<number>({ ...queue, topics: 'a', handler: (job) => typeOf(job).is<Job<number>>(true) });
  const consumer: Consumer<number> = new Consumer<number>({ bootstrap }).subscribe(['a', /b/]);
  for await (const record of consumer) typeOf(record).is<ConsumedRecord<number>>(true);
  const producer = new Producer<Value>({ bootstrap });
  await Promise.all([producer.transact(records), ...records.map((record) => producer.send(record))]);
  producer.send({ topic: name, value: null });
  producer.transact([{ topic: name, value: null }]);
  producer.transact(records.map((record) => ({ ...record, topic: name })));
  // @ts-expect-error A value for a name has the producer's type, even if the name's type is generic.
  producer.send({ topic: name, value: 1 });
  const spy = (...[record]: Parameters<Producer['send']>) => typeOf(record).is<ProducerRecord>(true);
  const spyOnAll = (...[all]: Parameters<Producer['transact']>): readonly ProducerRecord[] => all;
  const fakeOfAll: Pick<Producer, 'transact'> = { transact: async (_: readonly ProducerRecord[]) => [] };
  const fake: Pick<Producer, 'send'> = {
    send: async ({ topic }: ProducerRecord) => ({ topic, partition: 0, offset: 0 }),
  };
  // @ts-expect-error A value for a name has the producer's type.
  new Producer<number>({ bootstrap }).transact([{ topic: 'a', value: '1' }]);
  return [workers, fake, fakeOfAll, spy, spyOnAll];
}

export function generic<T extends Topic>(producer: Producer, topic: T, value: TopicInput<T>) {
  return producer.send({ topic, value });
}
