import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { range } from '../support/client.ts';
import { eventually, launch } from '../support/commands.ts';
import { kafkaToolArguments } from './peers/kafka.ts';
import { kafkaToolsFor, linesOf, rowsOf } from './peers/tool-output.ts';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster?.stop());

const { argumentsOf, run } = kafkaToolsFor(() => cluster.bootstrap);
const describeQueue = (name: string) => api(cluster.url, `/queues/${name}`);
const tableOf = async (flags: string) => rowsOf(await run('kafka-share-groups', flags)).slice(1);

/** Two partitions, with the value n in partition n mod 2. */
async function filledTopic(name: string, count: number) {
  await api(cluster.url, '/topics', { name, partitions: 2 });
  await api(cluster.url, `/topics/${name}/records`, {
    records: range(count).map((value) => ({ partition: value % 2, value })),
  });
}

test("kafka-configs sets a queue's settings, which the console share consumer then meets", async () => {
  await filledTopic('mail', 1);
  const group = '--entity-type groups --entity-name mailers';
  const settings = ['share.auto.offset.reset=earliest', 'share.delivery.count.limit=2'];
  await run('kafka-configs', `${group} --alter --add-config ${settings}`);
  expect(await describeQueue('mailers')).toMatchObject({ maxAttempts: 2 });
  const described = rowsOf(await run('kafka-configs', `${group} --describe`)).slice(1);
  expect(described.map(([setting]) => setting).sort()).toEqual(settings);

  const flags = '--group mailers --topic mail --max-messages 2 --formatter-property print.delivery=true';
  expect(await run('kafka-console-share-consumer', `${flags} --release`)).toBe(
    'Delivery:1\t0\nDelivery:2\t0\n',
  );
  await eventually(async () => expect(await describeQueue('mailers')).toMatchObject({ waiting: 0, dead: 1 }));
});

test('kafka-share-groups lists, describes, resets and deletes, and kafka-groups tells the types apart', async () => {
  await filledTopic('jobs', 5);
  await api(cluster.url, '/queues/workers', { topics: ['jobs'] }, 'PUT');
  const startOffsets = async () =>
    (await describeQueue('workers')).partitions.map(({ startOffset }) => startOffset);
  const offsetRows = async () => (await tableOf('--describe --group workers --offsets')).sort();
  expect(await offsetRows()).toEqual([
    ['workers', 'jobs', '0', '0', '3'],
    ['workers', 'jobs', '1', '0', '2'],
  ]);

  const flags = argumentsOf('--topic jobs --group workers --command-property client.id=worker');
  const consumer = launch('java', await kafkaToolArguments('kafka-console-share-consumer', flags));
  await eventually(async () => expect(await startOffsets()).toEqual([3, 2]), 60_000);
  expect(await tableOf('--list --state')).toContainEqual(['workers', 'Stable']);
  expect((await tableOf('--describe --group workers --state'))[0].slice(-2)).toEqual(['Stable', '1']);
  expect(await tableOf('--describe --group workers --members')).toEqual([
    ['workers', expect.any(String), '/127.0.0.1', 'worker', '2', 'jobs:0,1'],
  ]);
  consumer.signalGroup('SIGTERM');
  expect(linesOf((await consumer.ended).stdout).sort()).toEqual(range(5).map(String));

  await run('kafka-consumer-groups', '--reset-offsets --group readers --topic jobs --to-latest --execute');
  const groups = rowsOf(await run('kafka-groups', '--list'));
  expect(groups).toContainEqual(['workers', 'Share', 'share']);
  expect(groups.find(([name]) => name === 'readers')[1]).toBe('Classic');

  await tableOf('--reset-offsets --group workers --topic jobs:0 --to-earliest --execute');
  expect(await offsetRows()).toEqual([
    ['workers', 'jobs', '0', '0', '3'],
    ['workers', 'jobs', '1', '2', '0'],
  ]);
  expect(await tableOf('--delete-offsets --group workers --topic jobs')).toEqual([['jobs', 'Successful']]);
  await eventually(async () => expect(await startOffsets()).toEqual([]));
  expect(await run('kafka-share-groups', '--delete --group workers')).toContain('was successful');
  await eventually(() => expect(describeQueue('workers')).rejects.toThrow('404'));
});

test('the share perf test runs to its end with two consumers, and leaves nothing waiting', async () => {
  await filledTopic('perf', 20_000);
  await api(cluster.url, '/queues/perf', { topics: ['perf'] }, 'PUT');
  const flags = '--topic perf --group perf --num-records 20000 --threads 2 --timeout 60000';
  const [names, values] = linesOf(await run('kafka-share-consumer-perf-test', flags)).map((line) =>
    line.split(', '),
  );
  expect(values[names.indexOf('data.consumed.in.nMsg')]).toBe('20000');
  expect(await describeQueue('perf')).toMatchObject({ waiting: 0, locked: 0, dead: 0 });
});
