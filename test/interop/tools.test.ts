import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { eventually, launch, temporaryDirectory } from '../support/commands.ts';
import { kafkaToolArguments, runKafkaTool } from './peers/kafka.ts';
import { kafkaToolsFor, linesOf, rowsOf } from './peers/tool-output.ts';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster?.stop());

const { argumentsOf, run } = kafkaToolsFor(() => cluster.bootstrap);
const eventsOf = (text: string, name: string) =>
  linesOf(text)
    .map((line) => JSON.parse(line))
    .filter((event) => event.name === name);
const describeTopic = (name: string) => api(cluster.url, `/topics/${name}`);

/** Two partitions, with three records in the first and two in the second. */
async function filledTopic(name: string) {
  await api(cluster.url, '/topics', { name, partitions: 2 });
  const records = [0, 0, 0, 1, 1].map((partition, n) => ({
    partition,
    key: `k${n}`,
    value: { n },
    timestamp: Date.now() - 5000 + n * 1000,
  }));
  await api(cluster.url, `/topics/${name}/records`, { records });
  return records;
}

test('kafka-topics creates, grows, describes, lists and deletes', async () => {
  const create =
    '--create --topic orders --partitions 2 --replication-factor 3 --config retention.ms=7200000';
  expect(await run('kafka-topics', create)).toBe('Created topic orders.\n');
  expect((await runKafkaTool('kafka-topics', argumentsOf(create), { exitCode: 1 })).stdout).toMatch(
    /orders.* exists/,
  );
  await run('kafka-topics', '--alter --topic orders --partitions 3');

  const [summary, ...rows] = linesOf(await run('kafka-topics', '--describe --topic orders'));
  expect(summary).toMatch(/PartitionCount: 3\tReplicationFactor: 3\tConfigs: .*retention.ms=7200000/);
  expect(rows).toEqual(
    (await describeTopic('orders')).partitions.map(({ partition, leader, replicas, isr }) =>
      expect.stringContaining(
        `Partition: ${partition}\tLeader: ${leader}\tReplicas: ${replicas}\tIsr: ${isr}`,
      ),
    ),
  );
  expect(await run('kafka-topics', '--list')).toBe('orders\n');
  await run('kafka-topics', '--delete --topic orders');
  await eventually(() => expect(describeTopic('orders')).rejects.toThrow('404'));
});

test('kafka-configs changes a topic, and describes topics and brokers', async () => {
  await api(cluster.url, '/topics', { name: 'tuned', config: { 'retention.bytes': '5000000' } });
  const topic = '--entity-type topics --entity-name tuned';
  await run(
    'kafka-configs',
    `${topic} --alter --add-config cleanup.policy=[compact,delete],segment.ms=60000 --delete-config retention.bytes`,
  );
  expect(
    rowsOf(await run('kafka-configs', `${topic} --describe`))
      .slice(1)
      .map(([setting]) => setting),
  ).toEqual(['cleanup.policy=compact,delete', 'segment.ms=60000']);
  expect(await run('kafka-configs', '--entity-type brokers --entity-name 2 --describe --all')).toContain(
    '  broker.id=2 ',
  );
});

test('the console producer and consumer exchange records with HTTP', async () => {
  await api(cluster.url, '/topics', { name: 'chat' });
  const parsing = '--reader-property parse.key=true --reader-property parse.headers=true';
  await run('kafka-console-producer', `--topic chat --compression-codec zstd ${parsing}`, {
    input: 'from:console\tann\thé llo\n',
  });
  expect(await readPartition(cluster.url, 'chat', 0)).toMatchObject([
    { key: 'ann', value: 'hé llo', headers: [{ key: 'from', value: 'console' }] },
  ]);
  await api(cluster.url, '/topics/chat/records', {
    records: [{ key: 'bob', value: { a: 1 }, headers: { from: 'http' } }],
  });
  const printing = '--formatter-property print.key=true --formatter-property print.headers=true';
  expect(
    await run('kafka-console-consumer', `--topic chat --from-beginning --max-messages 2 ${printing}`),
  ).toBe('from:console\tann\thé llo\nfrom:http\tbob\t{"a":1}\n');
});

test('kafka-get-offsets finds offsets, and kafka-delete-records moves the first', async () => {
  const records = await filledTopic('timed');
  const offsetsAt = async (time) => linesOf(await run('kafka-get-offsets', `--topic timed --time ${time}`));
  expect(await offsetsAt('latest')).toEqual(['timed:0:3', 'timed:1:2']);
  expect(await offsetsAt(records[1].timestamp)).toEqual(['timed:0:1', 'timed:1:0']);

  const file = join(temporaryDirectory(), 'offsets.json');
  writeFileSync(
    file,
    JSON.stringify({ version: 1, partitions: [{ topic: 'timed', partition: 0, offset: 2 }] }),
  );
  expect(await run('kafka-delete-records', `--offset-json-file ${file}`)).toMatch(
    /timed-0\tlow_watermark: 2/,
  );
  expect(await offsetsAt('earliest')).toEqual(['timed:0:2', 'timed:1:0']);
});

test('kafka-consumer-groups lists, describes, resets and deletes', async () => {
  await filledTopic('jobs');
  const groups = (flags: string) => run('kafka-consumer-groups', flags);
  const committed = async () =>
    (await api(cluster.url, '/groups/workers')).offsets.map(({ offset }) => offset);
  const flags =
    '--topic jobs --group workers --from-beginning --command-property client.id=worker --command-property auto.commit.interval.ms=100';
  const consumer = launch('java', await kafkaToolArguments('kafka-console-consumer', argumentsOf(flags)));
  await eventually(async () => expect(await committed()).toEqual([3, 2]), 60_000);

  expect(rowsOf(await groups('--list --state'))).toContainEqual(['workers', 'Stable']);
  const member = [expect.stringMatching(/^worker-/), '/127.0.0.1', 'worker'];
  expect(
    rowsOf(await groups('--describe --group workers'))
      .slice(1)
      .sort(),
  ).toEqual([
    ['workers', 'jobs', '0', '3', '3', '0', ...member],
    ['workers', 'jobs', '1', '2', '2', '0', ...member],
  ]);
  consumer.signalGroup('SIGTERM');
  await consumer.ended;

  await groups('--reset-offsets --group workers --topic jobs --shift-by -1 --execute');
  expect(await committed()).toEqual([2, 1]);
  await groups('--delete-offsets --group workers --topic jobs:0');
  expect(await committed()).toEqual([null, 1]);
  await groups('--delete --group workers');
  await expect(committed()).rejects.toThrow('404');
});

test('the verifiable consumer reads what the verifiable producer had acknowledged', async () => {
  await api(cluster.url, '/topics', { name: 'verified', partitions: 3 });
  const produced = await run(
    'kafka-verifiable-producer',
    '--topic verified --max-messages 500 --repeating-keys 20',
  );
  const consumed = await run(
    'kafka-verifiable-consumer',
    '--topic verified --max-messages 500 --group-id verifier --reset-policy earliest --verbose',
  );
  const places = (events) =>
    events.map(({ partition, offset, key, value }) => [partition, offset, key, value].join()).sort();
  const acknowledged = places(eventsOf(produced, 'producer_send_success'));
  expect(acknowledged).toHaveLength(500);
  expect(places(eventsOf(consumed, 'record_data'))).toEqual(acknowledged);
  expect(new Set(eventsOf(consumed, 'offsets_committed').map(({ success }) => success))).toEqual(
    new Set([true]),
  );
});

test('both perf tests run to their ends', async () => {
  await api(cluster.url, '/topics', { name: 'perf', partitions: 3 });
  const produced = await run(
    'kafka-producer-perf-test',
    '--topic perf --num-records 50000 --record-size 100 --throughput -1',
  );
  expect(linesOf(produced).at(-1)).toMatch(/^50000 records sent/);
  const { partitions } = await describeTopic('perf');
  expect(partitions.reduce((sum, { highWatermark }) => sum + highWatermark, 0)).toBe(50_000);
  const consumed = await run('kafka-consumer-perf-test', '--topic perf --num-records 50000 --timeout 60000');
  const [names, values] = linesOf(consumed).map((line) => line.split(', '));
  expect(values[names.indexOf('data.consumed.in.nMsg')]).toBe('50000');
});

test('kafka-log-dirs, kafka-leader-election and kafka-broker-api-versions reach every broker', async () => {
  await filledTopic('sized');
  const { brokers } = JSON.parse(
    linesOf(await run('kafka-log-dirs', '--describe --topic-list sized')).at(-1),
  );
  expect(
    brokers.map(({ logDirs: [{ partitions }] }) => partitions.filter(({ size }) => size > 0).length),
  ).toEqual([2, 2, 2]);
  expect(await run('kafka-leader-election', '--election-type preferred --topic sized --partition 0')).toMatch(
    /already elected/,
  );
  const { stdout } = await runKafkaTool('kafka-broker-api-versions', [
    '--bootstrap-server',
    cluster.bootstrap,
  ]);
  expect(stdout.match(/\tFetch\(1\): 4 to \d+ \[usable/g)).toHaveLength(3);
});
