import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Admin, Consumer, Producer } from '@highwater/client';
import { runSource } from '@highwater/connect';
import { Streams, Topology } from '@highwater/streams';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { takeAndStop } from './support/client.ts';
import { eventually, freePort, highwater, pidsPrintedBy, temporaryDirectory } from './support/commands.ts';
import { connector, inProcess, stopCleanly } from './support/connect.ts';
import { ADMIN_PASSWORD, passwordOf } from './support/secured.ts';
import { sharedTlsCluster } from './support/tls-cluster.ts';
import { toolsFor } from './support/tools.ts';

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

test("a connector's file has its login, and its log does not", async () => {
  await write('sunk', 1);
  await addUser('sid', 'read topic sunk', 'read group connect-sunk');
  const file = join(temporaryDirectory(), 'out.ndjson');
  const start = connector({
    name: 'sunk',
    connector: 'file-sink',
    topics: 'sunk',
    file,
    'bootstrap.servers': shared.cluster.bootstrap,
    'security.protocol': 'SASL_SSL',
    'sasl.username': 'sid',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the file's own syntax
    'sasl.password': '${env:SECRET}',
    'ssl.ca.location': shared.authority.caFile,
  });
  const { code, stderr } = await start({ SECRET: 'hunter2' }).ended;
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^(?!.*hunter2).*password/s) });
  const worker = start({ SECRET: passwordOf('sid') });
  await eventually(() => expect(readFileSync(file, 'utf8')).toBe('1\n'));
  await stopCleanly(worker);
});

test("the console tools take the Java client's files", async () => {
  const tools = toolsFor(() => shared.cluster.bootstrap);
  const file = shared.javaSettings('admin', { more: ['group.id=console', 'auto.offset.reset=earliest'] });
  expect(
    await tools.withInput('hello\n', `console-producer --topic typed --producer.config ${file}`),
  ).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('ignores group.id, auto.offset.reset'),
  });
  expect(
    await tools.output(`console-consumer --topic typed --max-messages 1 --consumer.config ${file}`),
  ).toBe('hello\n');
  const env = {
    ...process.env,
    HIGHWATER_USERNAME: 'admin',
    HIGHWATER_PASSWORD: ADMIN_PASSWORD,
    HIGHWATER_BOOTSTRAP_SERVER: shared.cluster.url,
  };
  const listed = await highwater(['consumer-groups', '--list', '--ca-file', shared.authority.caFile], { env })
    .ended;
  expect(listed.stdout).toMatch(/^console$/m);
});

test('"highwater start" runs with TLS and logins, and passes no password on as an argument', async () => {
  const [port, { keystoreFile }] = [await freePort(), await shared.authority.issue()];
  const overrides = [
    'listener.security.protocol.map=PLAINTEXT:SASL_SSL',
    `ssl.keystore.location=${keystoreFile}`,
    'admin.password=hunter2',
  ];
  const args = ['--brokers', 1, '--port', port, '--dir', temporaryDirectory(), '--topic', 'made'];
  const start = highwater(['start', ...args, ...overrides.map((text) => `--override=${text}`)]);
  const pids = Object.values(await pidsPrintedBy(start));
  expect(start.output.stdout).toContain(`curl -u admin https://127.0.0.1:${port}/v1/topics/made/records`);
  await using admin = new Admin({ ...as('admin', 'hunter2'), bootstrap: `127.0.0.1:${port}` });
  expect(await admin.listTopics()).toMatchObject([{ name: 'made' }]);
  const commandLines = existsSync('/proc/self')
    ? pids.map((pid) => readFileSync(`/proc/${pid}/cmdline`))
    : [];
  start.signalGroup('SIGTERM');
  const { stdout, stderr } = await start.ended;
  expect([stdout, stderr, ...commandLines].join()).not.toContain('hunter2');
});
