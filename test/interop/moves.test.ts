import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { useAdminCluster } from '../support/kafka-admin.ts';
import { type KafkaTool, runKafkaTool } from './peers/kafka.ts';

const world = useAdminCluster({ config: { 'auto.leader.rebalance.enable': false } });

/** The tools exit with 0 after some failures, so they must also log none. */
async function run(tool: KafkaTool, flags: string) {
  const { stdout, stderr } = await runKafkaTool(tool, [
    '--bootstrap-server',
    world.cluster.bootstrap,
    ...flags.split(' '),
  ]);
  expect(stdout + stderr).not.toMatch(/WARN|ERROR|Error|Exception/);
  return stdout;
}

const reassign = (flags: string) => run('kafka-reassign-partitions', flags);
const listMoves = async () => (await api(world.cluster.url, '/moves')).moves;
const untilMoved = () => eventually(async () => expect(await listMoves()).toEqual([]));
const stateOf = async (topic: string) => (await world.describe(topic)).partitions[0];

function fileWith(json: object) {
  const path = join(temporaryDirectory(), 'file.json');
  writeFileSync(path, JSON.stringify({ version: 1, ...json }));
  return path;
}

const planFor = (topic: string, replicas: number[]) =>
  `--reassignment-json-file ${fileWith({ partitions: [{ topic, partition: 0, replicas }] })}`;

/** About 100 KB, of which a throttle of one byte a second lets only the first batch through. */
async function filledTopic(name: string, brokerIds: number[]) {
  await world.create([{ name, assignments: [{ partitionIndex: 0, brokerIds }] }]);
  for (let count = 0; count < 10; count++)
    await api(world.cluster.url, `/topics/${name}/records`, {
      records: [{ value: randomBytes(5000).toString('hex') }],
    });
}

test('kafka-reassign-partitions generates a plan, throttles it, lists it, speeds it up and verifies it', async () => {
  await filledTopic('orders', [1]);
  const topics = fileWith({ topics: [{ topic: 'orders' }] });
  const generated = await reassign(`--generate --topics-to-move-json-file ${topics} --broker-list 2`);
  const [current, proposed] = generated.match(/^\{.*/gm).map((line) => JSON.parse(line));
  expect([current, proposed].map(({ partitions }) => partitions[0].replicas)).toEqual([[1], [2]]);

  const plan = `--reassignment-json-file ${fileWith(proposed)}`;
  expect(await reassign(`--execute ${plan} --throttle 1`)).toMatch(
    /Successfully started partition reassignment for orders-0/,
  );
  expect(await reassign('--list')).toMatch(/orders-0: replicas: 2,1\. adding: 2\. removing: 1\./);
  expect(await reassign(`--verify ${plan}`)).toMatch(/orders-0 is still in progress/);
  const [{ copiedBytes, totalBytes }] = await listMoves();
  expect(copiedBytes).toBe(totalBytes / 10);

  await reassign(`--execute --additional ${plan} --throttle 10000000`);
  await untilMoved();
  expect(await reassign(`--verify ${plan}`)).toMatch(
    /orders-0 is completed.*Clearing broker-level throttles/s,
  );
  expect(await run('kafka-configs', '--describe --entity-type brokers --entity-name 2')).not.toMatch(
    /throttled/,
  );
  expect(await world.describe('orders')).toMatchObject({ partitions: [{ replicas: [2], leader: 2 }] });
  expect((await world.describe('orders')).config).toEqual({});
  expect(await readPartition(world.cluster.url, 'orders', 0)).toHaveLength(10);
});

test('kafka-reassign-partitions cancels a move', async () => {
  await filledTopic('audit', [1, 2]);
  const plan = planFor('audit', [3, 2, 1]);
  await reassign(`--execute ${plan} --throttle 1`);
  expect(await run('kafka-topics', '--describe --topic audit')).toMatch(/Isr: 1,2\tAdding Replicas: 3\t/);
  expect(await run('kafka-topics', '--describe --under-replicated-partitions')).toBe('');
  expect(await reassign(`--cancel ${plan}`)).toMatch(
    /Successfully cancelled partition reassignment for: audit-0/,
  );
  expect(await listMoves()).toEqual([]);
  expect((await stateOf('audit')).replicas).toEqual([1, 2]);
});

test('kafka-leader-election hands a reordered partition to its new first replica', async () => {
  await filledTopic('clicks', [1, 2, 3]);
  await reassign(`--execute ${planFor('clicks', [3, 1, 2])}`);
  await untilMoved();
  expect(await stateOf('clicks')).toMatchObject({ replicas: [3, 1, 2], leader: 1 });
  expect(
    await run('kafka-leader-election', '--election-type preferred --topic clicks --partition 0'),
  ).toMatch(/Successfully completed leader election \(PREFERRED\) for partitions clicks-0/);
  expect((await stateOf('clicks')).leader).toBe(3);
});
