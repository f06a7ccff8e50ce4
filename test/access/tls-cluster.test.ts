import { Consumer, Producer } from '@highwater/client';
import { runSource } from '@highwater/connect';
import { Streams, Topology } from '@highwater/streams';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { takeAndStop } from '../support/client.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { inProcess } from '../support/connect.ts';
import { passwordOf } from '../support/secured.ts';
import { sharedTlsCluster } from '../support/tls-cluster.ts';

// With two replicas, a write is acknowledged only once it has crossed the internal port.
const shared = sharedTlsCluster({ brokers: 2, config: { 'min.insync.replicas': 2 } });
const { as, asAdmin, addUser, grant } = shared;

const createTopic = (name: string) => asAdmin('POST /v1/topics', { name });
const revoke = (user: string) => asAdmin(`DELETE /v1/acls?principal=User:${user}`);

async function write(topic: string, ...values: unknown[]) {
  await using producer = new Producer(as('admin'));
  await Promise.all(values.map((value) => producer.send({ topic, value })));
}

/** With a marker after them, so that one too many would show. */
async function expectValues(topic: string, values: unknown[]) {
  await write(topic, 'end');
  await using consumer = new Consumer(as('admin')).subscribe(topic);
  expect(await takeAndStop(consumer, values.length + 1)).toEqual([...values, 'end']);
}

test.each(['scram-sha-256', 'scram-sha-512'])(
  'kafkajs writes and reads with TLS and %s',
  async (mechanism) => {
    const topic = mechanism;
    await createTopic(topic);
    await addUser(topic, `write topic ${topic}`, `read topic ${topic}`, `read group ${topic}`);
    const kafka = (password: string) =>
      new kafkajs.Kafka({
        brokers: shared.cluster.bootstrap.split(','),
        ssl: { ca: shared.authority.ca },
        sasl: { mechanism, username: topic, password },
        connectionTimeout: 30_000,
        authenticationTimeout: 30_000,
        logLevel: kafkajs.logLevel.NOTHING,
      });
    const producer = kafka(passwordOf(topic)).producer();
    const consumer = kafka(passwordOf(topic)).consumer({ groupId: topic, maxWaitTimeInMs: 100 });
    const intruder = kafka('wrong').admin();
    onTestFinished(
      async () => void (await Promise.all([producer, consumer, intruder].map((one) => one.disconnect()))),
    );

    const value = 'x'.repeat(300_000);
    await producer.connect();
    await producer.send({ topic, messages: [{ value }] });
    await consumer.subscribe({ topic, fromBeginning: true });
    const read = [];
    await consumer.run({ eachMessage: async ({ message }) => void read.push(`${message.value}` === value) });
    await eventually(() => expect(read).toEqual([true]));
    await expect(intruder.connect()).rejects.toMatchObject({ name: 'KafkaJSSASLAuthenticationError' });
  },
);

test('a refused producer fails at once, says that nothing was stored, and goes on once it may', async () => {
  await createTopic('refused');
  await addUser('pat');
  await using wrong = new Producer(as('pat', 'wrong'));
  await using producer = new Producer(as('pat'));
  const send = (value: number, by = producer) => by.send({ topic: 'refused', value });
  await expect(send(0, wrong)).rejects.toMatchObject({
    code: 'SASL_AUTHENTICATION_FAILED',
    maybeStored: false,
  });
  await grant('pat', 'write topic refused');
  await send(1);
  await revoke('pat');
  await expect(send(2)).rejects.toMatchObject({ code: 'TOPIC_AUTHORIZATION_FAILED', maybeStored: false });
  await grant('pat', 'write topic refused');
  await send(3);
  await expectValues('refused', [1, 3]);
});

test('a consumer that loses its right stops, and its group misses no record', async () => {
  await write('revoked', 1);
  const rights = ['read topic revoked', 'read group readers'];
  await addUser('rae', ...rights);
  await using consumer = new Consumer({
    ...as('rae'),
    group: 'readers',
    autoCommit: false,
    onWarning() {},
  }).subscribe('revoked');
  const batches = consumer.batches();
  await batches.next();
  await consumer.commit();
  await revoke('rae');
  await write('revoked', 2);
  await expect(batches.next()).rejects.toMatchObject({
    code: expect.stringContaining('AUTHORIZATION_FAILED'),
  });
  await grant('rae', ...rights);
  expect(await takeAndStop(consumer, 1)).toEqual([2]);
});

test('a stream that may not write stops, and later handles each record once', async () => {
  await write('numbers', 1, 2);
  await createTopic('doubled');
  await addUser('sam', 'read topic numbers', 'read group doubler', 'describeConfigs topic doubled');
  function start() {
    const topology = new Topology('doubler');
    topology
      .stream('numbers')
      .map((value) => value * 2)
      .to('doubled');
    return new Streams(topology, { ...as('sam'), stateDir: temporaryDirectory() });
  }
  await expect(start().run()).rejects.toMatchObject({ code: 'TOPIC_AUTHORIZATION_FAILED' });
  await grant('sam', 'write topic doubled');
  await using streams = start();
  await Promise.race([streams.run(), eventually(() => expect(streams.stats.processed).toBe(2))]);
  await expectValues('doubled', [2, 4]);
});

test('a source that is refused stops, and resumes where it was, in topics that were made for it', async () => {
  const positions = 'connect-counter-positions';
  await Promise.all([createTopic('counted'), createTopic(positions)]);
  await addUser(
    'sue',
    'read group connect-counter',
    `read topic ${positions}`,
    `write topic ${positions}`,
    'write topic counted',
  );
  const source = {
    async *read({ position = 0 }) {
      for (let n = position + 1; n <= 2; n++)
        yield { records: [{ topic: n === 1 ? 'counted' : 'second', value: n }], position: n };
    },
  };
  const run = () => inProcess(runSource, source, { ...as('sue'), name: 'counter' }).ended;
  await expect(run()).rejects.toMatchObject({
    name: 'ConnectError',
    message: expect.stringContaining('second'),
  });
  await grant('sue', 'all topic second');
  await run();
  await expectValues('counted', [1]);
  await expectValues('second', [2]);
});
