import { expect, test } from 'vitest';
import { LOG_DIR, WAL_PATH } from '../simulation/cluster.ts';
import { CHECKPOINT_MS } from '../simulation/disk-harm.ts';
import { simulatePartition } from '../simulation/partition.ts';

const FIRST_SEGMENT = `${LOG_DIR}/orders-0/00000000000000000000.log`;

function flipBit(disk) {
  const bytes = Buffer.from(disk.readFile(FIRST_SEGMENT));
  bytes[70] ^= 1;
  disk.replaceFile(FIRST_SEGMENT, bytes);
}

/** Holds the syncs of one broker, and starts a write. */
async function writeWithSyncsHeld(id: number, topic = {}) {
  const { cluster, orders, time } = await simulatePartition({ topic });
  await orders.write('first');
  const release = cluster.disk(id).holdSyncs();
  const outcome = { answer: undefined };
  orders.send('second').then((result) => (outcome.answer = result));
  await time.runFor(500);
  return { orders, time, release, outcome };
}

test.each([
  ['the leader', 1],
  ['a follower', 3],
])('a write is neither answered nor readable until %s has synced it', async (_, id) => {
  const { orders, time, release, outcome } = await writeWithSyncsHeld(id);
  expect([1, 2, 3].map((broker) => orders.logOn(broker)?.endOffset)).toEqual([2, 2, 2]);
  expect(outcome.answer).toBeUndefined();
  expect(await orders.read()).toEqual(['first']);

  release();
  await time.runUntil(() => outcome.answer === 1);
});

test('with flush.before.ack=false, written is enough', async () => {
  const { outcome } = await writeWithSyncsHeld(1, { config: { 'flush.before.ack': 'false' } });
  expect(outcome.answer).toBe(1);
});

test('a metadata change is not acted on until it is synced', async () => {
  const { cluster, orders, time } = await simulatePartition();
  const release = cluster.disk(2).holdSyncs();
  cluster.kill(1);
  await time.runUntil(() => orders.stateOn(3)?.leader === 2);
  await time.runFor(500);
  expect(orders.stateOn(2)?.leader).toBe(1);

  release();
  await time.runUntil(() => orders.replicaOn(2)?.leadership);
});

test('a power cut on every broker loses nothing that was acknowledged', async () => {
  const { cluster, orders } = await simulatePartition();
  await orders.write(['a', 'b']);
  cluster.cutPower(1, 2, 3);
  await cluster.start(1, 2, 3);
  expect(await orders.read()).toEqual(['a', 'b']);
  expect(orders.state.unclean_epoch).toBeUndefined();
});

test.each([
  ['a new disk', (cluster) => cluster.replaceDisk(1)],
  ["no partition's folder", (cluster) => cluster.disk(1).removePath(`${LOG_DIR}/orders-0`)],
  ['a damaged segment', (cluster) => flipBit(cluster.disk(1))],
])(
  'a broker that returns with %s does not lead, even after another restart, and refills',
  async (_, harm) => {
    const { cluster, orders, time } = await simulatePartition();
    await orders.write('acknowledged');
    await time.runFor(CHECKPOINT_MS);
    cluster.kill('controller-1', 1, 2, 3);
    harm(cluster);
    void cluster.launch(1);
    await time.runFor(1000);
    cluster.kill(1);

    await cluster.start('controller-1', 1);
    await time.runFor(5000);
    expect(orders.state).toMatchObject({ leader: null, isr: [], eligible: expect.not.arrayContaining([1]) });

    await cluster.start(2, 3);
    await time.runUntil(() => orders.isHealthy);
    expect(await orders.valuesOn(1)).toEqual(['acknowledged']);
    expect(orders.state.unclean_epoch).toBeUndefined();
  },
);

test('a leader that meets damage while reading steps down, and the read is served by another', async () => {
  const { cluster, orders, time } = await simulatePartition({ tailCacheBytes: 0 });
  await orders.write('a value that is long enough to be hit');
  flipBit(cluster.disk(1));

  expect(await orders.read()).toEqual(['a value that is long enough to be hit']);
  expect(orders.state.leader).toBe(2);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.bytesOn(1)).toEqual(await orders.bytesOn(2));
  expect(
    cluster
      .disk(1)
      .listFiles()
      .filter((path) => path.includes('orders') && path.endsWith('0.log')),
  ).toHaveLength(2);
});

test('damage to the only copy takes the partition offline, and names the file', async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 1, tailCacheBytes: 0 });
  await orders.write('a value that is long enough to be hit');
  const intact = cluster.disk(1).readFile(FIRST_SEGMENT);
  flipBit(cluster.disk(1));

  await expect(orders.read()).rejects.toThrow(FIRST_SEGMENT);
  await time.runFor(10_000);
  expect(await orders.write('refused')).toMatchObject({
    outcome: 'rejected',
    message: expect.stringContaining(FIRST_SEGMENT),
  });

  await cluster.stop(1);
  cluster.disk(1).replaceFile(FIRST_SEGMENT, intact);
  await cluster.start(1);
  expect(await orders.read()).toEqual(['a value that is long enough to be hit']);
});

test.each([
  ['failWrites', 'orders-0'],
  ['failWrites', WAL_PATH],
  ['failSyncs', WAL_PATH],
])('%s in %s on the leader takes its replica offline until the disk works', async (fault, path) => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('before');
  cluster.disk(1)[fault]('EIO', path);

  expect(await orders.write('during')).toBe(1);
  expect(orders.isr).toEqual([2, 3]);
  expect(cluster.logged(/replica is offline.*EIO/)).not.toEqual([]);

  cluster.disk(1).heal();
  await time.runUntil(() => orders.isHealthy);
  cluster.cutPower(1);
  await cluster.start(1);
  expect(await orders.valuesOn(1)).toEqual(['before', 'during']);
});

test('after all crash with flush.before.ack=false, the longest log is elected once all are back, and that is reported', async () => {
  const { cluster, orders, time } = await simulatePartition({
    topic: { config: { 'flush.before.ack': 'false' } },
  });
  await orders.write('on all');
  cluster.kill(1);
  await orders.write('on 2 and 3', { via: 2 });
  cluster.kill(2, 3);

  await cluster.start(1, 2);
  await time.runFor(5000);
  expect(orders.state.leader).toBeNull();

  await cluster.start(3);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(['on all', 'on 2 and 3']);
  expect(cluster.logged(/records may be lost/)).toHaveLength(1);
});

test('a clean stop with flush.before.ack=false leaves the replica complete', async () => {
  const { cluster, orders } = await simulatePartition({
    brokers: 1,
    topic: { config: { 'flush.before.ack': 'false' } },
  });
  await orders.write('kept');
  await cluster.stop(1);
  cluster.disk(1).cutPower();
  await cluster.start(1);
  expect(await orders.read()).toEqual(['kept']);
  expect(orders.state.unclean_epoch).toBeUndefined();
});
