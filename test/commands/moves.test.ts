import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AlterPartitionReassignments } from '@highwater/protocol/kafka';
import { expect, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { codesOf, useAdminCluster } from '../support/kafka-admin.ts';
import { toolsFor } from '../support/tools.ts';

const world = useAdminCluster({});
const tools = toolsFor(() => world.cluster.bootstrap);

const replicasOf = async (topic: string) =>
  (await world.describe(topic)).partitions.map(({ replicas }) => replicas);
const listMoves = async () => (await api(world.cluster.url, '/moves')).moves;

/** One partition on broker 1, in batches of which a throttle of one byte a second lets only the first through. */
async function topicOnBrokerOne(name: string) {
  await world.create([{ name, assignments: [{ partitionIndex: 0, brokerIds: [1] }] }]);
  for (const value of [1, 2, 3])
    await api(world.cluster.url, `/topics/${name}/records`, { records: [{ value }] });
}

test('kafkajs starts, lists and cancels a move, which the rate that it set on a broker throttles', async () => {
  const { admin } = world;
  await topicOnBrokerOne('kafka');
  const rate = { type: 4, name: '1' };
  const setRates = (configEntries) => admin.alterConfigs({ resources: [{ ...rate, configEntries }] });
  await setRates([{ name: 'leader.replication.throttled.rate', value: '1' }]);
  const { resources } = await admin.describeConfigs({
    resources: [{ ...rate, configNames: ['leader.replication.throttled.rate'] }],
  });
  expect(resources[0].configEntries).toMatchObject([{ configValue: '1', readOnly: false }]);

  await admin.alterPartitionReassignments({
    topics: [{ topic: 'kafka', partitionAssignment: [{ partition: 0, replicas: [2] }] }],
  });
  await eventually(async () =>
    expect((await listMoves()).find(({ topic }) => topic === 'kafka').copiedBytes).toBeGreaterThan(0),
  );
  expect((await admin.listPartitionReassignments({})).topics).toEqual([
    {
      name: 'kafka',
      partitions: [{ partition: 0, replicas: [2, 1], addingReplicas: [2], removingReplicas: [1] }],
    },
  ]);

  async function alter(replicas, more = {}) {
    const topics = ['kafka', 'absent'].map((name) => ({
      name,
      partitions: [{ partitionIndex: 0, replicas }],
    }));
    const { responses } = await world.wire.call(AlterPartitionReassignments, 1, { topics, ...more });
    expect(codesOf(responses[1].partitions)).toEqual(['UNKNOWN_TOPIC_OR_PARTITION']);
    return codesOf(responses[0].partitions)[0];
  }
  expect(await alter([7])).toBe('INVALID_REPLICA_ASSIGNMENT');
  expect(await alter([2, 3], { allowReplicationFactorChange: false })).toBe('INVALID_REPLICATION_FACTOR');
  expect([await alter(null), await alter(null)]).toEqual(['NONE', 'NO_REASSIGNMENT_IN_PROGRESS']);
  expect(await replicasOf('kafka')).toEqual([[1]]);
  await setRates([]);
  await admin.deleteTopics({ topics: ['kafka'] });
});

test("reassign-partitions reads Kafka's file, and the move outlives the command", async () => {
  await topicOnBrokerOne('orders');
  const file = join(temporaryDirectory(), 'plan.json');
  const write = (entry: string) =>
    writeFileSync(file, `\uFEFF{"version":1,\r\n\r\n"partitions":[{"topic":"orders",${entry}}]}\r\n`);
  const withFile = (flags: string) => `reassign-partitions ${flags} --reassignment-json-file ${file}`;
  write('"partition":0,"replicas":"3"');
  await tools.expectFailure(withFile('--execute'), /plan.json. partitions\[0\] needs "replicas"/);

  write('"partition":0,"Replicas":[3],"log_dirs":["any"]');
  const watching = tools.start(withFile('--execute --throttle 1'));
  await watching.printed(/orders-0 +1 +3\n.*\d+% .* 0 of 1 partition/s);
  watching.signalGroup('SIGKILL');
  expect(await tools.start(withFile('--verify')).ended).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('still in progress'),
  });
  await eventually(async () =>
    expect(await tools.output('reassign-partitions --list')).toMatch(
      /orders-0 +1 +3 +\d+ B of \d+ B +1 B\/s +copying/,
    ),
  );

  expect(await tools.output(withFile('--execute --throttle 1M'))).toMatch(/100% .* 1 of 1 partition\n$/);
  expect((await readPartition(world.cluster.url, 'orders', 0)).map(({ value }) => value)).toEqual([1, 2, 3]);
  await eventually(() => expect(existsSync(join(world.cluster.logDirOf(1), 'orders-0'))).toBe(false));
});

test('a broker is drained, stopped and removed by the commands', async () => {
  await world.create([{ name: 'wide', numPartitions: 3, replicationFactor: 3 }]);
  await tools.expectFailure('drain --broker 3', /lower the topic's replication factor from 3/);
  await tools.output('reassign-partitions --execute --topic wide --replication-factor 2');
  expect(await tools.output('drain --broker 3')).toMatch(/__coordinator-0.*Broker 3 is drained/s);
  expect((await replicasOf('wide')).map((replicas) => replicas.toSorted())).toEqual(Array(3).fill([1, 2]));

  await world.cluster.kill(3, 'SIGTERM');
  await eventually(async () =>
    expect((await api(world.cluster.url, '/cluster')).brokers[2].live).toBe(false),
  );
  await tools.output('drain --broker 3 --remove');
  await eventually(async () =>
    expect((await api(world.cluster.url, '/cluster')).brokers.map(({ id }) => id)).toEqual([1, 2]),
  );
});
