import { type Cluster, startCluster } from '@highwater/testing';
import { expect, onTestFinished, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { send } from '../support/http.ts';
import { describeWithRedis, startRedis } from '../support/redis.ts';

const TOPICS = [
  { name: 'orders', partitions: 3, config: { 'retention.ms': '86400000', 'min.insync.replicas': '3' } },
  { name: 'users', partitions: 2, replicationFactor: 2, config: { 'cleanup.policy': 'compact' } },
  { name: 'deleted' },
];

/** Writes to every partition, has a group commit some of it, and registers a schema. */
async function use({ url }: Cluster, round: string) {
  const records = Array.from({ length: 20 }, (_, index) => ({ key: `${round}-${index}`, value: index }));
  for (const topic of ['orders', 'users']) await api(url, `/topics/${topic}/records`, { records });
  const member = '/groups/billing/members/ada';
  const { cursor } = await api(url, `${member}/poll`, { topics: ['orders', 'users'], maxRecords: 7 });
  await api(url, `${member}?cursor=${cursor}`, undefined, 'DELETE');
  const schema = JSON.stringify({ type: 'enum', name: 'Round', symbols: [round] });
  return (await send('POST', `${url}/subjects/${round}/versions`, { schema })).json;
}

async function contentsOf({ url }: Cluster) {
  const topics = [];
  for (const { name } of (await api(url, '/topics')).topics) {
    const { id, config, partitions } = await api(url, `/topics/${name}`);
    const read = async ({ partition, replicas, minInsyncReplicas }) => ({
      replicas,
      minInsyncReplicas,
      records: await readPartition(url, name, partition),
    });
    topics.push({ name, id, config, partitions: await Promise.all(partitions.map(read)) });
  }
  const { offsets } = await api(url, '/groups/billing');
  const schemas = (await send('GET', `${url}/schemas`)).json;
  return { clusterId: (await api(url, '/cluster')).clusterId, topics, offsets, schemas };
}

describeWithRedis('a cluster whose Redis is wiped', () => {
  test('gets back every topic, setting, record, offset and schema, whether it was running or stopped', async () => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    const options = { metadataUrl: redis.url, dir: temporaryDirectory() };
    const topicKeys = async () => (await redis.command('KEYS', 'highwater:/brokers/topics/*')).sort();

    await using running = await startCluster({ ...options, topics: TOPICS });
    await api(running.url, '/topics/deleted', undefined, 'DELETE');
    await api(running.url, '/topics/users', { partitions: 4, config: { 'segment.ms': 60_000 } }, 'PATCH');
    expect(await use(running, 'first')).toEqual({ id: 1 });
    const first = await contentsOf(running);
    expect(first.topics.map(({ name }) => name)).toEqual(['orders', 'users']);
    expect(first.offsets.some(({ offset }) => offset > 0)).toBe(true);
    const keys = await topicKeys();

    await redis.command('FLUSHALL');
    await eventually(async () => expect(await topicKeys()).toEqual(keys));
    await eventually(async () => expect(await contentsOf(running)).toEqual(first));
    await api(running.url, '/topics/orders', { config: { 'retention.ms': 172_800_000 } }, 'PATCH');
    expect(await use(running, 'second')).toEqual({ id: 2 });
    const second = await contentsOf(running);

    await running.stop();
    await redis.command('FLUSHALL');
    await using restarted = await startCluster(options);
    await eventually(async () => expect(await contentsOf(restarted)).toEqual(second));
    expect(await topicKeys()).toEqual(keys);
    expect(await use(restarted, 'third')).toEqual({ id: 3 });
  });
});
