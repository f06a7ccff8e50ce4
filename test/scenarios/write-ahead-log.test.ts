import { expect, test } from 'vitest';
import { WAL_PATH } from '../simulation/cluster.ts';
import { CHECKPOINT_MS, flipBit, flipBitInWal } from '../simulation/disk-harm.ts';
import { createPartitions, simulatePartition } from '../simulation/partition.ts';

const WAL_BYTES = 10_000;

test.each([1, 2, 3, 4])(
  'writers wait while segment syncs lag behind a full write-ahead log, and a power cut then loses nothing (seed %i)',
  async (seed) => {
    const { cluster, orders, time } = await simulatePartition({ seed, brokers: 1, walBytes: WAL_BYTES });
    const release = cluster.disk(1).holdSyncs('.log');
    const acknowledged = [];
    void (async () => {
      for (let offset = 0; offset < 300 && (await orders.send(`${offset}`)) === offset; offset++)
        acknowledged.push(`${offset}`);
    })().catch(() => {});
    await time.runFor(2000);
    expect(acknowledged.length).toBeGreaterThan(WAL_BYTES / 200);
    expect(acknowledged.length).toBeLessThan(WAL_BYTES / 100);
    expect(cluster.disk(1).readFile(WAL_PATH)).toHaveLength(WAL_BYTES);

    cluster.cutPower(1);
    release();
    await cluster.start(1);
    expect((await orders.read()).slice(0, acknowledged.length)).toEqual(acknowledged);
  },
);

test('records that a follower truncated stay gone after its crash', async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  await orders.write('committed');
  const reconnect = network.impose('drop', ({ from }) => from === 'broker-1');
  await orders.write(['stale', 'stale'], { via: 1, acks: 1 });
  await time.runUntil(() => orders.logOn(1).syncedOffset === 3 && orders.stateOn(2).leader === 2);
  reconnect();
  await time.runUntil(() => orders.isHealthy);

  cluster.kill('controller-1', 1, 2, 3);
  void cluster.launch(1);
  await time.runUntil(() => orders.logOn(1));
  expect(await orders.valuesOn(1)).toEqual(['committed']);
});

test('a crash puts no record of a deleted topic into a new one of the same name', async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 1 });
  await orders.write('deleted');
  await cluster.call((broker) => broker.deleteTopic('orders'));
  const [newer] = await createPartitions(cluster, { name: 'orders', replicationFactor: 1 });
  await time.runUntil(() => newer.isHealthy);
  cluster.kill(1);
  await cluster.start(1);
  expect(await newer.read()).toEqual([]);
});

test('a segment that is damaged before its checkpoint is mended from the write-ahead log', async () => {
  const { cluster, orders } = await simulatePartition({ brokers: 1 });
  await orders.write('acknowledged');
  cluster.kill(1);
  flipBit(orders, 1);
  await cluster.start(1);
  expect(await orders.read()).toEqual(['acknowledged']);
});

test.each([
  ['leads if it is whole', false],
  ['waits for an unclean election if a power cut took its end', true],
])('a folder that was away during a replay %s', async (_, isCut) => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 1 });
  const segment = `${orders.folder}/00000000000000000000.log`;
  await orders.write('first');
  const firstBytes = cluster.disk(1).readFile(segment).length;
  await orders.write('second');
  cluster.kill(1);
  const copy = cluster.copyDisk(1);
  if (isCut) copy.replaceFile(segment, copy.readFile(segment).subarray(0, firstBytes));
  cluster.disk(1).removePath(orders.folder);
  await cluster.start(1);
  await cluster.stop(1);
  cluster.disk(1).removePath(orders.folder);
  for (const path of copy.listFiles(orders.folder)) cluster.disk(1).replaceFile(path, copy.readFile(path));
  await cluster.start(1);

  if (isCut) {
    await time.runFor(10_000);
    expect(orders.state.leader).toBeNull();
    expect(cluster.logged(/was away when the write-ahead log was replayed.*offsets 1 to 1/)).toHaveLength(1);
    await cluster.call((broker) => broker.electLeader(orders.topic, 0, { type: 'unclean' }));
  }
  await time.runUntil(() => orders.isHealthy);
  await cluster.stop(1);
  await cluster.start(1);
  expect(await orders.read()).toEqual(isCut ? ['first'] : ['first', 'second']);
});

test.each([
  ['damaged', (disk) => flipBitInWal(disk, 'first')],
  ['missing', (disk) => disk.removePath(WAL_PATH)],
])(
  'a broker whose write-ahead log is %s after a power cut does not lead, and catches up',
  async (_, harm) => {
    const { cluster, orders, time } = await simulatePartition();
    await orders.write('first');
    await orders.write('second');
    cluster.kill('controller-1');
    cluster.cutPower(1, 2, 3);
    cluster.disk(1).replaceFile(`${orders.folder}/00000000000000000000.log`, Buffer.alloc(0));
    harm(cluster.disk(1));

    await cluster.start('controller-1', 1);
    await time.runFor(5000);
    expect(orders.state.leader).toBeNull();
    expect(cluster.logged(/write-ahead\.wal is damaged/)).toHaveLength(1);

    await cluster.start(2, 3);
    await time.runUntil(() => orders.isHealthy);
    expect(await orders.valuesOn(1)).toEqual(['first', 'second']);
    expect(orders.state.unclean_epoch).toBeUndefined();
  },
);

test('a replica whose segment cannot be synced in the background goes offline, and loses nothing', async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 1 });
  await orders.write('acknowledged');
  cluster.disk(1).failSyncs('EIO', 'orders-0');
  await time.runFor(CHECKPOINT_MS);
  expect(cluster.logged(/replica is offline.*EIO/)).not.toEqual([]);

  cluster.disk(1).heal();
  await time.runUntil(() => orders.isHealthy);
  await time.runFor(CHECKPOINT_MS);
  cluster.cutPower(1);
  await cluster.start(1);
  expect(await orders.read()).toEqual(['acknowledged']);
});
