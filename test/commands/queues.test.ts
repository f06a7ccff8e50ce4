import { expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { sharedCluster } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { toolsFor } from '../support/tools.ts';

const shared = sharedCluster({ brokers: 1 });
const { start, output, expectFailure } = toolsFor(() => shared.cluster.bootstrap);
const rows = async (flags: string) =>
  (await output(`queues ${flags}`)).trimEnd().replace(/ +/g, ' ').split('\n');

test('it creates, describes, alters, redrives and deletes a queue', async () => {
  const { admin, cluster } = shared;
  const topic = await shared.topicWith(5);
  const settings = '--max-attempts 7 --lock-ms 60000 --backoff-initial-ms 0 --backoff-multiplier 1.5';
  expect(await rows(`--create --queue mail --topic ${topic} ${settings}`)).toEqual(["Created queue 'mail'."]);
  await expectFailure('queues --create --queue mail --max-attempts 1', 'already exists');
  expect(await output('queues --create --queue mail --max-attempts 1 --if-not-exists')).toBe('');

  const { records } = await api(cluster.url, '/queues/mail/receive', { topics: [topic], maxRecords: 2 });
  await api(cluster.url, '/queues/mail/settle', { reject: [{ receipt: records[0].receipt }] });
  await eventually(async () =>
    expect(await admin.describeQueue('mail')).toMatchObject({ dead: 1, locked: 1 }),
  );
  expect(await rows('--list')).toEqual([
    'QUEUE TOPICS WAITING DELAYED LOCKED DEAD OLDEST-AGE-MS',
    expect.stringMatching(`^mail ${topic} 3 0 1 1 \\d+$`),
  ]);
  expect((await rows('--describe --all-queues')).slice(1)).toEqual([
    'mail 7 60000 0 1.5 3600000 false mail.dead-letters',
    '',
    'QUEUE TOPIC PARTITION START-OFFSET WAITING DELAYED LOCKED DEAD OLDEST-AGE-MS',
    expect.stringMatching(`^mail ${topic} 0 1 3 0 1 1 \\d+$`),
  ]);

  await rows('--alter --queue mail --max-attempts default --default-backoff --order-by-key true');
  expect(JSON.parse(await output('queues --describe --queue mail --json')).queues).toMatchObject([
    { maxAttempts: 5, lockMs: 60_000, backoff: { initialMs: 1_000, multiplier: 2 }, orderByKey: true },
  ]);
  expect(await rows('--redrive --queue mail')).toEqual(["Sent 1 dead letter back to queue 'mail'."]);
  expect(await start('queues --delete --queue missing --queue mail').ended).toMatchObject({
    code: 1,
    stdout: "Deleted queue 'mail'.\n",
    stderr: expect.stringContaining('missing'),
  });
  expect(await admin.listQueues()).toEqual([]);
});

test('it resets a queue only with --execute, and takes a topic off it', async () => {
  const topic = await shared.topicWith(2);
  expect((await start('queues --create --queue sms').ended).stderr).toContain('reads no topic yet');
  await shared.admin.alterQueue('sms', { topics: [topic] });
  expect((await start('queues --reset --queue sms --to-latest').ended).stderr).toContain('Add --execute');
  expect(await shared.admin.describeQueue('sms')).toMatchObject({ waiting: 2 });
  expect(await rows('--reset --queue sms --to-datetime 2100-01-01T00:00:00 --execute')).toEqual([
    'QUEUE TOPIC PARTITION NEW-OFFSET',
    `sms ${topic} 0 2`,
  ]);
  expect(await shared.admin.describeQueue('sms')).toMatchObject({ waiting: 0 });
  await rows(`--alter --queue sms --remove-topic ${topic}`);
  expect(await shared.admin.describeQueue('sms')).toMatchObject({ topics: [] });
});

test.each([
  ['--reset --queue typo --to-latest --to-earliest', 'needs one of'],
  ['--describe', 'needs --queue or --all-queues'],
  ['--delete --all-queues', 'cannot be used with'],
  ['--alter --queue typo', 'needs a setting'],
  ['--alter --queue typo --max-attempts 3', 'typo'],
  ['--create --queue typo --lock-ms 5', 'from 100 to 43200000'],
  ['--create --queue typo --backoff-multiplier 0.5', 'from 1 to 100'],
])('it refuses %s, and creates nothing', async (flags, message) => {
  await expectFailure(`queues ${flags}`, message);
  expect((await shared.admin.listQueues()).map(({ name }) => name)).not.toContain('typo');
});
