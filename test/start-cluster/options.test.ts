import { Admin } from '@highwater/client';
import { holdPort } from '@highwater/supervisor';
import { startCluster } from '@highwater/testing';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../support/commands.ts';

test("port is the first broker's, and the others follow it", async () => {
  const port = await freePort(2);
  await using cluster = await startCluster({ singleProcess: true, brokers: 2, port });
  expect(cluster.bootstrap).toBe(`127.0.0.1:${port},127.0.0.1:${port + 1}`);
  expect((await fetch(`http://127.0.0.1:${port + 1}/health/ready`)).status).toBe(200);
});

test('a port that is taken is named', async () => {
  const port = await freePort(2);
  const server = await holdPort(port + 1);
  onTestFinished(() => void server.close());
  await expect(startCluster({ brokers: 2, port })).rejects.toThrow(
    `Port ${port + 1}, for broker-2, is in use. Stop the program that has it, or choose another port.`,
  );
});

test('the settings of the cluster and of its topics take numbers and booleans', async () => {
  await using cluster = await startCluster({
    singleProcess: true,
    config: { 'num.partitions': 4, 'auto.create.topics.enable': false },
    topics: [{ name: 'orders', config: { 'retention.ms': 60_000, 'flush.before.ack': false } }],
  });
  await using admin = new Admin(cluster.connection);
  const { partitions, config } = await admin.describeTopic('orders');
  expect(partitions).toHaveLength(4);
  expect(config).toMatchObject({ 'retention.ms': '60000', 'flush.before.ack': 'false' });
});

test.each([
  [{ singleprocess: true }, 'startCluster does not take "singleprocess". Use singleProcess.'],
  [{ broker: 1 }, 'does not take "broker". Use brokers.'],
  [{ topics: [{ name: 'a', numPartitions: 3 }] }, 'does not take "numPartitions". Use partitions.'],
  [{ auth: { username: 'a', password: 'b', mechanism: 'plain' } }, 'auth does not take "mechanism"'],
  [{ tls: { certificateFile: 'a', keyFile: 'b', cafile: 'c' } }, 'does not take "cafile". Use caFile.'],
  [{ singleProcess: 'false' }, 'singleProcess must be true or false'],
  [{ port: 0 }, 'port is 0. Use a whole number from 1 to 65535.'],
  [{ port: '9092' }, 'port is the string "9092"'],
  [{ config: ['num.partitions=2'] }, 'config must be an object'],
  [{ config: { 'broker.rack': null } }, 'config gives broker.rack neither'],
  [{ config: { Listeners: 'PLAINTEXT://:1' } }, 'sets Listeners itself'],
])('%j is refused', async (options, message) => {
  await expect(startCluster(options).then((cluster) => cluster.stop())).rejects.toThrow(message);
});
