import { describe, expect, test } from 'vitest';
import { CHECKPOINT_MS, flipBit, flipBitInWal } from '../simulation/disk-harm.ts';
import { simulatePartition } from '../simulation/partition.ts';

const VALUE = 'an acknowledged value, long enough to be hit';

describe('syncs that hang', () => {
  test('cost a leader its place, and make its broker not ready, until they end', async () => {
    const { cluster, orders, time } = await simulatePartition();
    await orders.write('a');
    const release = cluster.disk(1).holdSyncs();
    expect(await orders.write('b', { via: 2 })).toBe(1);
    expect(cluster.logged(/replica is offline.*has not ended/)).toHaveLength(1);
    await time.runUntil(() => !cluster.isReady(1), 11_000);
    expect(cluster.broker(1).whyNotReady()).toMatch(/cannot save metadata/);
    expect(cluster.logged(/metadata journal has not ended/)).not.toEqual([]);

    release();
    await time.runUntil(() => orders.isHealthy && cluster.isReady(1));
    expect(await orders.valuesOn(1)).toEqual(['a', 'b']);
  });

  test('do not block a partition whose new leader never hears of its election', async () => {
    const { cluster, orders } = await simulatePartition({ brokers: 5 });
    cluster.disk(2).holdSyncs();
    cluster.kill(1);
    expect(await orders.write('a', { via: 3 })).toBe(0);
  });

  test('leave the only copy readable', async () => {
    const { cluster, orders, time } = await simulatePartition({ brokers: 1 });
    await orders.write('a');
    cluster.disk(1).holdSyncs();
    void orders.send('b');
    await time.runFor(15_000);
    expect(await orders.read({ via: 1 })).toEqual(['a']);
  });

  test('are not blamed for a frozen process', async () => {
    const { cluster, orders, time } = await simulatePartition();
    const release = cluster.disk(1).holdSyncs();
    void orders.send('a');
    await time.runFor(1000);
    cluster.kill('controller-1');
    cluster.process(1).freeze();
    await time.runFor(15_000);
    cluster.process(1).thaw();
    await time.runFor(1000);
    release();
    expect(cluster.logged(/has not ended/)).toEqual([]);
  });
});

describe.each(['segment', 'write-ahead log'])('a tail of a %s that is cut after a power cut', (place) => {
  /** Leaves the synced points of `damaged` and `torn` behind an acknowledged record, as a power cut may. */
  async function afterPowerCut({
    damaged = [],
    torn = [],
    before = async (_) => {},
    controllerSees = false,
  }) {
    const simulated = await simulatePartition();
    const { cluster, orders, time } = simulated;
    await before(simulated);
    const point = `${orders.folder}/synced-point`;
    const path = `${orders.folder}/00000000000000000000.log`;
    const points = [...damaged, ...torn].map((id) => [id, cluster.disk(id).readFile(point)]);
    expect(await orders.write(VALUE)).toBe(0);
    if (place === 'segment') await time.runFor(CHECKPOINT_MS);
    if (!controllerSees) cluster.kill('controller-1');
    const running = cluster.brokerIds.filter((id) => cluster.broker(id));
    // The controller misses them one by one, though none does anything more.
    for (const id of running) cluster.process(id).freeze();
    for (const id of running) {
      cluster.cutPower(id);
      await time.runFor(300);
    }
    for (const [id, bytes] of points) cluster.disk(id).replaceFile(point, bytes);
    for (const id of damaged) {
      if (place === 'segment') flipBit(orders, id);
      else {
        flipBitInWal(cluster.disk(id), VALUE);
        cluster.disk(id).replaceFile(path, Buffer.alloc(0));
      }
    }
    for (const id of torn)
      cluster.disk(id).replaceFile(path, Buffer.concat([cluster.disk(id).readFile(path), Buffer.alloc(300)]));
    if (!controllerSees) await cluster.start('controller-1');
    return simulated;
  }

  test.each([
    ['cut nothing', []],
    ['cut a torn tail too', [2]],
  ])('may be damage, so its replica waits, through restarts, for one that %s', async (_, torn) => {
    const { cluster, orders, time } = await afterPowerCut({ damaged: [1], torn });
    await cluster.start(1);
    cluster.cutPower(1);
    await cluster.start(1);
    await time.runFor(5000);
    expect(await orders.write('refused')).toMatchObject({
      message: expect.stringMatching(/Broker 1 may have lost the end of its log.*waits for broker 2 or 3,/),
    });

    await cluster.start(2);
    await time.runUntil(() => orders.isr.length === 2 && orders.logOn(1).endOffset === 1);
    expect(await orders.read()).toEqual([VALUE]);
    await time.runUntil(() => [1, 2].every((id) => !orders.replicaOn(id).storage.cutTail));
    expect(orders.state.unclean_epoch).toBeUndefined();
  });

  test.each([
    [1, 2],
    [3, 1],
    [2, 3],
  ])('lets brokers %i and %i recover without the third', async (whole, damaged) => {
    const { cluster, orders } = await afterPowerCut({
      damaged: [damaged],
      torn: [whole],
      controllerSees: true,
    });
    expect((await cluster.readStore()).values.get('/brokers/topics/orders/partitions/0/state')).toContain(
      '"eligible":[2,3]',
    );
    await cluster.start(whole, damaged);
    expect(await orders.write('next')).toBe(1);
    expect(orders.state.unclean_epoch).toBeUndefined();
  });

  test('is not vouched for by a replica that was out of sync', async () => {
    const before = async ({ cluster, orders, time }) => {
      cluster.kill(3);
      await time.runUntil(() => orders.isr.length === 2);
    };
    const { cluster, orders, time } = await afterPowerCut({ damaged: [1], before });
    await cluster.start(1, 3);
    await time.runFor(5000);
    expect(orders.state.leader).toBeNull();
    await cluster.start(2);
    await time.runUntil(() => orders.isHealthy);
    expect(await orders.read()).toEqual([VALUE]);
  });
});

describe('damage that nobody reads', () => {
  async function withRottenFollower(bytesPerSecond: number) {
    const simulated = await simulatePartition({
      config: { 'log.scrub.bytes.per.second': `${bytesPerSecond}` },
      topic: { config: { 'segment.bytes': '1048576' } },
    });
    for (let count = 0; count < 3; count++) await simulated.orders.write(VALUE.repeat(15_000));
    return { ...simulated, path: flipBit(simulated.orders, 3) };
  }

  test('is found in the background, and the replica refills', async () => {
    const { cluster, orders, time, path } = await withRottenFollower(2 ** 28);
    await time.runUntil(() => cluster.logged(/replica is offline.*fails its CRC/).length > 0, 3000);
    await time.runUntil(() => orders.isHealthy);
    expect(cluster.disk(3).readFile(path).equals(cluster.disk(1).readFile(path))).toBe(true);
  });

  test("is found under a batch that is in the leader's tail cache", async () => {
    const config = { 'log.scrub.bytes.per.second': `${2 ** 28}` };
    const { cluster, orders, time } = await simulatePartition({ config });
    await orders.write(VALUE);
    flipBit(orders, 1);
    expect(await orders.read()).toEqual([VALUE]);
    expect(orders.state.leader).toBe(1);
    await time.runUntil(() => cluster.logged(/replica is offline.*fails its CRC/).length > 0, 3000);
  });

  test('stays when the rate is 0', async () => {
    const { cluster, time } = await withRottenFollower(0);
    await time.runFor(5000);
    expect(cluster.logged(/replica is offline/)).toEqual([]);
  });
});
