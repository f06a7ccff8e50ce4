// These start many processes, which is more than `npm test` has time for.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Admin, Consumer, Producer } from '@highwater/client';
import { expect, test } from 'vitest';
import { takeAndStop } from '../support/client.ts';
import { eventually, freePort, highwater, pidsPrintedBy, temporaryDirectory } from '../support/commands.ts';
import { connector, stopCleanly } from '../support/connect.ts';
import { ADMIN_PASSWORD, passwordOf } from '../support/secured.ts';
import { sharedTlsCluster } from '../support/tls-cluster.ts';
import { toolsFor } from '../support/tools.ts';

const shared = sharedTlsCluster();
const { as, addUser } = shared;

test("a connector's file has its login, and its log does not", async () => {
  await shared.asAdmin('POST /v1/topics/sunk/records', { records: [{ value: 1 }] });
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

test('with TLS on every port, writes go on when their leader is killed, and it rejoins', async () => {
  await using admin = new Admin(as('admin'));
  await using producer = new Producer(as('admin'));
  const partition = async () => (await admin.describeTopic('failover')).partitions[0];
  await producer.send({ topic: 'failover', value: 1 });
  const { leader } = await partition();
  await shared.cluster.kill(leader);
  await producer.send({ topic: 'failover', value: 2 });
  await shared.cluster.restart(leader);
  await eventually(async () => expect((await partition()).isr).toHaveLength(3));
  await using consumer = new Consumer(as('admin')).subscribe('failover');
  expect(await takeAndStop(consumer, 2)).toEqual([1, 2]);
});
