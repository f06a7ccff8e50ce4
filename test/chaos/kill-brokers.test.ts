import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '@highwater/testing';
import { expect, onTestFinished, test } from 'vitest';
import { api, isFullyReplicated, readPartition } from '../support/api.ts';
import { eventually } from '../support/commands.ts';
import { describeWithRedis, startRedis } from '../support/redis.ts';

const PARTITIONS = 3;
const WRITERS = 8;

/** Each writer sends its own key's records one request after another, and never retries. */
function startLoad(cluster) {
  const acknowledged = [];
  const errors = [];
  const inFlight = new Map([1, 2, 3].map((id) => [id, new Set()]));
  const avoided = new Set();
  let running = true;

  async function write(key: string) {
    for (let next = 0, turn = 0; running; turn++) {
      const brokers = [1, 2, 3].filter((id) => !avoided.has(id));
      const via = brokers[turn % brokers.length];
      const records = Array.from({ length: 1 + (turn % 5) }, () => ({ key, value: next++ }));
      const request = api(cluster.urlOf(via), '/topics/orders/records', { records }).then(
        ({ offsets }) =>
          acknowledged.push(...records.map((record, index) => ({ ...record, ...offsets[index] }))),
        (error) => errors.push(error.message),
      );
      inFlight.get(via).add(request);
      await request;
      inFlight.get(via).delete(request);
    }
  }
  const writers = Promise.all(Array.from({ length: WRITERS }, (_, index) => write(`writer-${index}`)));

  return {
    acknowledged,
    errors,
    /** Clients move to the other brokers. The broker still leads and follows under the full load. */
    async avoid(id: number) {
      avoided.add(id);
      await Promise.all(inFlight.get(id));
    },
    useAll: () => avoided.clear(),
    async progress() {
      const target = acknowledged.length + 300;
      await eventually(() => expect(acknowledged.length).toBeGreaterThan(target));
    },
    async stop() {
      running = false;
      await writers;
    },
  };
}

function logBytes(cluster, broker: number, partition: number) {
  const folder = join(cluster.logDirOf(broker), `orders-${partition}`);
  const segments = readdirSync(folder).filter((name) => name.endsWith('.log'));
  return Buffer.concat(segments.sort().map((name) => readFileSync(join(folder, name))));
}

describeWithRedis('a cluster on Redis under a steady acks=all load', () => {
  test('loses, doubles and reorders nothing while brokers, the controller and Redis are killed', {
    timeout: 180_000,
  }, async () => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    await using cluster = await startCluster({
      metadataUrl: redis.url,
      controllers: 2,
      topics: [{ name: 'orders', partitions: PARTITIONS, config: { 'segment.bytes': '65536' } }],
    });
    const load = startLoad(cluster);
    onTestFinished(load.stop);
    const partitionZero = async () => (await api(cluster.url, '/topics/orders')).partitions[0];
    const leader = async () => (await partitionZero()).leader;
    const follower = async () => ((await leader()) % 3) + 1;
    const everyoneInSync = () =>
      eventually(async () => {
        const { partitions } = await api(cluster.url, '/topics/orders');
        expect(partitions.map(({ isr }) => isr.length)).toEqual([3, 3, 3]);
      });

    async function strike(broker: number, { withController = false, signal = 'SIGKILL' } = {}) {
      const victims = withController ? [await cluster.activeController(), broker] : [broker];
      await load.avoid(broker);
      await Promise.all(victims.map((id) => cluster.kill(id, signal)));
      await load.progress();
      await Promise.all(victims.map((id) => cluster.restart(id)));
      load.useAll();
      await everyoneInSync();
    }

    await load.progress();
    await strike(await leader());
    await strike(await follower());
    await strike(await leader(), { withController: true });
    await strike(await leader(), { signal: 'SIGTERM' });

    await redis.kill();
    await load.progress();
    await redis.restart();
    await eventually(async () => expect((await partitionZero()).leaderEpoch).toBeGreaterThanOrEqual(65_536));
    await strike(await leader());
    await strike(await follower(), { withController: true });

    await load.stop();
    expect(load.errors).toEqual([]);
    await eventually(async () => expect(await isFullyReplicated(cluster.url, 'orders')).toBe(true));

    for (let partition = 0; partition < PARTITIONS; partition++) {
      const stored = await readPartition(cluster.urlOf(partition + 1), 'orders', partition);
      const expected = load.acknowledged
        .filter((record) => record.partition === partition)
        .sort((a, b) => a.offset - b.offset);
      expect(stored.map(({ key, value, offset }) => ({ key, value, partition, offset }))).toEqual(expected);
      for (const key of new Set(stored.map((record) => record.key))) {
        const values = stored.filter((record) => record.key === key).map(({ value }) => value);
        expect(values).toEqual(values.map((_, index) => index));
      }
      const [first, ...others] = [1, 2, 3].map((broker) => logBytes(cluster, broker, partition));
      expect(first.length).toBeGreaterThan(0);
      expect(others.map((bytes) => bytes.equals(first))).toEqual([true, true]);
    }
  });
});
